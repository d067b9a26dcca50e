"""Steps many envs through the rules' tables. Only the actions are checked here."""

import numpy as np
from numpy.typing import NDArray

from ..._base.jit import kernel

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

# The rows of `envs`, which has a column for each env. OFFSET says where in `around` its maze is.
OFFSET, COLUMNS, STEPS_LEFT, STATE, START, STREAM, HAS_ENDED, IS_HOME = range(8)
ENV_FIELDS = 8
# A row of `homes` is a layout that never changes: the first three fields, and a slice of `starts`.
FIRST_START, START_COUNT = 3, 4
# The entries of `settings`.
SLIP_BELOW, ENDS_AT_REWARD, RESTARTS, MULTIPLIER, INCREMENT = range(5)
# The last axis of `effects`, which is indexed by [surroundings * 4 + heading, action].
SHIFT, SHIFT_PER_COLUMN, PAYS = range(3)

BAD_ACTION = -1


@kernel
def step(
    actions: Ints,
    envs: Ints,
    around: NDArray[np.uint8],
    effects: NDArray[np.int8],
    readings: Ints,
    homes: Ints,
    starts: Ints,
    settings: Ints,
    observations: Ints,
    rewards: NDArray[np.float64],
    terminated: Flags,
    truncated: Flags,
) -> int:
    """Fill the last four arrays, and count the episodes that end. An ended env does not act."""
    out_of_range = False
    for env in range(len(actions)):
        out_of_range |= (actions[env] < 0) | (actions[env] > 2)
    if out_of_range:
        return BAD_ACTION

    slip_below, ends_at_reward = settings[SLIP_BELOW], settings[ENDS_AT_REWARD] != 0
    multiplier, increment = settings[MULTIPLIER], settings[INCREMENT]
    ended = 0
    for env in range(len(actions)):
        paid = out_of_steps = False
        if not envs[HAS_ENDED, env]:
            state, action = envs[STATE, env], np.uint64(actions[env])
            situation = _situation(around[np.uint64(envs[OFFSET, env] + (state >> 2))], state)
            acts = True
            if slip_below:
                envs[STREAM, env], drawn = _draw(envs[STREAM, env], multiplier, increment)
                acts = drawn >= slip_below
            shift = effects[situation, action, SHIFT_PER_COLUMN] * envs[COLUMNS, env]
            envs[STATE, env] = state + acts * (shift + effects[situation, action, SHIFT])
            paid = acts & (effects[situation, action, PAYS] != 0)
            envs[STEPS_LEFT, env] -= 1
            out_of_steps = envs[STEPS_LEFT, env] <= 0
            if (paid & ends_at_reward) | out_of_steps:
                envs[HAS_ENDED, env] = 1
                ended += 1
        elif settings[RESTARTS]:
            _go_home(env, envs, homes, starts, multiplier, increment)
        rewards[env] = paid
        terminated[env] = paid & ends_at_reward
        truncated[env] = out_of_steps
    sense(envs, around, readings, observations)
    return ended


@kernel
def sense(envs: Ints, around: NDArray[np.uint8], readings: Ints, observations: Ints) -> None:
    for env in range(len(observations)):
        state = envs[STATE, env]
        situation = _situation(around[np.uint64(envs[OFFSET, env] + (state >> 2))], state)
        for sensor in range(4):
            observations[env, sensor] = readings[situation, sensor]


@kernel
def restart(chosen: Ints, envs: Ints, homes: Ints, starts: Ints, settings: Ints) -> None:
    for env in chosen:
        _go_home(env, envs, homes, starts, settings[MULTIPLIER], settings[INCREMENT])


@kernel
def _go_home(
    env: int, envs: Ints, homes: Ints, starts: Ints, multiplier: int, increment: int
) -> None:
    home = env % len(homes)
    envs[STREAM, env], drawn = _draw(envs[STREAM, env], multiplier, increment)
    start = starts[homes[home, FIRST_START] + (drawn * homes[home, START_COUNT] >> 32)]
    envs[OFFSET, env], envs[COLUMNS, env] = homes[home, OFFSET], homes[home, COLUMNS]
    envs[STEPS_LEFT, env] = homes[home, STEPS_LEFT]
    envs[STATE, env] = envs[START, env] = start
    envs[HAS_ENDED, env], envs[IS_HOME, env] = 0, 1


@kernel
def _situation(surroundings: int, state: int) -> np.uint64:
    return np.uint64(surroundings * 4 + (state & 3))  # Unsigned indices need no test for a minus.


@kernel
def _draw(stream: int, multiplier: int, increment: int) -> tuple[int, int]:
    """A `Stream`'s next state, and its 32 random bits."""
    stream = (stream * multiplier + increment) & 0x7FFFFFFFFFFFFFFF
    return stream, stream >> 31
