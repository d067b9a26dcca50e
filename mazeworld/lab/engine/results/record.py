"""Keeps what a run measures."""

import copy
import math
from typing import Any

import numpy as np

from measures import Score

from ..settings import Settings, fitting_reach
from .curves import SCORE_CURVES, Curves, Window

MAX_POINTS = 50_000_000


def check_points(points: int) -> None:
    if points > MAX_POINTS:
        raise ValueError(
            f"that makes {points:,} measurements in one run, and the limit is {MAX_POINTS:,}; "
            "raise `every`, the steps between measurements"
        )


class _Points:
    """Evenly spaced points, in an array that grows."""

    def __init__(self, first: int, spacing: int, lines: int) -> None:
        self.first, self.spacing, self.count = first, spacing, 0
        self._lines = np.empty((lines, 0))

    @property
    def lines(self) -> np.ndarray:
        return self._lines[:, : self.count]

    def reserve(self, points: int) -> None:
        if self.count + points > self._lines.shape[1]:
            kept = self.lines
            self._lines = np.empty((len(kept), max(self.count + points, 2 * self.count)))
            self._lines[:, : self.count] = kept

    def add(self, steps: np.ndarray, columns: list[Any]) -> None:
        """Take those of the points that fall on its spacing. A column may be one number."""
        skipped = int(np.searchsorted(steps, self.first + self.count * self.spacing))
        stride = self.spacing // int(steps[1] - steps[0]) if len(steps) > 1 else 1
        count = len(steps[skipped::stride])
        self.reserve(count)
        for line, column in zip(self._lines[:, self.count :], columns, strict=True):
            line[:count] = column[skipped::stride] if isinstance(column, np.ndarray) else column
        self.count += count

    def keep(self, skipped: int, stride: int) -> None:
        self._lines = self.lines[:, skipped::stride].copy()
        self.first, self.count = self.first + skipped * self.spacing, self._lines.shape[1]
        self.spacing *= stride


class Record:
    """A point each `every` steps. With a `capacity` its memory is bounded: past that many points it
    keeps the whole run ever more thinly, and the latest half of that many in full.
    """

    def __init__(
        self, settings: Settings, step: int, score: Score[float], capacity: int | None = None
    ) -> None:
        self._settings, self._capacity = settings, capacity
        self.every = settings.every or 1
        first = math.ceil(step / self.every) * self.every
        has_gain = not math.isnan(score.reflex_error)
        self._names = [name for name in SCORE_CURVES if has_gain or name != "memory_gain"]
        self._whole = self._recent = _Points(first, self.every, len(self._names) + 1)
        self._beginnings = [(step, score)]

    def expect(self, steps: int) -> None:
        """About this many more steps are coming."""
        if self._capacity is None:
            check_points(self._whole.count + steps // self.every - 1)
            self._whole.reserve(steps // self.every + 1)

    def begin_agent(self, step: int, score: Score[float]) -> None:
        self._beginnings.append((step, score))

    def add(self, steps: np.ndarray, score: Score, rewards: np.ndarray) -> None:
        columns = [*(getattr(score, name) for name in self._names), rewards]
        self._whole.add(steps, columns)
        if self._recent is not self._whole:
            self._recent.add(steps, columns)
        if self._capacity and max(self._whole.count, self._recent.count) > self._capacity:
            self._thin(self._capacity)

    def snapshot(self) -> "Record":
        """The record as it is now, to be read while the run goes on. It copies no points."""
        twin = copy.copy(self)
        twin._whole, twin._recent = copy.copy(self._whole), copy.copy(self._recent)
        twin._beginnings = list(self._beginnings)
        return twin

    def spacing(self, step: float) -> int:
        """How many steps lie between the points that are kept from this step on."""
        return self._points_from(step).spacing

    def curves(
        self,
        first: float = 0,
        last: float = math.inf,
        *,
        half_window: int | None = None,
        ending: tuple[int, Score[float], float] | None = None,
    ) -> Curves:
        """The points between two steps, then the `ending` (step, score, reward) if it is new."""
        points, settings = self._points_from(first), self._settings
        final = min(last, points.first + (points.count - 1) * points.spacing)
        skipped = max(math.ceil((first - points.first) / points.spacing), 0)
        steps = np.arange(points.first + skipped * points.spacing, int(final) + 1, points.spacing)
        lines = points.lines[:, skipped : skipped + len(steps)]
        if ending and ending[0] % points.spacing:
            step, score, reward = ending
            steps = np.append(steps, step)
            lines = np.column_stack([lines, [*(getattr(score, n) for n in self._names), reward]])
        wanted = half_window or settings.half_window or 1
        reach = fitting_reach(wanted, points.spacing, settings.degree)
        window = Window(reach, settings.degree, points.spacing, tuple(self._beginnings))
        named = {"memory_gain": np.broadcast_to(np.nan, len(steps))}
        named |= zip([*self._names, "reward"], lines, strict=True)
        return Curves(steps, **named, window=window)

    def _points_from(self, step: float) -> _Points:
        is_recent = max(step, self._whole.first) >= self._recent.first
        return self._recent if is_recent else self._whole

    def _thin(self, capacity: int) -> None:
        if self._recent is self._whole:
            self._recent = copy.copy(self._whole)
        if self._recent.count > capacity:
            self._recent.keep(self._recent.count - capacity // 2, 1)
        while self._whole.count > capacity:
            self._whole.keep(self._whole.first // self._whole.spacing % 2, 2)
