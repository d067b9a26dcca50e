"""The rules of movement and sensing, as tables.

What an agent senses and what its actions do depend only on its heading and its *surroundings*: its
own cell and the four beside it. So one set of small tables, indexed by [surroundings, heading],
serves every maze, and a maze needs one byte a cell. Doors add no rule: a maze with doors has two
sets of surroundings, and a clock says which is in force.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.checks import probability, whole_number

from ..worlds.world import World
from .cells import DOOR, EMPTY, FORWARD, REWARD, WALL, Pose
from .maze import Maze

LEFT, RIGHT, JUMP = 0, 1, 2
ACTION_LETTERS = "LRJ"
SENSORS = (3, 3, 3, 3)
DOOR_PERIOD = 4
MAX_DOOR_PERIOD = 10**9
MAX_STATES = 4 * 4096 * 4096

_HEADINGS = np.arange(4)
_TO_THE_LEFT, _TO_THE_RIGHT = (_HEADINGS - 1) % 4, (_HEADINGS + 1) % 4
_CELLS = np.indices((3,) * 5).reshape(5, -1).T  # The digits that `surroundings` packs.
_AHEAD = _CELLS[:, 1:]

READINGS = np.empty((len(_CELLS), 4, len(SENSORS)), dtype=np.int64)
"""[surroundings, heading, sensor]: the cell to the left, in front, to the right and underneath."""
READINGS[..., 0] = _AHEAD[:, _TO_THE_LEFT]
READINGS[..., 1] = _AHEAD
READINGS[..., 2] = _AHEAD[:, _TO_THE_RIGHT]
READINGS[..., 3] = _CELLS[:, :1]

OBSERVATIONS = (READINGS @ (27, 9, 3, 1)).astype(np.int32)
"""[surroundings, heading]: the observation id, which is the four readings as a number in base 3."""

PAYS = np.zeros((len(_CELLS), 4, len(ACTION_LETTERS)), dtype=np.bool_)
"""[surroundings, heading, action]: whether the action earns the reward of 1."""
PAYS[..., JUMP] = _AHEAD == REWARD


class MazeConditions(NamedTuple):
    """A maze's slip, sensor noise and door period, as `check_conditions` returns them."""

    slip: float = 0.0
    sensor_noise: float = 0.0
    door_period: int = DOOR_PERIOD


def check_conditions(
    slip: float = 0.0, sensor_noise: float = 0.0, door_period: int = DOOR_PERIOD
) -> MazeConditions:
    """Validate a user's values, which `maze_world` describes."""
    return MazeConditions(
        probability(slip, "slip"),
        probability(sensor_noise, "sensor_noise"),
        whole_number(door_period, "door_period", 1, MAX_DOOR_PERIOD),
    )


def doors_open(clock: int, door_period: int = DOOR_PERIOD) -> bool:
    """Whether doors are open `clock` steps after a reset."""
    return clock // door_period % 2 == 0


def clocks(maze: Maze, door_period: int = DOOR_PERIOD) -> int:
    """The number of clock values in a maze's states: one cycle of its doors, or 1 with none."""
    return 2 * door_period if maze.has_doors else 1


def confusion_matrix(sensor_noise: float) -> NDArray[np.float64]:
    """[cell, reading]: the probability that a sensor gives this reading of this cell."""
    return np.where(np.eye(3, dtype=np.bool_), 1 - sensor_noise, sensor_noise / 2)


def as_sensed(grid: NDArray[np.int8], are_open: bool = True) -> NDArray[np.int8]:
    """The grid as sensors read it: each door is empty if doors `are_open`, and else wall."""
    return grid + (grid == DOOR) * np.int8((EMPTY if are_open else WALL) - DOOR)


def walled(grid: NDArray[np.int8], margin: int) -> NDArray[np.int8]:
    """Pad a grid of shape (..., rows, columns) with `margin` cells of wall on every side."""
    *batch, rows, columns = grid.shape
    wider = np.full((*batch, rows + 2 * margin, columns + 2 * margin), WALL, dtype=np.int8)
    wider[..., margin : margin + rows, margin : margin + columns] = grid
    return wider


