"""A comparison's figures."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from measures import Interval

from ..._base import palette
from ..exams.metrics import METRICS
from ..report.plotting import draw_intervals, literal, styled_figure
from . import panels, tables
from .analysis import Analysis
from .wording import headline

_WIDTH = 11
_CHARACTERS_IN_A_LEGEND = 130


def draw_overview(analysis: Analysis) -> Figure:
    return _draw(analysis, [])


def draw_curves(analysis: Analysis) -> Figure:
    """The overview, and below it each place."""
    return _draw(analysis, panels.of_places(analysis))


def draw_intervals_of(analysis: Analysis) -> Figure:
    """Each metric with its interval."""
    ranking, agents = analysis.ranking, list(analysis.design.agents)
    labels = [panels.short(standing.agent) for standing in ranking]
    colors = [panels.look(agents, standing.agent)["color"] for standing in ranking]
    keys = [*tables.knowledge_keys(analysis), *tables.learning_keys(analysis)]
    keys = [key for key in keys if any(math.isfinite(s.figures[key].value) for s in ranking)]
    columns = 5 if len(keys) > 8 else 4
    rows = math.ceil(len(keys) / columns)
    with styled_figure(_WIDTH, 0.3 + rows * (0.8 + 0.32 * len(ranking))) as figure:
        for index, key in enumerate(keys):
            axes = figure.add_subplot(rows, columns, index + 1)
            intervals = [_finite(standing.figures[key]) for standing in ranking]
            draw_intervals(axes, labels, intervals, colors)
            axes.set_title(METRICS[key].title)
            axes.tick_params(labelleft=index % columns == 0)
            axes.locator_params(axis="x", nbins=3)
        figure.supxlabel("Each estimate, with its 95% interval", fontsize=9)
    return figure


def _draw(analysis: Analysis, below: list[panels.Panel]) -> Figure:
    above = panels.overview(analysis)
    columns = min(len(below), 3 if len(below) <= 9 else 4) or 1
    rows = math.ceil(len(below) / columns)
    lines, labels = _legend(analysis)
    widths = [len(label) + 8 for label in labels]
    fits = sum(widths) <= _CHARACTERS_IN_A_LEGEND
    across = len(labels) if fits else max(_CHARACTERS_IN_A_LEGEND // max(widths), 1)
    height = 4.1 + 2.1 * rows + 0.2 * math.ceil(len(labels) / across)
    with styled_figure(_WIDTH, height) as figure:
        grid = figure.add_gridspec(rows + 1, columns * len(above), height_ratios=[1.9] + [1] * rows)
        for index, panel in enumerate(above):
            _fill(figure.add_subplot(grid[0, index * columns : (index + 1) * columns]), panel)
        for index, panel in enumerate(below):
            row, first = 1 + index // columns, index % columns * len(above)
            _fill(figure.add_subplot(grid[row, first : first + len(above)]), panel)
        title = f"{headline(analysis)}. Bands are 95% intervals."
        if 0 < len(below) < len(analysis.design.groups):
            title += f" Only the first {len(below)} {analysis.design.noun}s are drawn."
        figure.suptitle(title, x=0.005, ha="left", color=palette.MUTED, fontsize=10.5, wrap=True)
        figure.legend(lines, labels, loc="outside lower center", ncols=across, fontsize=10.5)
        figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.07)
    return figure


def _fill(axes: Axes, panel: panels.Panel) -> None:
    panel.draw(axes)
    axes.set_title(literal(panels.short(panel.title)))


def _legend(analysis: Analysis) -> tuple[list[Line2D], list[str]]:
    agents = list(analysis.design.agents)
    looks = [(s.agent, panels.look(agents, s.agent)) for s in analysis.ranking]
    looks += panels.references(analysis).items()
    # The space keeps matplotlib from hiding a label that begins with an underscore.
    labels = [f" {literal(panels.short(name, 60))}" for name, _ in looks]
    return [Line2D([], [], **look) for _, look in looks], labels


def _finite(interval: Interval) -> Interval:
    return Interval(*(bound if math.isfinite(bound) else math.nan for bound in interval))
