"""The shortest way to a reward."""

from collections.abc import Sequence

import numpy as np

from .catalog import MazeSource, load_maze
from .rules import (
    ACTION_LETTERS,
    DOOR_PERIOD,
    JUMP,
    PAYS,
    check_conditions,
    next_states,
    state_of,
    surroundings_by_clock,
)


def solve(
    maze: MazeSource, start: Sequence[int] | None = None, door_period: int = DOOR_PERIOD
) -> str:
    """A shortest script of actions that earns a reward without slip, such as "JJJJRJJ".

    It begins at `start`, or else at the maze's first start. Turns count as steps, and so does
    waiting for a door, which is done by turning or by jumping at it.
    """
    from scipy.sparse import csgraph, csr_array

    maze = load_maze(maze)
    pose = maze.starts[0] if start is None else maze.pose_at(start)
    first = state_of(maze, pose)
    around = surroundings_by_clock(maze, check_conditions(door_period=door_period).door_period)
    moves = next_states(around)[..., 0]
    offsets = np.arange(0, moves.size + 1, moves.shape[1], dtype=np.int32)
    weights = np.broadcast_to(1.0, moves.size)
    graph = csr_array((weights, moves.ravel(), offsets), shape=(len(moves),) * 2)
    nearest_first, came_from = csgraph.breadth_first_order(graph, first)
    faces_a_reward = PAYS[..., JUMP].take(around, axis=0).ravel()[nearest_first]
    if not faces_a_reward.any():
        raise ValueError(f"in maze {maze.name!r} no reward can be reached from {pose[:2]}")

    path = [nearest_first.item(faces_a_reward.argmax())]
    while path[-1] != first:
        path.append(came_from.item(path[-1]))
    states = np.array(path[::-1])
    actions = (moves[states[:-1]] == states[1:, None]).argmax(axis=1)
    return "".join(ACTION_LETTERS[action] for action in [*actions.tolist(), JUMP])
