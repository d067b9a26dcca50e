"""What each state would show at the end of each plan.

States with the same surroundings have the same outlook, so a maze of a million states has few
*kinds* of them. A forecast then costs one addition a state, whatever the horizon.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from ..checks import Floats, whole_number
from ..jit import kernel
from .model import Model, States

MAX_PROBABILITIES = 100_000_000
MAX_HORIZON = 64

_PROBABILITIES_AT_ONCE = 1 << 18
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Outlook(NamedTuple):
    kinds: States
    """The kind of each state."""
    rows: Floats
    """For each kind, its forecast (plans, sum(sensors)) in one line."""


NO_OUTLOOK = Outlook(np.empty(0, np.uint32), np.empty((0, 0)))


def outlook_of(model: Model, horizon: int) -> Outlook:
    """Works back from the plans' ends: a plan is an action, and then a shorter plan."""
    if whole_number(horizon, "horizon", 1) > MAX_HORIZON:
        raise ValueError(f"horizon can be at most {MAX_HORIZON}, not {horizon}")
    (states, actions, _), width = model.moves.shape, int(model.sensors.sum())
    widths = [width * actions**length for length in range(1, horizon + 1)]
    kinds, examples = [model.sights.view(np.uint32)], []
    for _ in range(horizon):
        if len(model.chances) == 1:
            finer, first = _split(model.sights, model.moves.reshape(states, -1), kinds[-1])
        else:
            finer = first = np.arange(states, dtype=np.uint32)
        check_size(len(first) * sum(widths), f"horizon {horizon} in this world needs")
        kinds.append(finer)
        examples.append(first)

    outlook = NO_OUTLOOK
    for depth, first in enumerate(examples, start=1):
        rows = np.empty((len(first), sum(widths[:depth])))
        at_once = max(_PROBABILITIES_AT_ONCE // rows.shape[1], 1)
        for start in range(0, len(first), at_once):
            some = slice(start, start + at_once)
            rows[some] = _step_back(model, first[some], outlook, widths[: depth - 1])
        outlook = Outlook(kinds[depth], rows)
    return outlook


def _step_back(model: Model, states: States, later: Outlook, widths: list[int]) -> Floats:
    """These states' rows, from an outlook one step shorter whose plans by length have `widths`."""
    chances, sums = np.broadcast_to(model.chances, model.moves.shape)[states], np.zeros(())
    for outcome in range(chances.shape[2]):
        reached = model.moves[states, :, outcome]
        rows = model.readings(reached)
        if widths:
            rows = np.dstack([rows, later.rows[later.kinds[reached]]])
        sums = sums + chances[:, :, outcome, None] * rows
    by_length = np.split(sums, np.cumsum([model.sensors.sum(), *widths])[:-1], axis=-1)
    return np.hstack([rows.reshape(len(states), -1) for rows in by_length])


def check_size(probabilities: int, what: str) -> None:
    if probabilities > MAX_PROBABILITIES:
        raise ValueError(
            f"{what} {probabilities:,} probabilities or more, and the limit is "
            f"{MAX_PROBABILITIES:,}; ask for a shorter horizon, or for less at once"
        )


@kernel
def _split(sights: np.ndarray, successors: States, kinds: States) -> tuple[States, States]:
    """Kinds that look one step further: alike in their sight, and in their successors' `kinds`.

    Gives each state's new kind, and the first state of each kind.
    """
    size = 4
    while size < 2 * len(sights):
        size *= 2
    slots, mask = np.zeros(size, np.uint32), unsigned(size - 1)  # A slot holds a kind + 1.
    finer, first, count = np.empty(len(sights), np.uint32), np.empty(len(sights), np.uint32), 0
    for state in range(len(sights)):
        key = unsigned(sights[state]) * _MIXER
        for k in range(successors.shape[1]):
            key = (key + kinds[successors[state, k]]) * _MIXER
        slot = (key >> unsigned(32)) & mask
        while slots[slot]:
            other = first[slots[slot] - 1]
            alike = sights[other] == sights[state]
            for k in range(successors.shape[1]):
                alike &= kinds[successors[other, k]] == kinds[successors[state, k]]
            if alike:
                break
            slot = (slot + unsigned(1)) & mask
        if not slots[slot]:
            first[count] = state
            count += 1
            slots[slot] = count
        finer[state] = slots[slot] - 1
    return finer, first[:count]
