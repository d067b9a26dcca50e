"""The rules of movement and sensing, as tables over a maze's poses."""

import numpy as np
from numpy.typing import NDArray

from .maze import REWARD, WALL, Maze, Pose
from .world import World

LEFT, RIGHT, JUMP = 0, 1, 2
ACTION_LETTERS = "LRJ"
SENSORS = (3, 3, 3, 3)
FORWARD = ((-1, 0), (0, 1), (1, 0), (0, -1))
"""For each heading, the change of (row, column) that one jump makes."""


def state_of(maze: Maze, pose: Pose) -> int:
    """The number of a pose in the tables. States reshape to (rows, columns, headings)."""
    return (pose.row * maze.grid.shape[1] + pose.column) * 4 + pose.heading


def pose_of(maze: Maze, state: int) -> Pose:
    """The inverse of `state_of`."""
    cell, heading = divmod(int(state), 4)
    row, column = divmod(cell, maze.grid.shape[1])
    return Pose(row, column, heading)


def maze_world(maze: Maze, slip: float = 0.0) -> World:
    """The tables of a maze that never ends. With slip, outcome 1 is the action having no effect."""
    if not 0 <= slip <= 1:
        raise ValueError(f"slip is a probability from 0 to 1, not {slip}")
    grid = maze.grid
    ahead = _cells_ahead(grid)
    left, right = np.roll(ahead, 1, axis=2), np.roll(ahead, -1, axis=2)
    observations = ((left * 3 + ahead) * 3 + right) * 3 + grid[..., None]

    states = np.arange(ahead.size, dtype=np.int32).reshape(ahead.shape)
    strides = np.array(FORWARD, dtype=np.int32) @ np.array([grid.shape[1] * 4, 4], dtype=np.int32)
    chances = [1 - slip, slip] if slip else [1.0]
    moves = np.empty((*ahead.shape, 3, len(chances)), dtype=np.int32)
    moves[..., LEFT, 0] = np.roll(states, 1, axis=2)
    moves[..., RIGHT, 0] = np.roll(states, -1, axis=2)
    moves[..., JUMP, 0] = states + strides * (ahead != WALL)
    moves[..., 1:] = states[..., None, None]
    rewards = np.zeros(moves.shape, dtype=np.float32)
    rewards[..., JUMP, 0] = ahead == REWARD

    starts = np.array([state_of(maze, start) for start in maze.starts], dtype=np.int32)
    return World(
        name=maze.name,
        sensors=SENSORS,
        observations=observations.ravel().astype(np.int32),
        moves=moves.reshape(ahead.size, 3, -1),
        chances=np.tile(np.array(chances, dtype=np.float64), (1, 3, 1)),
        rewards=rewards.reshape(ahead.size, 3, -1),
        terminal=np.zeros(ahead.size, dtype=np.bool_),
        starts=starts,
        start_chances=np.full(len(starts), 1 / len(starts)),
        reachable=states[maze.reachable].ravel() if slip < 1 else np.unique(starts),
        maze=maze,
    )


def _cells_ahead(grid: NDArray[np.int8]) -> NDArray[np.int8]:
    """What lies in front of each pose, with shape (rows, columns, headings)."""
    rows, columns = grid.shape
    walled = np.pad(grid, 1, constant_values=WALL)
    views = [walled[1 + r : 1 + r + rows, 1 + c : 1 + c + columns] for r, c in FORWARD]
    return np.stack(views, axis=2)
