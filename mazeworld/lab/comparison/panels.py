"""The plots that a comparison's figures and its report are made of."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from ..._base import palette
from ..exams.metrics import METRICS, TARGET_SKILL
from ..report.plotting import LOWEST_SHOWN, draw_band, format_steps, literal, millions
from .analysis import Analysis
from .run_scope import RunScope

MOST_PLACES = 12

_LINES = ("-", "--", ":", "-.")
_REFERENCE: dict[str, Any] = {"color": palette.INK, "linestyle": "--", "linewidth": 1}
_BASE_RATES: dict[str, Any] = _REFERENCE | {"color": palette.MUTED, "linestyle": "-."}
_TARGET: dict[str, Any] = {"color": palette.MUTED, "linestyle": ":", "linewidth": 0.9}
_MOST_MARKS = 12
_MOST_NAMED_BELOW = 4


class Panel(NamedTuple):
    title: str
    draw: Callable[[Axes], None]
    caption: str = ""


def overview(analysis: Analysis) -> list[Panel]:
    """The whole set: what the agents know, how early they learn it, and how soon in a walk."""
    scope, exam = analysis.overall, analysis.design.exam
    skill, lead = METRICS[exam.skill].title, METRICS[analysis.lead].title
    panels = [
        Panel(
            "Who knows most",
            partial(_draw_curves, scope, analysis.lead),
            f"Each agent's {lead} as it learns.",
        ),
        Panel(
            "Who learns fastest",
            partial(_draw_speed, scope),
            f"Its {skill}, with time on a log scale. The curve's mean height is the learning area.",
        ),
    ]
    along = scope.band_along_walks()
    if along is not None and not np.isnan(along[0]).all():
        caption = "After all its learning, its memory gain against the steps into an exam's walk."
        draw = partial(_draw_along_walks, scope, along)
        panels.append(Panel("How soon it finds itself", draw, caption))
    return panels


def of_places(analysis: Analysis) -> list[Panel]:
    """The first of them, if each had runs of its own."""
    pairs = list(zip(analysis.design.group_names, analysis.in_each_group, strict=True))
    return [
        Panel(name, partial(_draw_curves, scope, analysis.lead, ticks=3))
        for name, scope in (pairs[:MOST_PLACES] if len(pairs) > 1 else [])
    ]


def look(agents: list[str], agent: str) -> dict[str, Any]:
    turn, place = divmod(agents.index(agent), len(palette.SERIES))
    return {"color": palette.SERIES[place], "linestyle": _LINES[turn % len(_LINES)], "linewidth": 2}


def references(analysis: Analysis) -> dict[str, dict[str, Any]]:
    """The names and looks of the lines that are no agent's."""
    exam = analysis.design.exam
    if not analysis.design.knows_truth:
        return {"the base rates": _BASE_RATES, "persistence: a baseline": _REFERENCE}
    target = f"{METRICS[exam.skill].title} {TARGET_SKILL}"
    return {"the oracle: the ceiling": _REFERENCE, target: _TARGET}


def short(name: str, most: int = 36) -> str:
    return name if len(name) <= most else f"{name[: most // 3]}…{name[-(2 * most // 3) :]}"


def _draw_curves(scope: RunScope, key: str, axes: Axes, ticks: int = 5) -> None:
    _draw_over_time(scope, key, axes, scope.design.curve_steps)
    axes.set_xlabel("steps of learning")
    axes.set_xlim(left=-0.015 * scope.design.last_step)  # The steepest start still shows.
    format_steps(axes, scope.design.last_step)
    axes.locator_params(axis="x", nbins=ticks, integer=True, steps=[1, 2, 2.5, 5, 10])


def _draw_speed(scope: RunScope, axes: Axes) -> None:
    design = scope.design
    _use_log_time(axes, design.last_step)
    _draw_over_time(scope, design.exam.skill, axes, design.curve_steps)
    axes.set_xlabel("steps of learning, on a log scale")
    if design.knows_truth:
        axes.axhline(TARGET_SKILL, zorder=1.9, **_TARGET)


