"""The filter's kernels. A belief lists the states that are still possible, and no others."""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned
from numpy.typing import NDArray

from ..checks import Floats
from ..jit import kernel
from .model import Model, States
from .outlook import Outlook

STAY = -1
"""In place of an action: nothing moves before a walk's first observation."""

# What is possible stays possible: a smaller chance is raised to these, so none underflows to 0.
_LEAST_CHANCE = 1e-200
_LEAST_LIKELIHOOD = 1e-100
_WORK_AT_ONCE = 50_000_000


class Desk(NamedTuple):
    """A belief, at the head of `states` and `chances`, and room to work on it."""

    states: States
    chances: Floats
    mass: Floats
    """A sum for each state, or each kind of state. It is all zeros between uses."""
    touched: States
    """Where `mass` is not 0."""
    likelihoods: Floats


class Walk(NamedTuple):
    """Each action, and the observation that follows it."""

    actions: NDArray[np.int64]
    observations: NDArray[np.int64]


def new_desk(model: Model) -> Desk:
    room = len(model.moves) + 1  # The loops write one place ahead, which spares them a branch.
    states, touched = np.empty((2, room), np.uint32)
    return Desk(states, np.empty(room), np.zeros(room), touched, np.empty(len(model.emissions)))


@kernel(inline="always")
def _add(mass: Floats, touched: States, count: unsigned, place: int, chance: float) -> unsigned:
    touched[count] = place
    count += unsigned(mass[place] == 0)
    mass[place] += chance if chance > _LEAST_CHANCE else _LEAST_CHANCE
    return count


@kernel
def _move(model: Model, desk: Desk, size: int, action: int) -> np.int64:
    """Spread the belief over `mass`. Gives the number of states touched."""
    states, chances, mass, touched = desk.states, desk.chances, desk.mass, desk.touched
    moves, odds, count = model.moves, model.chances, unsigned(0)
    if action == STAY:
        for i in range(size):
            count = _add(mass, touched, count, states[i], chances[i])
        return np.int64(count)
    act, own_odds = unsigned(action), unsigned(len(odds) > 1)
    for i in range(size):
        state = states[i]
        for outcome in range(moves.shape[2]):
            chance = odds[state * own_odds, act, outcome]
            if chance > 0:
                count = _add(mass, touched, count, moves[state, act, outcome], chances[i] * chance)
    return np.int64(count)


@kernel
def _weigh(model: Model, observation: NDArray[np.int64], likelihoods: Floats) -> None:
    """Each sight's likelihood, up to a common factor."""
    start, scale = 0, 1.0
    for sight in range(len(likelihoods)):
        likelihoods[sight] = 1.0
    for sensor in range(len(observation)):
        highest = _LEAST_CHANCE
        for sight in range(len(likelihoods)):
            chance = model.emissions[sight, start + observation[sensor]]
            possible = chance > 0 and likelihoods[sight] > 0
            likelihoods[sight] = max(likelihoods[sight] * scale * chance, _LEAST_LIKELIHOOD)
            likelihoods[sight] *= possible
            highest = max(highest, likelihoods[sight])
        start, scale = start + model.sensors[sensor], 1 / highest


@kernel
def _observe(model: Model, desk: Desk, count: int, observation: NDArray[np.int64]) -> np.int64:
    """Gather `mass` into a belief, given this observation and that the walk goes on."""
    states, chances, mass, touched, likelihoods = desk
    sights, terminal, noisy, seen = model.sights, model.terminal, len(likelihoods) > 0, 0
    _weigh(model, observation, likelihoods)
    for sensor in range(len(observation)):
        seen = seen * model.sensors[sensor] + observation[sensor]
    # A dense belief is read off in the order of the states, which the memory's caches like.
    dense, size, total = 2 * count > len(sights), unsigned(0), 0.0
    for i in range(len(sights) if dense else count):
        state = np.uint32(i) if dense else touched[i]
        likelihood = likelihoods[unsigned(sights[state])] if noisy else sights[state] == seen
        chance = mass[state] * likelihood * (not terminal[state])
        states[size], chances[size], mass[state] = state, chance, 0.0
        size += unsigned(chance > 0)
        total += chance
    for i in range(size):
        chances[i] /= total
    return np.int64(size)


@kernel
def fill_forecast(outlook: Outlook, desk: Desk, size: int, row: Floats) -> None:
    """The mean of the states' outlooks under the belief."""
    states, chances, mass, touched, _ = desk
    kinds, rows, count = outlook.kinds, outlook.rows, unsigned(0)
    for i in range(size):
        count = _add(mass, touched, count, kinds[states[i]], chances[i])
    for column in range(len(row)):
        row[column] = 0.0
    for i in range(count):
        kind = touched[i]
        chance, mass[kind] = mass[kind], 0.0
        for column in range(len(row)):
            row[column] += chance * rows[kind, column]
    for column in range(len(row)):
        row[column] = min(row[column], 1.0)  # Rounding can pass it.


@kernel
def advance(
    model: Model, outlook: Outlook, desk: Desk, size: int, walk: Walk, rows: Floats
) -> tuple[int, int, int]:
    """Take a belief of `size` states along a walk. If there are `rows`, each step fills one.

    Gives the new size, the steps taken and the work done. It stops short after much work, so that
    Ctrl-C is heard, and with size 0 before a step that is impossible.
    """
    work = 0
    for step in range(len(walk.actions)):
        if work > _WORK_AT_ONCE:
            return size, step, work
        work += size * model.moves.shape[2]
        count = _move(model, desk, size, walk.actions[step])
        size = _observe(model, desk, count, walk.observations[step])
        if not size:
            return size, step, work
        if len(rows):
            fill_forecast(outlook, desk, size, rows[step])
    return size, len(walk.actions), work
