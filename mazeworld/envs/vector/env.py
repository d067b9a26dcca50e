"""Many mazes stepped by one compiled loop, behind Gymnasium's vector interface."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from measures.checks import one_of, whole_number

from ...mazes.catalog import MazeSource
from ...mazes.formats import Legend
from ...mazes.maze import Maze, Pose
from ...mazes.rules import ACTION_LETTERS, DOOR_PERIOD, check_conditions
from ...mazes.solving import solve
from ..display import METADATA, Display, Scene
from ..env import unknown_action
from ..episodes import NO_LIMIT, Episodes, Rewards, Start
from ..observations import Observer
from ..specs import KeepsPortableSpec
from ..streams import first_state
from . import kernels
from .batch import Batch
from .kernels import DOORS_SHIFT, HAS_ENDED, START, STATE, STREAM
from .sensing import Senses

MAX_ENVS = 2**22
_MAX_SEED = 2**128

_ALL, _NONE = slice(None), np.empty(0, dtype=np.int64)
_INT64, _BOOL = np.dtype(np.int64), np.dtype(np.bool_)


class MazeVectorEnv(KeepsPortableSpec, VectorEnv):
    """Gives what a `SyncVectorEnv` of `MazeEnv`s gives, step for step, and takes their arguments.

    `maze` may also be a list, which is dealt out to the envs in turn. `max_episode_steps` acts as
    the TimeLimit wrapper would.
    """

    metadata = METADATA

    def __init__(
        self,
        num_envs: int = 1,
        maze: MazeSource | Sequence[MazeSource] = "t",
        *,
        task: str = "goal",
        slip: float = 0.0,
        sensor_noise: float = 0.0,
        door_period: int = DOOR_PERIOD,
        observation: str = "sensors",
        view_size: int = 7,
        start: Start = None,
        rewards: Rewards = None,
        new_maze: bool = False,
        maze_seeds: Sequence[int] | None = None,
        step_limit: int | str | None = "auto",
        step_reward: float = 0.0,
        legend: Legend = None,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
    ) -> None:
        self.num_envs = whole_number(num_envs, "num_envs", 1, MAX_ENVS)
        if not isinstance(autoreset_mode, AutoresetMode):
            one_of(autoreset_mode, "autoreset_mode", [mode.value for mode in AutoresetMode])
        self.autoreset_mode = mode = AutoresetMode(autoreset_mode)
        self.metadata = {**self.metadata, "autoreset_mode": mode}
        cap = NO_LIMIT
        if max_episode_steps not in (None, -1):
            cap = whole_number(max_episode_steps, "max_episode_steps", 1)
        self._conditions = conditions = check_conditions(slip, sensor_noise, door_period)
        episodes = Episodes(
            maze, task, start, rewards, new_maze, maze_seeds, step_limit, step_reward, legend
        )
        episodes.check_count(self.num_envs)
        self._observer = observer = Observer(observation, episodes.mazes, view_size, sensor_noise)
        self._display = Display(render_mode)
        self.render_mode = render_mode
        restarts = mode is AutoresetMode.NEXT_STEP
        self._batch = Batch(
            self.num_envs, episodes, observer, conditions, restarts=restarts, cap=cap
        )
        self._senses = Senses(self._batch, observer, conditions.sensor_noise)
        self._kernel_senses = observation == "sensors" and not sensor_noise
        self._is_seeded = self._has_begun = self._some_may_wait = False

        self.single_observation_space = self._observer.space()
        self.single_action_space = Discrete(len(ACTION_LETTERS))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        """Env i gets `seed + i`. `options["reset_mask"]` chooses which envs begin again."""
        options = dict(options or {})
        chosen = self._chosen(options.pop("reset_mask", None))
        episodes = self._batch.episodes.but(options)
        if options:
            episodes.check_count(self.num_envs)
            self._observer.check(episodes.mazes)
        self._seed(chosen, seed)
        if len(chosen):
            self._batch.begin(chosen, episodes)
        self._has_begun = True
        observations = self._senses.observe(chosen)
        if self.render_mode == "human":
            self.render()
        return observations, {}

    def step(self, actions: ArrayLike) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        count, batch = self.num_envs, self._batch
        actions = np.asarray(actions, order="C")
        if actions.dtype is not _INT64 or actions.shape != (count,):
            actions = self._converted(actions)
        if not self._has_begun:
            raise ResetNeeded("call reset() before step()")
        waiting = batch.envs[HAS_ENDED].nonzero()[0] if self._some_may_wait else _NONE
        if len(waiting) and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ResetNeeded(
                f"the episode in env {waiting[0]} has ended and autoreset is disabled: "
                "call reset(options={'reset_mask': terminated | truncated})"
            )

        observations = np.empty((count if self._kernel_senses else 0, 4), _INT64)
        rewards, terminated, truncated = (
            np.empty(count),
            np.empty(count, _BOOL),
            np.empty(count, _BOOL),
        )
        ended = kernels.step(actions, batch.arrays[:], observations, rewards, terminated, truncated)
        if ended == kernels.BAD_ACTION:
            raise unknown_action(int(actions[(actions < 0) | (actions > 2)][0]))
        if len(waiting):
            batch.begin(waiting, batch.episodes)
        self._some_may_wait = ended > 0 and not batch.arrays.restarts
        if len(waiting) or not self._kernel_senses:
            observations = self._senses.observe(_ALL)
        info: dict[str, Any] = {}
        if ended and self.autoreset_mode is AutoresetMode.SAME_STEP:
            info = _final_info(observations, terminated | truncated)
            batch.begin(chosen := info["_final_obs"].nonzero()[0], batch.episodes)
            observations = self._senses.observe(chosen)
        if self.render_mode == "human":
            self.render()
        return observations, rewards, terminated, truncated, info

    def render(self) -> tuple[Any, ...] | None:
        """A frame for each env. The "human" window shows the first env."""
        gives_frames = self.render_mode not in (None, "human")
        places = self._places(STATE, self.num_envs if gives_frames else 1)
        doors_open = (self._batch.envs[DOORS_SHIFT] >= 0).tolist()
        frames = tuple(
            self._display.render(Scene(*place, are_open, misread), self.metadata["render_fps"])
            for place, are_open, misread in zip(
                places, doors_open, self._senses.misread(len(places)), strict=False
            )
        )
        return frames if gives_frames else None

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_display"):  # Gymnasium 1.2 also closes an env whose making failed.
            self._display.close()

    @property
    def np_random(self) -> np.random.Generator:
        """Seeds the envs' own, quicker streams. Setting it seeds them all anew."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, -1
        self._set_streams(_ALL, generator.integers(2**63, size=self.num_envs))

    @property
    def mazes(self) -> tuple[Maze, ...]:
        """The maze that each env is in now."""
        return tuple(maze for maze, _ in self._places(STATE, self.num_envs))

    @property
    def poses(self) -> tuple[Pose, ...]:
        return tuple(pose for _, pose in self._places(STATE, self.num_envs))

    @property
    def shortest_solutions(self) -> NDArray[np.int64]:
        """For each env, the fewest steps from its episode's start to a reward, without slip."""
        places = self._places(START, self.num_envs)
        lengths = {place: len(solve(*place, self._conditions.door_period)) for place in set(places)}
        return np.array([lengths[place] for place in places], dtype=np.int64)

    def _places(self, field: int, count: int) -> list[tuple[Maze, Pose]]:
        if not self._has_begun:
            raise ResetNeeded("the agents are nowhere yet: call reset() first")
        return [(self._batch.maze(env), self._batch.pose(env, field)) for env in range(count)]

    def _converted(self, actions: NDArray[Any]) -> NDArray[np.int64]:
        if actions.dtype.kind not in "iu" or actions.shape != (self.num_envs,):
            raise ValueError(
                f"actions must be whole numbers with shape ({self.num_envs},), "
                f"not {actions.dtype} with shape {actions.shape}"
            )
        return actions.astype(np.int64)

    def _chosen(self, mask: ArrayLike | None) -> NDArray[np.int64]:
        if mask is None:
            return np.arange(self.num_envs)
        mask = np.asarray(mask)
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise ValueError(
                f"reset_mask must be booleans with shape ({self.num_envs},), "
                f"not {mask.dtype} with shape {mask.shape}"
            )
        if not self._has_begun and not mask.all():
            raise ResetNeeded("the first reset must include every env")
        return mask.nonzero()[0]

    def _seed(self, chosen: NDArray[np.int64], seed: Any) -> None:
        if not self._is_seeded:
            self._set_streams(_ALL, self.np_random.integers(2**63, size=self.num_envs))
        if seed is None:
            return
        seeds: Sequence[int | None]
        if np.iterable(seed):
            seeds = [s if s is None else whole_number(s, "seed", 0, _MAX_SEED) for s in seed]
        else:
            first = whole_number(seed, "seed", 0, _MAX_SEED)
            super().reset(seed=first)
            seeds = range(first, first + self.num_envs)
        if len(seeds) != self.num_envs:
            raise ValueError(f"a list of seeds needs {self.num_envs} entries, not {len(seeds)}")
        states = {e: first_state(s) for e in chosen.tolist() if (s := seeds[e]) is not None}
        self._set_streams(list(states), np.array(list(states.values()), dtype=np.int64))

    def _set_streams(self, chosen: Any, states: NDArray[np.int64]) -> None:
        self._batch.envs[STREAM, chosen], self._is_seeded = states, True
        self._senses.seed(chosen, states)


def _final_info(observations: NDArray[Any], ended: NDArray[np.bool_]) -> dict[str, Any]:
    final = np.empty(len(ended), dtype=object)
    final[ended] = np.fromiter(observations[ended], dtype=object)
    return {"final_obs": final, "_final_obs": ended, "final_info": {}, "_final_info": ended.copy()}
