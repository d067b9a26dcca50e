"""An env that keeps its transitions to itself, so that it can only be stepped."""

import copy

import gymnasium
import numpy as np

from ....worlds.foreign import Coding, env_name
from ...our_agents import agents
from ..settings import Settings
from .place import Place, Table, digest
from .sampling import sampled_table


class LivePlace(Place):
    noun = "env"

    def __init__(self, env: gymnasium.Env) -> None:
        self._env, self._coding = env, Coding(env)
        super().__init__(env_name(env), self._coding.sensors, self._coding.actions)

    @property
    def identity(self) -> str:
        rng = np.random.default_rng(0)
        trail = self.walker(rng).walk(rng.integers(self.actions, size=256))
        return digest(trail.next_observations.astype("<i4").tobytes())

    def walker(self, rng: np.random.Generator, state: int | None = None) -> "agents.walk.Walker":
        return LiveWalker(copy.deepcopy(self._env), self._coding, rng)

    def exam_walker(self, rng: np.random.Generator, step_limit: int) -> "agents.walk.Walker":
        limited = gymnasium.wrappers.TimeLimit(copy.deepcopy(self._env), step_limit)
        return LiveWalker(limited, self._coding, rng)

    def table(self, settings: Settings) -> Table:
        return sampled_table(self, settings)


class LiveWalker:
    """A `Walker` that steps the env itself."""

    state = agents.keys.NOTHING
    observation: tuple[int, ...]

    def __init__(self, env: gymnasium.Env, coding: Coding, rng: np.random.Generator) -> None:
        self._env, self._coding = env, coding
        self._steps: list[agents.Step] = []
        self._begin(int(rng.integers(2**31)))

    def stepper(self, steps: int) -> "agents.walk.Stepper":
        self._steps = []
        return self._step

    def trail(self) -> "agents.trail.Trail":
        return agents.trail.Trail.of(self._steps, len(self._coding.sensors))

    def walk(self, actions: np.ndarray) -> "agents.trail.Trail":
        step = self.stepper(len(actions))
        for action in actions.tolist():
            step(action)
        return self.trail()

    def _step(self, action: int) -> tuple[tuple[int, ...], float, int, tuple[int, ...]]:
        shown, paid, terminated, truncated, _ = self._env.step(self._coding.action_of(action))
        seen, reward = self._coding.readings(shown), float(paid)
        self._steps.append(
            agents.Step(self.observation, action, reward, seen, terminated, truncated)
        )
        self.observation = seen
        if ending := agents.trail.ending_of(terminated, truncated):
            self._begin(None)
        return seen, reward, ending, self.observation

    def _begin(self, seed: int | None) -> None:
        self.observation = self._coding.readings(self._env.reset(seed=seed)[0])
