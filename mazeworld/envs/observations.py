"""The kinds of observation, and their spaces."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from measures.checks import one_of, whole_number

from ..mazes.cells import FORWARD, REWARD, WALL
from ..mazes.maze import Maze
from ..mazes.rules import SENSORS

MAX_VIEW_SIZE = 101
_PLANES = 6  # Walls, rewards, and the agent facing north, east, south and west.


class Observer:
    """One kind of observation. The envs read the sensors straight from the rules' tables."""

    def __init__(self, kind: str, mazes: list[Maze], view_size: int, sensor_noise: float) -> None:
        if kind == "pixels":
            raise ValueError(
                "for pixels, pass render_mode='rgb_array' and wrap the env in "
                "gymnasium.wrappers.AddRenderObservation"
            )
        self.kind = one_of(kind, "observation", ("sensors", "view", "pose", "grid"))
        self.view_size = whole_number(view_size, "view_size", 3, MAX_VIEW_SIZE)
        if self.view_size % 2 == 0:
            raise ValueError(f"view_size must be odd, to have a middle column, not {view_size}")
        self._is_local = kind in ("sensors", "view")
        if sensor_noise and not self._is_local:
            raise ValueError(
                f"observation={kind!r} has no sensors to misread; "
                "sensor_noise needs observation='sensors' or 'view'"
            )
        self.reads_cells = kind in ("view", "grid")
        self.margin = self.view_size - 1 if kind == "view" else 0
        """How far outside a maze the agent can see."""
        self.shape = mazes[0].grid.shape
        self.check(mazes)

    def space(self) -> Space:
        if self.kind == "view":
            return spaces.Box(0, REWARD, (self.view_size, self.view_size), np.uint8)
        if self.kind == "grid":
            return spaces.MultiBinary((_PLANES, *self.shape))
        return spaces.MultiDiscrete([*self.shape, 4] if self.kind == "pose" else list(SENSORS))

    def check(self, mazes: Iterable[Maze]) -> None:
        for maze in () if self._is_local else mazes:
            if maze.grid.shape != self.shape:
                raise ValueError(
                    f"observation={self.kind!r} needs mazes of one shape, "
                    f"but {maze.name!r} is {maze.grid.shape} and not {self.shape}"
                )

    def poses(self, states: Any) -> NDArray[np.int64]:
        """(row, column, heading) on the last axis."""
        cells = states >> 2
        return np.array([*divmod(cells, self.shape[1]), states & 3], dtype=np.int64).T.copy()

    def grids(self, cells: NDArray[np.uint8], states: Any) -> NDArray[np.int8]:
        """[env, plane, row, column], from each env's sensed cells [env, cell] and state."""
        planes = np.zeros((len(cells), _PLANES, cells.shape[1]), dtype=np.int8)
        planes[:, 0], planes[:, 1] = cells == WALL, cells == REWARD
        envs = np.arange(len(cells))
        planes[envs, 0, states >> 2] = 0  # A door that has shut on the agent.
        planes[envs, 2 + (states & 3), states >> 2] = 1
        return planes.reshape(-1, _PLANES, *self.shape)

    def misread(self, observation: NDArray[Any], truth: NDArray[Any]) -> dict[int, int]:
        """Those of S1 to S4 that are wrong in an observation, and what they read."""
        if self.kind == "view":
            observation = observation[[-1, -2, -1, -1], np.add([-1, 0, 1, 0], self.view_size // 2)]
        wrong = np.flatnonzero(observation != truth).tolist()
        return {sensor: int(observation[sensor]) for sensor in wrong}


@lru_cache(maxsize=64)
def view_offsets(size: int, columns: int) -> tuple[NDArray[np.intp], ...]:
    """For each heading, where the view's cells lie in a flat maze of this width.

    They are counted from the cell that is `size` - 1 rows above and columns left of the agent.
    """
    ahead = np.array(FORWARD) @ (columns, 1)
    forward, sideways = np.arange(size)[::-1, None], np.arange(size) - size // 2
    agent = (size - 1) * (columns + 1)
    return tuple(agent + forward * ahead[h] + sideways * ahead[(h + 1) % 4] for h in range(4))
