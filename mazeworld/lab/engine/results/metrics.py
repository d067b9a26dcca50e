"""The metrics of a run. Each is declared here once, for every table, file, plot and ranking."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import measures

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


def _final(key: str) -> Callable[[Measurements], float]:
    return lambda run: getattr(run.final, key)


def _peak(curve: str) -> Callable[[Measurements], float]:
    return lambda run: float(np.fmax.reduce(getattr(run, curve)))


def _learning_area(run: Measurements) -> float:
    steps, skills = run.measured(run.exam.skill)
    kept = np.searchsorted(steps, measures.area_steps(int(steps[-1])))
    return measures.learning_area(steps[kept], skills[kept])


def _steps_to_skill(run: Measurements) -> float:
    steps, skills = run.measured(run.exam.skill)
    is_skilled = skills >= TARGET_SKILL
    return int(steps[is_skilled.argmax()]) if is_skilled.any() else math.nan


METRICS = {
    metric.key: metric
    for metric in (
        Metric("pc_star", "Þc*", "crystallized, above chance", _final("pc_star"), 2),
        Metric("pc", "Þc", "crystallized, as published", _final("pc"), 2),
        Metric("skill", "skill", "by Hellinger match; 0 is chance", _final("skill"), 3),
        Metric(
            "brier_skill", "Brier skill", "by squared error; 0 is chance", _final("brier_skill"), 3
        ),
        Metric(
            "memory_gain", "memory gain", "0 is the best without memory", _final("memory_gain"), 3
        ),
        Metric("learning_area", "learning area", "high if it learns early", _learning_area, 3),
        Metric("peak_pf_star", "peak Þf*", "fluid, above chance", _peak("pf_star"), 4),
        Metric("peak_pf", "peak Þf", "fluid, as published", _peak("pf"), 4),
        Metric(
            "steps_to_skill",
            f"steps to {TARGET_SKILL}",
            "until its skill is that high",
            _steps_to_skill,
            0,
            higher_is_better=False,
        ),
        Metric("reward", "reward", "in all", lambda run: float(run.reward[-1]), 1),
    )
}
