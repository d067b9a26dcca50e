"""What the window remembers of a run, in bounded memory."""

from typing import NamedTuple

import numpy as np

import measures
from measures import Score

from ...worlds.truth import MAX_MEMORY
from ..engine.curves import Curves
from ..engine.settings import fitting_reach
from ..our_agents import agents

CAPACITY = 1 << 17
STEP, PM, SKILL, PC, PC_STAR, REWARD = range(6)


class Mark(NamedTuple):
    """A change to the maze or the agent, and the oracle's score from then on."""

    step: int
    label: str
    oracle: Score[float]


class Timeline:
    """A run's recorder. It keeps the latest points in full, and all of the run ever more thinly."""

    def __init__(self) -> None:
        self.marks: list[Mark] = []
        self.visited: np.ndarray = np.zeros((0, 0), dtype=np.bool_)
        self.latest_steps = np.empty((0, 5), dtype=np.int64)
        self._recent, self._whole = _Points(), _Points()
        self._stride, self._recorded = 1, 0

    def expect(self, points: int) -> None:
        pass

    def record(
        self, steps: np.ndarray, score: Score, rewards: np.ndarray, trail: np.ndarray
    ) -> None:
        self.visited.flat[trail[:, agents.history.STATE] // 4] = True
        self.latest_steps = np.concatenate([self.latest_steps, trail[-MAX_MEMORY:]])[-MAX_MEMORY:]
        columns = steps, score.pm, score.skill, score.pc, score.pc_star, rewards
        points = np.array(np.broadcast_arrays(*columns))
        if not self._recent.has_room(len(steps)):
            self._recent.keep(slice(self._recent.count // 2, None))
        if not self._whole.has_room(len(steps)):
            self._whole.keep(slice(None, None, 2))
            self._stride *= 2
        self._recent.add(points)
        self._whole.add(points[:, -self._recorded % self._stride :: self._stride])
        self._recorded += len(steps)

    def mark(self, step: int, label: str, oracle: Score[float]) -> None:
        self.marks = [mark for mark in self.marks if mark.step < step] + [Mark(step, label, oracle)]

    def overview(self, points: int) -> np.ndarray:
        """About this many points, over the whole run and up to the latest."""
        whole = self._whole.all
        return np.hstack([whole[:, :: len(whole[0]) // points + 1], self._recent.all[:, -1:]])

    def spacing(self, step: float, every: int) -> int:
        """How many steps lie between the points that are kept from this step on."""
        return every if max(step, 0) >= self._recent.all[STEP, 0] else every * self._stride

    def curves(
        self, first: float, last: float, every: int, half_window: int, degree: int
    ) -> Curves:
        """The evenly spaced points between two steps. Þf is fitted to those points alone."""
        spacing = self.spacing(first, every)
        kept = self._recent.all if spacing == every else self._whole.all
        start, stop = np.searchsorted(kept[STEP], [first, last + 0.5])
        step, pm, skill, pc, pc_star, reward = kept[:, start:stop].copy()
        reach = fitting_reach(half_window, spacing, degree)
        pf, pf_star = (measures.fluid(line, reach, degree, spacing) for line in (pc, pc_star))
        return Curves(step.astype(np.int64), pm, skill, pc, pc_star, pf, pf_star, reward)


class _Points:
    def __init__(self) -> None:
        self._lines, self.count = np.empty((6, CAPACITY)), 0

    @property
    def all(self) -> np.ndarray:
        return self._lines[:, : self.count]

    def has_room(self, points: int) -> bool:
        return self.count + points <= CAPACITY

    def add(self, points: np.ndarray) -> None:
        self._lines[:, self.count : self.count + len(points[0])] = points
        self.count += len(points[0])

    def keep(self, part: slice) -> None:
        kept, self.count = self.all[:, part].copy(), 0
        self.add(kept)
