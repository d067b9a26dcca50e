"""The edits that the mouse can make. Each gives a new maze, or says why it cannot."""

from collections.abc import Iterable

from ...mazes.maze import EMPTY, WALL, Maze, Pose

Cell = tuple[int, int]


def with_cells(maze: Maze, cells: Iterable[Cell], content: int, agent: Pose) -> Maze:
    grid = maze.grid.copy()
    for cell in cells:
        if content == WALL and cell == agent[:2]:
            raise ValueError("That would bury the agent.")
        if content != EMPTY and any(cell == start[:2] for start in maze.starts):
            raise ValueError("The start is there. Shift-click another cell to move it first.")
        grid[cell] = content
    edited = Maze(grid, maze.starts, maze.name)
    if not edited.reachable[agent[:2]]:
        raise ValueError("That would bury the agent: it could not get back to the start.")
    return edited


def with_start(maze: Maze, cell: Cell) -> Maze:
    """The start moves to the cell, or turns right if it is there already."""
    if maze.grid[cell] != EMPTY:
        raise ValueError("The start needs an empty cell.")
    old = maze.starts[0]
    return Maze(maze.grid, [(*cell, (old.heading + (cell == old[:2])) % 4)], maze.name)
