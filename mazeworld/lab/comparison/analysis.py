"""From the figures of all runs to rankings: over the whole set, and place by place."""

from functools import cached_property
from itertools import takewhile

import numpy as np

from measures import Interval
from measures.statistics import iqm_by_task

from ..._base.inputs import inputs_so_far
from .run_scope import RunScope
from .runs import Runs, WholeRuns
from .scope import ALL, Scope, Standing
from .trial import SCORE_FIELDS

SPEED = "learning_area"
"""The metric that says who learns fastest."""

_ROUNDING = 1e-6


class Analysis:
    def __init__(self, runs: Runs) -> None:
        self.design, self.all_runs, self.whole_runs = runs.design, runs, WholeRuns(runs)
        self.inputs = inputs_so_far()
        self.diversity = self.design.exam.diversity(self.design.places)

    @cached_property
    def overall(self) -> RunScope:
        """The whole set. There is one only if there is a `ranking`."""
        return RunScope(self.whole_runs, ALL, self.diversity)

    @cached_property
    def in_each_group(self) -> list[RunScope]:
        count = len(self.design.groups) if self.ranking else 0
        if count == 1:
            return [self.overall]
        return [RunScope(self.whole_runs, slice(i, i + 1), 1.0) for i in range(count)]

    @cached_property
    def ranking(self) -> list[Standing]:
        """Best first, over the whole set."""
        return self.overall.ranking if self.whole_runs.labels else []

    @cached_property
    def by_maze(self) -> dict[str, list[Standing]]:
        scopes = self._in_each("scores") or self.in_each_group
        return {p.name: scope.ranking for p, scope in zip(self.design.places, scopes, strict=False)}

    @cached_property
    def by_held_out_maze(self) -> dict[str, list[Standing]]:
        scopes = zip(self.design.held_out, self._in_each("held_out_scores"), strict=False)
        return {place.name: scope.ranking for place, scope in scopes}

    @cached_property
    def improvements(self) -> dict[tuple[str, str], Interval]:
        """For each agent and each one below it, the probability that it does better over the whole
        set, if each is given a seed at random.
        """
        is_known = self.ranking and self.overall.evidence.has_improvements
        return self.overall.improvements() if is_known else {}

    @property
    def winner(self) -> str | None:
        """The agent that is clearly better than every other, by the metric of the ranking."""
        return self.overall.leader(self.design.rank_by) if self.ranking else None

    @property
    def fastest(self) -> str | None:
        """The same by the learning area, among the agents that are not passed over."""
        return self.overall.leader(SPEED, self.passed_over(SPEED)) if self.ranking else None

    def passed_over(self, key: str) -> list[str]:
        """The agents whose learning area leads by a head start alone, as they never learn."""
        if key != SPEED:
            return []
        learns = self._learns(f"curve_{self.design.exam.skill}")
        best_first = (standing.agent for standing in self.overall.ranked_by(SPEED))
        index = self.whole_runs.labels.index
        return list(takewhile(lambda agent: not learns[index(agent)], best_first))

    @cached_property
    def lead(self) -> str:
        """The key of the metric that is shown first."""
        exam = self.design.exam
        is_known = (
            self.ranking and not np.isnan(self.overall.intervals[exam.main_metrics[0]][0]).all()
        )
        return exam.main_metrics[0] if is_known else exam.ranks_by

    def oracles(self, name: str = "oracles") -> list[dict[str, float]]:
        """The oracle's final figures in each place. They are NaN where nobody knows them."""
        if name not in self.whole_runs:
            return []
        scores = self.whole_runs[name][:, :, 0]
        scores = scores[:, 0] if name == "held_out_oracles" else scores
        lines = iqm_by_task(scores.reshape(len(scores), -1)).reshape(-1, len(SCORE_FIELDS))
        return [dict(zip(SCORE_FIELDS, line, strict=True)) for line in lines.tolist()]

    def unmoved_by_seeds(self) -> list[str]:
        """The agents that learn, and yet learn exactly the same with each of several seeds."""
        if not self.ranking or len(self.whole_runs.seeds) < 2 or self.design.is_recorded:
            return []
        learns = self._learns("curve_pc_star")
        varies = np.ptp(self.whole_runs["curve_pc_star"], axis=0).any(axis=(0, 2))
        return [self.whole_runs.labels[agent] for agent in np.flatnonzero(learns & ~varies)]

    def _learns(self, curve: str) -> np.ndarray:
        """For each agent, whether this curve ever moves, other than at a change of the maze."""
        stretches = np.split(self.whole_runs[curve], self.design.points_after_changes, axis=3)
        moves = [(np.ptp(part, axis=3) > _ROUNDING).any(axis=(0, 1)) for part in stretches]
        return np.any(moves, axis=0)

    def _in_each(self, name: str) -> list[Scope]:
        """A scope for each place in the runs' tables of scores with this name."""
        if name not in self.whole_runs:
            return []
        tables = np.moveaxis(self.whole_runs[name], 3, 0)
        return [Scope.of_scores(self.whole_runs, scores) for scores in tables]
