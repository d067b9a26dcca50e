"""Plots of the memory gain and of skill: as the agent learns, along a walk, and maze by maze."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from ...._base import palette
from ...._base.text import capital
from ...report.plotting import literal
from .curves import thinned
from .measurements import GainAlongWalks, Measurements
from .metrics import METRICS
from .step_axes import add_legend, draw_oracle, finish_step_axes, short

LOWEST_SHOWN = -0.5
"""An untrained agent's gain is far below this, and would flatten all the rest."""

_POINTS = 1000
_MOST_NAMED_PLACES = 8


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
    for event in run.journey.events:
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