class MazeGeometry(NamedTuple):
    """The rules apart from any maze, for an agent that maps. An offset is (rows, columns)."""

    looks: NDArray[np.int64]
    """[heading, sensor]: the offset of the cell that the sensor reads."""
    steps: NDArray[np.int64]
    """[heading, action]: the offset by which the action moves an agent that is not blocked."""
    turns: NDArray[np.int64]
    """[heading, action]: the heading after the action."""
    shown: NDArray[np.int64]
    """[doors are shut, cell]: what the cell reads as from beside it."""
    blocks: NDArray[np.bool_]
    """[reading]: whether a cell that reads so blocks a jump."""


_JUMPS, _STILL = np.array(FORWARD, dtype=np.int64), np.zeros((4, 2), dtype=np.int64)
GEOMETRY = MazeGeometry(
    looks=np.stack([_JUMPS[_TO_THE_LEFT], _JUMPS, _JUMPS[_TO_THE_RIGHT], _STILL], axis=1),
    steps=np.stack([_STILL, _STILL, _JUMPS], axis=1),
    turns=np.stack([_TO_THE_LEFT, _TO_THE_RIGHT, _HEADINGS], axis=1),
    shown=np.array([[EMPTY, WALL, REWARD, door] for door in (EMPTY, WALL)], dtype=np.int64),
    blocks=np.arange(DOOR) == WALL,
)


def shifts(columns: int) -> NDArray[np.int32]:
    """[surroundings, heading, action]: what the action adds to the state, in a maze this wide."""
    turning = GEOMETRY.turns - _HEADINGS[:, None]
    moving = ~GEOMETRY.blocks[_AHEAD][..., None] * (GEOMETRY.steps @ (columns * 4, 4))
    return (turning + moving).astype(np.int32)


def surroundings(grid: NDArray[np.int8], are_open: bool = True) -> NDArray[np.uint8]:
    """Each cell and its neighbours to the north, east, south and west, as one number in base 3.

    `grid` has shape (..., rows, columns), so many mazes can be done at once. `are_open` is the
    state of the doors; the cell in the middle is never shut.
    """
    cells = walled(grid, 1)
    beside = as_sensed(cells, are_open).view(np.uint8).ravel()
    packed = as_sensed(cells).view(np.uint8)
    # Working on the flattened array keeps NumPy's loops long, even for narrow mazes.
    width = cells.shape[-1]
    inner = packed.ravel()[width:-width]
    for down, across in FORWARD:
        inner *= 3
        inner += beside[width + down * width + across :][: len(inner)]
    return packed[..., 1:-1, 1:-1].copy()


def state_of(maze: Maze, pose: Pose, clock: int = 0) -> int:
    """A pose's index in the tables. States reshape to (clocks, rows, columns, headings).

    Args:
        maze: The maze.
        pose: The agent's cell and heading.
        clock: The time in the doors' cycle, below `clocks(maze)`. It is ignored without doors.
    """
    state = (pose.row * maze.grid.shape[1] + pose.column) * 4 + pose.heading
    return state + clock * maze.grid.size * 4 if clock and maze.has_doors else state


def pose_of(maze: Maze, state: int) -> Pose:
    """The pose in a state."""
    cell, heading = divmod(int(state), 4)
    row, column = divmod(cell % maze.grid.size, maze.grid.shape[1])
    return Pose(row, column, heading)


def clock_of(maze: Maze, state: int) -> int:
    """The clock in a state: 0 if the maze has no door."""
    return int(state) // (maze.grid.size * 4)


def surroundings_by_clock(maze: Maze, door_period: int = DOOR_PERIOD) -> NDArray[np.uint8]:
    """[clock, row, column]: the surroundings of all of a maze's states."""
    count = clocks(maze, door_period)
    if count * maze.grid.size * 4 > MAX_STATES:
        raise ValueError(
            f"maze {maze.name!r} with door_period {door_period:,} has "
            f"{count * maze.grid.size * 4:,} states, and the limit for its tables is "
            f"{MAX_STATES:,}; use a smaller maze or a shorter door_period"
        )
    if not maze.has_doors:
        return surroundings(maze.grid)[None]
    both = np.stack([surroundings(maze.grid, are_open) for are_open in (True, False)])
    return both.repeat(door_period, axis=0)


