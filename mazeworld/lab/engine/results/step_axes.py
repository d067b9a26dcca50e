"""What all plots over a run's steps share."""

from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from ...._base import palette
from ...._base.text import tail
from ...report.plotting import format_steps, literal
from .measurements import Measurements

_MOST_MARKS = 12


def finish_step_axes(axes: Axes, run: Measurements, *, named: bool = False) -> None:
    """Label the steps, and mark where the agent entered a maze or the maze changed."""
    axes.set_xlabel("step")
    format_steps(axes, run.step[-1])
    axes.locator_params(axis="x", nbins=6, integer=True)
    entrances = [(i * run.steps_in_each, p.name, palette.MUTED) for i, p in enumerate(run.places)]
    changes = [(change.step, "the maze changes", palette.PURPLE) for change in run.changes]
    marks = entrances + changes if 1 < len(entrances) <= _MOST_MARKS else changes
    for step, label, color in marks:
        axes.axvline(step, color=color, linewidth=1, linestyle=":")
        if named and len(marks) <= _MOST_MARKS:
            name = short(label)
            axes.annotate(
                literal(name), (step, 0), (3, 3), ("data", "axes fraction"), "offset points",
                fontsize=8, color=color, rotation=90 * (len(name) * len(marks) > 60),
            )  # fmt: skip


def draw_oracle(axes: Axes, run: Measurements, name: str, label: str) -> None:
    """The oracle's figure, which moves when the maze changes; or else the baseline's."""
    steps = [0, *(event.step for event in run.journey.events), run.step[-1]]
    scores = [run.journey.first_oracle, *(event.oracle for event in run.journey.events), run.oracle]
    if run.baseline:
        scores, label = [run.baseline] * len(steps), str(run.exam.baseline)
    values = [getattr(score, name) for score in scores]
    axes.step(steps, values, where="post", color=palette.INK, ls="--", linewidth=1, label=label)


def add_legend(row: SubFigure, axes: Axes) -> None:
    row.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)


def short(name: str) -> str:
    return tail(name, 20)
