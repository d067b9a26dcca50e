"""A policy that explores by planning toward the actions that it has tried least."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from measures.checks import Floats, Ints
from measures.jit import inner_kernel, kernel, lean_kernel

from .contexts import NOTHING, add, find, slots_used
from .interface import Spec, checked_array
from .trajectory import TERMINATED
from .values import (
    CURRENT,
    NEXT,
    ContextState,
    ValuePolicy,
    best_action,
    best_value,
    depth_of,
    policy_kernels,
)

_SUCCESSORS = 8
"""The number of distinct next contexts that are stored for each context and action."""

# The policy plans at three history lengths. The shortest finds new contexts quickly. The longer
# ones know where the agent came from, which keeps it out of loops. A level's weight grows with its
# visits, and the longest is only learnt once the middle one is familiar.
_LEVELS = 3
_FULL_WEIGHTS = (1.0, 1.0, 4.0)
_VISITS_FOR_HALF_WEIGHT = (0.0, 10.0, 150.0)
_VISITS_TO_GO_DEEPER = (0.0, 20.0, 0.0)

_BACKUPS = 32
_UNTRIED_BONUS = 0.2
_FEW_TRIES_BONUS = 0.1


class _Dynamics(NamedTuple):
    """The policy's tables. The first seven have one row for each slot of the index `slots`."""

    values: Floats
    tries: Floats
    successors: Ints
    arrivals: Floats
    shares: Floats
    bonuses: Floats
    best: Floats
    """`shares`, `bonuses` and `best` follow from the other tables. Caching them speeds up backups.
    """
    slots: Ints
    next_backup: Ints
    scores: Floats
    """Scratch space for each action's total score."""
    discount: float


@kernel(inline="always")
def _shortest(keys: Ints, depth: int) -> int:
    """Return the shortest depth that has values, when `depth` past steps are available."""
    return min(depth, max(keys.shape[1] - _LEVELS, 0))


@inner_kernel
def _visits(tries: Floats, slot: int) -> float:
    visits = 0.0
    for action in range(tries.shape[1]):
        visits += tries[slot, action]
    return visits


@lean_kernel
def _choose(context: ContextState, model: _Dynamics, proposal: int) -> int:
    if proposal >= 0:
        return proposal
    depth, scores = depth_of(context.keys, CURRENT), model.scores
    for action in range(len(scores)):
        scores[action] = 0.0
    shortest = _shortest(context.keys, depth)
    for level in range(depth - shortest + 1):
        slot = find(model.slots, context.keys[CURRENT, shortest + level])
        visits = 0.0 if slot == NOTHING else _visits(model.tries, slot)
        for action in range(len(scores) if visits else 0):
            weight = _FULL_WEIGHTS[level] * visits / (visits + _VISITS_FOR_HALF_WEIGHT[level])
            scores[action] += weight * model.values[slot, action]
    return best_action(scores, proposal)


@inner_kernel
def _count_successor(successors: Ints, arrivals: Floats, successor: int) -> None:
    """Count one arrival at `successor`. If the list is full, it replaces the rarest one."""
    rarest = 0
    for i in range(_SUCCESSORS):
        if successors[i] == successor and arrivals[i] > 0:
            arrivals[i] += 1
            return
        if arrivals[i] < arrivals[rarest]:
            rarest = i
    successors[rarest], arrivals[rarest] = successor, 1


@lean_kernel
def _update_bonus(model: _Dynamics, slot: int, action: int) -> None:
    """Recompute an action's exploration bonus, which estimates the error left in its predictions.

    The bonus is larger when the action has few tries and when its outcomes vary.
    """
    tried, impurity, ending = model.tries[slot, action], 1.0, 1.0
    for i in range(_SUCCESSORS):
        model.shares[slot, action, i] = share = model.arrivals[slot, action, i] / tried
        impurity, ending = impurity - share * share, ending - share
    bonus = (impurity - ending * ending + _FEW_TRIES_BONUS / tried) / np.sqrt(tried)
    model.bonuses[slot, action] = bonus


@inner_kernel
def _back_up(model: _Dynamics, first: int, count: int) -> None:
    """Do one step of value iteration in `count` slots, from `first` on and wrapping around."""
    values, tries, successors, _, shares, bonuses, best, slots, _, _, discount = model
    slot, used, untried = unsigned(first), slots_used(slots), _UNTRIED_BONUS / (1 - discount)
    for _backup in range(count):
        for action in range(unsigned(values.shape[1])):
            ahead = 0.0
            for i in range(unsigned(_SUCCESSORS)):
                if shares[slot, action, i] == 0:
                    break
                ahead += shares[slot, action, i] * best[unsigned(successors[slot, action, i])]
            scores = bonuses[slot, action] + discount * ahead
            values[slot, action] = scores if tries[slot, action] else untried
            best[slot] = best_value(values, slot)
        slot = slot + unsigned(1) if slot + unsigned(1) < unsigned(used) else unsigned(0)


@lean_kernel
def _update(context: ContextState, model: _Dynamics, action: int, _: float, ending: int) -> None:
    keys, tries, slots = context.keys, model.tries, model.slots
    depth = depth_of(keys, CURRENT)
    shortest = _shortest(keys, depth)
    for level in range(shortest, depth + 1):
        slot = add(slots, keys[CURRENT, level])
        successor = add(slots, keys[NEXT, depth_of(keys, NEXT) if level == depth else level])
        tries[slot, action] += 1
        if ending != TERMINATED:
            _count_successor(
                model.successors[slot, action], model.arrivals[slot, action], successor
            )
        _update_bonus(model, slot, action)
        for nearby in (successor, slot, successor):
            _back_up(model, nearby, 1)
        if _visits(tries, slot) < _VISITS_TO_GO_DEEPER[level - shortest]:
            break
    used, latest = slots_used(slots), model.next_backup[0]
    _back_up(model, (latest + 1) % used, min(used, _BACKUPS))
    model.next_backup[0] = (latest + min(used, _BACKUPS)) % used


class Curious(ValuePolicy):
    """A policy that learns a transition model and plans toward the least tried actions.

    Args:
        spec: The sensors, actions, memory and horizon.
        rng: A random generator, or a seed.
        explore: The probability of a random action.
        discount: The discount factor of future exploration bonuses.
        lookback: The most past steps in a state. The default is `spec.memory + 2`.
    """

    _choose, _update, _walk = policy_kernels(_choose, _update)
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

    def _model(self) -> _Dynamics:
        rest = self._index.table, self._next_backup, np.empty(self.spec.actions), self.discount
        return _Dynamics._make((*self._tables.values(), *rest))

    def knowledge(self) -> dict[str, np.ndarray]:
        return super().knowledge() | {"next_backup": self._next_backup}

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        super().restore(knowledge)
        self._next_backup = checked_array(knowledge["next_backup"], self._next_backup, 1)
        if not np.isin(self._tables["successors"], np.arange(len(self._index))).all():
            raise ValueError("its model leads to contexts that it does not hold")
        model = self._model()
        model.best[:] = model.values.max(axis=1)
        for slot, action in np.argwhere(model.tries).tolist():
            _update_bonus(model, slot, action)
