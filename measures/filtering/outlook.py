"""What each state would show at the end of each plan.

States with the same surroundings have the same outlook, so a maze of a million states has a few
thousand *kinds* of them. A forecast then costs one addition a state, whatever the horizon.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from ..checks import Floats, whole_number
from ..jit import kernel
from .model import Model, States

MAX_PROBABILITIES = 100_000_000
MAX_HORIZON = 64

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
    (states, actions, outcomes), width = model.moves.shape, int(model.sensors.sum())
    size = width * sum(actions**length for length in range(1, horizon + 1))
    kinds, examples = model.sights.view(np.uint32), []
    kinds_by_depth = []
    for _ in range(horizon):
        kinds_by_depth.append(kinds)
        if len(model.chances) == 1:
            kinds, first = _split(model.sights, model.moves.reshape(states, -1), kinds)
        else:
            kinds = first = np.arange(states, dtype=np.uint32)
        check_size(len(first) * size, f"horizon {horizon} in this world needs")
        examples.append(first)

    by_length: list[Floats] = []
    for first, later_kinds in zip(examples, kinds_by_depth, strict=True):
        chances = np.broadcast_to(model.chances, model.moves.shape)[first]
        shorter, widths = by_length, [width, *(rows.shape[1] for rows in by_length)]
        sums = [np.zeros((len(first), actions, each)) for each in widths]
        for outcome in range(outcomes):
            reached = model.moves[first, :, outcome]
            later = [model.readings(reached), *(rows[later_kinds[reached]] for rows in shorter)]
            for total, rows in zip(sums, later, strict=True):
                total += np.multiply(rows, chances[:, :, outcome, None], out=rows)
        by_length = [total.reshape(len(first), -1) for total in sums]
    return Outlook(kinds, np.hstack(by_length))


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
