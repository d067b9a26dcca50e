"""Steps many envs through the rules' tables. Only the actions are checked here."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.checks import Floats, Ints
from measures.jit import kernel

from ..randomness import INCREMENT, MASK, MULTIPLIER

Uints = NDArray[np.uint64]
Bytes = NDArray[np.uint8]
Bools = NDArray[np.bool_]

# The rows of `envs`, which has a column for each env. OFFSET says where in `around` its maze is,
# with its doors as they are now. After DOORS_STAY more steps it changes by DOORS_SHIFT, which is
# negative while they are shut.
OFFSET, COLUMNS, STEPS_LEFT, DOORS_SHIFT, DOORS_STAY = range(5)
STATE, START, STREAM, HAS_ENDED, SOURCE = range(5, 10)
# SOURCE is the seed of a generated maze, or one of these.
SHARED, DRAWN = -1, -2
# A row of `shared` is a fixed layout: the first five fields, and a slice of `starts`.
FIRST_START, START_COUNT = 5, 6
# The last axis of `effects`, which is indexed by [surroundings * 4 + heading, action].
SHIFT, SHIFT_PER_COLUMN, PAYS = range(3)

BAD_ACTION = -1


class BatchArrays(NamedTuple):
    """All that the kernels read and change."""

    envs: Ints
    around: Bytes
    shared: Ints
    starts: Ints
    effects: NDArray[np.int8]
    readings: Ints
    slip_below: int
    door_period: int
    """0 until some maze has a door."""
    step_reward: float
    ends_at_reward: bool
    restarts: bool
    """Whether the step after an episode's end resets the env inside the kernel."""


@kernel
def _draw(stream: int) -> tuple[int, int]:
    """A `RandomStream`'s next state, and its 32 random bits."""
    stream = (stream * MULTIPLIER + INCREMENT) & MASK
    return stream, stream >> 31


@kernel
def _situation(surroundings: int, state: int) -> np.uint64:
    # Unsigned indices skip the check for negatives.
    return np.uint64(surroundings * 4 + (state & 3))


@kernel
def _reset_env(env: int, envs: Ints, shared: Ints, starts: Ints) -> None:
    layout = env % len(shared)
    envs[STREAM, env], drawn = _draw(envs[STREAM, env])
    start = starts[shared[layout, FIRST_START] + (drawn * shared[layout, START_COUNT] >> 32)]
    for field in range(FIRST_START):
        envs[field, env] = shared[layout, field]
    envs[STATE, env] = envs[START, env] = start
    envs[HAS_ENDED, env], envs[SOURCE, env] = 0, SHARED


@kernel
def restart(chosen: Ints, arrays: BatchArrays) -> None:
    """Begin a new episode in each of the `chosen` envs, in its shared maze."""
    for env in chosen:
        _reset_env(env, arrays.envs, arrays.shared, arrays.starts)


@kernel
def _move(actions: Ints, arrays: BatchArrays, paid: Bools, acted: Bools) -> None:
    envs, around, effects = arrays.envs, arrays.around, arrays.effects
    shared, starts = arrays.shared, arrays.starts
    for env in range(len(actions)):
        if envs[HAS_ENDED, env]:
            paid[env] = acted[env] = False
            if arrays.restarts:
                _reset_env(env, envs, shared, starts)
            continue
        state, action = envs[STATE, env], np.uint64(actions[env])
        situation = _situation(around[np.uint64(envs[OFFSET, env] + (state >> 2))], state)
        shift = effects[situation, action, SHIFT_PER_COLUMN] * envs[COLUMNS, env]
        shift += effects[situation, action, SHIFT]
        pays = effects[situation, action, PAYS] != 0
        if arrays.slip_below:
            envs[STREAM, env], drawn = _draw(envs[STREAM, env])
            holds = drawn >= arrays.slip_below
            shift, pays = shift * holds, pays & holds
        envs[STATE, env], paid[env], acted[env] = state + shift, pays, True


@kernel
def _advance_doors(envs: Ints, acted: Bools, door_period: int) -> None:
    offsets, shifts, stays = envs[OFFSET], envs[DOORS_SHIFT], envs[DOORS_STAY]
    for env in range(len(acted)):
        stay, shift = stays[env] - acted[env], shifts[env]
        offsets[env] += 0 if stay else shift
        shifts[env] = shift if stay else -shift
        stays[env] = stay if stay else door_period


@kernel
def _reward_and_end(
    arrays: BatchArrays, rewards: Floats, terminated: Bools, truncated: Bools
) -> int:
    """Compute rewards and episode ends. The loop has no branch, so it can be vectorised."""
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
def sense(arrays: BatchArrays, observations: Ints) -> None:
    """Fill `observations`, of shape (envs, 4), with each env's true sensor readings."""
    envs, around, readings = arrays.envs, arrays.around, arrays.readings
    for env in range(len(observations)):
        state = envs[STATE, env]
        situation = _situation(around[np.uint64(envs[OFFSET, env] + (state >> 2))], state)
        for sensor in range(4):
            observations[env, sensor] = readings[situation, sensor]


@kernel
def step(
    actions: Ints,
    fields: tuple[Any, ...],
    observations: Ints,
    rewards: Floats,
    terminated: Bools,
    truncated: Bools,
) -> int:
    """Fill the last four arrays, and count the episodes that end. An ended env does not act.

    `fields` are those of `BatchArrays`, as a plain tuple, which numba passes faster. `observations`
    gets the sensors' readings, unless it is empty.
    """
    out_of_range = False
    for env in range(len(actions)):
        out_of_range |= (actions[env] < 0) | (actions[env] > 2)
    if out_of_range:
        return BAD_ACTION

    arrays = BatchArrays(*fields)
    paid, acted = terminated, truncated  # Used as scratch space until `_reward_and_end` fills them.
    _move(actions, arrays, paid, acted)
    if arrays.door_period:
        _advance_doors(arrays.envs, acted, arrays.door_period)
    ended = _reward_and_end(arrays, rewards, terminated, truncated)
    sense(arrays, observations)
    return ended


@kernel
def look(
    arrays: BatchArrays, cells: Bytes, forward: Ints, side: tuple[int, ...], views: Bytes
) -> None:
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
def misread(readings: np.ndarray, states: Uints, skips: Uints, bounds: tuple[int, int]) -> None:
    """Add to each env's readings the errors that follow the state of its noise stream."""
    for env in range(len(readings)):
        state = states[env]
        for sensor in range(readings.shape[1]):
            drawn = np.int64((skips[0, sensor] * state + skips[1, sensor]) >> np.uint64(32))
            reading = readings[env, sensor] + (drawn < bounds[0]) + (drawn < bounds[1])
            readings[env, sensor] = reading - 3 * (reading >= 3)
