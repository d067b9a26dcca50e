"""A run's figure: a row of plots for each thing that its exam has to show."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from measures.checks import Floats, whole_number

from ..._base import palette
from ..._base.text import capital, tail
from ..exams.metrics import METRICS, ScoreMetric
from ..report import plotting
from ..report.plotting import BASE_RATES, REFERENCE, hold_y_range, literal
from .curves import curve_metrics
from .log import Measurements

_POINTS = 2000
_MAX_NAMED_PLACES = 8
_NARROWEST_READABLE_WINDOW = 0.075


def draw_run(run: Measurements, dot: int | None) -> Figure:
    """Draw the rows that the exam names and, if there are several places, one more for those."""
    rows = [*run.exam.plots, "each"] if len(run.places) > 1 else run.exam.plots
    centre = centre_for(run, None if dot is None else whole_number(dot, "dot", 0))
    # Þc is a side matter in an exam that does not rank by it.
    heights = [2.4 if name in METRICS and rows[0] not in METRICS else 3.6 for name in rows]
    with plotting.styled_figure(11, 0.4 + sum(heights)) as figure:
        figure.suptitle(literal(run.title), x=0.01, ha="left", color=palette.MUTED, wrap=True)
        parts = figure.subfigures(len(rows), squeeze=False, height_ratios=heights)[:, 0]
        for name, row in zip(rows, parts, strict=True):
            if name in METRICS:
                _draw_with_slope(row, run, name, centre)
            else:
                {"learning": _draw_learning, "each": _draw_each_place}[name](row, run)
            if any(labelled := row.axes[0].get_legend_handles_labels()):
                row.legend(*labelled, loc="outside lower center", ncols=6)
    return figure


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


def _draw_with_slope(row: SubFigure, run: Measurements, key: str, centre: int | None) -> None:
    """Draw Þc or Þc* on the left, and its slope on the right."""
    left, right = row.subplots(1, 2, sharex=True)
    name, slopes = METRICS[key].title, getattr(run, key.replace("pc", "pf"))
    title = f"Crystallized intelligence, {'as published' if key == 'pc' else 'above chance'}"
    left.set(title=title, ylabel=f"log₂ {name}" if run.settings.log else name)
    right.set(title="Fluid intelligence: its slope", ylabel=f"{name.replace('c', 'f')} (per step)")
    for axes, values in ((left, getattr(run, key)), (right, slopes)):
        _draw_curve(axes, run.step, values, **_agent_style(run))
        _step_axis(axes, run, named=axes is left)
    _draw_baselines(left, run, key)
    left.set_ylim(0, 1.08 * left.get_ylim()[1])
    right.axhline(0, color=palette.MUTED, linewidth=0.8)
    if centre is None:
        message = "The run is shorter than half the polynomial's window."
        right.text(0.5, 0.6, message, ha="center", transform=right.transAxes)
    else:
        _draw_fit(left, run, key, centre)
        _zoom_if_narrow(left, run, key, centre)
        right.plot(run.step[centre], slopes[centre], "o", color=palette.RED, mec="white")
        label = f"{slopes[centre]:.3g} at step {run.step[centre]:,}"
        right.set_title(label, loc="right", color=palette.RED, fontweight="normal")


def _draw_fit(axes: Axes, run: Measurements, key: str, centre: int) -> None:
    fit, step = run.fitted(key, centre), run.step[centre]
    ends = np.maximum(fit.domain, 0)
    tangent = fit(step) + fit.deriv()(step) * (ends - step)
    curve = fit.linspace(domain=ends)
    axes.plot(*curve, color=palette.RED, linewidth=2.6, label="fitted polynomial")
    axes.plot(ends, tangent, color=palette.INK, linewidth=1.2, label="tangent: its slope is Þf")
    axes.plot(step, fit(step), "o", color=palette.RED, mec="white", label="centre of the window")


def _zoom_if_narrow(axes: Axes, run: Measurements, key: str, centre: int) -> None:
    """In a long run the polynomial's window is too narrow to see, so show it enlarged."""
    reach, values = run.fit.half_window, getattr(run, key)
    if 2 * reach >= _NARROWEST_READABLE_WINDOW * run.step[-1]:
        return
    near = slice(*np.searchsorted(run.step, run.step[centre] + np.array([-1.5, 1.5]) * reach))
    low = np.median(values[len(values) // 2 :]) < axes.get_ylim()[1] / 2
    inset = axes.inset_axes((0.58, 0.56 if low else 0.17, 0.39, 0.34))
    _draw_curve(inset, run.step[near], values[near], **_agent_style(run))
    _draw_fit(inset, run, key, centre)
    inset.set_title("the window, enlarged", fontsize=8, fontweight="normal", pad=3)
    inset.tick_params(labelsize=7)
    inset.locator_params(nbins=4)


def _draw_learning(row: SubFigure, run: Measurements) -> None:
    """Draw the leading metric over the run and, if there is one, the forgetting curve."""
    curve, metric = run.forgetting, _leading_metric(run)
    over_time, *others = row.subplots(1, 2 if curve else 1, squeeze=False)[0]
    steps, values = run.measured(metric.key)
    for event in run.log.events:  # Add the exams just before and just after each change.
        at = np.searchsorted(steps, event.step, side="right")
        steps = np.insert(steps, at, [event.step] * 2)
        values = np.insert(values, at, [*map(metric.of_score, (event.before, event.after))])
    _draw_curve(over_time, steps, values, **_agent_style(run))
    hold_y_range(over_time, values, _draw_baselines(over_time, run, metric.key))
    over_time.set_title(f"{capital(metric.title)} as the agent learns")
    _step_axis(over_time, run)
    zero = metric.meaning.partition("0 is ")[2]
    over_time.axhline(0, color=palette.MUTED, linewidth=1, label=zero, zorder=1.9)
    over_time.set_ylabel(metric.title)
    for axes in others:
        plotting.draw_forgetting(axes, {run.label: curve}, plotting.styles_for([run.label]))


def _draw_each_place(row: SubFigure, run: Measurements) -> None:
    """Draw each place's own curve. One that falls while the agent is elsewhere shows forgetting."""
    axes, metric = row.subplots(), _leading_metric(run)
    for name, curves in run.each.items():
        style: plotting.Style = {"label": literal(f" {tail(name, 20)}")}
        if len(run.places) > _MAX_NAMED_PLACES:
            style = {"color": palette.BLUE, "linewidth": 0.5}
        points = _POINTS // len(run.places) + 20
        _draw_curve(axes, curves.step, getattr(curves, metric.key), points, **style)
    title = f"{capital(metric.title)} in each {run.places[0].noun}, all along"
    axes.set(title=title, ylabel=metric.title)
    hold_y_range(axes, np.concatenate([line.get_ydata() for line in axes.lines]))
    _step_axis(axes, run)


def _agent_style(run: Measurements) -> plotting.Style:
    label = literal(f" {tail(run.label, 20)}")  # The space keeps a leading underscore visible.
    return {"label": label, "color": palette.colors_for([run.label])[run.label]}


def _leading_metric(run: Measurements) -> ScoreMetric:
    return curve_metrics()[run.exam.main_metrics[0] if run.gain_along_walks else run.exam.skill]


def _step_axis(axes: Axes, run: Measurements, *, named: bool = True) -> None:
    """Label the steps, and mark where the agent entered a maze or the maze changed."""
    plotting.step_axis(axes, run.step[-1], ticks=6)
    marks = [(change.step, "the maze changes", palette.PURPLE) for change in run.changes]
    for index, place in enumerate(run.places if 1 < len(run.places) <= plotting.MAX_MARKS else []):
        marks.append((index * run.steps_in_each, tail(place.name, 20), palette.MUTED))
    plotting.mark_steps(axes, [(step, text if named else "", color) for step, text, color in marks])


def _draw_baselines(axes: Axes, run: Measurements, key: str) -> list[float]:
    """Draw a line for each baseline, and return all their heights."""
    events = run.log.events
    heights: list[float] = []
    steps = [0, *(event.step for event in events), run.step[-1] or 1]
    for name, score in run.baselines.items():
        scores, label = [score] * len(steps), name
        if name == "oracle":  # Its score moves when the maze changes.
            scores = [run.log.first_oracle, *(event.oracle for event in events), score]
            label = "the oracle (Þc can exceed it)" if key == "pc" else "the oracle"
        heights += map(curve_metrics()[key].of_score, scores)
        style = BASE_RATES if name == "base rates" else REFERENCE
        axes.step(steps, heights[-len(steps) :], where="post", label=label, **style)
    return heights


def _draw_curve(axes: Axes, x: np.ndarray, y: Floats, points: int = _POINTS, **style: Any) -> None:
    shown = thinned(y, points)
    style.setdefault("linewidth", 1.4)
    if len(x) == 1:  # A run of no steps has one score.
        style |= {"marker": "o", "clip_on": False, "zorder": 3}
        axes.set_xlim(-0.05, 1)
        if np.isfinite(y[0]):
            axes.annotate(f"{y[0]:z.3g}", (x[0], y[0]), (8, 6), textcoords="offset points")
    axes.plot(x[shown], y[shown], **style)


def thinned(values: Floats, points: int) -> np.ndarray:
    """Choose few indices that draw the same picture: the highest and lowest of each stretch."""
    stretch = len(values) // points
    if stretch < 4:
        return np.arange(len(values))
    starts = np.arange(0, len(values) - stretch + 1, stretch)
    stretches = values[: len(starts) * stretch].reshape(-1, stretch)
    extremes = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate([[0], *extremes, [len(values) - 1]]))
