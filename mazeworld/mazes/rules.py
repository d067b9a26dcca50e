"""The rules of movement and sensing, as tables.

What an agent senses and what its actions do depend only on its heading and its *surroundings*: its
own cell and the four beside it. So one set of small tables, indexed by [surroundings, heading],
serves every maze, and a maze needs one byte a cell.
"""

import numpy as np
from numpy.typing import NDArray

from .._base.checks import probability
from ..worlds.world import World
from .maze import REWARD, WALL, Maze, Pose

LEFT, RIGHT, JUMP = 0, 1, 2
ACTION_LETTERS = "LRJ"
SENSORS = (3, 3, 3, 3)
FORWARD = ((-1, 0), (0, 1), (1, 0), (0, -1))
"""For each heading, the change of (row, column) that one jump makes."""

_HEADINGS = np.arange(4)
_TO_THE_LEFT, _TO_THE_RIGHT = (_HEADINGS - 1) % 4, (_HEADINGS + 1) % 4
_CELLS = np.indices((3,) * 5).reshape(5, -1).T  # The digits that `surroundings` packs.
_AHEAD = _CELLS[:, 1:]

OWN_CELL = _CELLS[:, 0].astype(np.int8)
"""[surroundings]: the cell in the middle."""

READINGS = np.empty((len(_CELLS), 4, len(SENSORS)), dtype=np.int64)
"""[surroundings, heading, sensor]: the cell to the left, in front, to the right and underneath."""
READINGS[..., 0] = _AHEAD[:, _TO_THE_LEFT]
READINGS[..., 1] = _AHEAD
READINGS[..., 2] = _AHEAD[:, _TO_THE_RIGHT]
READINGS[..., 3] = OWN_CELL[:, None]

OBSERVATIONS = np.array(
    np.ravel_multi_index(tuple(np.moveaxis(READINGS, -1, 0)), SENSORS), np.int32
)
"""[surroundings, heading]: the four readings as one number."""

PAYS = np.zeros((len(_CELLS), 4, len(ACTION_LETTERS)), dtype=np.bool_)
"""[surroundings, heading, action]: whether the action earns the reward of 1."""
PAYS[..., JUMP] = _AHEAD == REWARD


def shifts(columns: int) -> NDArray[np.int32]:
    """[surroundings, heading, action]: what the action adds to the state, in a maze this wide."""
    table = np.empty(PAYS.shape, dtype=np.int32)
    table[..., LEFT] = _TO_THE_LEFT - _HEADINGS
    table[..., RIGHT] = _TO_THE_RIGHT - _HEADINGS
    table[..., JUMP] = (_AHEAD != WALL) * (np.array(FORWARD) @ (columns * 4, 4))
    return table


def surroundings(grid: NDArray[np.int8]) -> NDArray[np.uint8]:
    """Each cell and its neighbours to the north, east, south and west, as one number in base 3.

    `grid` has shape (..., rows, columns), so many mazes can be done at once.
    """
    *batch, rows, columns = grid.shape
    walled = np.full((*batch, rows + 2, columns + 2), WALL, dtype=np.uint8)
    walled[..., 1:-1, 1:-1] = grid
    packed = grid.astype(np.uint8)
    for down, across in FORWARD:
        packed *= 3
        packed += walled[..., 1 + down : 1 + down + rows, 1 + across : 1 + across + columns]
    return packed


def state_of(maze: Maze, pose: Pose) -> int:
    """The number of a pose in the tables. States reshape to (rows, columns, headings)."""
    return (pose.row * maze.grid.shape[1] + pose.column) * 4 + pose.heading


def pose_of(maze: Maze, state: int) -> Pose:
    """The inverse of `state_of`."""
    cell, heading = divmod(int(state), 4)
    row, column = divmod(cell, maze.grid.shape[1])
    return Pose(row, column, heading)


def next_states(around: NDArray[np.uint8]) -> NDArray[np.int32]:
    """[state, action]: where the action leads, given a maze's `surroundings`."""
    moves = shifts(around.shape[1]).take(around.ravel(), axis=0).reshape(-1, len(ACTION_LETTERS))
    moves += np.arange(len(moves), dtype=np.int32)[:, None]
    return moves


def maze_world(maze: Maze, slip: float = 0.0) -> World:
    """The tables of a maze that never ends. With slip, outcome 1 is the action having no effect."""
    slip = probability(slip, "slip")
    around = surroundings(maze.grid)
    states = np.arange(around.size * 4, dtype=np.int32)
    moves = next_states(around)[..., None]
    rewards = PAYS.astype(np.float32).take(around, axis=0).reshape(moves.shape)
    if slip:
        moves = np.concatenate(np.broadcast_arrays(moves, states[:, None, None]), axis=2)
        rewards = np.concatenate(np.broadcast_arrays(rewards, np.float32(0)), axis=2)

    chances = [1 - slip, slip] if slip else [1.0]
    starts = np.array([state_of(maze, start) for start in maze.starts], dtype=np.int32)
    return World(
        name=maze.name,
        sensors=SENSORS,
        observations=OBSERVATIONS.take(around, axis=0).ravel(),
        moves=moves,
        chances=np.tile(np.array(chances, dtype=np.float64), (1, 3, 1)),
        rewards=rewards,
        terminal=np.zeros(len(states), dtype=np.bool_),
        starts=starts,
        start_chances=np.full(len(starts), 1 / len(starts)),
        reachable=states[maze.reachable.repeat(4)] if slip < 1 else starts,
        walks_start_anywhere=True,
    )
