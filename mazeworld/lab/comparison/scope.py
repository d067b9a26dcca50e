"""Estimates, intervals and ranks for one set of places."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from measures import Interval

from ..exams.combining import Terms
from ..exams.metrics import METRICS
from .row_evidence import evidence_for
from .runs import WholeRuns, column
from .trial import SCORE_FIELDS

ALL = slice(None)


def score_keys() -> list[str]:
    """The metrics that any score holds, and so the oracle's and a held-out maze's too."""
    return [key for key in METRICS if key in SCORE_FIELDS]


@dataclass(frozen=True)
class Standing:
    """One agent's results."""

    agent: str
    figures: dict[str, Interval]
    rank: int | None
    """1, plus the number of agents that are clearly better. None where no test is possible."""
    ranked_by: str
    runs: int
    reached: int | None
    """How many runs reached the target skill, where that is known."""
    changes: list[dict[str, Any]]

    def summary(self) -> dict[str, Any]:
        _, low, high = self.figures[self.ranked_by]
        return {
            "agent": self.agent,
            "rank": self.rank,
            **{key: interval.value for key, interval in self.figures.items()},
            **{"low": low, "high": high, "reached_skill": self.reached, "runs": self.runs},
            "changes": self.changes,
            "intervals": {key: interval[1:] for key, interval in self.figures.items()},
        }


class Scope:
    """Figures, each with shape (seeds, terms, agents), and the ranking that they give."""

    def __init__(self, runs: WholeRuns, groups: slice, terms: dict[str, Terms]) -> None:
        self.runs, self.design, self.groups, self.terms = runs, runs.design, groups, terms
        self.evidence = evidence_for(runs, groups)
        self.rank_by = self.design.rank_by
        if self.rank_by not in terms:
            self.rank_by = self.design.exam.ranks_by

    @classmethod
    def of_scores(cls, runs: WholeRuns, scores: np.ndarray) -> "Scope":
        """The mean over the groups of scores with shape (seeds, groups, agents, fields)."""
        share = 1 / scores.shape[1]
        return cls(runs, ALL, {key: Terms.of(column(scores, key), share) for key in score_keys()})

    @cached_property
    def intervals(self) -> dict[str, np.ndarray]:
        """For each figure its value, low and high, with shape (3, agents)."""
        return self.evidence.intervals(self.terms)

    @cached_property
    def ranking(self) -> list[Standing]:
        return self.ranked_by(self.rank_by)

    def ranked_by(self, key: str) -> list[Standing]:
        """Best first."""
        better = self.better(key)
        # An agent that took part in no verdict has rank 1 only if it could have lost.
        is_untested = np.isin(self.runs.labels, self.runs.self_seeded)
        is_untested |= np.isnan(self.intervals[key][0])
        is_untested &= ~(better | better.T).any(axis=0)
        is_untested |= bool(self.evidence.obstacle(key))
        ranks = np.where(is_untested, 0, better.sum(axis=0) + 1).tolist()
        return [self._standing(i, ranks[i] or None, key) for i in self._best_first(key)]

    def better(self, key: str) -> np.ndarray:
        """[i, j]: whether agent i is clearly better. The estimates must agree with the test."""
        higher, merits = self.evidence.higher(key, self.terms[key]), self._merits(key)
        return (higher if METRICS[key].higher_is_better else higher.T) & (merits[:, None] > merits)

    def leader(self, key: str, passed_over: Sequence[str] = ()) -> str | None:
        """The agent that is clearly better than every other, if there is one."""
        takes_part = ~np.isin(self.runs.labels, passed_over)
        beaten = (self.better(key) & takes_part).sum(axis=1) * takes_part
        is_clear = 0 < beaten.max() == len(self.design.agents) - len(passed_over) - 1
        return self.runs.labels[beaten.argmax()] if is_clear else None

    def improvements(self) -> dict[tuple[str, str], Interval]:
        key, labels, found = self.rank_by, self.runs.labels, {}
        for one, other in combinations(self._best_first(key), 2):
            pair = (one, other) if METRICS[key].higher_is_better else (other, one)
            chance = self.evidence.improvement(key, self.terms[key], *pair)
            found[labels[one], labels[other]] = chance
        return found

    def _merits(self, key: str) -> np.ndarray:
        return self.intervals[key][0] * (1 if METRICS[key].higher_is_better else -1)

    def _best_first(self, key: str) -> list[int]:
        return np.argsort(-self._merits(key), kind="stable").tolist()

    def _standing(self, agent: int, rank: int | None, key: str) -> Standing:
        figures = {k: Interval(*found[:, agent].tolist()) for k, found in self.intervals.items()}
        runs = len(self.runs.seeds) * len(self.design.groups[self.groups])
        label = self.runs.labels[agent]
        return Standing(label, figures, rank, key, runs, self._reached(agent), self._changes(agent))

    def _reached(self, agent: int) -> int | None:
        return None

    def _changes(self, agent: int) -> list[dict[str, Any]]:
        return []
