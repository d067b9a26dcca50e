"""The metrics of a run. Each is declared here once, for every table, file, plot and ranking."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

import measures

from ..places.place import Place
from . import combining
from .combining import Basis, Combination, Terms
from .curves import Floats
from .measurements import Measurements

TARGET_SKILL = 0.95


class Metric(NamedTuple):
    key: str
    title: str
    meaning: str
    """A few words, to stand beside the title."""
    of: Callable[[Measurements], float]
    digits: int
    higher_is_better: bool = True
    over_places: Combination = combining.MEAN
    """How a comparison makes one figure of its runs in several places."""
    of_skill_curve: Callable[[np.ndarray, Floats], Floats] | None = None
    """If given, a comparison instead reads it off the skill curve (..., steps) that it plots."""


def _final(key: str) -> Callable[[Measurements], float]:
    return lambda run: getattr(run.final, key)


def _peak(curve: str) -> Callable[[Measurements], float]:
    return lambda run: float(np.fmax.reduce(getattr(run, curve)))


def _learning_area(run: Measurements) -> float:
    steps, skills = run.measured(run.exam.skill)
    # A run that was cut short has not measured all of these.
    kept = sorted({*steps.searchsorted(measures.area_steps(int(steps[-1]))).tolist()})
    return measures.learning_area(steps[kept], skills[kept])


def _steps_to_skill(run: Measurements) -> float:
    steps, skills = run.measured(run.exam.skill)
    is_skilled = skills >= TARGET_SKILL
    return int(steps[is_skilled.argmax()]) if is_skilled.any() else math.nan


def _steps_until_skilled(steps: np.ndarray, skills: Floats) -> Floats:
    """Where the line through the points first gets to the target, or infinity."""
    is_skilled = skills >= TARGET_SKILL
    after = is_skilled.argmax(axis=-1)
    before = np.maximum(after - 1, 0)
    low, high = (np.take_along_axis(skills, at[..., None], -1)[..., 0] for at in (before, after))
    share = (TARGET_SKILL - low) / np.where(high > low, high - low, np.inf)
    crossing = np.ceil(steps[before] + share * (steps[after] - steps[before]))
    return np.where(is_skilled.any(axis=-1), crossing, np.inf)


def _as_skill(values: Floats, basis: Basis) -> Terms:
    errors = np.nan_to_num(1 - values) * basis.chance_error
    return METRICS[basis.skill].over_places.terms(values, basis._replace(error=errors))


AS_SKILL = Combination(_as_skill, "weighted as the skill is")
"""For a figure that is on the scale of the exam's skill."""

METRICS = {
    metric.key: metric
    for metric in (
        Metric(
            "pc_star", "Þc*", "crystallized, above chance", _final("pc_star"), 2,
            over_places=combining.BY_DIVERSITY,
        ),
        Metric(
            "pc", "Þc", "crystallized, as published", _final("pc"), 2,
            over_places=combining.BY_DIVERSITY,
        ),
        Metric(
            "skill", "skill", "by match; 0 is a uniform guess", _final("skill"), 3,
            over_places=combining.BY_ROOM,
        ),
        Metric(
            "brier_skill", "Brier skill", "by squared error; 0 is a uniform guess",
            _final("brier_skill"), 3,
            over_places=combining.POOLED_AGAINST_CHANCE,
        ),
        Metric(
            "memory_gain", "memory gain", "0 is the best without memory", _final("memory_gain"), 3,
            over_places=combining.POOLED_AGAINST_REFLEXES,
        ),
        Metric(
            "learning_area", "learning area", "high if it learns early", _learning_area, 3,
            over_places=AS_SKILL,
        ),
        Metric(
            "peak_pf_star", "peak Þf*", "fluid, above chance", _peak("pf_star"), 4,
            over_places=combining.BY_DIVERSITY,
        ),
        Metric(
            "peak_pf", "peak Þf", "fluid, as published", _peak("pf"), 4,
            over_places=combining.BY_DIVERSITY,
        ),
        Metric(
            "steps_to_skill", f"steps to {TARGET_SKILL}", "until its skill is that high",
            _steps_to_skill, 0, higher_is_better=False, of_skill_curve=_steps_until_skilled,
        ),
        Metric(
            "reward", "reward", "in all", lambda run: float(run.reward[-1]), 1,
            over_places=combining.SUM,
        ),
    )
}  # fmt: skip


def shown_in(places: Sequence[Place]) -> list[str]:
    """The keys of the metrics that mean something in these places."""
    has_rewards = any(place.has_rewards for place in places)
    return [key for key in METRICS if has_rewards or key != "reward"]
