"""Scores one agent in several arenas at once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

import measures
from measures import Score
from measures.checks import Floats

from ..our_agents import agents
from .arenas import Arena, check_alike
from .drivers import BlockDriver, StepDriver

if TYPE_CHECKING:
    from agents.predictors import Changes

_diversity = lru_cache(maxsize=4)(measures.diversity)


def diversity_of(arenas: Sequence[Arena]) -> float:
    return _diversity(tuple(arena.description for arena in arenas)) if len(arenas) > 1 else 1.0


class Scoreboard:
    """A tracker for each arena. The agent is asked about the union of their contexts."""

    def __init__(self, arenas: Sequence[Arena], log: bool) -> None:
        check_alike(arenas)
        self.arenas, self._log = list(arenas), log
        self.diversity = diversity_of(arenas)
        truths = [arena.truth for arena in arenas]
        self.trackers = [measures.Tracker(truth.probabilities, truth.sensors) for truth in truths]
        self.contexts = np.unique(np.concatenate([truth.codes for truth in truths]))
        self._places = [np.searchsorted(self.contexts, truth.codes) for truth in truths]
        # For each arena, its own number for each entry of the union, or -1.
        self._entries = []
        plans = truths[0].probabilities.shape[1]
        for places in self._places:
            entries = np.full((len(self.contexts), plans), -1, dtype=np.int64)
            entries[places] = np.arange(len(places) * plans).reshape(-1, plans)
            self._entries.append(entries.ravel())

    @property
    def score(self) -> Score[float]:
        scores = [tracker.score for tracker in self.trackers]
        return measures.across_worlds(scores, self.diversity, log=self._log)

    @property
    def ceiling(self) -> Score[float]:
        scores = [tracker.ceiling for tracker in self.trackers]
        return measures.across_worlds(scores, self.diversity, log=self._log)

    def tables(self, driver: BlockDriver | StepDriver) -> Iterator[np.ndarray]:
        """The agent's predictions for each arena."""
        oracle = getattr(driver.agent, "predictor", None)
        if isinstance(oracle, agents.Oracle):
            for arena in self.arenas:
                oracle.tell(arena.truth.codes, arena.truth.probabilities)
                yield driver.table(arena.truth.codes)
        else:
            table = driver.table(self.contexts)
            yield from (table if len(p) == len(table) else table[p] for p in self._places)

    def take(self, tables: Iterable[np.ndarray]) -> None:
        """Score these tables, one for each arena, from scratch."""
        for tracker, table in zip(self.trackers, tables, strict=True):
            tracker.replace(table)

    def ask(self, driver: BlockDriver | StepDriver) -> None:
        self.take(self.tables(driver))

    def follow(self, changes: "Changes", marks: np.ndarray) -> Score[Floats]:
        """Take in a block's changes, and give the score at each mark."""
        times, entries, predictions = changes
        scores = [
            tracker.follow(times, own[entries], predictions, marks)
            for tracker, own in zip(self.trackers, self._entries, strict=True)
        ]
        return measures.across_worlds(scores, self.diversity, log=self._log)
