"""The score of a table of predictions, kept up to date as a few rows change."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import symbols
from .checks import (
    Floats,
    in_order_of,
    sensor_distributions,
    sized_distributions,
    whole_number,
    whole_numbers,
)
from .matching import (
    ERROR,
    FIGURES,
    FIRST_KEY,
    MATCH,
    Ledger,
    Scales,
    Target,
    derive_figures,
    follow_changes,
)
from .score import Score, divisors
from .symbols import Ints


def crystallized(
    predictions: ArrayLike, truth: ArrayLike, sensors: Sequence[int] | None = None
) -> Score[float]:
    """Þc, Þc* and the skills of a table of predictions. Both tables have shape (..., values).

    With `sensors`, the last axis holds several distributions of these lengths, side by side.
    """
    tracker = Tracker(truth, sensors)
    tracker.replace(in_order_of(predictions, truth))
    return tracker.score


def uniform(sensors: Sequence[int]) -> Floats:
    """The uniform distributions of these lengths, side by side."""
    return np.repeat(1 / np.array(sensors), sensors)


def _checked_repeats(repeats: ArrayLike | None, entries: int) -> Ints:
    counts = np.ones(entries, np.int64) if repeats is None else whole_numbers(repeats, "repeats")
    if counts.size != entries or counts.min() < 1:
        raise ValueError(f"repeats must hold a number of at least 1 for each of {entries} entries")
    return counts.astype(np.int64).ravel()


class Tracker:
    """Scores a table of predictions online. It starts from uniform predictions.

    `truth` and `sensors` are as for `crystallized`. An *entry* is one line along the last axis;
    entries are numbered in table order. The matches and the errors are divided by `questions`.
    `reflex_error`, as the function of that name gives it, is what the memory gain is held against.
    `repeats` says for each entry how many equal entries it stands for.
    """

    def __init__(
        self,
        truth: ArrayLike,
        sensors: Sequence[int] | None = None,
        *,
        questions: int = 1,
        reflex_error: float = math.nan,
        repeats: ArrayLike | None = None,
    ) -> None:
        truth, sensors = sized_distributions(truth, sensors, "truth")
        questions = whole_number(questions, "questions", 1)
        if not isinstance(reflex_error, Real) or reflex_error < 0 or reflex_error == math.inf:
            raise ValueError(f"reflex_error must be a sum of squares or NaN, not {reflex_error!r}")
        self._sensors: tuple[int, ...] = sensors
        self._shape: tuple[int, ...] = truth.shape
        truth = np.require(truth.reshape(-1, truth.shape[-1]), requirements=["C", "W"])
        counts = _checked_repeats(repeats, len(truth))
        rows = int(counts.sum()) * len(sensors)
        terms, bit = symbols.count_terms(rows)
        unit = 2.0 ** (61 - rows.bit_length())
        edges, weights = np.cumsum([0, *sensors], dtype=np.int64), symbols.key_weights(sensors)
        self._target: Target = Target(np.sqrt(truth), edges, weights, terms, unit, counts)
        self._ledger: Ledger = Ledger(
            entries=np.zeros((len(truth), FIRST_KEY + len(sensors)), dtype=np.int64),
            census=symbols.new_census(sensors, len(truth), rows),
            sums=np.zeros(3, dtype=np.int64),
        )
        length = int(counts.sum()) * truth.shape[1] * symbols.BITS_PER_PROBABILITY
        self._scales: Scales = Scales(unit * questions, 1 / (bit * length), 1 / rows)

        self._assign_all(truth)
        self._true_sums: Ints = self._ledger.sums.copy()
        self._assign_all(np.tile(uniform(sensors), (len(truth), 1)))
        self._chance_matches: Ints = self._ledger.entries[:, MATCH].copy()
        true, chance = self._figures(self._true_sums), self._figures(self._ledger.sums)
        self._fixed: dict[str, Any] = {
            "pm_chance": chance["pm"],
            "pm_max": rows if questions == 1 else rows / questions,
            "chance_error": chance["error"],
            "reflex_error": float(reflex_error) / questions,
        }
        ranges = divisors(**self._fixed)
        self._scales = Scales(*self._scales[:3], chance["pm"], true["complexity"], *ranges)

    @property
    def score(self) -> Score[float]:
        """The score of the predictions as they stand."""
        return Score(**self._figures(self._ledger.sums), **self._fixed)

    @property
    def ceiling(self) -> Score[float]:
        """The score of the truth itself. Other predictions can pass its Þc, but nothing else."""
        return Score(**self._figures(self._true_sums), **self._fixed)

    def copy(self) -> "Tracker":
        """A tracker that goes on from here by itself. It is cheap, as the two share the truth."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _ledger=Ledger(*(part.copy() for part in self._ledger)))
        return twin

    def matches(self, *, chance: bool = False) -> Floats:
        """Each entry's mean of 1 - H, for the predictions or for uniform ones."""
        matches = self._chance_matches if chance else self._ledger.entries[:, MATCH]
        return matches.reshape(self._shape[:-1]) / (self._target.unit * len(self._sensors))

    def errors(self) -> Floats:
        """Each entry's sum of squared errors."""
        return self._ledger.entries[:, ERROR].reshape(self._shape[:-1]) / self._target.unit

    def replace(self, predictions: ArrayLike) -> None:
        """Take a whole new table."""
        table = sensor_distributions(predictions, self._sensors, "predictions")
        if table.shape != self._shape:
            raise ValueError(f"the predictions have shape {table.shape}, the truth {self._shape}")
        self._assign_all(table.reshape(-1, table.shape[-1]))

    def update(self, entries: ArrayLike, predictions: ArrayLike) -> None:
        """Take new predictions, with shape (len(entries), values), for these entries."""
        entries = np.asarray(entries)
        table = sensor_distributions(predictions, self._sensors, "predictions")
        if entries.dtype.kind not in "iu" or entries.astype(np.int64).min(initial=0) < 0:
            raise ValueError("entries must be whole numbers, counted from 0")
        self._assign(entries.astype(np.int64), table)

    def follow(self, times: Ints, entries: Ints, predictions: Floats, marks: Ints) -> Score[Floats]:
        """Apply changes in order of time, and give the score after each time in `marks`.

        Negative entries are skipped. For speed, the predictions are trusted to be distributions.
        """
        lines = self._enter(times, entries, predictions, marks)
        derive_figures(self._scales, lines)
        return Score(**dict(zip(FIGURES, lines, strict=True)), **self._fixed)

    def _assign_all(self, table: Floats) -> None:
        self._assign(np.arange(len(table), dtype=np.int64), table)

    def _assign(self, entries: Ints, table: Floats) -> None:
        never = np.empty(0, dtype=np.int64)  # With no marks, the times do not matter.
        self._enter(entries.ravel(), entries, np.require(table, requirements=["C", "W"]), never)

    def _enter(self, times: Ints, entries: Ints, predictions: Floats, marks: Ints) -> Floats:
        expected, last = (len(times), self._shape[-1]), len(self._ledger.entries) - 1
        if entries.shape != expected[:1] or predictions.shape != expected:
            raise ValueError(f"the predictions must have shape {expected}: one for each entry")
        if entries.max(initial=0) > last:
            raise ValueError(f"entry {entries.max()} is past the last, {last}")
        lines = np.empty((len(FIGURES), len(marks)))
        follow_changes(self._target, self._ledger, (times, entries, predictions), marks, lines)
        return lines

    def _figures(self, sums: Ints) -> dict[str, Any]:
        lines = np.empty((len(FIGURES), 1))
        lines[: len(sums), 0] = sums
        derive_figures(self._scales, lines)
        return dict(zip(FIGURES, lines.ravel().tolist(), strict=True))
