"""Steps a live env, which others may be stepping too."""

import random
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ..._base.text import errors_named_for
from ...worlds.coding import Coding
from ...worlds.foreign.spaces import Actions, Observations
from ..our_agents import agents
from ..randomness import GlobalGenerators
from .sources import SharedEnv, reset

_GOES_ON, _ending_of = agents.trajectory.GOES_ON, agents.trajectory.ending_of


class EnvAccess(NamedTuple):
    """How to get an env and talk to it."""

    source: SharedEnv
    observations: Observations
    actions: Actions


class Rollout:
    """Steps an env through one episode after another, and keeps the numbers that it shows.

    Each episode has a seed of its own. So if someone else has stepped the env, or the run was
    copied, the present episode can be replayed up to where it was.

    Args:
        access: The env, and the way to read its spaces.
        rng: Gives the episodes' seeds.
        limit: The most steps in an episode.
    """

    raw_observation: Any
    """The present observation, as the env gave it."""

    def __init__(
        self, access: EnvAccess, rng: np.random.Generator, limit: int | None = None
    ) -> None:
        self._access, self._limit = access, limit
        self._seeds = random.Random(int(rng.integers(2**63)))
        self._generators = GlobalGenerators(self._seeds.getrandbits(31))
        self._is_in_control = False
        self._episode: list[int] = []
        self._numbers = np.empty((1, len(access.observations.labels)))
        self._present = self._episode_start = self._checksum = 0
        self._seed: int | None = None
        self._log: list[Any] = []
        with self.in_control():
            self._reset(0)

    @property
    def numbers(self) -> np.ndarray:
        """A row for each observation of this block of steps, those after resets too."""
        return self._numbers[: self._present + 1]

    @contextmanager
    def in_control(self) -> Iterator[None]:
        """Steps are taken inside this. Other threads wait, and global generators are seeded."""
        if self._is_in_control:
            yield
            return
        with self._generators.in_use(), self._access.source.stepped_by(self) as was_moved:
            if was_moved:
                self._return_to_episode()
            self._is_in_control = True
            try:
                yield
            finally:
                self._is_in_control = False

    def begin_block(self, steps: int) -> None:
        """Make room for this many steps, and forget all observations but the present one."""
        earlier = self.numbers
        self._checksum = zlib.crc32(earlier[self._episode_start : -1].data, self._checksum)
        self._numbers = np.empty((2 * steps + 1, earlier.shape[1]))
        self._numbers[0], self._present, self._episode_start, self._log = earlier[-1], 0, 0, []

    def step(self, action: int) -> tuple[float, int]:
        """Take one action. Gives the reward, and how the episode ended, if it did."""
        source, observations, actions = self._access
        outcome = source.env.step(actions.own(action))
        self.raw_observation, reward, terminated, truncated, _ = outcome
        self._present = row = self._present + 1
        self._numbers[row] = observations.numbers(self.raw_observation, reward)
        self._episode.append(action)
        if ending := _ending_of(terminated, truncated or len(self._episode) == self._limit):
            self._reset(row + 1)
        reward = float(reward)
        self._log += action, reward, ending
        return reward, ending

    def take(self, actions: np.ndarray) -> None:
        """Take all these actions, as one block."""
        with self.in_control():
            self.begin_block(len(actions))
            for action in actions.tolist():
                self.step(action)

    def _reset(self, row: int) -> None:
        self._seed, self._episode = self._seeds.getrandbits(31), []
        self.raw_observation, _ = reset(self._access.source.env, self._seed)
        self._numbers[row] = self._access.observations.numbers(self.raw_observation)
        self._present, self._episode_start, self._checksum = row, row, 0

    def _return_to_episode(self) -> None:
        if self._seed is None:
            return
        source, observations, actions = self._access
        row = np.empty(self._numbers.shape[1])
        self.raw_observation, _ = reset(source.env, self._seed)
        row[:] = observations.numbers(self.raw_observation)
        checksum = zlib.crc32(row.data)
        for action in self._episode:
            self.raw_observation, reward, *_ = source.env.step(actions.own(action))
            row[:] = observations.numbers(self.raw_observation, reward)
            checksum = zlib.crc32(row.data, checksum)
        if checksum != zlib.crc32(self.numbers[self._episode_start :].data, self._checksum):
            raise ValueError(
                f"this run cannot go on in {source.name}: it was copied, or something else has "
                "used its env, and the same seed and actions do not bring the env back to where "
                "it was. Give each run an env of its own, or let reset(seed=...) fix all its draws"
            )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"raw_observation": None, "_numbers": self.numbers}


class LiveWalker(Rollout):
    """A `Walker` that steps the env itself."""

    state = agents.contexts.NOTHING

    def __init__(
        self, access: EnvAccess, coding: Coding, rng: np.random.Generator, limit: int | None = None
    ) -> None:
        super().__init__(access, rng, limit)
        self._coding = coding

    @property
    def observation(self) -> tuple[int, ...]:
        return tuple(self._readings(self._present)[0].tolist())

    def stepper(self, steps: int) -> "agents.trajectory.Stepper":
        self.begin_block(steps)

        def step(action: int) -> tuple[tuple[int, ...], float, int, tuple[int, ...]]:
            row = self._present + 1
            reward, ending = self.step(action)
            seen = self._readings(row).tolist()
            return tuple(seen[0]), reward, ending, tuple(seen[-1])

        return step

    def trajectory(self) -> "agents.Trajectory":
        actions, endings = (np.array(self._log[first::3], np.int64) for first in (0, 2))
        has_ended, readings = endings != _GOES_ON, self._readings(0)
        before = np.arange(len(actions)) + has_ended.cumsum() - has_ended
        rewards = np.array(self._log[1::3], np.float64)
        states = np.full((2, len(actions)), self.state)
        after = readings[before + 1]
        return agents.Trajectory(readings[before], actions, rewards, after, endings, *states)

    def walk(self, actions: np.ndarray) -> "agents.Trajectory":
        if len(actions) and not 0 <= actions.min() <= actions.max() < self._access.actions.count:
            raise ValueError("the policy proposed an action that the world does not have")
        self.take(actions)
        return self.trajectory()

    def _readings(self, first_row: int) -> np.ndarray:
        with errors_named_for(self._access.source.name):
            return self._coding.readings(self._numbers[first_row : self._present + 1])
