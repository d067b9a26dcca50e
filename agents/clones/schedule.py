"""When the agent counts its new steps, when it searches, and how much work it may do."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from ..interface import checked_array

_FIRST_SEARCH = 40
_COUNT_EVERY = 0.01
_SEARCH_EVERY = 0.15
_SEARCH_AT_MOST_EVERY = 0.015
"""As shares of the steps that are remembered."""
_WORK_PER_STEP = 400


@dataclass
class Schedule:
    """Searches grow rarer as the agent ages. A rush of surprises makes it young again."""

    steps: int = 0
    next_count: int = 0
    searched: int = 0
    upset: int = 0
    """The steps of the last search, and of the last rush of surprises."""
    surprise_rate: float = 1.0
    budget: float = 0.0

    @classmethod
    def from_saved(cls, saved: np.ndarray) -> Self:
        *steps, rate, budget = checked_array(saved, np.zeros(0), len(fields(cls))).tolist()
        now, next_count, searched, upset = map(int, steps)
        if not (0 <= min(searched, upset) <= max(searched, upset) <= now and next_count <= 2 * now):
            raise ValueError("its schedule is out of order")
        return cls(now, next_count, searched, upset, rate, budget)

    def count(self, window: int) -> None:
        self.next_count = self.steps + int(_COUNT_EVERY * min(self.steps, window))

    def search_is_due(self, surprises: int, window: int) -> bool:
        waited = self.steps - self.searched
        if surprises > 5 + 3 * self.surprise_rate * waited:
            self.upset = self.steps
        soonest = _SEARCH_AT_MOST_EVERY * min(self.steps, window)
        usual = _SEARCH_EVERY * min(self.steps - self.upset, window)
        return waited >= max(soonest, usual, _FIRST_SEARCH)

    def search(self, surprises: int, effort: float, window: int) -> None:
        """Note that a search begins, and add to the budget for the steps since the last."""
        waited = self.steps - self.searched
        self.searched, self.surprise_rate = self.steps, surprises / max(waited, 1)
        work = _WORK_PER_STEP * effort
        self.budget = min(self.budget + work * waited, work * window / 2)
