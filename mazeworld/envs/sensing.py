"""The observations of one env."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..mazes import rules
from ..mazes.maze import Maze
from .noise import Noise
from .observations import Observer, view_offsets

READINGS = list(rules.READINGS.reshape(-1, len(rules.SENSORS)))
"""By *situation*, which is surroundings * 4 + heading. Python reads lists faster than arrays."""


class Senses:
    def __init__(self, observer: Observer, sensor_noise: float) -> None:
        self.observer, self._sensor_noise = observer, sensor_noise
        self._noise: Noise | None = None

    def seed(self, stream_state: int) -> None:
        if self._sensor_noise:
            shape = self.observer.space().shape or ()
            self._noise = Noise(self._sensor_noise, shape, stream_state)

    def enter(self, maze: Maze) -> None:
        """Make a maze's tables, with its doors open and, if it has any, with them shut."""
        observer, doors = self.observer, (True, False) if maze.has_doors else (True,)
        self.around = {each: rules.surroundings(maze.grid, each).tobytes() for each in doors}
        if observer.reads_cells:
            grid = rules.walled(maze.grid, observer.margin)
            self._cells = {
                each: rules.as_sensed(grid, each).view(np.uint8).ravel() for each in doors
            }
            self._view_offsets = view_offsets(observer.view_size, grid.shape[1])
            self._columns = maze.grid.shape[1]

    def observe(
        self, state: int, situation: int, doors_open: bool, has_moved: bool = True
    ) -> NDArray[Any]:
        """Unless the agent `has_moved`, the sensors keep the errors that they had."""
        observer = self.observer
        if observer.kind == "sensors":
            readings: NDArray[Any] = READINGS[situation].copy()
        elif observer.kind == "view":
            corner = (state >> 2) + (state >> 2) // self._columns * 2 * observer.margin
            readings = self._cells[doors_open][corner:].take(self._view_offsets[state & 3])
            if not doors_open:  # One may have shut on the agent.
                readings[-1, observer.view_size // 2] = READINGS[situation][-1]
        elif observer.kind == "pose":
            return observer.poses(state)
        else:
            return observer.grids(self._cells[doors_open][None], state)[0]
        if self._noise is None:
            return readings
        if has_moved:
            self._noise.advance()
        return self._noise.misread(readings)

    def misread(self, state: int, situation: int, doors_open: bool) -> dict[int, int]:
        """The sensors that err now, and what they read."""
        if self._noise is None:
            return {}
        observation = self.observe(state, situation, doors_open, has_moved=False)
        return self.observer.misread(observation, READINGS[situation])
