"""The plots of a comparison, and the figures that are made of them."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..._base import palette
from ..exams.combining import POOLED_AGAINST_MEMORYLESS
from ..exams.metrics import METRICS, TARGET_SKILL
from ..report import plotting
from ..report.plotting import REFERENCE, Style, literal, short, step_axis, styled_figure, styles_for
from . import text
from .aggregate import Aggregate, Analysis
from .design import Design

_WIDTH = 11
_MOST_PLACES = 12
_BASELINE_LINES = {
    "oracle": ("the oracle", REFERENCE),
    "base rates": ("the base rates", plotting.BASE_RATES),
}


class Panel(NamedTuple):
    """One plot, which can be drawn into any axes."""

    title: str
    draw: Callable[[Axes], None]
    caption: str = ""


def overview_panels(analysis: Analysis) -> list[Panel]:
    """The whole set: what the agents know, how early they learn it, and what they remember."""
    overall, exam, first = analysis.overall, analysis.design.exam, METRICS[analysis.first_metric]
    knows = f"Each agent's {first.title} as it learns."
    learns = (
        f"Its {METRICS[exam.skill].title}, with time on a log scale. The curve's mean height is "
        "the learning area."
    )
    panels = [
        Panel("Who knows most", partial(_draw_learning, overall, first.key), knows),
        Panel("Who learns fastest", partial(_draw_speed, overall), learns),
    ]
    if overall.forgetting:
        caption = "After all its learning, how much it uses of what each step back can tell."
        styles = styles_for(analysis.design.agents)
        draw = partial(plotting.draw_forgetting, curves=overall.forgetting, styles=styles)
        panels.append(Panel("How far back it remembers", draw, caption))
    return panels


def place_panels(analysis: Analysis) -> list[Panel]:
    """The learning curves in the first places, if there are several with runs of their own."""
    pairs = list(zip(analysis.design.group_names, analysis.in_each_group, strict=True))
    return [
        Panel(name, partial(_draw_learning, aggregate, analysis.first_metric, ticks=3))
        for name, aggregate in (pairs[:_MOST_PLACES] if len(pairs) > 1 else [])
    ]


def reference_styles(design: Design) -> dict[str, Style]:
    """The other lines, by their names in a legend: each baseline's, and then the target's."""
    names = design.evaluation_sets[0].baselines
    styles = dict(_BASELINE_LINES.get(name, (f"{name}: a baseline", REFERENCE)) for name in names)
    target = f"{METRICS[design.exam.skill].title} {TARGET_SKILL}"
    return styles | {target: plotting.TARGET} if design.has_oracle else styles


def curves_figure(analysis: Analysis, *, with_places: bool = True) -> Figure:
    """The overview in a row and, `with_places`, each place below it."""
    design, above = analysis.design, overview_panels(analysis)
    below = place_panels(analysis) if with_places else []
    columns = min(len(below), 3 if len(below) <= 9 else 4) or 1
    rows, styles = math.ceil(len(below) / columns), styles_for(design.agents)
    styles = {each.agent: styles[each.agent] for each in analysis.ranking}
    styles |= reference_styles(design)
    legend_rows = math.ceil(len(styles) / plotting.legend_columns(list(styles), _WIDTH))
    with styled_figure(_WIDTH, 4.1 + 2.1 * rows + 0.2 * legend_rows) as figure:
        grid = figure.add_gridspec(rows + 1, columns * len(above), height_ratios=[1.9] + [1] * rows)
        cells = [grid[0, i * columns : (i + 1) * columns] for i in range(len(above))]
        for row, column in np.ndindex(rows, columns):
            cells.append(grid[1 + row, column * len(above) : (column + 1) * len(above)])
        for panel, cell in zip([*above, *below], cells, strict=False):
            panel.draw(figure.add_subplot(cell, title=literal(short(panel.title))))
        title = f"{text.headline(analysis)}. Bands are 95% intervals."
        if 0 < len(below) < len(design.groups):
            title += f" Only the first {len(below)} {design.noun}s are drawn."
        figure.suptitle(title, x=0.005, ha="left", color=palette.MUTED, fontsize=10.5, wrap=True)
        plotting.legend_below(figure, styles, fontsize=10.5)
        figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.07)
    return figure


def intervals_figure(analysis: Analysis) -> Figure:
    """A plot for each metric, with each agent's estimate and interval."""
    ranking, styles = analysis.ranking, styles_for(analysis.design.agents)
    labels = [each.agent for each in ranking]
    keys = [metric.key for metrics in text.shown_metrics(analysis) for metric in metrics]
    keys = [key for key in keys if np.isfinite(analysis.overall.intervals[key][0]).any()]
    columns = 5 if len(keys) > 8 else 4
    rows = math.ceil(len(keys) / columns)
    with styled_figure(_WIDTH, 0.3 + rows * (0.8 + 0.32 * len(ranking))) as figure:
        for index, key in enumerate(keys):
            axes = figure.add_subplot(rows, columns, index + 1, title=METRICS[key].title)
            plotting.draw_intervals(axes, labels, [each.figures[key] for each in ranking], styles)
            axes.tick_params(labelleft=index % columns == 0)
            axes.locator_params(axis="x", nbins=3)
        figure.supxlabel("Each estimate, with its 95% interval", fontsize=9)
    return figure


def _draw_learning(aggregate: Aggregate, key: str, axes: Axes, ticks: int = 5) -> None:
    last = aggregate.design.last_step
    step_axis(axes, last, "steps of learning", ticks=ticks)
    _draw_over_time(aggregate, key, axes)
    axes.set_xlim(-0.015 * last, last)  # The steepest start still shows.


def _draw_speed(aggregate: Aggregate, axes: Axes) -> None:
    design = aggregate.design
    step_axis(axes, design.last_step, "steps of learning, on a log scale", log=True)
    _draw_over_time(aggregate, design.exam.skill, axes)
    axes.set_xlim(0, design.last_step)
    if design.has_oracle:
        axes.axhline(TARGET_SKILL, zorder=1.9, **plotting.TARGET)


def _draw_over_time(aggregate: Aggregate, key: str, axes: Axes) -> None:
    design, metric, colors = aggregate.design, METRICS[key], styles_for(aggregate.design.agents)
    styles = {agent: colors[agent] for agent in aggregate.labels}
    lines = zip(aggregate.baselines(key).values(), reference_styles(design).values(), strict=False)
    zero = "the best without memory" if metric.over_places is POOLED_AGAINST_MEMORYLESS else ""
    curves = design.curve_steps, aggregate.band(key), styles, list(lines)
    plotting.draw_curves(axes, *curves, has_oracle=design.has_oracle, zero_label=zero)
    axes.set_ylabel(metric.title)
    marks = [(step, "change", palette.PURPLE) for step in design.changes]
    if len(group := design.groups[0]) <= plotting.MAX_MARKS:
        marks += [(index * design.steps, "", palette.MUTED) for index in range(1, len(group))]
    plotting.mark_steps(axes, marks)
