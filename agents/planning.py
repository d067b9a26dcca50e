"""The kernels of the policies that learn: one seeks reward, the other what it has tried least.

Both keep a value for each action in each context that they have met, and take the best action.
"""

from typing import NamedTuple

from measures._jit import kernel

from .history import GOES_ON, NOTHING, TERMINATED, extend
from .index import add, find, key_of, slots_used
from .interface import Floats, Ints

SUCCESSORS = 8
"""How many different next contexts the curious policy remembers for each action."""

_BACKUPS = 48

# The places in a planner's cursor. LAST_ACTION is NOTHING between `see` and the next action.
CONTEXT, DEPTH, LAST_ACTION, NEXT_BACKUP = range(4)


class Planner(NamedTuple):
    """A learning policy's state. The last four arrays have a line for each slot of `index`."""

    curious: bool
    discount: float
    rate: float
    spans: Ints
    cursor: Ints
    index: Ints
    values: Floats
    tries: Floats
    successors: Ints
    arrivals: Floats


@kernel(inline="always")
def see(planner: Planner, observation: int) -> None:
    """Bring the context up to date with what the last action led to."""
    cursor = planner.cursor
    if cursor[LAST_ACTION] == NOTHING and cursor[CONTEXT] % planner.spans[0] != observation:
        cursor[DEPTH] = NOTHING
    if cursor[LAST_ACTION] != NOTHING or cursor[DEPTH] == NOTHING:
        cursor[CONTEXT], cursor[DEPTH] = extend(
            cursor[CONTEXT], cursor[DEPTH], cursor[LAST_ACTION], observation,
            planner.spans, planner.values.shape[1],
        )  # fmt: skip
    cursor[LAST_ACTION] = NOTHING


@kernel
def choose(planner: Planner, observation: int, proposal: int) -> int:
    """The action to take. A `proposal` of -1 - a asks for the best, and breaks ties from a on."""
    see(planner, observation)
    cursor, values = planner.cursor, planner.values
    action = proposal if proposal >= 0 else -1 - proposal
    slot = find(planner.index, key_of(cursor[CONTEXT], cursor[DEPTH], planner.spans))
    if proposal < 0 and slot != NOTHING:
        first, actions = action, values.shape[1]
        for offset in range(1, actions):
            if values[slot, (first + offset) % actions] > values[slot, action]:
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


@kernel(inline="always")
def _back_up(planner: Planner, slot: int) -> None:
    """One step of value iteration, where an action pays more the less it has been tried."""
    values, arrivals = planner.values, planner.arrivals
    for action in range(values.shape[1]):
        tries = planner.tries[slot, action]
        ahead = 0.0
        for place in range(SUCCESSORS):
            if arrivals[slot, action, place] == 0:
                break
            successor = planner.successors[slot, action, place]
            ahead += arrivals[slot, action, place] * _best_value(values, successor)
        if tries == 0:
            values[slot, action] = 1 / (1 - planner.discount)
        else:
            values[slot, action] = (1 + tries) ** -planner.rate + planner.discount * ahead / tries


@kernel(inline="always")
def _learn(planner: Planner, action: int, reward: float, seen: int, ending: int) -> None:
    cursor, spans, values = planner.cursor, planner.spans, planner.values
    context, depth = extend(cursor[CONTEXT], cursor[DEPTH], action, seen, spans, values.shape[1])
    slot = add(planner.index, key_of(cursor[CONTEXT], cursor[DEPTH], spans))
    goes_on = ending != TERMINATED
    successor = add(planner.index, key_of(context, depth, spans)) if goes_on else slot
    planner.tries[slot, action] += 1
    if planner.curious:
        if goes_on:
            _note_successor(planner, slot, action, successor)
        used = slots_used(planner.index)
        backups = min(used, _BACKUPS)
        for turn in range(-2, backups + 1):
            other = (cursor[NEXT_BACKUP] + turn) % used
            _back_up(planner, slot if turn == -1 else other if 0 <= turn < backups else successor)
        cursor[NEXT_BACKUP] = (cursor[NEXT_BACKUP] + backups) % used
    else:
        target = reward + planner.discount * goes_on * _best_value(values, successor)
        values[slot, action] += planner.rate * (target - values[slot, action])


@kernel
def follow(
    planner: Planner, action: int, reward: float, seen: int, ending: int, learning: bool
) -> None:
    """Take in what came of an action in the present context. Needs room for two new slots."""
    if learning:
        _learn(planner, action, reward, seen, ending)
    planner.cursor[LAST_ACTION] = action
    if ending != GOES_ON:
        planner.cursor[DEPTH] = NOTHING
