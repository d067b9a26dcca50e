"""A run's figure: a row of plots for each thing that its exam has to show."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from measures.checks import Floats, whole_number

from ..._base import palette
from ..._base.text import capital, tail
from ..exams.metrics import METRICS
from ..exams.walks import GainAlongWalks
from ..report.plotting import format_steps, literal, styled_figure
from .log import Measurements

LOWEST_SHOWN = -0.5
"""An untrained agent's gain is far below this, and would flatten all the rest."""

_POINTS = 2000
_MOST_NAMED_PLACES = 8
_MOST_MARKS = 12
_NARROWEST_READABLE_WINDOW = 0.075


def draw_run(run: Measurements, dot: int | None) -> Figure:
    rows = [*run.exam.plots, "each"] if len(run.places) > 1 else run.exam.plots
    centre = centre_for(run, None if dot is None else whole_number(dot, "dot", 0))
    with styled_figure(11, 0.4 + 3.4 * len(rows)) as figure:
        title = literal(run.title)
        figure.suptitle(title, x=0.01, ha="left", color=palette.MUTED, wrap=True)
        parts = figure.subfigures(len(rows), squeeze=False)[:, 0]
        for name, part in zip(rows, parts, strict=True):
            _ROWS[name](part, run, centre)
    return figure


def draw_published(row: SubFigure, run: Measurements, centre: int | None) -> None:
    _draw_pair(row, run, centre, ("pc", "pf"), "", "as published")


def draw_corrected(row: SubFigure, run: Measurements, centre: int | None) -> None:
    _draw_pair(row, run, centre, ("pc_star", "pf_star"), "*", "above chance")


def centre_for(run: Measurements, dot: int | None) -> int | None:
    """The index of the red dot. By default it is where Þf has fallen to half its peak, since at
    the peak the tangent would hide the polynomial.
    """
    fitted = np.flatnonzero(~np.isnan(run.pf))
    if dot is None:
        peak = run.peak("pf")
        return None if peak is None else peak + int(np.argmax(run.pf[peak:] <= run.pf[peak] / 2))
    if not len(fitted) or dot > run.step[fitted[-1]]:
        raise ValueError(
            f"the dot must be at least {run.fit.half_window} steps before the end of the run, "
            f"which has {run.step[-1]:,}; step {dot} is not"
        )
    return int(fitted[np.searchsorted(run.step[fitted], dot)])


def _draw_pair(
    row: SubFigure,
    run: Measurements,
    centre: int | None,
    keys: tuple[str, str],
    star: str,
    note: str,
) -> None:
    left, right = row.subplots(1, 2, sharex=True)
    prefix = "log₂ " if run.settings.log else ""
    left.set(title=f"Crystallized intelligence, {note}", ylabel=f"{prefix}Þc{star}")
    right.set(title="Fluid intelligence: its slope", ylabel=f"Þf{star} (per step)")
    for axes, key in zip((left, right), keys, strict=True):
        values = getattr(run, key)
        shown = thinned(values, _POINTS)
        axes.plot(run.step[shown], values[shown], linewidth=1.3, label="agent")
        finish_step_axes(axes, run, named=axes is left)
    draw_oracle(left, run, keys[0], "oracle: the ceiling" if star else "oracle (not a ceiling)")
    left.set_ylim(0, 1.08 * left.get_ylim()[1])
    right.axhline(0, color=palette.MUTED, linewidth=0.8)
    if centre is None:
        message = "The run is shorter than half the polynomial's window."
        right.text(0.5, 0.6, message, ha="center", transform=right.transAxes)
    else:
        _draw_fit(left, run, keys[0], centre)
        _zoom_if_narrow(left, run, keys[0], centre)
        slope = getattr(run, keys[1])[centre]
        right.plot(run.step[centre], slope, "o", color=palette.RED, mec="white")
        label = f"{slope:.3g} at step {run.step[centre]:,}"
        right.set_title(label, loc="right", color=palette.RED, fontweight="normal")
    add_legend(row, left)


def _draw_fit(axes: Axes, run: Measurements, key: str, centre: int) -> None:
    fit, step = run.fitted(key, centre), run.step[centre]
    ends = np.maximum(fit.domain, 0)
    tangent = fit(step) + fit.deriv()(step) * (ends - step)
    curve = fit.linspace(domain=ends)
    axes.plot(*curve, color=palette.RED, linewidth=2.6, label="fitted polynomial")
    axes.plot(ends, tangent, color=palette.GREEN, linewidth=1.6, label="tangent: its slope is Þf")
    axes.plot(step, fit(step), "o", color=palette.RED, mec="white", label="centre of the window")


