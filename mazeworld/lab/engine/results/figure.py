"""A run's figure: a row of plots for each thing that its exam has to show."""

from matplotlib.figure import Figure

from ...._base import palette
from ...._base.checks import whole_number
from ...report.plotting import literal, styled_figure
from . import gamez_plots, learning_plots
from .measurements import Measurements

_ROWS = {
    "pc": gamez_plots.draw_published,
    "pc_star": gamez_plots.draw_corrected,
    "learning": learning_plots.draw_learning,
    "each": learning_plots.draw_each_place,
}


def draw_run(run: Measurements, dot: int | None) -> Figure:
    rows = [*run.exam.plots, "each"] if len(run.places) > 1 else run.exam.plots
    centre = gamez_plots.centre_for(run, None if dot is None else whole_number(dot, "dot", 0))
    with styled_figure(11, 0.4 + 3.4 * len(rows)) as figure:
        title = literal(run.title)
        figure.suptitle(title, x=0.01, ha="left", color=palette.MUTED, wrap=True)
        parts = figure.subfigures(len(rows), squeeze=False)[:, 0]
        for name, part in zip(rows, parts, strict=True):
            _ROWS[name](part, run, centre)
    return figure
