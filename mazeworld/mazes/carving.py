"""The generators' numba kernels.

Each carves a maze into `grid`, whatever it held, and returns the start's row, column and heading.
It takes its own setting, the state of its random generator, and two arrays of scratch space, each
as long as the grid with a border: `is_new`, which must start as all 0, and `todo`. One kernel can
use them again for more mazes of that shape. Kernels that allocate nothing compile much faster.

Cells whose row and column are both even are the *nodes*: passages join them, and walls fall
between them. The random numbers are SplitMix64's (Steele, Lea and Flood 2014) and not NumPy's, so
a name gives the same maze under every version of every library.
"""

import math

import numpy as np
from numpy import uint64 as unsigned  # An unsigned index skips numba's check for a negative one.
from numpy.typing import NDArray

from measures.jit import inner_kernel, kernel, lean_kernel

from .cells import DOOR, EMPTY, FORWARD, REWARD, WALL, Grid

Random = NDArray[np.uint64]
Flags = NDArray[np.uint8]
Cells = NDArray[np.int32]
Start = tuple[int, int, int]

_FORWARD = np.array(FORWARD)
# A set of sides has a bit each for north, east, south and west. These count and list its members.
_SIDE_COUNT = np.array([sides.bit_count() for sides in range(16)])
_NTH_SIDE = np.array([sorted(range(4), key=lambda s: not sides >> s & 1) for sides in range(16)])


@inner_kernel
def _below(count: int, random: Random) -> np.int64:
    """A random whole number from 0 to `count` - 1."""
    random[0] += unsigned(0x9E3779B97F4A7C15)
    bits = random[0]
    bits = (bits ^ (bits >> unsigned(30))) * unsigned(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> unsigned(27))) * unsigned(0x94D049BB133111EB)
    return (np.int64(bits >> unsigned(32)) * count) >> 32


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


@inner_kernel
def _finish(
    grid: Grid, start: tuple[int, int], random: Random, is_new: Flags, todo: Cells
) -> Start:
    """Put the reward on the cell that is farthest from the start, and draw a heading."""
    (rows, columns), (row, column) = grid.shape, start
    width = columns + 2
    for r in range(rows):
        for c in range(columns):
            is_new[unsigned((r + 1) * width + c + 1)] = grid[r, c] != WALL
    todo[0] = (row + 1) * width + column + 1
    is_new[todo[0]] = 0
    done, found = 0, 1
    while done < found:
        cell = todo[unsigned(done)]
        for neighbour in (cell - width, cell + 1, cell + width, cell - 1):
            # Written always and kept only if new, since a branch here would often be mispredicted.
            todo[unsigned(found)] = neighbour
            found += is_new[unsigned(neighbour)]
            is_new[unsigned(neighbour)] = 0
        done += 1
    grid[todo[found - 1] // width - 1, todo[found - 1] % width - 1] = REWARD
    return row, column, _below(4, random)


@inner_kernel
def _spanning_tree(grid: Grid, random: Random, is_new: Flags, stack: Cells) -> None:
    """Join all nodes by a random depth-first walk. It leaves `is_new` all 0 again."""
    (rows, columns), cells = grid.shape, grid.flat
    for cell in range(grid.size):
        cells[unsigned(cell)] = WALL
    # A border of nodes that count as visited means that the walk needs no bounds checks.
    width = (columns + 1) // 2 + 2
    for first in range(width + 1, ((rows + 1) // 2 + 1) * width, width):
        for node in range(first, first + width - 2):
            is_new[unsigned(node)] = 1
    row, column = _random_node(grid, random)
    node, cell, depth = (row // 2 + 1) * width + column // 2 + 1, row * columns + column, 0
    while depth >= 0:
        is_new[unsigned(node)], cells[unsigned(cell)] = 0, EMPTY
        sides = is_new[unsigned(node - width)] + 2 * is_new[unsigned(node + 1)]
        sides += 4 * is_new[unsigned(node + width)] + 8 * is_new[unsigned(node - 1)]
        if sides:
            stack[depth], stack[depth + 1] = node, cell
            depth += 2
            choice = _below(_SIDE_COUNT[unsigned(sides)], random)
            side = unsigned(_NTH_SIDE[unsigned(sides), unsigned(choice)])
            down, across = _FORWARD[side, 0], _FORWARD[side, 1]
            step = down * columns + across
            cells[unsigned(cell + step)] = EMPTY
            node, cell = node + down * width + across, cell + 2 * step
        else:
            depth -= 2
            node, cell = stack[depth], stack[depth + 1]
    # An even side leaves a last row or column without nodes. Dead ends make use of it.
    for column in range(0, columns if rows % 2 == 0 else 0, 2):
        if column == 0 or _below(2, random):
            grid[rows - 1, column] = EMPTY
    for row in range(0, rows if columns % 2 == 0 else 0, 2):
        if row == 0 or _below(2, random):
            grid[row, columns - 1] = EMPTY


@lean_kernel
def perfect(grid: Grid, _: float, random: Random, is_new: Flags, todo: Cells) -> Start:
    """Exactly one route between any two cells."""
    _spanning_tree(grid, random, is_new, todo)
    return _finish(grid, _random_node(grid, random), random, is_new, todo)


@lean_kernel
def loops(grid: Grid, openings: float, random: Random, is_new: Flags, todo: Cells) -> Start:
    """A perfect maze, with this share of the walls between its nodes taken out."""
    _spanning_tree(grid, random, is_new, todo)
    rows, columns = grid.shape
    closed = ((rows - 1) // 2) * ((columns - 1) // 2)
    to_open = math.ceil(openings * closed)
    for row in range(rows - 1 + rows % 2):
        for column in range(1 - row % 2, columns - 1 + columns % 2, 2):
            if grid[row, column] == WALL:
                if _below(closed, random) < to_open:
                    grid[row, column] = EMPTY
                    to_open -= 1
                closed -= 1
    return _finish(grid, _random_node(grid, random), random, is_new, todo)


@kernel
def rooms(grid: Grid, room: float, random: Random, is_new: Flags, todo: Cells) -> Start:
    """Split the floor by walls with one gap each, until no side is longer than `room`."""
    grid.fill(EMPTY)
    floors = [(0, 0, *grid.shape)]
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
    return _finish(grid, _random_node(grid, random), random, is_new, todo)


@lean_kernel
def obstacles(grid: Grid, density: float, random: Random, is_new: Flags, todo: Cells) -> Start:
    """Random walls, with one path kept clear from the start to the farthest corner."""
    rows, columns = grid.shape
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
    return _finish(grid, start, random, is_new, todo)


@kernel
def add_doors(grid: Grid, start_row: int, start_column: int, share: float, random: Random) -> None:
    """Turn this share of the passages into doors. A passage is an empty cell, not the start, with
    floor on two opposite sides and wall on the other two.
    """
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
