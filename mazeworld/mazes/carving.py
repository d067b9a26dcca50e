"""The generators' numba kernels.

Each takes the maze's size, its own setting and a seed, and returns (grid, row, column, heading),
which is a maze and its start.

Cells whose row and column are both even are the *nodes*: passages join them, and walls fall
between them. The random numbers are SplitMix64's (Steele, Lea and Flood 2014) and not NumPy's, so
a name gives the same maze under every version of every library.
"""

import math

import numpy as np
from numpy.typing import NDArray

from measures.jit import inner_kernel, kernel

from .cells import DOOR, EMPTY, REWARD, WALL, Grid

Random = NDArray[np.uint64]
Carved = tuple[Grid, int, int, int]

# A set of sides has a bit each for north, east, south and west. These count and list its members.
_SIDE_COUNT = np.array([sides.bit_count() for sides in range(16)])
_NTH_SIDE = np.array([sorted(range(4), key=lambda s: not sides >> s & 1) for sides in range(16)])


@inner_kernel
def _below(count: int, random: Random) -> np.int64:
    """A random whole number from 0 to `count` - 1."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = random[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.int64(bits >> np.uint64(32)) * count) >> 32


@inner_kernel
def _index(number: int) -> np.uint64:
    return np.uint64(number)  # Unsigned indices skip numba's check for negative ones.


@inner_kernel
def _random_node(grid: Grid, random: Random) -> tuple[int, int]:
    rows, columns = grid.shape
    return 2 * _below((rows + 1) // 2, random), 2 * _below((columns + 1) // 2, random)


@inner_kernel
def _wall_and_gap(length: int, breadth: int, random: Random) -> tuple[int, int]:
    """An odd index for a wall and an even one for its gap, so that no wall blocks a gap."""
    margin = 1 if length >= 7 else 0  # Where there is space, leave three cells on either side.
    wall = 1 + 2 * (margin + _below((length - 1) // 2 - 2 * margin, random))
    return wall, 2 * _below((breadth + 1) // 2, random)


@kernel
def _place_reward(grid: Grid, start: tuple[int, int], random: Random) -> Carved:
    """Put the reward on the cell that is farthest from the start, and draw a heading."""
    (rows, columns), (row, column) = grid.shape, start
    width = columns + 2
    is_new = np.zeros((rows + 2) * width, np.uint8)
    for r in range(rows):
        for c in range(columns):
            is_new[_index((r + 1) * width + c + 1)] = grid[r, c] != WALL
    queue = np.empty(grid.size + 1, np.int32)
    queue[0] = (row + 1) * width + column + 1
    is_new[queue[0]] = 0
    done, found = 0, 1
    while done < found:
        cell = queue[_index(done)]
        for neighbour in (cell - width, cell + 1, cell + width, cell - 1):
            # Written always and kept only if new, since a branch here would often be mispredicted.
            queue[_index(found)] = neighbour
            found += is_new[_index(neighbour)]
            is_new[_index(neighbour)] = 0
        done += 1
    grid[queue[found - 1] // width - 1, queue[found - 1] % width - 1] = REWARD
    return grid, row, column, _below(4, random)


@kernel
def _spanning_tree(rows: int, columns: int, random: Random) -> Grid:
    """Join all nodes by a random depth-first walk."""
    grid = np.full((rows, columns), WALL, np.int8)
    # A border of nodes that count as visited means that the walk needs no bounds checks.
    width = (columns + 1) // 2 + 2
    is_new = np.zeros(((rows + 1) // 2 + 2) * width, np.uint8)
    for first in range(width + 1, len(is_new) - width, width):
        is_new[first : first + width - 2] = 1
    steps = np.array(((-width, -columns), (1, 1), (width, columns), (-1, -1)))
    stack = np.empty((len(is_new), 2), np.int32)
    row, column = _random_node(grid, random)
    node, cell, depth = (row // 2 + 1) * width + column // 2 + 1, row * columns + column, 0
    cells = grid.ravel()
    while depth >= 0:
        is_new[_index(node)], cells[_index(cell)] = 0, EMPTY
        sides = is_new[_index(node - width)] + 2 * is_new[_index(node + 1)]
        sides += 4 * is_new[_index(node + width)] + 8 * is_new[_index(node - 1)]
        if sides:
            stack[depth, 0], stack[depth, 1] = node, cell
            depth += 1
            choice = _below(_SIDE_COUNT[_index(sides)], random)
            side = _index(_NTH_SIDE[_index(sides), _index(choice)])
            cells[_index(cell + steps[side, 1])] = EMPTY
            node, cell = node + steps[side, 0], cell + 2 * steps[side, 1]
        else:
            depth -= 1
            node, cell = stack[depth, 0], stack[depth, 1]
    # An even side leaves a last row or column without nodes. Dead ends make use of it.
    for column in range(0, columns if rows % 2 == 0 else 0, 2):
        if column == 0 or _below(2, random):
            grid[rows - 1, column] = EMPTY
    for row in range(0, rows if columns % 2 == 0 else 0, 2):
        if row == 0 or _below(2, random):
            grid[row, columns - 1] = EMPTY
    return grid


@kernel
def perfect(rows: int, columns: int, _: float, seed: int) -> Carved:
    """Exactly one route between any two cells."""
    random = np.full(1, seed, np.uint64)
    grid = _spanning_tree(rows, columns, random)
    return _place_reward(grid, _random_node(grid, random), random)


@kernel
def loops(rows: int, columns: int, openings: float, seed: int) -> Carved:
    """A perfect maze, with this share of the walls between its nodes taken out."""
    random = np.full(1, seed, np.uint64)
    grid = _spanning_tree(rows, columns, random)
    closed = ((rows - 1) // 2) * ((columns - 1) // 2)
    to_open = math.ceil(openings * closed)
    for row in range(rows - 1 + rows % 2):
        for column in range(1 - row % 2, columns - 1 + columns % 2, 2):
            if grid[row, column] == WALL:
                if _below(closed, random) < to_open:
                    grid[row, column] = EMPTY
                    to_open -= 1
                closed -= 1
    return _place_reward(grid, _random_node(grid, random), random)


@kernel
def rooms(rows: int, columns: int, room: float, seed: int) -> Carved:
    """Split the floor by walls with one gap each, until no side is longer than `room`."""
    random = np.full(1, seed, np.uint64)
    grid = np.zeros((rows, columns), np.int8)
    floors = [(0, 0, rows, columns)]
    while floors:
        top, left, height, width = floors.pop()
        if max(height, width) <= room:
            continue
        if height >= width:
            wall, gap = _wall_and_gap(height, width, random)
            for column in range(width):
                grid[top + wall, left + column] = EMPTY if column == gap else WALL
            floors.append((top, left, wall, width))
            floors.append((top + wall + 1, left, height - wall - 1, width))
        else:
            wall, gap = _wall_and_gap(width, height, random)
            for row in range(height):
                grid[top + row, left + wall] = EMPTY if row == gap else WALL
            floors.append((top, left, height, wall))
            floors.append((top, left + wall + 1, height, width - wall - 1))
    return _place_reward(grid, _random_node(grid, random), random)


@kernel
def obstacles(rows: int, columns: int, density: float, seed: int) -> Carved:
    """Random walls, with one path kept clear from the start to the farthest corner."""
    random = np.full(1, seed, np.uint64)
    grid = np.empty((rows, columns), np.int8)
    for row in range(rows):
        for column in range(columns):
            grid[row, column] = WALL if _below(1 << 30, random) < density * (1 << 30) else EMPTY
    start = row, column = _random_node(grid, random)
    end_row = 0 if 2 * row >= rows else rows - 1
    end_column = 0 if 2 * column >= columns else columns - 1
    grid[row, column] = EMPTY
    for remaining in range(abs(end_row - row) + abs(end_column - column), 0, -1):
        if _below(remaining, random) < abs(end_row - row):
            row += 1 if end_row > row else -1
        else:
            column += 1 if end_column > column else -1
        grid[row, column] = EMPTY
    return _place_reward(grid, start, random)


@kernel
def add_doors(grid: Grid, start_row: int, start_column: int, share: float, seed: int) -> None:
    """Turn this share of the passages into doors. A passage is an empty cell, not the start, with
    floor on two opposite sides and wall on the other two.
    """
    random = np.full(1, ~seed, np.uint64)
    rows, columns = grid.shape
    passages = []
    for row in range(rows):
        for column in range(columns):
            north = row == 0 or grid[row - 1, column] == WALL
            south = row == rows - 1 or grid[row + 1, column] == WALL
            west = column == 0 or grid[row, column - 1] == WALL
            east = column == columns - 1 or grid[row, column + 1] == WALL
            is_free = grid[row, column] == EMPTY and (row, column) != (start_row, start_column)
            if is_free and north == south != west == east:
                passages.append((row, column))
    wanted = math.ceil(share * len(passages) - 1e-9)
    for passed, passage in enumerate(passages):
        if _below(len(passages) - passed, random) < wanted:
            grid[passage] = DOOR
            wanted -= 1
