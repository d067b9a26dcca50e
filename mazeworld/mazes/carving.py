"""The generators' kernels. Each gives (grid, row, column, heading): a maze and its start.

Cells whose row and column are both even are the *nodes*: passages join them, and walls fall
between them. The random numbers are SplitMix64's (Steele, Lea and Flood 2014) and not NumPy's, so
a name gives the same maze under every version of every library.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .._base.jit import kernel

Grid = NDArray[np.int8]
Random = NDArray[np.uint64]
Carved = tuple[Grid, int, int, int]

# As in maze.py; a cached kernel would not notice a change to an imported value.
_EMPTY, _WALL, _REWARD = 0, 1, 2
_SIDES = ((-1, 0), (0, 1), (1, 0), (0, -1))


@kernel
def perfect(rows: int, columns: int, _: float, seed: int) -> Carved:
    """Exactly one route between any two cells."""
    random = np.full(1, seed, np.uint64)
    grid = _spanning_tree(rows, columns, random)
    row, column = _some_node(grid, random)
    return _finished(grid, row, column, random)


@kernel
def loops(rows: int, columns: int, openings: float, seed: int) -> Carved:
    """A perfect maze, with this share of the walls between its nodes taken out."""
    random = np.full(1, seed, np.uint64)
    grid = _spanning_tree(rows, columns, random)
    closed = ((rows - 1) // 2) * ((columns - 1) // 2)
    to_open = math.ceil(openings * closed)
    for row in range(rows - 1 + rows % 2):
        for column in range(1 - row % 2, columns - 1 + columns % 2, 2):
            if grid[row, column] == _WALL:
                if _below(closed, random) < to_open:
                    grid[row, column] = _EMPTY
                    to_open -= 1
                closed -= 1
    row, column = _some_node(grid, random)
    return _finished(grid, row, column, random)


@kernel
def rooms(rows: int, columns: int, room: float, seed: int) -> Carved:
    """Split the floor by walls with one door each, until no side is longer than `room`."""
    random = np.full(1, seed, np.uint64)
    grid = np.zeros((rows, columns), np.int8)
    floors = [(0, 0, rows, columns)]
    while floors:
        top, left, height, width = floors.pop()
        if max(height, width) <= room:
            continue
        if height >= width:
            wall, door = _wall_and_door(height, width, random)
            for column in range(width):
                grid[top + wall, left + column] = _EMPTY if column == door else _WALL
            floors.append((top, left, wall, width))
            floors.append((top + wall + 1, left, height - wall - 1, width))
        else:
            wall, door = _wall_and_door(width, height, random)
            for row in range(height):
                grid[top + row, left + wall] = _EMPTY if row == door else _WALL
            floors.append((top, left, height, wall))
            floors.append((top, left + wall + 1, height, width - wall - 1))
    row, column = _some_node(grid, random)
    return _finished(grid, row, column, random)


@kernel
def obstacles(rows: int, columns: int, density: float, seed: int) -> Carved:
    """Walls scattered at random, but for one winding way from the start to the farthest corner."""
    random = np.full(1, seed, np.uint64)
    grid = np.empty((rows, columns), np.int8)
    for row in range(rows):
        for column in range(columns):
            grid[row, column] = _WALL if _below(1 << 30, random) < density * (1 << 30) else _EMPTY
    start_row, start_column = row, column = _some_node(grid, random)
    end_row = 0 if 2 * row >= rows else rows - 1
    end_column = 0 if 2 * column >= columns else columns - 1
    grid[row, column] = _EMPTY
    for remaining in range(abs(end_row - row) + abs(end_column - column), 0, -1):
        if _below(remaining, random) < abs(end_row - row):
            row += 1 if end_row > row else -1
        else:
            column += 1 if end_column > column else -1
        grid[row, column] = _EMPTY
    return _finished(grid, start_row, start_column, random)


@kernel
def _spanning_tree(rows: int, columns: int, random: Random) -> Grid:
    """Join all nodes by a random depth-first walk."""
    grid = np.full((rows, columns), _WALL, np.int8)
    trail = np.empty((((rows + 1) // 2) * ((columns + 1) // 2), 2), np.int32)
    choices = np.empty(4, np.int64)
    row, column = _some_node(grid, random)
    grid[row, column] = _EMPTY
    depth = 0
    while True:
        count = 0
        for side in range(4):
            r, c = row + 2 * _SIDES[side][0], column + 2 * _SIDES[side][1]
            if 0 <= r < rows and 0 <= c < columns and grid[r, c] == _WALL:
                choices[count] = side
                count += 1
        if count:
            trail[depth, 0], trail[depth, 1] = row, column
            depth += 1
            down, across = _SIDES[choices[_below(count, random)]]
            grid[row + down, column + across] = _EMPTY
            row, column = row + 2 * down, column + 2 * across
            grid[row, column] = _EMPTY
        elif depth:
            depth -= 1
            row, column = trail[depth, 0], trail[depth, 1]
        else:
            break
    # An even side leaves a last row or column without nodes. Dead ends make use of it.
    for column in range(0, columns if rows % 2 == 0 else 0, 2):
        if column == 0 or _below(2, random):
            grid[rows - 1, column] = _EMPTY
    for row in range(0, rows if columns % 2 == 0 else 0, 2):
        if row == 0 or _below(2, random):
            grid[row, columns - 1] = _EMPTY
    return grid


@kernel
def _finished(grid: Grid, row: int, column: int, random: Random) -> Carved:
    """Put the reward on the cell that is farthest from the start, and draw a heading."""
    rows, columns = grid.shape
    seen = grid.copy()
    queue = np.empty((grid.size, 2), np.int32)
    queue[0, 0], queue[0, 1] = row, column
    seen[row, column] = _WALL
    done, found = 0, 1
    while done < found:
        for down, across in _SIDES:
            r, c = queue[done, 0] + down, queue[done, 1] + across
            if 0 <= r < rows and 0 <= c < columns and seen[r, c] != _WALL:
                seen[r, c] = _WALL
                queue[found, 0], queue[found, 1] = r, c
                found += 1
        done += 1
    grid[queue[found - 1, 0], queue[found - 1, 1]] = _REWARD
    return grid, row, column, _below(4, random)


@kernel
def _wall_and_door(length: int, breadth: int, random: Random) -> tuple[int, int]:
    """An odd place for a wall and an even one for its door, so that no wall blocks a door."""
    margin = 1 if length >= 7 else 0  # Where there is space, leave three cells on either side.
    wall = 1 + 2 * (margin + _below((length - 1) // 2 - 2 * margin, random))
    return wall, 2 * _below((breadth + 1) // 2, random)


@kernel
def _some_node(grid: Grid, random: Random) -> tuple[int, int]:
    rows, columns = grid.shape
    return 2 * _below((rows + 1) // 2, random), 2 * _below((columns + 1) // 2, random)


@kernel
def _below(count: int, random: Random) -> np.int64:
    """A random whole number from 0 to `count` - 1."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = random[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.int64(bits >> np.uint64(32)) * count) >> 32
