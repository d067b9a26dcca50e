"""The oracle's table for a maze."""

from ..worlds.oracle import Truth, sweep_world
from .catalog import MazeSource, load_maze
from .rules import DOOR_PERIOD, maze_world


def sweep(
    maze: MazeSource,
    memory: int = 0,
    horizon: int = 1,
    slip: float = 0.0,
    sensor_noise: float = 0.0,
    door_period: int = DOOR_PERIOD,
) -> Truth:
    """The true distributions of a maze, with every reachable state weighted equally."""
    world = maze_world(load_maze(maze), slip, sensor_noise, door_period)
    return sweep_world(world, memory, horizon)
