"""Turns a model's predictions into errors for each entry, and those into scores."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, cast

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
        self._losses, self._diversity, self._log = losses, diversity, log
        self._curve_losses = [metric for metric in losses if metric.has_curve]
        self._trackers = [each.new_tracker() for each in self._scored_sets]
        self._is_stale = self._is_unchecked = True
        self._was_asked = False
        self._predictions: list[np.ndarray] = []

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
        scores = list(map(EvaluationSet.score, self._scored_sets, self.trackers))
        return self._with_losses(scores, self._curve_losses) if self._curve_losses else scores

    def final_scores(self) -> list[Score[float]]:
        """The same with every loss, also those that have no curve."""
        return self._with_losses(self.scores, self._losses) if self._losses else self.scores

    def last_predictions(self, index: int) -> np.ndarray:
        """The predictions that the score on the set with this index comes from."""
        return self._predictions[index]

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
        if len(scores) == 1 and not self._log:  # Skips the checks below, at every single step.
            return scores[0]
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
        if (latest := self.predictions()) is not self._predictions:
            for tracker, predictions in zip(self._trackers, latest, strict=True):
                tracker.replace(predictions)
            self._predictions = latest

    def _with_losses(self, scores: list[Score], metrics: Sequence[LossMetric]) -> list[Score]:
        found = []
        for index, (score, each) in enumerate(zip(scores, self.sets, strict=True)):
            pair = self.last_predictions(index), each.truth
            losses = {m.key: float(np.average(m.loss(*pair), 0, each.masses)) for m in metrics}
            found.append(replace(score, losses=losses))
        return found


class ContextScorer(Scorer):
    """A faster scorer for a model that sees only contexts, in sets where contexts repeat.

    It scores equal entries once, and only if their prediction has changed.
    """

    adapter: PredictAdapter
    _table: np.ndarray | None = None

    def errors(self, index: int) -> Errors:
        _, indices = self.sets[index].distinct
        return Errors(*(part[indices] for part in super().errors(index)))

    def last_predictions(self, index: int) -> np.ndarray:
        rows = merged_questions(self._scored_sets).rows[index]
        return cast(np.ndarray, self._table).take(rows[self.sets[index].distinct[1]], axis=0)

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
        self._table = table.copy()
