"""Steps many envs through the rules' tables. Only the actions are checked here."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.jit import kernel

Ints = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]

# The rows of `envs`, which has a column for each env. OFFSET says where in `around` its maze is,
# with its doors as they are now. After DOORS_STAY more steps it changes by DOORS_SHIFT, which is
# negative while they are shut.
OFFSET, COLUMNS, STEPS_LEFT, DOORS_SHIFT, DOORS_STAY, STATE, START, STREAM, HAS_ENDED, SOURCE = (
    range(10)
)
ENV_FIELDS = 10
# SOURCE is the seed of a generated maze, or one of these.
HOME, DRAWN = -1, -2
# A row of `homes` is a layout that never changes: the first five fields, and a slice of `starts`.
FIRST_START, START_COUNT = 5, 6
# The last axis of `effects`, which is indexed by [surroundings * 4 + heading, action].
SHIFT, SHIFT_PER_COLUMN, PAYS = range(3)

BAD_ACTION = -1


class Arrays(NamedTuple):
    """All that the kernels read and change."""

    envs: Ints
    around: Bytes
    homes: Ints
    starts: Ints
    effects: NDArray[np.int8]
    readings: Ints
    slip_below: int
    door_period: int
    """0 until some maze has a door."""
    step_reward: float
    ends_at_reward: bool
    restarts: bool
    """Whether the step after an episode's end takes the env home."""
    multiplier: int
    increment: int


@kernel
def step(
    actions: Ints,
    fields: tuple[Any, ...],
    observations: Ints,
    rewards: NDArray[np.float64],
    terminated: Flags,
    truncated: Flags,
) -> int:
    """Fill the last four arrays, and count the episodes that end. An ended env does not act.

    `fields` are those of `Arrays`; numba takes a plain tuple a microsecond sooner. `observations`
    gets the sensors' readings, unless it is empty.
    """
    out_of_range = False
    for env in range(len(actions)):
        out_of_range |= (actions[env] < 0) | (actions[env] > 2)
    if out_of_range:
        return BAD_ACTION

    arrays = Arrays(*fields)
    paid, acted = terminated, truncated  # Borrowed until `_settle` fills them.
    _move(actions, arrays, paid, acted)
    if arrays.door_period:
        _work_doors(arrays.envs, acted, arrays.door_period)
    ended = _settle(arrays, rewards, terminated, truncated)
    sense(arrays, observations)
    return ended


@kernel
def _move(actions: Ints, arrays: Arrays, paid: Flags, acted: Flags) -> None:
    envs, around, effects = arrays.envs, arrays.around, arrays.effects
    homes, starts = arrays.homes, arrays.starts
    for env in range(len(actions)):
        if envs[HAS_ENDED, env]:
            paid[env] = acted[env] = False
            if arrays.restarts:
                _go_home(env, envs, homes, starts, arrays.multiplier, arrays.increment)
            continue
        state, action = envs[STATE, env], np.uint64(actions[env])
        situation = _situation(around[np.uint64(envs[OFFSET, env] + (state >> 2))], state)
        shift = effects[situation, action, SHIFT_PER_COLUMN] * envs[COLUMNS, env]
        shift += effects[situation, action, SHIFT]
        pays = effects[situation, action, PAYS] != 0
        if arrays.slip_below:
            envs[STREAM, env], drawn = _draw(envs[STREAM, env], arrays.multiplier, arrays.increment)
            holds = drawn >= arrays.slip_below
            shift, pays = shift * holds, pays & holds
        envs[STATE, env], paid[env], acted[env] = state + shift, pays, True


@kernel
def _work_doors(envs: Ints, acted: Flags, door_period: int) -> None:
    offsets, shifts, stays = envs[OFFSET], envs[DOORS_SHIFT], envs[DOORS_STAY]
    for env in range(len(acted)):
        stay, shift = stays[env] - acted[env], shifts[env]
        offsets[env] += 0 if stay else shift
        shifts[env] = shift if stay else -shift
        stays[env] = stay if stay else door_period


