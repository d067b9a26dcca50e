"""A maze: a grid of cells, and the poses in which the agent may start."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

EMPTY, WALL, REWARD = 0, 1, 2
NORTH, EAST, SOUTH, WEST = 0, 1, 2, 3
CELL_SYMBOLS = ".#R"
HEADING_SYMBOLS = "^>v<"


class Pose(NamedTuple):
    """A cell, counted from the top left, and a heading: 0 north, 1 east, 2 south, 3 west."""

    row: int
    column: int
    heading: int = NORTH


class Maze:
    """An immutable maze. `grid` holds 0 (empty), 1 (wall) and 2 (reward); outside it is wall."""

    def __init__(self, grid: ArrayLike, starts: Iterable[Pose], name: str = "maze") -> None:
        self.grid: NDArray[np.int8] = np.array(grid, dtype=np.int8)
        self.grid.flags.writeable = False
        self.starts = tuple(Pose(*start) for start in starts)
        self.name = name

    @cached_property
    def reachable(self) -> NDArray[np.bool_]:
        """For each cell, whether the agent can get there from some start."""
        from scipy import ndimage

        regions, _ = ndimage.label(self.grid != WALL)
        return np.isin(regions, [regions[start.row, start.column] for start in self.starts])

    def __str__(self) -> str:
        symbols = np.array(list(CELL_SYMBOLS))[self.grid]
        for row, column, heading in self.starts:
            symbols[row, column] = HEADING_SYMBOLS[heading]
        return "\n".join("".join(row) for row in symbols)
