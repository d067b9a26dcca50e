"""The edits that the mouse can make. Each gives a new maze, or says why it cannot."""

from dataclasses import dataclass, field

import numpy as np

from ....mazes.maze import EMPTY, WALL, Maze, Pose

Cell = tuple[int, int]


@dataclass
class Stroke:
    """The cells under one drag of the mouse, and what they are to become."""

    maze: Maze
    content: int
    last: Cell
    cells: set[Cell] = field(default_factory=set)

    def extend_to(self, cell: Cell) -> None:
        """A quick mouse skips cells, so the stroke goes on from the last one."""
        path = np.linspace(self.last, cell, np.abs(np.subtract(cell, self.last)).max() + 1)
        self.cells.update(map(tuple, path.round().astype(int).tolist()))
        self.last = cell

    def painted(self, agent: Pose) -> np.ndarray:
        """The grid with the stroke on it. It passes over the cells that it may not fill."""
        grid = self.maze.grid.copy()
        for cell in self.cells:
            if not self._objection(cell, agent):
                grid[cell] = self.content
        return grid

    def applied(self, agent: Pose) -> Maze:
        if all(self._objection(cell, agent) for cell in self.cells):
            raise ValueError(self._objection(self.last, agent))
        edited = Maze(self.painted(agent), self.maze.starts, self.maze.name)
        if not edited.reachable[agent[:2]]:
            raise ValueError("That would bury the agent: it could not get back to the start.")
        return edited

    def _objection(self, cell: Cell, agent: Pose) -> str:
        if self.content == WALL and cell == agent[:2]:
            return "That would bury the agent."
        if self.content != EMPTY and any(cell == start[:2] for start in self.maze.starts):
            return "The start is there. Move it first, with the Start tool."
        return ""


def with_start(maze: Maze, cell: Cell) -> Maze:
    """The start moves to the cell, or turns right if it is there already."""
    if maze.grid[cell] != EMPTY:
        raise ValueError("The start needs an empty cell.")
    old = maze.starts[0]
    return Maze(maze.grid, [(*cell, (old.heading + (cell == old[:2])) % 4)], maze.name)
