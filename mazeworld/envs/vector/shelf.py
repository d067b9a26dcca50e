"""Many mazes end to end in one array."""

from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...mazes.cells import Grid
from ...mazes.maze import Maze
from ...mazes.rules import as_sensed, surroundings, walled
from ..observations import Observer

MAX_CELLS_IN_ALL = 2**31
CELLS_AT_ONCE = 2**18


class Shelf:
    """First come the *home* mazes, which never change and which envs share. If some env needs a
    maze of its own, a slot for each env follows them.

    Each maze lies inside as much wall as the agent can see. If it has doors, it is there twice:
    with them open, and then with them shut.
    """

    def __init__(self, homes: list[Maze], observer: Observer) -> None:
        self.margin = observer.margin
        ends = np.cumsum([0, *map(self.room_for, homes)]).tolist()
        self.home_offsets, self._home_cells, self._slot_cells = ends[:-1], ends[-1], 0
        self.around = np.empty(ends[-1], dtype=np.uint8)
        """Each cell's surroundings."""
        self.cells = np.empty_like(self.around) if observer.reads_cells else None
        """Each cell as it is sensed."""
        self.write_mazes(list(zip(self.home_offsets, homes, strict=True)))

    def area(self, shape: tuple[int, ...]) -> int:
        return (shape[0] + 2 * self.margin) * (shape[1] + 2 * self.margin)

    def room_for(self, maze: Maze) -> int:
        return self.area(maze.grid.shape) * (2 if maze.has_doors else 1)

    def shelved(self, states: Any, columns: int) -> Any:
        """States of a maze this wide, numbered as if the wall around it were part of it."""
        rows_above = states // (4 * columns)
        return states + 4 * self.margin * (2 * rows_above + columns + 2 * self.margin + 1)

    def slots(self, envs: Any) -> Any:
        """The offsets of these envs' slots."""
        return self._home_cells + envs * self._slot_cells

    def widen_slots(self, cells: int, offsets: NDArray[np.int64]) -> None:
        """Give each env a slot of at least this size, and move the envs' `offsets` to match."""
        if cells <= self._slot_cells:
            return
        count, first = len(offsets), self._home_cells
        if count * cells > MAX_CELLS_IN_ALL:
            raise ValueError(
                f"{count:,} envs that each have their own maze of {cells:,} cells are past the "
                f"limit of {MAX_CELLS_IN_ALL:,} cells in all; use fewer envs or smaller mazes"
            )

        def widened(old: NDArray[np.uint8]) -> NDArray[np.uint8]:
            new = np.zeros(first + count * cells, dtype=np.uint8)
            new[:first] = old[:first]
            slots = new[first:].reshape(count, cells)
            slots[:, : self._slot_cells] = old[first:].reshape(count, self._slot_cells)
            return new

        self.around = widened(self.around)
        self.cells = None if self.cells is None else widened(self.cells)
        in_a_slot = np.flatnonzero(offsets >= first)
        offsets[in_a_slot] += in_a_slot * (cells - self._slot_cells)
        self._slot_cells = cells

    def write_mazes(self, placed: list[tuple[int, Maze]]) -> None:
        """Put mazes at these offsets. Those of one shape are done together."""
        kinds = groupby(placed, key=lambda each: (each[1].grid.shape, each[1].has_doors))
        for (shape, has_doors), group in kinds:
            alike, at_once = list(group), max(1, CELLS_AT_ONCE // self.area(shape))
            for first in range(0, len(alike), at_once):
                offsets, mazes = zip(*alike[first : first + at_once], strict=True)
                self.write(np.array(offsets), np.array([maze.grid for maze in mazes]), has_doors)

    def write(self, offsets: NDArray[np.int64], grids: Grid, has_doors: bool) -> None:
        area = self.area(grids.shape[1:])
        grids = walled(grids, self.margin)
        for are_open in (True, False) if has_doors else (True,):
            places = offsets if are_open else offsets + area
            runs(self.around, area)[places] = surroundings(grids, are_open).reshape(-1, area)
            if self.cells is not None:
                runs(self.cells, area)[places] = as_sensed(grids, are_open).reshape(-1, area)


def runs(layer: Any, length: int) -> NDArray[np.uint8]:
    """[offset, cell]: a view of every run of this many cells."""
    return np.ndarray((len(layer) - length + 1, length), np.uint8, layer, strides=(1, 1))
