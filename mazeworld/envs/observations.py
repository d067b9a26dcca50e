"""What an env shows: its observations and its rendering."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium import Space, logger, spaces
from numpy.typing import NDArray

from .._base.checks import one_of
from ..mazes.maze import REWARD, WALL, Maze, Pose
from ..mazes.rules import OWN_CELL, SENSORS

METADATA: dict[str, Any] = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 8}
_PLANES = 6  # Walls, rewards, and the agent facing north, east, south and west.


class Observer:
    """One kind of observation. The envs read the sensors straight from the rules' tables."""

    def __init__(self, kind: str, mazes: list[Maze]) -> None:
        if kind == "pixels":
            raise ValueError(
                "for pixels, pass render_mode='rgb_array' and wrap the env in "
                "gymnasium.wrappers.AddRenderObservation"
            )
        self.kind = one_of(kind, "observation", ("sensors", "pose", "grid"))
        self.shape = mazes[0].grid.shape
        self.check(mazes)

    def space(self) -> Space:
        if self.kind == "grid":
            return spaces.MultiBinary((_PLANES, *self.shape))
        return spaces.MultiDiscrete([*self.shape, 4] if self.kind == "pose" else list(SENSORS))

    def check(self, mazes: Iterable[Maze]) -> None:
        for maze in mazes if self.kind != "sensors" else ():
            if maze.grid.shape != self.shape:
                raise ValueError(
                    f"observation={self.kind!r} needs mazes of one shape, "
                    f"but {maze.name!r} is {maze.grid.shape} and not {self.shape}"
                )

    def poses(self, states: Any) -> NDArray[np.int64]:
        """(row, column, heading) on the last axis."""
        cells = states >> 2
        return np.array([*divmod(cells, self.shape[1]), states & 3], dtype=np.int64).T.copy()

    def grids(self, around: NDArray[np.uint8], states: Any) -> NDArray[np.int8]:
        """[env, plane, row, column], from each env's surroundings [env, cell] and state."""
        cells = OWN_CELL.take(around)
        planes = np.zeros((len(cells), _PLANES, cells.shape[1]), dtype=np.int8)
        planes[:, 0], planes[:, 1] = cells == WALL, cells == REWARD
        planes[np.arange(len(cells)), 2 + (states & 3), states >> 2] = 1
        return planes.reshape(-1, _PLANES, *self.shape)


class Display:
    """Renders in any mode, and loads pygame only when a picture is first asked for."""

    def __init__(self, mode: str | None) -> None:
        if mode is not None:
            one_of(mode, "render_mode", METADATA["render_modes"])
        self._mode = mode
        self._renderer: Any = None

    def render(self, maze: Maze, pose: Pose) -> Any:
        if self._mode is None:
            logger.warn("There is nothing to render: pass render_mode, such as 'rgb_array'.")
            return None
        if self._mode == "ansi":
            return maze.text([pose]) + "\n"
        if self._renderer is None:
            from .rendering import Renderer

            self._renderer = Renderer(self._mode)
        return self._renderer.render(maze, pose)

    def close(self) -> None:
        if self._renderer is not None:
            self._renderer.close()
