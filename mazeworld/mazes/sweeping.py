"""The oracle's table for a maze."""

from ..worlds.oracle import sweep_world
from ..worlds.truth import Truth
from .catalog import MazeSource, load_maze
from .rules import maze_world


def sweep(maze: MazeSource, memory: int = 0, horizon: int = 1, slip: float = 0.0) -> Truth:
    """The true distributions of a maze, with every reachable pose weighted equally."""
    return sweep_world(maze_world(load_maze(maze), slip), memory, horizon)
