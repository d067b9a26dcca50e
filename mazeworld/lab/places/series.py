"""A recorded series as a place with one action."""

import math
from dataclasses import replace

import numpy as np

from ..._base.text import errors_named_for, listed, quoted
from ...worlds.coding import Coding, fit_coding
from ...worlds.series import Series
from ..our_agents import agents
from ..settings import Conditions, Settings
from .place import Place, digest
from .replay import Replay
from .sampling import ages

TRAINING_PERCENT = 70

_FEWEST_ROWS = 10
_MOST_STRAY_ROWS_BY_CHANCE = 6
_DIGITS_OF_A_CHANGE = 12


class SeriesPlace(Place):
    """The agent learns from the first part of a series, and is asked about each later row.

    Args:
        series: The values. A row with a missing value is a gap.
        conditions: Give the number of bins, and whether to take differences.
        coding: That of a trained agent. It is used if it fits.
    """

    noun = "series"

    def __init__(self, series: Series, conditions: Conditions, coding: Coding | None) -> None:
        bins, difference = conditions.bins, conditions.difference
        if difference and any(series.words):
            raise ValueError(f"{series.name}: difference is for numbers, and not for words")
        # The words are part of the name, so that an agent never takes one word for another.
        labels = tuple(
            f"{name} ({', '.join(words)})" if words else name
            for name, words in zip(series.columns, series.words, strict=True)
        )
        values = _changes(series.values) if difference else series.values
        (rows,) = np.nonzero(np.isfinite(values).all(axis=1))
        values, self._split = values[rows], len(rows) * TRAINING_PERCENT // 100
        self._has_next = np.append(np.diff(rows) == 1, False)
        """For each row that is there, whether the next one is too."""
        (self._training_rows,) = np.nonzero(self._has_next[: max(self._split - 1, 0)])
        with errors_named_for(series.name):
            if len(rows) < _FEWEST_ROWS or not len(self._training_rows):
                raise ValueError(
                    f"it has {len(rows):,} rows with every value, of which "
                    f"{self._has_next.sum():,} follow the one before; at least {_FEWEST_ROWS} are "
                    "needed, some of them with no gap between"
                )
            origin = "what the agent learnt from"
            if coding is None or not _fits(coding, labels, difference):
                fitted = fit_coding(labels, {}, values[: self._split], bins)
                coding = replace(fitted, difference=difference)
                origin = f"the first {TRAINING_PERCENT}%"
            _check_later_rows(coding, values[self._split :], origin, series)
        super().__init__(series.name, coding.sizes, 1, conditions)
        self.coding, self._readings = coding, coding.readings(values)
        self.varying_sensors = np.ptp(self._readings, axis=0) > 0
        self.facts = {"coding": coding.as_json()}
        self.default_steps = len(self._training_rows)
        gaps = int((~self._has_next).sum()) - 1
        self.note = (
            f"The agent lives through the first {self._split:,} rows, and is asked "
            f"about the other {len(rows) - self._split:,}."
            + (f" Gaps end walks, and the series has {gaps:,}." if gaps else "")
            + f" The sensors read {'the change from the row before' if difference else 'each row'}"
            f", coded from {origin}: {coding.in_words()}."
            + (f" The time is read from {listed(series.time)}." if series.time else "")
            + (f" Columns left out: {listed(series.left_out)}." if series.left_out else "")
        )

    @property
    def identity(self) -> str:
        return digest(self._readings.astype("<i4").tobytes(), self._has_next.tobytes())

    def walker(self, rng: np.random.Generator, state: int | None = None) -> "agents.Walker":
        rows = self._training_rows
        return Replay(self._trajectory(rows, np.append(np.diff(rows) > 1, True)))

    def count_questions(self, settings: Settings) -> int:
        return len(self._readings) - self._split

    def draw_walks(
        self, rng: np.random.Generator, settings: Settings, count: int | None = None
    ) -> tuple["agents.Trajectory", np.ndarray]:
        """Each later row is asked from the row before. A lead-in may reach into the first part."""
        if self.conditions.walk_policy:
            raise ValueError("a series has no actions for a walk policy to choose")
        if settings.questions != Settings.questions:
            raise ValueError("questions is not for a series, as each later row is asked once")
        memory, age = settings.memory, ages(~self._has_next)
        (asking,) = np.nonzero(self._has_next & (age >= memory))
        asking = asking[asking >= self._split - 1]
        if not len(asking):
            raise ValueError(
                f"no later row of {self.name} follows {memory + 1} rows with no gap, so there is "
                f"nothing to ask{'; lower the memory' if memory else ''}"
            )
        in_stretch = ages(np.append(np.diff(asking) > 1, True))
        (openings,) = np.nonzero(in_stretch % self.conditions.walk_length == 0)
        questions = np.diff(openings, append=len(asking))
        firsts = asking[openings]
        (last_rows,) = np.nonzero(~self._has_next)
        steps_to_gap = last_rows[last_rows.searchsorted(firsts)] - firsts
        lengths = memory + np.minimum(questions + settings.horizon - 1, steps_to_gap)
        is_last = np.zeros(lengths.sum(), np.bool_)
        is_last[lengths.cumsum() - 1] = True
        since_lead_in = ages(is_last) - memory
        is_asked = (since_lead_in >= 0) & (since_lead_in < questions.repeat(lengths))
        trajectory = self._trajectory(firsts.repeat(lengths) + since_lead_in, is_last)
        return trajectory, np.flatnonzero(is_asked)

    def _trajectory(self, rows: np.ndarray, is_last: np.ndarray) -> "agents.Trajectory":
        """The step from each of these rows to the next."""
        return agents.Trajectory(
            observations=self._readings[rows],
            actions=np.zeros(len(rows), np.int64),
            rewards=np.zeros(len(rows)),
            next_observations=self._readings[rows + 1],
            endings=is_last.astype(np.int64) * agents.trajectory.TRUNCATED,
            states=np.full(len(rows), agents.contexts.NOTHING),
            next_states=np.full(len(rows), agents.contexts.NOTHING),
        )


