"""Crystallized intelligence from a prediction match: Eqs. 3 and 4 of Gamez (2021)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Generic, TypeVar

import numpy as np

from .checks import Floats, positive

Value = TypeVar("Value", float, Floats)


@dataclass(frozen=True)
class Score(Generic[Value]):
    """How well a table of predictions does. What changes is a number, or an array over time."""

    pm: Value
    """The prediction match: the sum over rows of 1 - H (Eq. 2)."""
    pm_chance: float
    pm_max: int
    skill: Value
    """0 at chance and 1 for the oracle. NaN if the truth is uniform."""
    complexity: Value
    """K/L of the predictions. NaN across several worlds."""
    pc: Value
    """Þc, as published."""
    pc_star: Value
    """Þc*: the match above chance, times K/L of the truth."""
    diversity: float = 1.0


def score_of(
    pm: Value, complexity: Value, pm_chance: float, pm_max: int, true_complexity: float
) -> Score[Value]:
    """Eq. 3, and its corrected form, in one world."""
    pc_star = (pm - pm_chance) * true_complexity
    skill = _skill(pm, pm_chance, pm_max)
    return Score(pm, pm_chance, pm_max, skill, complexity, pm * complexity, _floor(pc_star, 0))


def across_worlds(
    scores: Sequence[Score[Value]], diversity: float, *, log: bool = False
) -> Score[Value]:
    """Eq. 4: Þc and Þc* summed over worlds, times their `diversity`.

    With `log`, each becomes log2 of itself, or 0 where it is below 1.
    """
    if not isinstance(scores, Sequence) or {type(score) for score in scores} != {Score}:
        raise ValueError("scores must be a list with a Score for each world")
    diversity = positive(diversity, "diversity")
    pm, pm_chance, pm_max, pc, pc_star = (
        reduce(add, (getattr(score, name) for score in scores))
        for name in ("pm", "pm_chance", "pm_max", "pc", "pc_star")
    )
    pc, pc_star = pc * diversity, pc_star * diversity
    if log:
        pc, pc_star = np.log2(_floor(pc, 1)), np.log2(_floor(pc_star, 1))
    complexity = scores[0].complexity if len(scores) == 1 else pm * math.nan
    skill = scores[0].skill if len(scores) == 1 else _skill(pm, pm_chance, pm_max)
    return Score(pm, pm_chance, pm_max, skill, complexity, pc, pc_star, diversity)


def _skill(pm: Value, pm_chance: float, pm_max: int) -> Value:
    room = pm_max - pm_chance
    return (pm - pm_chance) / (room if room > 1e-12 * pm_max else math.nan)


def _floor(value: Value, least: float) -> Value:
    return np.maximum(value, least) if isinstance(value, np.ndarray) else max(value, float(least))
