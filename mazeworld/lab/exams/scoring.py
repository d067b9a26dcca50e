"""Turns a model's predictions into errors for each entry, and those into scores."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

import measures
from measures import Score
from measures.distributions import uniform

from .adapters import Adapter, PredictAdapter
from .consistency import check_consistent
from .evaluation_set import UNKNOWN, EvaluationSet, merged_questions
from .metrics import LossMetric


class Errors(NamedTuple):
    """How wrong a model is at each entry of an evaluation set."""

    squared: np.ndarray
    hellinger: np.ndarray
    """The mean distance over the sensors."""


class Scorer:
    """One model's scores on the evaluation sets of several places.

    It asks the model for all its predictions whenever a score is read after the model has learnt.

    Args:
        sets: An evaluation set for each place.
        adapter: The way to ask the model.
        losses: The metrics to compute from the predictions, beside those of every score.
        diversity: The factor of Eq. 4 for these places.
        log: Whether the combined score has the logarithms of Þc and Þc*.
    """

    def __init__(
        self,
        sets: tuple[EvaluationSet, ...],
        adapter: Adapter,
        losses: Sequence[LossMetric] = (),
        diversity: float = 1.0,
        log: bool = False,
    ) -> None:
        self.sets, self.adapter = sets, adapter
        self._metrics, self._diversity, self._log = losses, diversity, log
        self._trackers = [each.new_tracker() for each in self._scored_sets]
        self._losses: list[dict[str, float]] = [{} for _ in sets]
        self._is_stale = self._is_unchecked = True
        self._was_asked = False

    @property
    def trackers(self) -> list[measures.Tracker]:
        """One for each set, up to date."""
        if self._is_stale:
            if not self._was_asked:
                self._check()
            self._update()
            self._is_stale, self._was_asked = False, True
        return self._trackers

    @property
    def scores(self) -> list[Score[float]]:
        """The score on each set."""
        pairs = zip(self.trackers, self._losses, strict=True)
        return [replace(t.score, losses=losses) if losses else t.score for t, losses in pairs]

    @property
    def score(self) -> Score[float]:
        """The score across all sets."""
        return self.combined(self.scores)

    @cached_property
    def ceiling(self) -> Score[float]:
        """The best possible score across all sets."""
        return self.baselines.get("oracle", UNKNOWN)

    @cached_property
    def baselines(self) -> dict[str, Score[float]]:
        """The scores of the sets' baselines, across all sets."""
        names = self.sets[0].baselines
        return {name: self.combined([each.baselines[name] for each in self.sets]) for name in names}

    @property
    def entries_asked(self) -> int:
        """How many predictions the model must give for one measurement."""
        return len(merged_questions(self.sets).questions.entries)

    def combined(self, scores: list[Score]) -> Score:
        """One score from one for each set."""
        return measures.across_worlds(scores, self._diversity, log=self._log)

    def errors(self, index: int) -> Errors:
        """The model's errors on the set with this index."""
        tracker = self.trackers[index]
        return Errors(tracker.errors(), 1 - tracker.matches())

    def predictions(self) -> list[np.ndarray]:
        """The model's predictions for each set."""
        return self.adapter.predictions(self.sets)

    def steps_allowed(self, steps_to_measurement: int) -> int:
        """The most steps that the agent may take before `scores_at` is called."""
        return steps_to_measurement

    def watch(self, steps: int, times: np.ndarray) -> Any:
        """Expect the agent to learn for `steps` steps, with measurements at these `times`.

        Returns:
            What the driver must tell about the agent's learning, or None.
        """
        self._is_stale = self._is_unchecked = True

    def scores_at(self, times: np.ndarray) -> list[Score]:
        """Each set's score at these times in the steps just taken."""
        return self.scores if len(times) else []

    def verify(self) -> None:
        """Raise if the scores so far cannot be trusted."""
        self._check()

    def _check(self) -> None:
        if self._is_unchecked and not self.adapter.model.is_trusted:
            check_consistent(self.adapter, self.sets[0])
        self._is_unchecked = False

    @cached_property
    def _scored_sets(self) -> tuple[EvaluationSet, ...]:
        return self.sets

    def _update(self) -> None:
        for index, predictions in enumerate(self.predictions()):
            self._trackers[index].replace(predictions)
            self._measure_losses(index, predictions)

    def _measure_losses(self, index: int, predictions: np.ndarray) -> None:
        scored = self._scored_sets[index]
        self._losses[index] = {
            metric.key: float(np.average(metric.loss(predictions, scored.truth), 0, scored.repeats))
            for metric in self._metrics
        }


class ContextScorer(Scorer):
    """A faster scorer for a model that sees only contexts, in sets where contexts repeat.

    It scores equal entries once, and only if their prediction has changed.
    """

    adapter: PredictAdapter
    _table: np.ndarray | None = None

    def errors(self, index: int) -> Errors:
        _, indices = self.sets[index].distinct
        return Errors(*(part[indices] for part in super().errors(index)))

    @cached_property
    def _scored_sets(self) -> tuple[EvaluationSet, ...]:
        return tuple(each.distinct[0] for each in self.sets)

    def _update(self) -> None:
        merged = merged_questions(self._scored_sets)
        with self.adapter.model.evaluating():
            table = self.adapter.table(merged.questions)
        before = uniform(merged.questions.spec.sensors) if self._table is None else self._table
        has_changed = (table != before).any(axis=1)
        for index, rows in enumerate(merged.rows):
            if len(entries := np.flatnonzero(has_changed[rows])):
                self._trackers[index].update(entries, table.take(rows[entries], axis=0))
            if self._metrics:
                self._measure_losses(index, table.take(rows, axis=0))
        self._table = table.copy()
