"""The figures of all the runs of a comparison."""

from functools import cached_property

import numpy as np

from .design import Design
from .trial import REFUSED, SCORE_FIELDS, Outcome
from .workers import Key


class Runs:
    """Every figure of every run, in arrays with shape (agents, groups, seeds, ...)."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.figures: dict[str, np.ndarray] = {}
        self.done = np.zeros(design.shape, dtype=np.bool_)
        self.failures: dict[Key, str] = {}
        self.refusals: dict[Key, str] = {}
        """The runs that a refused change ended early. They count as done."""
        self.ignoring_seed: set[int] = set()
        """The agents that act and answer the same whatever their seed."""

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

    def reject(self, agent: int, fault: str) -> None:
        """Count all of an agent's runs as failed."""
        self.done[agent] = False
        self.failures |= {(agent, *run): fault for run in np.ndindex(self.done.shape[1:])}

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
        self._ignoring_seed = set() if runs.design.is_recorded else runs.ignoring_seed

    @cached_property
    def labels(self) -> list[str]:
        return [list(self.design.agents)[index] for index in self._agents]

    @cached_property
    def self_seeded(self) -> list[str]:
        """The agents that the seed does not change: they have no randomness, or a seed of their
        own. On a series there are none, as its verdicts do not come from seeds.
        """
        pairs = zip(self._agents, self.labels, strict=True)
        return [label for agent, label in pairs if agent in self._ignoring_seed]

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
