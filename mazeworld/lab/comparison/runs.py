"""The figures of all the runs of a comparison."""

from functools import cached_property

import numpy as np

from .design import Design
from .trial import REFUSED, SCORE_FIELDS, SEEDS_ITSELF, Key, Outcome


class Runs:
    """Every figure of every run, in arrays with shape (agents, groups, seeds, ...)."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.figures: dict[str, np.ndarray] = {}
        self.done = np.zeros(design.shape, dtype=np.bool_)
        self.failures: dict[Key, str] = {}
        self.refusals: dict[Key, str] = {}
        """The runs that a refused change ended early. They count as done."""

    def add(self, key: Key, outcome: Outcome) -> None:
        if isinstance(outcome, str):
            self.failures[key] = outcome
            return
        for name, value in outcome.items():
            if name == REFUSED:
                self.refusals[key] = value
                continue
            if name not in self.figures:
                self.figures[name] = np.full(self.done.shape + np.shape(value), np.nan)
            self.figures[name][key] = value
        self.done[key] = True

    def missing(self) -> list[Key]:
        """Seed by seed, so that every agent's pace shows early and a broken job is balanced."""
        return [(a, g, s) for s, g, a in np.argwhere(~self.done.T).tolist()]

    def name(self, key: Key) -> str:
        """Where and with which seed a run was made."""
        return f"{self.design.group_names[key[1]]}, seed {self.design.seeds[key[2]]}"


class WholeRuns:
    """The runs that statistics may use: those of agents that finished them all, since a part would
    be biased, and with the seeds in which no change was refused.
    """

    def __init__(self, runs: Runs) -> None:
        self.design, self._figures = runs.design, runs.figures
        refused = [seed for _, _, seed in runs.refusals]
        self.seeds = np.setdiff1d(np.arange(len(runs.design.seeds)), refused)
        self._agents = np.flatnonzero(runs.done.all(axis=(1, 2)) & bool(len(self.seeds)))

    @cached_property
    def labels(self) -> list[str]:
        return [list(self.design.agents)[index] for index in self._agents]

    @cached_property
    def self_seeded(self) -> list[str]:
        """The agents that have the same luck with every seed, so that their runs count as one."""
        if SEEDS_ITSELF not in self:
            return []
        is_marked = (self._figures[SEEDS_ITSELF][self._agents] == 1).any(axis=(1, 2))
        # If an agent learns nothing, its walk decides only its reward.
        learns = np.ptp(self["curve_skill"], axis=3).any(axis=(0, 1))
        is_lucky = is_marked & (learns | (self.design.rank_by == "reward"))
        return [self.labels[agent] for agent in np.flatnonzero(is_lucky)]

    def __contains__(self, name: str) -> bool:
        return bool(self.labels) and name in self._figures

    def __getitem__(self, name: str) -> np.ndarray:
        """A figure, with shape (seeds, groups, agents, ...)."""
        values = self._figures[name]
        if values.shape[:3:2] != (len(self._agents), len(self.seeds)):
            values = values[self._agents][:, :, self.seeds]
        return values.swapaxes(0, 2)


def column(scores: np.ndarray, name: str) -> np.ndarray:
    """One field of a table of scores."""
    return scores[..., SCORE_FIELDS.index(name)]