def _changes(values: np.ndarray) -> np.ndarray:
    """Each row minus the row before, rounded so that 0.3 - 0.2 is the same as 0.2 - 0.1."""
    changes = np.diff(values, axis=0)
    for column, own in zip(values.T, changes.T, strict=True):
        largest = np.abs(column[np.isfinite(column)]).max(initial=0) or 1
        own[:] = own.round(min(_DIGITS_OF_A_CHANGE - math.floor(math.log10(largest)), 300))
    return changes


def _fits(coding: Coding, columns: tuple[str, ...], difference: bool) -> bool:
    """A column that has only a number for a name may stand for any other."""
    if coding.numbered or coding.difference != difference or len(coding.labels) != len(columns):
        return False
    pairs = zip(coding.labels, columns, strict=True)
    return all(a.casefold() == b.casefold() or a.isdecimal() or b.isdecimal() for a, b in pairs)


def _check_later_rows(coding: Coding, later: np.ndarray, origin: str, series: Series) -> None:
    """Refuse a coding that would give most of them one reading, and so make them look easy."""
    most = max(len(later) / 2, _MOST_STRAY_ROWS_BY_CHANCE)
    for number, kind, marks in coding.sensors:
        column, name = later[:, number], quoted(coding.labels[number])
        outside = (column < marks[0]) | (column > marks[-1])
        if outside.sum() > most and not series.words[number]:
            advice = (
                "even its changes have a trend, so take its logarithm first"
                if coding.difference
                else "for a trend, use the change from row to row: difference=True, or --difference"
            )
            raise ValueError(
                f"{outside.mean():.0%} of the later rows of column {name} are outside the range "
                f"of {origin}, {marks[0]:g} to {marks[-1]:g}; {advice}"
            )
        if kind == "values" and np.isin(column, marks, invert=True).sum() > most:
            raise ValueError(
                f"most later rows of column {name} hold none of the {len(marks)} values of "
                f"{origin}, which are too few to cut into bins; round them, or give more rows"
            )
