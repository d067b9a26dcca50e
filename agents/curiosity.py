"""The policy that seeks what it has tried least."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from measures.jit import kernel, lean_kernel

from .index import add, find, slots_used
from .interface import Floats, Ints, Spec
from .keys import NOTHING
from .part import restored
from .trajectory import TERMINATED
from .values import (
    HERE,
    SLOTS_PER_STEP,
    THERE,
    ValuePolicy,
    Whereabouts,
    best_action,
    best_value,
    depth_of,
    leave,
    look_ahead,
    see,
)
from .walk import ACTION, ENDING, NEXT_SIGHT, SIGHT, Course, take_steps

_SUCCESSORS = 8
"""How many different next contexts it remembers for each action."""

# It plans at three lengths of history. The shortest finds new rows soon. The longer ones know which
# way it came, so they keep it going and out of loops. Each counts for more the more often it has
# been met, and the longest is not learnt until the middle one is familiar.
_LEVELS = 3
_FULL_WEIGHTS = (1.0, 1.0, 4.0)
_VISITS_FOR_HALF_WEIGHT = (0.0, 10.0, 150.0)
_VISITS_TO_GO_DEEPER = (0.0, 20.0, 0.0)

_BACKUPS = 32
_UNTRIED_BONUS = 0.2
_THIN_EVIDENCE_BONUS = 0.1


class _Model(NamedTuple):
    """The first seven arrays have a line for each slot of the index `slots`."""

    values: Floats
    tries: Floats
    successors: Ints
    arrivals: Floats
    shares: Floats
    bonuses: Floats
    best: Floats
    """These three follow from the others. Keeping them spares each backup its divisions."""
    slots: Ints
    next_backup: Ints
    worth: Floats
    """Room to add up the worth of each action."""
    discount: float


@kernel(inline="always")
def _shortest(keys: Ints, depth: int) -> int:
    """The least depth of history that it keeps values for, when it has `depth` at hand."""
    return min(depth, max(keys.shape[1] - _LEVELS, 0))


@lean_kernel
def _visits(tries: Floats, slot: int) -> float:
    visits = 0.0
    for action in range(tries.shape[1]):
        visits += tries[slot, action]
    return visits


@lean_kernel
def _choose(where: Whereabouts, model: _Model, proposal: int) -> int:
    if proposal >= 0:
        return proposal
    depth, worth = depth_of(where.keys, HERE), model.worth
    for action in range(len(worth)):
        worth[action] = 0.0
    shortest = _shortest(where.keys, depth)
    for level in range(depth - shortest + 1):
        slot = find(model.slots, where.keys[HERE, shortest + level])
        visits = 0.0 if slot == NOTHING else _visits(model.tries, slot)
        for action in range(len(worth) if visits else 0):
            weight = _FULL_WEIGHTS[level] * visits / (visits + _VISITS_FOR_HALF_WEIGHT[level])
            worth[action] += weight * model.values[slot, action]
    return best_action(worth, proposal)


@lean_kernel
def _note_arrival(successors: Ints, arrivals: Floats, successor: int) -> None:
    """Count an arrival. A successor that finds no room takes the place of the rarest."""
    rarest = 0
    for place in range(_SUCCESSORS):
        if successors[place] == successor and arrivals[place] > 0:
            arrivals[place] += 1
            return
        if arrivals[place] < arrivals[rarest]:
            rarest = place
    successors[rarest], arrivals[rarest] = successor, 1


@lean_kernel
def _appraise(model: _Model, slot: int, action: int) -> None:
    """An action pays about the error left in its predictions: more the less it has been tried,
    and the more its outcomes have varied.
    """
    tried, variety, ending = model.tries[slot, action], 1.0, 1.0
    for place in range(_SUCCESSORS):
        model.shares[slot, action, place] = share = model.arrivals[slot, action, place] / tried
        variety, ending = variety - share * share, ending - share
    bonus = (variety - ending * ending + _THIN_EVIDENCE_BONUS / tried) / np.sqrt(tried)
    model.bonuses[slot, action] = bonus


@lean_kernel
def _back_up(model: _Model, first: int, count: int) -> None:
    """A step of value iteration in each of `count` slots from `first` on, wrapping round."""
    values, tries, successors, _, shares, bonuses, best, slots, _, _, discount = model
    slot, used, untried = unsigned(first), slots_used(slots), _UNTRIED_BONUS / (1 - discount)
    for _backup in range(count):
        for action in range(unsigned(values.shape[1])):
            ahead = 0.0
            for place in range(unsigned(_SUCCESSORS)):
                if shares[slot, action, place] == 0:
                    break
                ahead += (
                    shares[slot, action, place] * best[unsigned(successors[slot, action, place])]
                )
            worth = bonuses[slot, action] + discount * ahead
            values[slot, action] = worth if tries[slot, action] else untried
            best[slot] = best_value(values, slot)
        slot = slot + unsigned(1) if slot + unsigned(1) < unsigned(used) else unsigned(0)


@lean_kernel
def _update(where: Whereabouts, model: _Model, action: int, _: float, ending: int) -> None:
    keys, tries, slots = where.keys, model.tries, model.slots
    depth = depth_of(keys, HERE)
    shortest = _shortest(keys, depth)
    for level in range(shortest, depth + 1):
        slot = add(slots, keys[HERE, level])
        successor = add(slots, keys[THERE, depth_of(keys, THERE) if level == depth else level])
        tries[slot, action] += 1
        if ending != TERMINATED:
            _note_arrival(model.successors[slot, action], model.arrivals[slot, action], successor)
        _appraise(model, slot, action)
        for nearby in (successor, slot, successor):
            _back_up(model, nearby, 1)
        if _visits(tries, slot) < _VISITS_TO_GO_DEEPER[level - shortest]:
            break
    used, latest = slots_used(slots), model.next_backup[0]
    _back_up(model, (latest + 1) % used, min(used, _BACKUPS))
    model.next_backup[0] = (latest + min(used, _BACKUPS)) % used


@lean_kernel
def _walk(
    where: Whereabouts, model: _Model, course: Course, proposals: Ints, first: int, learn: bool
) -> int:
    log = course.log
    for t in range(first, len(proposals)):
        if slots_used(model.slots) + SLOTS_PER_STEP > len(model.values):
            return t
        see(where, log[SIGHT, -1])
        log[ACTION, t] = action = _choose(where, model, proposals[t])
        take_steps(course, t, t + 1)
        if learn:
            look_ahead(where, action, log[NEXT_SIGHT, t])
            _update(where, model, action, course.rewards[t], log[ENDING, t])
        leave(where, action, log[ENDING, t])
    return len(proposals)


class Curious(ValuePolicy):
    """Learns where actions lead, from its sensors alone, and plans toward the least tried.

    It tells contexts apart by up to `lookback` past steps: by default, two more than `memory`.
    """

    _choose, _update, _walk = map(staticmethod, (_choose, _update, _walk))
    _saved = ("values", "tries", "successors", "arrivals")

    def __init__(
        self,
        spec: Spec,
        rng: np.random.Generator | int = 0,
        *,
        explore: float = 0.1,
        discount: float = 0.9,
        lookback: int | None = None,
    ) -> None:
        super().__init__(spec, rng)
        self._next_backup = np.zeros(1, dtype=np.int64)
        self._prepare(
            explore,
            discount,
            spec.memory + _LEVELS - 1 if lookback is None else lookback,
            tries=np.zeros((0, spec.actions)),
            successors=np.zeros((0, spec.actions, _SUCCESSORS), dtype=np.int64),
            arrivals=np.zeros((0, spec.actions, _SUCCESSORS)),
            shares=np.zeros((0, spec.actions, _SUCCESSORS)),
            bonuses=np.zeros((0, spec.actions)),
            best=np.zeros(0),
        )

    def _model(self) -> _Model:
        rest = self._index.table, self._next_backup, np.empty(self.spec.actions), self.discount
        return _Model._make((*self._tables.values(), *rest))

    def knowledge(self) -> dict[str, np.ndarray]:
        return super().knowledge() | {"next_backup": self._next_backup}

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        super().restore(knowledge)
        self._next_backup = restored(knowledge["next_backup"], self._next_backup, 1)
        if not np.isin(self._tables["successors"], np.arange(len(self._index))).all():
            raise ValueError("its model leads to contexts that it does not hold")
        model = self._model()
        model.best[:] = model.values.max(axis=1)
        for slot, action in np.argwhere(model.tries).tolist():
            _appraise(model, slot, action)
