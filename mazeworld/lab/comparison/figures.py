"""A comparison's learning curves and interval plots."""

import math

from matplotlib.figure import Figure

from measures import Interval

from ..._base import palette
from ..report.plotting import draw_band, draw_intervals, literal, styled_figure
from .analysis import Analysis

MOST_PANELS = 12
_MOST_PAIRS = 15
_LINES = ("-", "--", ":", "-.")


def draw_curves(analysis: Analysis) -> Figure:
    """Þc* over the whole set, and below it in each maze."""
    design = analysis.design
    shown = [] if len(design.groups) == 1 else design.places[:MOST_PANELS]
    columns = min(len(shown), 3 if len(shown) <= 9 else 4) or 1
    rows = math.ceil(len(shown) / columns)
    with styled_figure(10, 4 + 2.1 * rows) as figure:
        grid = figure.add_gridspec(rows + 1, columns, height_ratios=[1.9] + [1] * rows)
        whole = "All, by Eq. 4" if len(design.places) > 1 else design.places[0].name
        if len(design.groups) > MOST_PANELS:
            whole += f" (below, the first {MOST_PANELS} of {len(design.groups)})"
        panels: list = [(grid[0, :], None, whole, analysis.ceiling)]
        panels += [
            (grid[1 + i // columns, i % columns], i, _short(a.name), design.oracle(a).pc_star)
            for i, a in enumerate(shown)
        ]
        for cell, group, title, top in panels:
            axes = figure.add_subplot(cell)
            for standing in analysis.ranking:
                band, look = analysis.band(standing.agent, group), _look(analysis, standing.agent)
                draw_band(
                    axes,
                    design.curve_steps,
                    *band,
                    label=f" {literal(_short(standing.agent))}",
                    **look,
                )
            axes.axhline(top, color=palette.INK, linestyle="--", linewidth=1, label=" ceiling")
            axes.set(
                title=literal(title), xlabel="step", ylabel="Þc*", xlim=(0, design.curve_steps[-1])
            )
            axes.set_ylim(-0.02 * top, 1.06 * top or 1)
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.locator_params(axis="x", nbins=6 if group is None else 3, integer=True)
        handles, labels = figure.axes[0].get_legend_handles_labels()
        wide = max(map(len, labels)) > 16
        figure.legend(
            handles,
            labels,
            loc="outside lower center",
            ncols=3 if wide else 6,
            title="interquartile mean, with its 95% band",
        )
    return figure


def draw_intervals_of(analysis: Analysis) -> Figure:
    """Each main figure with its interval, and the probabilities of improvement."""
    ranking = analysis.ranking
    labels = [_short(standing.agent) for standing in ranking]
    colors = [_look(analysis, standing.agent)["color"] for standing in ranking]
    titles = {"pc_star": "Þc*", "pc": "Þc", "skill": "skill", "reward": "reward"}
    pairs = dict(list(analysis.improvements.items())[:_MOST_PAIRS])
    heights = [0.9 + 0.36 * len(ranking), *([0.9 + 0.3 * len(pairs)] if pairs else [])]
    with styled_figure(10, sum(heights)) as figure:
        parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        for axes, (name, title) in zip(
            parts[0].subplots(1, len(titles), sharey=True), titles.items(), strict=True
        ):
            draw_intervals(axes, labels, [s.figures[name] for s in ranking], colors)
            axes.set_title(title)
            axes.locator_params(axis="x", nbins=4)
        parts[0].supxlabel("interquartile mean, with its 95% interval", fontsize=9)
        if pairs:
            axes = parts[1].subplots()
            intervals: list[Interval] = list(pairs.values())
            names = [f"{_short(one)} over {_short(other)}" for one, other in pairs]
            draw_intervals(
                axes, names, intervals, [_look(analysis, one)["color"] for one, _ in pairs]
            )
            axes.axvline(0.5, color=palette.MUTED, linestyle="--", linewidth=1)
            axes.set(title="Probability of improvement in Þc*", xlim=(-0.01, 1.01))
    return figure


def _look(analysis: Analysis, agent: str) -> dict[str, str]:
    turn, place = divmod(list(analysis.design.agents).index(agent), len(palette.SERIES))
    return {"color": palette.SERIES[place], "linestyle": _LINES[turn % len(_LINES)]}


def _short(name: str) -> str:
    return name if len(name) <= 30 else f"{name[:12]}…{name[-17:]}"