def _zoom_if_narrow(axes: Axes, run: Measurements, key: str, centre: int) -> None:
    """In a long run the window is a speck, so show it enlarged."""
    reach, values = run.fit.half_window, getattr(run, key)
    if 2 * reach >= _NARROWEST_READABLE_WINDOW * run.step[-1]:
        return
    near = slice(*np.searchsorted(run.step, run.step[centre] + np.array([-1.5, 1.5]) * reach))
    low = np.median(values[len(values) // 2 :]) < axes.get_ylim()[1] / 2
    inset = axes.inset_axes((0.58, 0.56 if low else 0.17, 0.39, 0.34))
    inset.plot(run.step[near], values[near], linewidth=1.3)
    _draw_fit(inset, run, key, centre)
    inset.set_title("the window, enlarged", fontsize=8, fontweight="normal", pad=3)
    inset.tick_params(labelsize=7)
    inset.locator_params(nbins=4)


def draw_learning(row: SubFigure, run: Measurements, _centre: int | None) -> None:
    """The figure that leads the exam over time and, if that is the memory gain, along a walk."""
    along, key = run.gain_along_walks, _leading_key(run)
    over_time, *others = row.subplots(1, 2 if along else 1, squeeze=False)[0]
    steps, values = _with_changes(run, key)
    shown = thinned(values, _POINTS)
    over_time.plot(steps[shown], values[shown], linewidth=1.6, label="agent")
    draw_oracle(over_time, run, key, "oracle: the ceiling")
    title = METRICS[key].title
    over_time.set(title=f"{capital(title)} as the agent learns", ylabel=title)
    if run.base_rates:
        value = getattr(run.base_rates, key)
        over_time.axhline(value, color=palette.GREEN, ls="-.", linewidth=1, label="base rates")
    _zero_line(over_time, key)
    _hold_range(over_time, values, getattr(run.baseline, key, None))
    finish_step_axes(over_time, run, named=True)
    if along:
        _draw_along_walks(others[0], along)
    add_legend(row, over_time)


def draw_each_place(row: SubFigure, run: Measurements, _centre: int | None) -> None:
    """Each place's own curve. One that falls while the agent is elsewhere shows forgetting."""
    axes, key = row.subplots(), _leading_key(run)
    are_named = len(run.places) <= _MOST_NAMED_PLACES
    for name, curves in run.each.items():
        values = getattr(curves, key)
        shown = thinned(values, _POINTS // len(run.places) + 20)
        look: dict[str, Any] = (
            {"label": literal(f" {short(name)}")} if are_named else {"color": palette.BLUE}
        )
        axes.plot(curves.step[shown], values[shown], linewidth=1.3 if are_named else 0.5, **look)
    title, noun = METRICS[key].title, run.places[0].noun
    axes.set(title=f"{capital(title)} in each {noun}, all along", ylabel=title)
    _hold_range(axes, np.concatenate([getattr(curves, key) for curves in run.each.values()]))
    finish_step_axes(axes, run, named=True)
    if are_named:
        add_legend(row, axes)


def _leading_key(run: Measurements) -> str:
    return "memory_gain" if run.gain_along_walks else run.exam.skill


def _with_changes(run: Measurements, key: str) -> tuple[np.ndarray, np.ndarray]:
    """The measured curve, with the exams just before and just after each change."""
    steps, values = run.measured(key)
    for event in run.log.events:
        at = np.searchsorted(steps, event.step, side="right")
        steps = np.insert(steps, at, [event.step] * 2)
        values = np.insert(values, at, [getattr(event.before, key), getattr(event.after, key)])
    return steps, values


def _draw_along_walks(axes: Axes, along: GainAlongWalks) -> None:
    axes.plot(along.steps, along.gain, "o-", linewidth=1.6, markersize=3.5)
    axes.axhline(1, color=palette.INK, linestyle="--", linewidth=1)
    axes.update_datalim([(0, 0), (0, 1)])
    axes.set(title="How soon it finds itself, at the end of the run", ylabel="memory gain")
    axes.set_xlabel("steps into the exam's walk")
    _zero_line(axes, "memory_gain")
    _hold_range(axes, along.gain)


def _zero_line(axes: Axes, key: str) -> None:
    label = "the best without memory" if key == "memory_gain" else "a uniform guess"
    axes.axhline(0, color=palette.ORANGE, linewidth=1, label=label, zorder=1.9)


def _hold_range(axes: Axes, values: np.ndarray, also: float | None = None) -> None:
    """Leave out the depths, unless the curve never comes up from them."""
    if np.isnan(values).all():
        return
    floor = min(LOWEST_SHOWN, 1.5 * np.nanmax(values), 1.1 * (also or 0))
    bottom = max(axes.get_ylim()[0], floor)
    top = max(axes.dataLim.y1, 0)
    axes.set_ylim(bottom, top + 0.05 * (top - bottom))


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
    steps = [0, *(event.step for event in run.log.events), run.step[-1]]
    scores = [run.log.first_oracle, *(event.oracle for event in run.log.events), run.oracle]
    if run.baseline:
        scores, label = [run.baseline] * len(steps), "persistence"
    values = [getattr(score, name) for score in scores]
    axes.step(steps, values, where="post", color=palette.INK, ls="--", linewidth=1, label=label)


def add_legend(row: SubFigure, axes: Axes) -> None:
    row.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)


def short(name: str) -> str:
    return tail(name, 20)


def thinned(values: Floats, points: int) -> np.ndarray:
    """Indices that draw the same picture with few points: each stretch's highest and lowest."""
    stretch = len(values) // points
    if stretch < 4:
        return np.arange(len(values))
    starts = np.arange(0, len(values) - stretch + 1, stretch)
    stretches = values[: len(starts) * stretch].reshape(-1, stretch)
    extremes = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate([[0], *extremes, [len(values) - 1]]))


_ROWS = {
    "pc": draw_published,
    "pc_star": draw_corrected,
    "learning": draw_learning,
    "each": draw_each_place,
}
