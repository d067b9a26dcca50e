"""The kernels of a Bayes filter with a sparse belief, for many walks at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.checks import Floats, Ints
from measures.jit import kernel, lean_kernel

from .geometry import ACTIONS, READINGS, SENSORS
from .models import SIGHTS, Indices, Model

_NEGLIGIBLE = 1e-3  # As a share of the likeliest state's chance.
_NO_TRUST, _NEW_TRUST = 1e-3, 0.02
_ROW = ACTIONS * SENSORS * READINGS


class Beliefs(NamedTuple):
    """Walk `w` has the states and chances from `ends[w]` up to the next end."""

    ends: Ints
    states: Indices
    chances: Floats
    trust: Floats
    """[walk]: the chance that it is in this model at all, and not in the rival."""


class News(NamedTuple):
    """One step of each walk."""

    actions: Ints
    observations: Ints
    likelihoods: Floats
    """[observation, sight]."""


@kernel
def _grown(array: np.ndarray, used: int, length: int) -> np.ndarray:
    larger = np.empty(length, array.dtype)
    for i in range(used):
        larger[i] = array[i]
    return larger


@lean_kernel
def _scatter(model: Model, likelihood: Floats, dense: Floats, touched: Indices) -> int:
    """Believe in every state that could show what is seen. Returns how many there are."""
    count = 0
    for sight in range(SIGHTS):
        if likelihood[sight] > _NEGLIGIBLE:
            for i in range(model.sight_ends[sight], model.sight_ends[sight + 1]):
                state = touched[count] = model.by_sight[i]
                dense[state] = model.prior[state] * likelihood[sight]
                count += 1
    return count


@kernel
def advance(
    model: Model, old: Beliefs, news: News, rival: Floats, doubt: float
) -> tuple[Beliefs, Floats]:
    """The next beliefs, and the likelihood of each walk's news.

    `rival` is that likelihood under another model, to which a share `doubt` of the trust goes at
    each step. A walk in which no trust is left starts over, from what it sees now.
    """
    size, walks = len(model.prior), len(old.trust)
    dense, touched = np.zeros(size), np.empty(size + 1, np.uint32)
    ends, trust, likelihoods = np.zeros(walks + 1, np.int64), np.zeros(walks), np.zeros(walks)
    room = len(old.states) + size
    states, chances = np.empty(room, np.uint32), np.empty(room)
    for walk in range(walks):
        likelihood, count = news.likelihoods[news.observations[walk]], 0
        stayed, total = 0.0, 0.0
        for i in range(old.ends[walk], old.ends[walk + 1]):
            line = old.states[i] * ACTIONS + news.actions[walk]
            for outcome in range(model.ends[line], model.ends[line + 1]):
                target, chance = model.targets[outcome], old.chances[i] * model.chances[outcome]
                stayed += chance
                chance *= likelihood[model.sights[target]]
                touched[count] = target
                count += (dense[target] == 0) & (chance > 0)
                dense[target] += chance
                total += chance

        trusted = old.trust[walk] * (1 - doubt)
        inside, outside = trusted * total, max(1 - trusted * stayed, 0.0) * rival[walk]
        trust[walk] = inside / (inside + outside) if inside else 0.0
        likelihoods[walk] = total if total else _NO_TRUST
        if trust[walk] < _NO_TRUST:
            for i in range(count):
                dense[touched[i]] = 0.0
            count = _scatter(model, likelihood, dense, touched)
            trust[walk] = _NEW_TRUST if count else 0.0

        used, most, total = ends[walk], 0.0, 0.0
        if used + count > room:
            room = 2 * (used + count)
            states, chances = _grown(states, used, room), _grown(chances, used, room)
        for i in range(count):
            most = max(most, dense[touched[i]])
        for i in range(count):
            state = touched[i]
            if dense[state] > most * _NEGLIGIBLE:
                states[used], chances[used] = state, dense[state]
                used, total = used + 1, total + dense[state]
            dense[state] = 0.0
        for i in range(ends[walk], used):
            chances[i] /= total
        ends[walk + 1] = used
    return Beliefs(ends, states[: ends[-1]], chances[: ends[-1]], trust), likelihoods


@lean_kernel
def _expect(forecasts: NDArray[np.float32], beliefs: Beliefs, walk: int, row: Floats) -> None:
    for j in range(_ROW):
        row[j] = 0.0
    for i in range(beliefs.ends[walk], beliefs.ends[walk + 1]):
        chance, forecast = beliefs.chances[i], forecasts[beliefs.states[i]]
        for j in range(len(row)):
            row[j] += chance * forecast[j]


@kernel
def blend(
    forecasts: NDArray[np.float32], beliefs: Beliefs, rivals: NDArray[np.float32], theirs: Beliefs
) -> Floats:
    """[walk, action and sensor and reading]: what one model leaves unsaid, its rival says."""
    rows, other = np.empty((len(beliefs.trust), _ROW)), np.empty(_ROW)
    for walk in range(len(rows)):
        row, trust = rows[walk], beliefs.trust[walk]
        _expect(forecasts, beliefs, walk, row)
        _expect(rivals, theirs, walk, other)
        for first in range(0, _ROW, READINGS):
            said, offered = 0.0, 0.0
            for j in range(first, first + READINGS):
                said, offered = said + trust * row[j], offered + other[j]
            rest = max(1 - said, 0.0) / offered
            for j in range(first, first + READINGS):
                row[j] = trust * row[j] + rest * other[j]
    return rows
