"""The filter's kernels. A belief is sparse: it lists only the states that are still possible."""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from ..checks import Floats, Ints
from ..jit import kernel
from .tables import ForecastTable, States, WorldTables

NO_ACTION = -1
"""Stands before a walk's first observation, when nothing has moved yet."""

# Smaller values are raised to these, so that a possible state never underflows to probability 0.
_MIN_PROBABILITY = 1e-200
_MIN_LIKELIHOOD = 1e-100
_WORK_PER_CALL = 50_000_000


class Workspace(NamedTuple):
    """A belief, stored at the start of `states` and `chances`, and scratch arrays."""

    states: States
    chances: Floats
    mass: Floats
    """An accumulator for each state, or each group of states. It is all zeros between uses."""
    touched: States
    """The indices at which `mass` is not 0."""
    likelihoods: Floats


@kernel(inline="always")
def _add(mass: Floats, touched: States, count: unsigned, place: int, prob: float) -> unsigned:
    touched[count] = place
    count += unsigned(mass[place] == 0)
    mass[place] += prob if prob > _MIN_PROBABILITY else _MIN_PROBABILITY
    return count


@kernel
def _predict(tables: WorldTables, space: Workspace, size: int, action: int) -> np.int64:
    """Push the belief through `action` into `mass`. Return the number of states reached."""
    states, chances, mass, touched = space.states, space.chances, space.mass, space.touched
    moves, outcome_probs, count = tables.moves, tables.chances, unsigned(0)
    if action == NO_ACTION:
        for i in range(size):
            count = _add(mass, touched, count, states[i], chances[i])
        return np.int64(count)
    act, per_state = unsigned(action), unsigned(len(outcome_probs) > 1)
    for i in range(size):
        state = states[i]
        for outcome in range(moves.shape[2]):
            prob = outcome_probs[state * per_state, act, outcome]
            if prob > 0:
                count = _add(mass, touched, count, moves[state, act, outcome], chances[i] * prob)
    return np.int64(count)


@kernel
def _fill_likelihoods(tables: WorldTables, observation: Ints, likelihoods: Floats) -> None:
    """Compute the likelihood of `observation` under each observation id, up to a common factor."""
    start, scale = 0, 1.0
    for shown in range(len(likelihoods)):
        likelihoods[shown] = 1.0
    for sensor in range(len(observation)):
        highest = _MIN_PROBABILITY
        for shown in range(len(likelihoods)):
            prob = tables.emissions[shown, start + observation[sensor]]
            possible = prob > 0 and likelihoods[shown] > 0
            likelihoods[shown] = max(likelihoods[shown] * scale * prob, _MIN_LIKELIHOOD)
            likelihoods[shown] *= possible
            highest = max(highest, likelihoods[shown])
        start, scale = start + tables.sensors[sensor], 1 / highest


@kernel
def _condition(
    tables: WorldTables, space: Workspace, count: int, observation: Ints, ended: bool
) -> np.int64:
    """Condition `mass` on the observation and on whether the episode `ended` with it.

    The result is the new belief. Return its number of states.
    """
    states, chances, mass, touched, likelihoods = space
    observation_ids, terminal, noisy, seen = (
        tables.observation_ids,
        tables.terminal,
        len(likelihoods) > 0,
        0,
    )
    _fill_likelihoods(tables, observation, likelihoods)
    for sensor in range(len(observation)):
        seen = seen * tables.sensors[sensor] + observation[sensor]
    # A dense belief is read in the order of the states, which makes better use of the CPU cache.
    dense, size, total = 2 * count > len(observation_ids), unsigned(0), 0.0
    for i in range(len(observation_ids) if dense else count):
        state = np.uint32(i) if dense else touched[i]
        likelihood = (
            likelihoods[unsigned(observation_ids[state])]
            if noisy
            else observation_ids[state] == seen
        )
        prob = mass[state] * likelihood * (terminal[state] == ended)
        states[size], chances[size], mass[state] = state, prob, 0.0
        size += unsigned(prob > 0)
        total += prob
    for i in range(size):
        chances[i] /= total
    return np.int64(size)


@kernel
def fill_forecast(forecasts: ForecastTable, space: Workspace, size: int, row: Floats) -> None:
    """Fill `row` with the mean of `forecasts` under the belief of `size` states in `space`."""
    states, chances, mass, touched, _ = space
    groups, rows, count = forecasts.groups, forecasts.rows, unsigned(0)
    for i in range(size):
        count = _add(mass, touched, count, groups[states[i]], chances[i])
    for column in range(len(row)):
        row[column] = 0.0
    for i in range(count):
        group = touched[i]
        prob, mass[group] = mass[group], 0.0
        if not len(rows) and group < len(row):
            row[group] = prob
        for column in range(rows.shape[1]):
            row[column] += prob * rows[group, column]
    for column in range(len(row)):
        row[column] = min(row[column], 1.0)  # Rounding can exceed 1.


@kernel
def advance(
    tables: WorldTables,
    table: ForecastTable,
    space: Workspace,
    size: int,
    walk: tuple,
    rows: Floats,
) -> tuple[int, int, int]:
    """Update the belief of `size` states in `space` along `walk`, one walk's part of a `Batch`.

    Each step writes its forecast into the one of `rows` that is its target.

    Returns:
        The new size, the number of steps taken and the work done. The kernel returns early after
        much work, so that Python can handle Ctrl-C, and with size 0 at an impossible step.
    """
    (actions, observations, ended, targets), work = walk, 0
    for step in range(len(actions)):
        if work > _WORK_PER_CALL:
            return size, step, work
        work += size * tables.moves.shape[2]
        count = _predict(tables, space, size, actions[step])
        size = _condition(tables, space, count, observations[step], ended[step])
        if not size:
            return size, step, work
        if targets[step] >= 0:
            fill_forecast(table, space, size, rows[targets[step]])
    return size, len(actions), work


@kernel
def follow_policy(tables: WorldTables, policy: Floats, before: Floats, after: Floats) -> None:
    """From the probability of each state at one step of a walk, compute that at the next step."""
    moves, outcome_probs, terminal = tables.moves, tables.chances, tables.terminal
    per_state = unsigned(len(outcome_probs) > 1)
    for state in range(unsigned(len(moves))):
        if before[state] == 0 or terminal[state]:
            continue
        shown = unsigned(tables.observation_ids[state]) * unsigned(len(policy) > 1)
        for action in range(moves.shape[1]):
            for outcome in range(moves.shape[2]):
                prob = policy[shown, action] * outcome_probs[state * per_state, action, outcome]
                if prob > 0:
                    after[moves[state, action, outcome]] += max(
                        before[state] * prob, _MIN_PROBABILITY
                    )