def next_states(around: NDArray[np.uint8], slips: bool = False) -> NDArray[np.int32]:
    """[state, action, outcome], from `surroundings_by_clock`. Outcome 1, if any, is a slip."""
    count, rows, columns = around.shape
    effects = shifts(columns)[..., None] * np.array([1, 0] if slips else [1], np.int32)
    effects += _HEADINGS[:, None, None].astype(np.int32)
    moves = effects[around]
    # Add each cell's first state at the next clock, by row and then by column to save memory.
    row_starts = np.arange(0, around.size * 4, columns * 4, dtype=np.int32).reshape(count, rows)
    moves += np.roll(row_starts, -1, axis=0).reshape(count, rows, 1, 1, 1, 1)
    by_row = moves.reshape(count * rows, -1)
    by_row += np.arange(0, columns * 4, 4, dtype=np.int32).repeat(effects[0].size)
    return moves.reshape(-1, *effects.shape[2:])


def maze_world(
    maze: Maze, slip: float = 0.0, sensor_noise: float = 0.0, door_period: int = DOOR_PERIOD
) -> World:
    """Build the transition and observation tables of a maze in which episodes never end.

    Args:
        maze: The maze.
        slip: The probability that an action has no effect. That is outcome 1 in the tables.
        sensor_noise: The probability that a sensor misreads.
        door_period: How many steps doors stay open, and then shut.

    Returns:
        The world, with its states numbered as by `state_of`.
    """
    slip, sensor_noise, door_period = check_conditions(slip, sensor_noise, door_period)
    around = surroundings_by_clock(maze, door_period)
    starts = np.array([state_of(maze, start) for start in maze.starts], dtype=np.int32)
    # A blocked jump lets one step pass, so an agent that can move has every pose at every clock.
    poses = _poses_in(maze.reachable) if slip < 1 else starts
    first_poses = np.arange(len(around), dtype=np.int32)[:, None] * np.int32(maze.grid.size * 4)
    reachable = (first_poses + poses).ravel() if maze.has_doors else poses
    # Zeros take no memory until they are written to, and few cells lie beside a reward.
    rewards = np.zeros((around.size, 4, len(ACTION_LETTERS), 2 if slip else 1), dtype=np.float32)
    paying = np.flatnonzero(PAYS.sum(axis=(1, 2)).astype(np.bool_)[around])
    rewards[paying, ..., 0] = PAYS[around.ravel()[paying]]
    moves = next_states(around, slips=slip > 0)
    probabilities = [1 - slip, slip] if slip else [1.0]
    all_readings = np.indices(SENSORS).reshape(len(SENSORS), -1).T
    emissions = confusion_matrix(sensor_noise)[all_readings].reshape(len(all_readings), -1)
    return World(
        name=maze.name,
        sensors=SENSORS,
        observations=OBSERVATIONS[around].ravel(),
        moves=moves,
        chances=np.tile(np.array(probabilities, dtype=np.float64), (1, 3, 1)),
        rewards=rewards.reshape(moves.shape),
        terminal=np.zeros(len(moves), dtype=np.bool_),
        starts=starts,
        start_chances=np.full(len(starts), 1 / len(starts)),
        reachable=reachable,
        emissions=emissions if sensor_noise else None,
        walks_start_anywhere=True,
    )


def _poses_in(cells: NDArray[np.bool_]) -> NDArray[np.int32]:
    numbers = np.flatnonzero(cells).astype(np.int32)
    return (numbers[:, None] * 4 + _HEADINGS.astype(np.int32)).ravel()


def parse_actions(actions: str | Sequence[int]) -> list[int]:
    """A script as numbers. In text, an action is L, R or J, or a digit; the rest is spacing."""
    if not isinstance(actions, str):
        return np.ravel(actions).tolist()
    numbers = {letter: n for n, letter in enumerate(ACTION_LETTERS)}
    numbers |= {str(n): n for n in range(10)}
    for place, symbol in enumerate(actions, start=1):
        if symbol.upper() not in numbers and not symbol.isspace() and symbol != ",":
            raise ValueError(
                f"unknown action {symbol!r} at place {place} of the script; "
                "use L (left), R (right), J (jump), or digits"
            )
    return [numbers[symbol] for symbol in actions.upper() if symbol in numbers]
