"""The policy that seeks reward."""

from typing import NamedTuple

import numpy as np

from measures.jit import lean_kernel

from .index import add, find, slots_used
from .interface import Floats, Ints, Spec
from .keys import NOTHING
from .part import in_range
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


class _Model(NamedTuple):
    slots: Ints
    values: Floats
    discount: float
    rate: float


@lean_kernel
def _choose(where: Whereabouts, model: _Model, proposal: int) -> int:
    if proposal >= 0:
        return proposal
    slot = find(model.slots, where.keys[HERE, depth_of(where.keys, HERE)])
    return -1 - proposal if slot == NOTHING else best_action(model.values[slot], proposal)


@lean_kernel
def _update(where: Whereabouts, model: _Model, action: int, reward: float, ending: int) -> None:
    keys, values = where.keys, model.values
    slot = add(model.slots, keys[HERE, depth_of(keys, HERE)])
    successor = add(model.slots, keys[THERE, depth_of(keys, THERE)])
    ahead = 0.0 if ending == TERMINATED else model.discount * best_value(values, successor)
    values[slot, action] += model.rate * (reward + ahead - values[slot, action])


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


class QLearning(ValuePolicy):
    """Seeks reward by one-step Q-learning, with learning rate `rate`."""

    _choose, _update, _walk = map(staticmethod, (_choose, _update, _walk))

    def __init__(
        self,
        spec: Spec,
        rng: np.random.Generator | int = 0,
        *,
        explore: float = 0.1,
        discount: float = 0.9,
        rate: float = 0.2,
        lookback: int | None = None,
    ) -> None:
        super().__init__(spec, rng)
        self.rate = in_range(rate, "rate", 0, 1)
        self._prepare(explore, discount, spec.memory if lookback is None else lookback)

    def _model(self) -> _Model:
        return _Model(self._index.table, self._tables["values"], self.discount, self.rate)