@kernel
def _settle(
    arrays: Arrays, rewards: NDArray[np.float64], terminated: Flags, truncated: Flags
) -> int:
    """Pay and end episodes, in a loop with no branch, which takes several envs at a time."""
    steps_left, has_ended = arrays.envs[STEPS_LEFT], arrays.envs[HAS_ENDED]
    ended = 0
    for env in range(len(rewards)):
        paid, acted = terminated[env], truncated[env]
        left = steps_left[env] - acted
        won, is_late = paid & arrays.ends_at_reward, acted & (left <= 0)
        rewards[env] = paid + (arrays.step_reward if acted else 0.0)
        steps_left[env], terminated[env], truncated[env] = left, won, is_late
        has_ended[env] |= won | is_late
        ended += won | is_late
    return ended


@kernel
def sense(arrays: Arrays, observations: Ints) -> None:
    envs, around, readings = arrays.envs, arrays.around, arrays.readings
    for env in range(len(observations)):
        state = envs[STATE, env]
        situation = _situation(around[np.uint64(envs[OFFSET, env] + (state >> 2))], state)
        for sensor in range(4):
            observations[env, sensor] = readings[situation, sensor]


@kernel
def look(arrays: Arrays, cells: Bytes, forward: Ints, side: tuple[int, ...], views: Bytes) -> None:
    """Fill each env's flat view from `cells`, which is laid out as `around` is.

    Only the length of `side` counts: a tuple's is known when compiling, so the loops unroll.
    """
    envs, around, readings, size = arrays.envs, arrays.around, arrays.readings, len(side)
    for env in range(len(views)):
        state, columns = envs[STATE, env], envs[COLUMNS, env]
        here, heading, to_the_right = envs[OFFSET, env] + (state >> 2), state & 3, (state + 1) & 3
        ahead = forward[heading, 0] * columns + forward[heading, 1]
        right = forward[to_the_right, 0] * columns + forward[to_the_right, 1]
        first = here + (size - 1) * ahead - size // 2 * right
        for row in range(size):
            for column in range(size):
                views[env, row * size + column] = cells[np.uint64(first + column * right)]
            first -= ahead
        underfoot = readings[_situation(around[np.uint64(here)], state), 3]
        views[env, size * size - 1 - size // 2] = underfoot


@kernel
def misread(
    readings: np.ndarray,
    states: NDArray[np.uint64],
    leaps: NDArray[np.uint64],
    bounds: tuple[int, int],
) -> None:
    """Add to each env's readings the errors that follow the state of its noise stream."""
    for env in range(len(readings)):
        state = states[env]
        for sensor in range(readings.shape[1]):
            drawn = np.int64((leaps[0, sensor] * state + leaps[1, sensor]) >> np.uint64(32))
            reading = readings[env, sensor] + (drawn < bounds[0]) + (drawn < bounds[1])
            readings[env, sensor] = reading - 3 * (reading >= 3)


@kernel
def restart(chosen: Ints, arrays: Arrays) -> None:
    for env in chosen:
        _go_home(env, arrays.envs, arrays.homes, arrays.starts, arrays.multiplier, arrays.increment)


@kernel
def _go_home(
    env: int, envs: Ints, homes: Ints, starts: Ints, multiplier: int, increment: int
) -> None:
    home = env % len(homes)
    envs[STREAM, env], drawn = _draw(envs[STREAM, env], multiplier, increment)
    start = starts[homes[home, FIRST_START] + (drawn * homes[home, START_COUNT] >> 32)]
    for field in range(FIRST_START):
        envs[field, env] = homes[home, field]
    envs[STATE, env] = envs[START, env] = start
    envs[HAS_ENDED, env], envs[SOURCE, env] = 0, HOME


@kernel
def _situation(surroundings: int, state: int) -> np.uint64:
    return np.uint64(surroundings * 4 + (state & 3))  # Unsigned indices need no test for a minus.


@kernel
def _draw(stream: int, multiplier: int, increment: int) -> tuple[int, int]:
    """A `Stream`'s next state, and its 32 random bits."""
    stream = (stream * multiplier + increment) & 0x7FFFFFFFFFFFFFFF
    return stream, stream >> 31
