"""The kernels of the policies that learn: one seeks reward, the other what it has tried least.

Both keep a value for each action in each context that they have met, and take the best action.
"""

from typing import NamedTuple

import numpy as np

from measures._jit import kernel

from .history import GOES_ON, NOTHING, TERMINATED, extend
from .index import add, find, key_of, slots_used
from .interface import Floats, Ints

SUCCESSORS = 8
"""How many different next contexts the curious policy remembers for each action."""

SLOTS_PER_STEP = 4

_BACKUPS = 32
_VISITS_FOR_HALF_TRUST = 10.0
_UNTRIED_BONUS = 0.5
_THIN_EVIDENCE_BONUS = 0.3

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
def _shorter(planner: Planner, depth: int) -> int:
    """Curiosity plans at two depths. The short one finds new rows soon; the long one knows which
    way it came, so it keeps going instead of turning back.
    """
    return depth - 1 if planner.curious and depth > 0 else depth


@kernel
def choose(planner: Planner, observation: int, proposal: int) -> int:
    """The action to take. A `proposal` of -1 - a asks for the best, and breaks ties from a on."""
    see(planner, observation)
    cursor, values = planner.cursor, planner.values
    action = proposal if proposal >= 0 else -1 - proposal
    depth = cursor[HERE_DEPTH]
    long = find(planner.slots, key_of(cursor[HERE], depth, planner.spans))
    short = find(planner.slots, key_of(cursor[HERE], _shorter(planner, depth), planner.spans))
    if proposal < 0 and long != NOTHING and short != NOTHING:
        first, actions, best = action, values.shape[1], -np.inf
        visits = 0.0
        for other in range(actions):
            visits += planner.tries[long, other]
        trust = visits / (visits + _VISITS_FOR_HALF_TRUST)
        for offset in range(actions):
            other = (first + offset) % actions
            value = values[short, other] + trust * values[long, other]
            if value > best:
                action, best = other, value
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
        ahead, variety = 0.0, 1.0
        for place in range(SUCCESSORS):
            if arrivals[slot, action, place] == 0:
                break
            share = arrivals[slot, action, place] / tried
            variety -= share * share
            ahead += share * _best_value(values, successors[slot, action, place])
        bonus = (variety + _THIN_EVIDENCE_BONUS / tried) / np.sqrt(tried)
        values[slot, action] = bonus + discount * ahead


@kernel(inline="always")
def _learn(planner: Planner, action: int, reward: float, seen: int, ending: int) -> None:
    cursor, spans, values, index = planner.cursor, planner.spans, planner.values, planner.slots
    model = (values, planner.tries, planner.successors, planner.arrivals, planner.discount)
    here, depth = cursor[HERE], cursor[HERE_DEPTH]
    there, next_depth = extend(here, depth, action, seen, spans, values.shape[1])
    goes_on = ending != TERMINATED
    for level in range(_shorter(planner, depth), depth + 1):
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
