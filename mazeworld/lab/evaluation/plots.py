"""The figure of an evaluation."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..._base import palette
from ..._base.text import capital
from ..report import plotting
from ..report.plotting import BASE_RATES, REFERENCE, literal


def draw_evaluation(result: Any) -> Figure:
    """The models' scores and forgetting curves, above their learning curves if they have some."""
    first, labels = result.metrics[0], [row["model"] for row in result.ranking]
    styles = plotting.styles_for(labels)
    lines = {name: BASE_RATES if name == "base rates" else REFERENCE for name in result.baselines}
    baselines = {name: first.of_score(score) for name, score in result.baselines.items()}
    heights = [max(3.3, 0.35 * len(labels)), *[2.8] * bool(result.curves)]
    with plotting.styled_figure(11, sum(heights) + 0.8) as figure:
        figure.suptitle(literal(result.title), x=0.01, ha="left", color=palette.MUTED, wrap=True)
        grid = figure.add_gridspec(len(heights), 12, height_ratios=heights)
        scores = figure.add_subplot(grid[0, :6] if result.forgetting else grid[0, :])
        intervals = [(row[first.key], *row["interval"]) for row in result.ranking]
        plotting.draw_intervals(scores, labels, intervals, styles)
        scores.set(title=f"{capital(first.title)}, with its 95% interval", xlabel=first.meaning)
        scores.axvline(0, color=palette.MUTED, linewidth=0.8)
        for name, value in baselines.items():
            scores.axvline(value, **lines[name])
        if result.forgetting:
            plotting.draw_forgetting(figure.add_subplot(grid[0, 6:]), result.forgetting, styles)
        panels = {
            first.key: (f"{capital(first.title)} by checkpoint", slice(0, 6)),
            "pc": ("Þc, and Þc* (dotted)", slice(6, 9)),
            "pf": ("Þf and Þf*: the slopes", slice(9, 12)),
        }
        for key, (title, columns) in panels.items() if result.curves else ():
            axes = figure.add_subplot(grid[1, columns], title=title)
            for label, curves in result.curves.items():
                ends = ("low", "high") if key == first.key else (key, key)
                band = [curves[name] for name in (key, *ends)]
                plotting.draw_band(axes, curves["step"], *band, marker="o", ms=4, **styles[label])
                if key != first.key:
                    dotted: plotting.Style = styles[label] | {"linestyle": ":"}
                    axes.plot(curves["step"], curves[f"{key}_star"], **dotted)
            last = max(curves["step"][-1] for curves in result.curves.values())
            plotting.step_axis(axes, last, "training step", ticks=3 if key != first.key else 5)
            if key == first.key:
                for name, value in baselines.items():
                    axes.axhline(value, **lines[name])
                values = np.concatenate([curves[key] for curves in result.curves.values()])
                plotting.hold_y_range(axes, values, list(baselines.values()))
        plotting.legend_below(figure, styles | lines)
    return figure
