"""The Gymnasium environment."""

from collections.abc import Sequence
from functools import lru_cache
from operator import index
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from .._base.checks import probability
from ..mazes.catalog import MazeSource
from ..mazes.formats import Legend
from ..mazes.maze import Pose
from ..mazes.rules import ACTION_LETTERS, PAYS, READINGS, pose_of, shifts, surroundings
from ..mazes.solving import solve
from .episodes import Episodes, Layout, Rewards, Start
from .observations import METADATA, Display, Observer
from .streams import DRAWS, Stream, first_state

# Lists indexed by surroundings * 4 + heading: Python reads them faster than it reads arrays.
_READINGS = list(READINGS.reshape(-1, READINGS.shape[-1]))
_PAYS = PAYS.reshape(-1, len(ACTION_LETTERS)).tolist()


class MazeEnv(gymnasium.Env):
    """An agent in a maze, after Gamez (2021).

    A jump onto a reward cell earns 1. With `task="goal"` that ends the episode; with "explore"
    nothing does. `step_limit` truncates an episode; "auto" is 40 steps a cell for the goal task.

    The observation is the cell to the left, in front, to the right and underneath: 0 empty, 1 wall,
    2 reward. `observation="pose"` gives (row, column, heading), and "grid" the whole maze.

    The actions are 0 turn left, 1 turn right and 2 jump forward. With probability `slip` an action
    has no effect.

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
        observation: str = "sensors",
        start: Start = None,
        rewards: Rewards = None,
        new_maze: bool = False,
        maze_seeds: Sequence[int] | None = None,
        step_limit: int | str | None = "auto",
        legend: Legend = None,
        render_mode: str | None = None,
    ) -> None:
        self._slip = probability(slip, "slip")
        self._episodes = Episodes(
            maze, task, start, rewards, new_maze, maze_seeds, step_limit, legend
        )
        self._episodes.check_count(1)
        self._observer = Observer(observation, self._episodes.mazes)
        self._display = Display(render_mode)
        self.render_mode = render_mode
        self.observation_space = self._observer.space()
        self.action_space = gymnasium.spaces.Discrete(len(ACTION_LETTERS))

        self._slip_below = round(self._slip * DRAWS)
        self._ends_at_reward = task == "goal"
        self._senses = observation == "sensors"
        self._stream = Stream(0)
        self._has_begun = False
        self._enter(self._episodes.draw(0, self._stream)[0])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        episodes = self._episodes.but(options)
        if options:
            episodes.check_count(1)
            self._observer.check(episodes.mazes)
        if seed is not None or not self._has_begun:
            seed = int(seed) if isinstance(seed, np.integer) else seed
            super().reset(seed=seed)
            seed = int(self.np_random.integers(2**63)) if seed is None else seed
            self._stream = Stream(first_state(seed))
        layout, self._start = episodes.draw(0, self._stream)
        if layout.maze is not self.maze:
            self._enter(layout)
        self._state = state = self._start
        self._situation = self._around[state >> 2] * 4 + (state & 3)
        self._steps_left = layout.step_limit
        self._has_begun = True
        if self.render_mode == "human":
            self.render()
        return _READINGS[self._situation].copy() if self._senses else self._observe(), {}

    def step(self, action: Any) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        try:
            number = index(action)
        except TypeError:
            number = -1
        if not 0 <= number <= 2:
            raise unknown_action(action)
        if not self._has_begun:
            raise ResetNeeded("call reset() before step()")

        situation = self._situation
        if self._slip_below and self._stream.below(DRAWS) < self._slip_below:
            paid = False
        else:
            paid = _PAYS[situation][number]
            self._state = state = self._state + self._shifts[situation][number]
            self._situation = situation = self._around[state >> 2] * 4 + (state & 3)
        self._steps_left -= 1
        if self.render_mode == "human":
            self.render()
        return (
            _READINGS[situation].copy() if self._senses else self._observe(),
            1.0 if paid else 0.0,
            paid and self._ends_at_reward,
            self._steps_left <= 0,
            {},
        )

    def render(self) -> Any:
        return self._display.render(self.maze, self.pose)

    def close(self) -> None:
        self._display.close()

    @property
    def task(self) -> str:
        return self._episodes.task

    @property
    def slip(self) -> float:
        return self._slip

    @property
    def pose(self) -> Pose:
        """Where the agent is now."""
        self._check_begun()
        return pose_of(self.maze, self._state)

    @property
    def shortest_solution(self) -> int:
        """The fewest steps from this episode's start to a reward, without slip."""
        self._check_begun()
        if self._start not in self._solved:
            self._solved[self._start] = len(solve(self.maze, pose_of(self.maze, self._start)))
        return self._solved[self._start]

    def _check_begun(self) -> None:
        if not self._has_begun:
            raise ResetNeeded("the agent is nowhere yet: call reset() first")

    def _enter(self, layout: Layout) -> None:
        self.maze = layout.maze
        self._around = surroundings(self.maze.grid).tobytes()
        self._shifts = _shift_lists(self.maze.grid.shape[1])
        self._solved: dict[int, int] = {}

    def _observe(self) -> NDArray[Any]:
        if self._observer.kind == "pose":
            return self._observer.poses(self._state)
        around = np.frombuffer(self._around, dtype=np.uint8)
        return self._observer.grids(around[None], self._state)[0]


def unknown_action(action: object) -> ValueError:
    return ValueError(f"an action is 0 (turn left), 1 (turn right) or 2 (jump), not {action!r}")


@lru_cache(maxsize=64)
def _shift_lists(columns: int) -> tuple[tuple[int, ...], ...]:
    return tuple(map(tuple, shifts(columns).reshape(-1, len(ACTION_LETTERS)).tolist()))
