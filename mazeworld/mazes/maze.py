"""A maze: a grid of cells, and the poses in which the agent may start."""

import io
import operator
from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .cells import (
    CELL_SYMBOLS,
    DOOR,
    EAST,
    EMPTY,
    HEADING_SYMBOLS,
    NORTH,
    REWARD,
    SOUTH,
    WALL,
    WEST,
    Pose,
    text_of,
)
from .saving import write_file

__all__ = [
    "CELL_SYMBOLS",
    "DOOR",
    "EAST",
    "EMPTY",
    "HEADING_SYMBOLS",
    "MAX_CELLS",
    "NORTH",
    "REWARD",
    "SOUTH",
    "WALL",
    "WEST",
    "Maze",
    "Pose",
    "check_size",
]

MAX_CELLS = 4096 * 4096
_REARRANGED = ", rearranged"


class Maze:
    """An immutable maze. `grid` holds 0 (empty), 1 (wall), 2 (reward) and 3 (door); outside it is
    wall.

    Each of `starts` is (row, column) or (row, column, heading); they are kept in reading order.
    With none, the agent faces north on the first empty cell of the largest connected region.
    Mazes are equal if their grids and starts are, whatever their names.
    """

    grid: NDArray[np.int8]
    starts: tuple[Pose, ...]
    name: str

    def __init__(
        self, grid: ArrayLike, starts: Iterable[Sequence[int]] = (), name: str = "maze"
    ) -> None:
        vars(self).update(grid=_checked_grid(grid), name=str(name))
        if not isinstance(starts, Iterable):
            raise ValueError(f"starts is a list of (row, column, heading), not {starts!r}")
        poses = sorted({self.pose_at(start) for start in starts})
        vars(self).update(starts=tuple(poses or [self._default_start()]))

    @cached_property
    def regions(self) -> NDArray[np.int32]:
        """For each cell, the number of its connected region. Walls have 0."""
        return _read_only(_regions(self.grid))

    @cached_property
    def reachable(self) -> NDArray[np.bool_]:
        """For each cell, whether the agent can get there from some start."""
        regions = vars(self).get("regions")
        if regions is None:  # Not worth keeping for this alone, at four bytes a cell.
            regions = _regions(self.grid)
        has_start = np.zeros(regions.max() + 1, dtype=np.bool_)
        has_start[[regions[row, column] for row, column, _ in self.starts]] = True
        return _read_only(has_start[regions])

    @cached_property
    def has_doors(self) -> bool:
        return bool((self.grid == DOOR).any())

    def pose_at(self, place: Any, what: str = "start") -> Pose:
        """(row, column) or (row, column, heading) as a Pose, if the agent can stand there."""
        try:
            pose = Pose(*map(operator.index, place))
        except TypeError:
            raise ValueError(
                f"a {what} is (row, column) or (row, column, heading) in whole numbers, "
                f"not {place!r}"
            ) from None
        rows, columns = self.grid.shape
        if not (0 <= pose.row < rows and 0 <= pose.column < columns):
            raise ValueError(
                f"the {what} {pose[:2]} is outside the maze, "
                f"which has rows 0 to {rows - 1} and columns 0 to {columns - 1}"
            )
        if self.grid[pose.row, pose.column] == WALL:
            raise ValueError(f"the {what} {pose[:2]} is in a wall of maze {self.name!r}")
        if not NORTH <= pose.heading <= WEST:
            raise ValueError(f"a heading is 0 north, 1 east, 2 south or 3 west, not {pose.heading}")
        return pose

    def text(self, poses: Iterable[Pose]) -> str:
        """The text form, with an arrow at each of these poses."""
        return text_of(self.grid, poses)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write a file that `load_maze` reads as an equal maze: .json, .csv, or else text.

        Only .json can hold a start on a reward or a door, or two starts in a cell.
        """
        write_file(self.grid, self.starts, path, overwrite=overwrite)

    def _default_start(self) -> Pose:
        largest = np.bincount(self.regions.ravel())[1:].argmax() + 1
        region = self.regions == largest
        empty = region & (self.grid == EMPTY)
        first = int((empty if empty.any() else region).argmax())
        return Pose(*divmod(first, self.grid.shape[1]))

    def __str__(self) -> str:
        return self.text(self.starts)

    def __repr__(self) -> str:
        return f"<Maze {self.name!r}, {self.grid.shape[0]} x {self.grid.shape[1]}>"

    def _repr_png_(self) -> bytes:
        """The picture that a notebook shows."""
        from PIL import Image

        from .drawing import picture

        file = io.BytesIO()
        Image.fromarray(picture(self.grid, self.starts, side=640)).save(file, "PNG")
        return file.getvalue()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Maze):
            return NotImplemented
        return self.starts == other.starts and np.array_equal(self.grid, other.grid)

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.grid.shape, self.grid.tobytes(), self.starts))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a Maze cannot change; make a new Maze with another {name}")

    def __reduce__(self) -> tuple[Any, ...]:
        return unchecked_maze, (self.grid, self.starts, self.name)


def unchecked_maze(grid: NDArray[np.int8], starts: tuple[Pose, ...], name: str) -> Maze:
    """Take over parts that are known to be right."""
    maze = Maze.__new__(Maze)
    vars(maze).update(grid=_read_only(grid), starts=starts, name=name)
    return maze


def rearranged(maze: Maze, grid: NDArray[np.int8], starts: tuple[Pose, ...]) -> Maze:
    """The same walls with other rewards or starts, under a name that says so."""
    other = unchecked_maze(grid, starts, maze.name.removesuffix(_REARRANGED) + _REARRANGED)
    vars(other).update(regions=maze.regions)
    return other


def check_size(rows: int, columns: int) -> None:
    if rows * columns == 0:
        raise ValueError("the maze is empty")
    if rows * columns > MAX_CELLS:
        raise ValueError(
            f"a maze of {rows} x {columns} is too large: "
            f"the limit is {MAX_CELLS:,} cells, such as 4096 x 4096"
        )


def _checked_grid(grid: ArrayLike) -> NDArray[np.int8]:
    try:
        cells = np.asarray(grid)
    except ValueError:
        raise ValueError("the rows of a maze must all have the same length") from None
    if cells.size and (cells.ndim != 2 or cells.dtype.kind not in "biuf"):
        raise ValueError(
            f"a grid is a 2-D array of numbers, not {cells.dtype} with shape {cells.shape}; "
            "load_maze reads text and files"
        )
    check_size(*(cells.shape if cells.size else (0, 0)))
    unknown = (cells != EMPTY) & (cells != WALL) & (cells != REWARD) & (cells != DOOR)
    if unknown.any():
        row, column = divmod(int(unknown.argmax()), cells.shape[1])
        raise ValueError(
            f"unknown value {cells[row, column]} at grid[{row}, {column}]: cells are 0 (empty), "
            "1 (wall), 2 (reward) and 3 (door). For other values, give load_maze a legend"
        )
    if (cells == WALL).all():
        raise ValueError("the maze is all wall, so the agent has nowhere to stand")
    return _read_only(np.array(cells, dtype=np.int8, order="C"))


def _regions(grid: NDArray[np.int8]) -> NDArray[np.int32]:
    from scipy import ndimage

    return ndimage.label(grid != WALL)[0]


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.setflags(write=False)
    return array
