"""The prediction match (Eq. 2) and K/L of a table, kept up to date as a few rows change."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ._overlap import in_halves
from .checks import Floats, sensor_distributions, sized_distributions
from .compression import Bytes, compression_ratio, table_bytes
from .matching import Ints, match_changes, sum_matches, take_snapshots
from .score import Score, score_of

_BYTES_OF_SNAPSHOTS = 1 << 22
_BYTES_FOR_A_THREAD = 1 << 15


def crystallized(
    predictions: ArrayLike, truth: ArrayLike, sensors: Sequence[int] | None = None
) -> Score[float]:
    """Þc and Þc* of a table of predictions. Both tables have shape (..., values), in table order.

    With `sensors`, the last axis holds several distributions of these lengths, side by side.
    """
    tracker = Tracker(truth, sensors)
    tracker.replace(predictions)
    return tracker.score


def uniform(sensors: Sequence[int]) -> Floats:
    """The uniform distributions of these lengths, side by side."""
    return np.repeat(1 / np.array(sensors), sensors)


class Tracker:
    """Scores a table of predictions online. It starts from uniform predictions.

    `truth` and `sensors` are as for `crystallized`. An *entry* is one line along the last axis;
    entries are numbered in table order.
    """

    def __init__(self, truth: ArrayLike, sensors: Sequence[int] | None = None) -> None:
        truth, self._sensors = sized_distributions(truth, sensors, "truth")
        self._shape = truth.shape
        truth = np.array(truth).reshape(-1, truth.shape[-1])
        self._true_complexity = compression_ratio(table_bytes(truth).tobytes())
        self._root_truth = np.sqrt(truth, out=truth)
        self._edges = np.cumsum([0, *self._sensors])
        self._rows = len(truth) * len(self._sensors)
        # Matches are summed as integers, so the total never drifts from a fresh sum.
        self._unit = 2.0 ** (62 - self._rows.bit_length())
        self._matches = np.zeros(len(truth), dtype=np.int64)
        self._rounded = np.zeros(truth.shape, dtype=np.uint8)
        self._total, self._stale = 0, True
        self._ratio = self._pm_chance = math.nan
        self._assign(np.arange(len(truth)), np.tile(uniform(self._sensors), (len(truth), 1)))
        self._chance_matches = self._matches.copy()
        self._pm_chance = self._total / self._unit

    @property
    def score(self) -> Score[float]:
        """The score of the predictions as they stand."""
        pm = self._total / self._unit
        return score_of(pm, self._complexity(), self._pm_chance, self._rows, self._true_complexity)

    @property
    def ceiling(self) -> Score[float]:
        """The score of the truth itself."""
        complexity = self._true_complexity
        return score_of(float(self._rows), complexity, self._pm_chance, self._rows, complexity)

    def matches(self, *, chance: bool = False) -> Floats:
        """Each entry's mean of 1 - H, for the predictions or for uniform ones."""
        matches = self._chance_matches if chance else self._matches
        return matches.reshape(self._shape[:-1]) / (self._unit * len(self._sensors))

    def replace(self, predictions: ArrayLike) -> None:
        """Take a whole new table."""
        table = sensor_distributions(predictions, self._sensors, "predictions")
        if table.shape != self._shape:
            raise ValueError(f"the predictions have shape {table.shape}, the truth {self._shape}")
        self._assign(np.arange(len(self._matches)), table.reshape(self._rounded.shape))

    def update(self, entries: ArrayLike, predictions: ArrayLike) -> None:
        """Take new predictions, with shape (len(entries), values), for these entries."""
        entries = np.asarray(entries)
        table = sensor_distributions(predictions, self._sensors, "predictions")
        if entries.dtype.kind not in "iu" or entries.min(initial=0) < 0:
            raise ValueError("entries must be whole numbers, counted from 0")
        self._assign(entries.astype(np.int64), table)

    def follow(
        self, times: Ints, entries: Ints, predictions: Floats, marks: Ints, *, compress: bool = True
    ) -> Score[Floats]:
        """Apply changes in order of time, and give the score after each time in `marks`.

        Negative entries are skipped. For speed, the predictions are trusted to be distributions.
        Without `compress`, the complexity and Þc are left as NaN.
        """
        expected = (len(times), self._shape[-1])
        if entries.shape != expected[:1] or predictions.shape != expected:
            raise ValueError(f"the predictions must have shape {expected}: one for each entry")
        if entries.max(initial=0) >= len(self._matches):
            raise ValueError(f"entry {entries.max()} is past the last, {len(self._matches) - 1}")
        matches = match_changes(entries, predictions, self._root_truth, self._edges)
        pm, self._total = sum_matches(
            times, entries, matches, marks, self._unit, self._matches, self._total
        )
        ratios = self._ratios(
            times, entries, table_bytes(predictions), marks if compress else marks[:0]
        )
        ratios = ratios if compress else pm * math.nan
        return score_of(pm, ratios, self._pm_chance, self._rows, self._true_complexity)

    def _ratios(self, times: Ints, entries: Ints, rounded: Bytes, marks: Ints) -> Floats:
        """K/L at each mark. Only a table in which some byte has changed is compressed again."""
        size = self._rounded.size
        room = min(len(marks), max(_BYTES_OF_SNAPSHOTS // size, 2))
        snapshots, showing = np.empty((room, size), np.uint8), np.empty(len(marks), np.int64)
        ratios = [self._ratio]
        change = mark = 0
        while True:
            self._stale, changes, passed, taken = take_snapshots(
                times[change:], entries[change:], rounded[change:], marks[mark:], self._rounded,
                self._stale, snapshots, showing[mark:],
            )  # fmt: skip
            showing[mark : mark + passed] += len(ratios) - 1
            # A probability near a rounding edge flips back and forth, so tables come again.
            tables = [snapshot.tobytes() for snapshot in snapshots[:taken]]
            distinct = list(dict.fromkeys(tables))
            found = in_halves(
                compression_ratio, distinct, len(distinct) * size > _BYTES_FOR_A_THREAD
            )
            ratios += map(dict(zip(distinct, found, strict=True)).__getitem__, tables)
            change, mark = change + changes, mark + passed
            if mark == len(marks):
                self._ratio = ratios[-1]
                return np.array(ratios)[showing]

    def _assign(self, entries: Ints, table: Floats) -> None:
        times = np.zeros(entries.size, dtype=np.int64)
        self.follow(times, entries, np.require(table, requirements=["C", "W"]), times[:0])

    def _complexity(self) -> float:
        if self._stale:
            self._ratio, self._stale = compression_ratio(self._rounded.tobytes()), False
        return self._ratio