def _draw_along_walks(scope: RunScope, band: np.ndarray, axes: Axes) -> None:
    steps = scope.design.walk_steps
    _use_log_time(axes, int(steps[-1]))
    _draw_agents(scope, axes, steps, band)
    axes.plot([0, steps[-1]], [1, 1], **_REFERENCE)
    _hold_range(scope, axes, "memory_gain", band, np.ones(1))
    axes.set(xlabel="steps into a walk, after learning", xlim=(0.9, steps[-1]))


def _use_log_time(axes: Axes, last: int) -> None:
    """Time runs as log(1 + step), as it does in the learning area."""
    axes.set_xscale("function", functions=(lambda x: np.log1p(np.maximum(x, -0.5)), np.expm1))
    powers = [10**power for power in range(len(str(last)))]
    ticks = [0, *powers[:: 1 + len(powers) // 6]]
    axes.set_xticks(ticks, [millions(t) if t >= 1e6 else f"{t:,}" for t in ticks])


def _draw_over_time(scope: RunScope, key: str, axes: Axes, steps: np.ndarray) -> None:
    design, band = scope.design, scope.band(key)
    _draw_agents(scope, axes, steps, band)
    if design.knows_truth:
        reference = scope.ceiling(key)
    else:
        reference = np.full(len(steps), scope.baseline(key))
        axes.plot(steps, np.full(len(steps), scope.baseline(key, "base_rates")), **_BASE_RATES)
    axes.plot(steps, reference, **_REFERENCE)
    _hold_range(scope, axes, key, band, reference)
    axes.set_xlim(0, steps[-1])
    marks = [(step, "change", palette.PURPLE) for step in design.changes]
    if 1 < len(group := design.groups[0]) <= _MOST_MARKS:
        marks += [(i * design.steps, "", palette.MUTED) for i in range(1, len(group))]
    for step, label, color in marks:
        axes.axvline(step, color=color, linewidth=1.2, linestyle=":")
        if label and len(marks) <= _MOST_MARKS:
            place = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
            style = {"fontsize": 8, "color": color, "rotation": 90, "ha": "right"}
            axes.annotate(label, (step, 0.14), (-2, 0), **place, **style)  # type: ignore[arg-type]


def _draw_agents(scope: RunScope, axes: Axes, steps: np.ndarray, band: np.ndarray) -> None:
    agents = list(scope.design.agents)
    for index, agent in enumerate(scope.runs.labels):
        draw_band(axes, steps, *band[:, index], label=literal(agent), **look(agents, agent))


def _hold_range(
    scope: RunScope, axes: Axes, key: str, band: np.ndarray, reference: np.ndarray
) -> None:
    """Leave out the depths where untrained agents begin, unless no agent comes up from them."""
    axes.set_ylabel(METRICS[key].title)
    if np.isnan(band[0]).all():
        return
    highest = np.nanmax(band[0])
    floor = min(LOWEST_SHOWN, 1.5 * highest, np.nanmin([0, *reference]))
    bottom = min(max(np.nanmin(band), floor), np.nanmin([0, *reference]))
    # The bands of a few seeds can reach far above the ceiling, which no score can pass.
    ceiling = np.nanmax([highest, *reference]) if scope.design.knows_truth else np.inf
    top = np.nanmax([0, min(np.nanmax(band), ceiling), *reference])
    margin = 0.04 * (top - bottom) or 0.5
    if key == "memory_gain":
        bottom = min(bottom, -0.12)
        axes.axhline(0, color=palette.MUTED, linewidth=0.8, zorder=1.9)
        _label(axes, "the best without memory", 0)
    lowest = bottom - (margin if bottom > floor or bottom in reference else 0)
    axes.set_ylim(lowest, top + margin)
    hidden = [scope.runs.labels[i] for i in np.flatnonzero(np.fmax.reduce(band[0], 1) < lowest)]
    for line, agent in enumerate(hidden[:_MOST_NAMED_BELOW]):
        color = look(list(scope.design.agents), agent)["color"]
        _label(axes, f"↓ {short(agent, 24)} is below", bottom, color, line)


def _label(axes: Axes, text: str, height: float, color: str = palette.MUTED, line: int = 0) -> None:
    """A few words at the right, above a height."""
    axes.annotate(
        literal(text), (0.99, height), (0, 4 + 10 * line), ("axes fraction", "data"),
        "offset points", ha="right", fontsize=8, color=color,
    )  # fmt: skip
