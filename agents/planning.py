"""The kernels of the policies that learn: one seeks reward, the other what it has tried least.

Both keep a value for each action in each context that they have met, and take the best action.
"""

from typing import NamedTuple

import numpy as np

from measures.jit import kernel

from .history import GOES_ON, NOTHING, TERMINATED, extend
from .index import add, find, key_of, slots_used
from .interface import Floats, Ints

SUCCESSORS = 8
"""How many different next contexts the curious policy remembers for each action."""

# Curiosity plans at three lengths of history. The shortest finds new rows soon. The longer ones
# know which way it came, so they keep it going and out of loops. Each counts for more the more
# often it has been met, and the longest is not learnt until the middle one is familiar.
LEVELS = 3
_FULL_WEIGHTS = (1.0, 1.0, 4.0)
_VISITS_FOR_HALF_WEIGHT = (0.0, 10.0, 150.0)
_VISITS_TO_GO_DEEPER = (0.0, 20.0, 0.0)

SLOTS_PER_STEP = 2 * LEVELS

_BACKUPS = 32
_UNTRIED_BONUS = 0.2
_THIN_EVIDENCE_BONUS = 0.1

# The places in a planner's cursor. LAST_ACTION is NOTHING between `see` and the next action.
HERE, HERE_DEPTH, LAST_ACTION, NEXT_BACKUP = range(4)


class Planner(NamedTuple):
    """A policy's state. The last four arrays have a line for each slot of the index `slots`."""

    curious: bool
    discount: float
    rate: float
    spans: Ints
    cursor: Ints
    slots: Ints
    values: Floats
    tries: Floats
    successors: Ints
    arrivals: Floats


@kernel(inline="always")
def see(planner: Planner, observation: int) -> None:
    """Bring the context up to date with what the last action led to."""
    cursor = planner.cursor
    if cursor[LAST_ACTION] == NOTHING and cursor[HERE] % planner.spans[0] != observation:
        cursor[HERE_DEPTH] = NOTHING
    if cursor[LAST_ACTION] != NOTHING or cursor[HERE_DEPTH] == NOTHING:
        cursor[HERE], cursor[HERE_DEPTH] = extend(
            cursor[HERE], cursor[HERE_DEPTH], cursor[LAST_ACTION], observation,
            planner.spans, planner.values.shape[1],
        )  # fmt: skip
    cursor[LAST_ACTION] = NOTHING


@kernel(inline="always")
def _shortest(planner: Planner, depth: int) -> int:
    """The least depth of history that the policy keeps values for, when it has `depth` at hand."""
    return min(depth, max(len(planner.spans) - LEVELS, 0)) if planner.curious else depth


@kernel
def _visits(tries: Floats, slot: int) -> float:
    visits = 0.0
    for action in range(tries.shape[1]):
        visits += tries[slot, action]
    return visits


@kernel
def choose(planner: Planner, observation: int, proposal: int) -> int:
    """The action to take. A `proposal` of -1 - a asks for the best, and breaks ties from a on."""
    see(planner, observation)
    cursor, actions = planner.cursor, planner.values.shape[1]
    action = proposal
    if proposal < 0:
        worth, shortest = np.zeros(actions), _shortest(planner, cursor[HERE_DEPTH])
        for level in range(cursor[HERE_DEPTH] - shortest + 1):
            slot = find(planner.slots, key_of(cursor[HERE], shortest + level, planner.spans))
            visits = 0.0 if slot == NOTHING else _visits(planner.tries, slot)
            for other in range(actions if visits else 0):
                weight = _FULL_WEIGHTS[level] * visits / (visits + _VISITS_FOR_HALF_WEIGHT[level])
                worth[other] += weight * planner.values[slot, other]
        action = first = -1 - proposal
        for offset in range(1, actions):
            if worth[(first + offset) % actions] > worth[action]:
                action = (first + offset) % actions
    cursor[LAST_ACTION] = action
    return action


@kernel(inline="always")
def _best_value(values: Floats, slot: int) -> float:
    best = values[slot, 0]
    for action in range(1, values.shape[1]):
        best = max(best, values[slot, action])
    return best


@kernel(inline="always")
def _note_successor(planner: Planner, slot: int, action: int, successor: int) -> None:
    """Count an arrival. A successor that finds no room takes the place of the rarest."""
    successors, arrivals = planner.successors, planner.arrivals
    place = 0
    for other in range(SUCCESSORS):
        if successors[slot, action, other] == successor and arrivals[slot, action, other] > 0:
            arrivals[slot, action, other] += 1
            return
        if arrivals[slot, action, other] < arrivals[slot, action, place]:
            place = other
    successors[slot, action, place], arrivals[slot, action, place] = successor, 1


@kernel
def _back_up(model: tuple[Floats, Floats, Ints, Floats, float], slot: int) -> None:
    """One step of value iteration. An action pays about the error left in its predictions: more
    the less it has been tried, and the more its outcomes have varied.
    """
    values, tries, successors, arrivals, discount = model
    for action in range(values.shape[1]):
        tried = tries[slot, action]
        if tried == 0:
            values[slot, action] = _UNTRIED_BONUS / (1 - discount)
            continue
        ahead, variety, ending = 0.0, 1.0, 1.0
        for place in range(SUCCESSORS):
            if arrivals[slot, action, place] == 0:
                break
            share = arrivals[slot, action, place] / tried
            variety, ending = variety - share * share, ending - share
            ahead += share * _best_value(values, successors[slot, action, place])
        bonus = (variety - ending * ending + _THIN_EVIDENCE_BONUS / tried) / np.sqrt(tried)
        values[slot, action] = bonus + discount * ahead


@kernel(inline="always")
def _learn(planner: Planner, action: int, reward: float, seen: int, ending: int) -> None:
    cursor, spans, values, index = planner.cursor, planner.spans, planner.values, planner.slots
    model = (values, planner.tries, planner.successors, planner.arrivals, planner.discount)
    here, depth = cursor[HERE], cursor[HERE_DEPTH]
    there, next_depth = extend(here, depth, action, seen, spans, values.shape[1])
    goes_on = ending != TERMINATED
    shortest = _shortest(planner, depth)
    for level in range(shortest, depth + 1):
        next_level = next_depth if level == depth else level
        slot, successor = (
            add(index, key_of(here, level, spans)),
            add(index, key_of(there, next_level, spans)),
        )
        planner.tries[slot, action] += 1
        if planner.curious:
            if goes_on:
                _note_successor(planner, slot, action, successor)
            for nearby in (successor, slot, successor):
                _back_up(model, nearby)
        else:
            target = reward + planner.discount * goes_on * _best_value(values, successor)
            values[slot, action] += planner.rate * (target - values[slot, action])
        if _visits(planner.tries, slot) < _VISITS_TO_GO_DEEPER[level - shortest]:
            break
    for _ in range(min(slots_used(index), _BACKUPS) if planner.curious else 0):
        cursor[NEXT_BACKUP] = (cursor[NEXT_BACKUP] + 1) % slots_used(index)
        _back_up(model, cursor[NEXT_BACKUP])


@kernel
def follow(
    planner: Planner, action: int, reward: float, seen: int, ending: int, learning: bool
) -> None:
    """Take in what came of an action. Needs room for SLOTS_PER_STEP."""
    if learning:
        _learn(planner, action, reward, seen, ending)
    planner.cursor[LAST_ACTION] = action
    if ending != GOES_ON:
        planner.cursor[HERE_DEPTH] = NOTHING
