"""The Gymnasium environment."""

from collections.abc import Sequence
from functools import lru_cache
from operator import index
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from ..mazes import rules
from ..mazes.catalog import MazeSource
from ..mazes.cells import Pose
from ..mazes.formats import Legend
from ..mazes.maze import Maze
from ..mazes.rules import ACTION_LETTERS, DOOR_PERIOD, PAYS
from ..mazes.solving import solve
from ..worlds.world import World
from .display import METADATA, Display, Scene
from .episodes import Episodes, Rewards, Start
from .observations import Observer
from .sensing import READINGS, Senses
from .specs import KeepsPortableSpec
from .streams import DRAWS, Stream, first_state
from .tables import Tables, episode_world, sparse_tables

_PAYS = PAYS.reshape(-1, len(ACTION_LETTERS)).tolist()  # By situation, as READINGS is.


class MazeEnv(KeepsPortableSpec, gymnasium.Env):
    """An agent in a maze, after Gamez (2021).

    A jump onto a reward cell earns 1. With `task="goal"` that ends the episode; with "explore"
    nothing does. Every step also earns `step_reward`. `step_limit` truncates an episode; "auto" is
    40 steps a cell for the goal task.

    The observation is the cell to the left, in front, to the right and underneath: 0 empty, 1 wall,
    2 reward. Each is misread with probability `sensor_noise`. `observation="view"` gives the square
    of `view_size` cells a side ahead of the agent, "pose" (row, column, heading), and "grid" the
    whole maze.

    The actions are 0 turn left, 1 turn right and 2 jump forward. With probability `slip` an action
    has no effect. Doors are open for `door_period` steps from a reset, and then shut for as many.

    `maze` is anything that `load_maze` takes. `start` and `rewards` replace the maze's own, and may
    be "random"; `reset(options=...)` sets any of the three for one episode. With `new_maze`, each
    reset draws a maze from a list, or from a generator with a seed from `maze_seeds`.
    """

    metadata = METADATA

    def __init__(
        self,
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
    ) -> None:
        self._conditions = rules.check_conditions(slip, sensor_noise, door_period)
        self._episodes = Episodes(
            maze, task, start, rewards, new_maze, maze_seeds, step_limit, step_reward, legend
        )
        self._episodes.check_count(1)
        observer = Observer(observation, self._episodes.mazes, view_size, self.sensor_noise)
        self._senses = Senses(observer, self.sensor_noise)
        self._display = Display(render_mode)
        self.metadata, self.render_mode = dict(self.metadata), render_mode
        self.observation_space = observer.space()
        self.action_space = gymnasium.spaces.Discrete(len(ACTION_LETTERS))

        # Python reads attributes more slowly from an object that has over 30, so keep them few.
        self._slip_below = round(self.slip * DRAWS)
        self._ends_at_reward = task == "goal"
        self._unpaid, self._paid = self.step_reward, 1 + self.step_reward
        self._situation = 0
        self._stream = Stream(0)
        self._is_seeded = self._has_begun = False
        self._layout = self._episodes.draw(0, self._stream)[0]
        self._enter(self._layout.maze)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        episodes = self._episodes.but(options)
        if options:
            episodes.check_count(1)
            self._senses.observer.check(episodes.mazes)
        if seed is not None:
            seed = int(seed) if isinstance(seed, np.integer) else seed
            super().reset(seed=seed)
            self._seed(seed)
        elif not self._is_seeded:
            self._seed(int(self.np_random.integers(2**63)))
        self._layout, self._start = episodes.draw(0, self._stream)
        if self._layout.maze is not self.maze:
            self._enter(self._layout.maze)
        self._state, self._steps_left = self._start, self._layout.step_limit
        self._has_begun = True
        return self._arrive(), {}

    def step(self, action: Any) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        try:
            number = index(action)
        except TypeError:
            number = -1
        if not 0 <= number <= 2:
            raise unknown_action(action)
        if not self._has_begun:
            raise ResetNeeded("call reset() before step()")

        situation, state = self._situation, self._state
        if self._slip_below and self._stream.below(DRAWS) < self._slip_below:
            paid = False
        else:
            paid = _PAYS[situation][number]
            self._state = state = state + self._shifts[situation][number]
        self._steps_left -= 1
        if self._is_plain:
            self._situation = situation = self._around[state >> 2] * 4 + (state & 3)
            observation = READINGS[situation].copy()
        else:
            observation = self._arrive()
        reward = self._paid if paid else self._unpaid
        return observation, reward, paid and self._ends_at_reward, self._steps_left <= 0, {}

    def render(self) -> Any:
        pose, doors_open = self.pose, self.doors_open
        misread = self._senses.misread(self._state, self._situation, doors_open)
        scene = Scene(self.maze, pose, doors_open, misread)
        return self._display.render(scene, self.metadata["render_fps"])

    def close(self) -> None:
        self._display.close()

    def tables(self) -> Tables:
        """The true transitions and rewards in the present episode's maze, as sparse arrays."""
        world = episode_world(self._layout, self._conditions, self.task)
        return sparse_tables(world, self.step_reward)

    def world(self, *, by_sensors: bool = False) -> World | None:
        """The exact world of this env's episodes, for the lab to measure in.

        None if the maze or its rewards change at each reset, or the agent has no sensors.
        With `by_sensors`, it is the world that they would show.
        """
        if len(self._episodes.fixed) != 1 or not (
            by_sensors or self._senses.observer.kind == "sensors"
        ):
            return None
        return episode_world(self._episodes.fixed[0], self._conditions, self.task, self.step_reward)

    @property
    def np_random(self) -> np.random.Generator:
        """Seeds the env's own, quicker streams. Setting it seeds them anew."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._np_random, self._np_random_seed = generator, -1
        self._seed(int(generator.integers(2**63)))

    @property
    def task(self) -> str:
        return self._episodes.task

    @property
    def slip(self) -> float:
        return self._conditions.slip

    @property
    def sensor_noise(self) -> float:
        return self._conditions.sensor_noise

    @property
    def door_period(self) -> int:
        return self._conditions.door_period

    @property
    def step_reward(self) -> float:
        return self._episodes.step_reward

    @property
    def pose(self) -> Pose:
        """Where the agent is now."""
        self._check_begun()
        return rules.pose_of(self.maze, self._state)

    @property
    def state(self) -> int:
        """The number in `tables` of the agent's pose at the doors' present clock."""
        pose = self.pose
        clock = self._steps_taken() % rules.clocks(self.maze, self.door_period)
        return rules.state_of(self.maze, pose, clock)

    @property
    def doors_open(self) -> bool:
        """Whether the doors are open now. True in a maze that has none."""
        self._check_begun()
        period = self._conditions.door_period
        return not self.maze.has_doors or rules.doors_open(self._steps_taken(), period)

    @property
    def shortest_solution(self) -> int:
        """The fewest steps from this episode's start to a reward, without slip."""
        self._check_begun()
        if self._start not in self._solved:
            start = rules.pose_of(self.maze, self._start)
            self._solved[self._start] = len(solve(self.maze, start, self.door_period))
        return self._solved[self._start]

    def _check_begun(self) -> None:
        if not self._has_begun:
            raise ResetNeeded("the agent is nowhere yet: call reset() first")

    def _steps_taken(self) -> int:
        return self._layout.step_limit - self._steps_left

    def _seed(self, seed: int) -> None:
        self._stream, self._is_seeded = Stream(first_state(seed)), True
        self._senses.seed(self._stream.state)

    def _enter(self, maze: Maze) -> None:
        self.maze = maze
        self._senses.enter(maze)
        self._around, self._shifts = self._senses.around[True], _shift_lists(maze.grid.shape[1])
        self._solved: dict[int, int] = {}
        extras = maze.has_doors or self.sensor_noise or self.render_mode == "human"
        self._is_plain = self._senses.observer.kind == "sensors" and not extras

    def _arrive(self) -> NDArray[Any]:
        """Take in the state after a step or a reset, and give its observation."""
        state, doors_open = self._state, True
        if self.maze.has_doors:
            doors_open = self.doors_open
            self._around = self._senses.around[doors_open]
        self._situation = situation = self._around[state >> 2] * 4 + (state & 3)
        observation = self._senses.observe(state, situation, doors_open)
        if self.render_mode == "human":
            self.render()
        return observation


def unknown_action(action: object) -> ValueError:
    return ValueError(f"an action is 0 (turn left), 1 (turn right) or 2 (jump), not {action!r}")


@lru_cache(maxsize=64)
def _shift_lists(columns: int) -> tuple[tuple[int, ...], ...]:
    return tuple(map(tuple, rules.shifts(columns).reshape(-1, len(ACTION_LETTERS)).tolist()))
