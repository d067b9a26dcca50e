"""Exact answers about a maze: its shortest solution and its true distributions."""

from collections.abc import Sequence

import numpy as np

from ..worlds.oracle import Truth, sweep_world
from . import rules
from .catalog import MazeSource, load_maze
from .rules import ACTION_LETTERS, DOOR_PERIOD, JUMP, PAYS


def solve(
    maze: MazeSource, start: Sequence[int] | None = None, door_period: int = DOOR_PERIOD
) -> str:
    """Find a shortest sequence of actions that earns a reward, assuming no slip.

    Turns count as steps. So does waiting for a door, which is done by turning or jumping at it.

    Args:
        maze: Anything that `load_maze` takes.
        start: (row, column) or (row, column, heading). The default is the maze's first start.
        door_period: How many steps doors stay open, and then shut.

    Returns:
        One letter for each action: L turns left, R turns right and J jumps.

    Raises:
        ValueError: If no reward can be reached.

    Example:
        >>> solve("t")
        'JJJJRJJ'
    """
    from scipy.sparse import csgraph, csr_array

    maze = load_maze(maze)
    pose = maze.starts[0] if start is None else maze.pose_at(start)
    first = rules.state_of(maze, pose)
    door_period = rules.check_conditions(door_period=door_period).door_period
    around = rules.surroundings_by_clock(maze, door_period)
    moves = rules.next_states(around)[..., 0]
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


def sweep(
    maze: MazeSource,
    memory: int = 0,
    horizon: int = 1,
    slip: float = 0.0,
    sensor_noise: float = 0.0,
    door_period: int = DOOR_PERIOD,
) -> Truth:
    """Compute a maze's true distributions, weighting every reachable state equally.

    Args:
        maze: Anything that `load_maze` takes.
        memory: How many earlier steps a context holds, besides the current observation.
        horizon: How many actions a plan holds.
        slip: The probability that an action has no effect.
        sensor_noise: The probability that a sensor misreads.
        door_period: How many steps doors stay open, and then shut.

    Returns:
        For each context and plan, the distribution of each sensor's reading after the plan.
    """
    world = rules.maze_world(load_maze(maze), slip, sensor_noise, door_period)
    return sweep_world(world, memory, horizon)
