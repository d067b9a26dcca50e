"""Policies that learn a value for each context and action: their base class, and Q-learning."""

from collections.abc import Mapping
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from measures.checks import Floats, Ints, probability, whole_number
from measures.jit import kernel, lean_kernel

from . import contexts
from .contexts import NOTHING, Index, add, find, slots_used
from .interface import Observation, Spec, Step, checked_array, in_range
from .learner import Policy
from .trajectory import (
    ACTION,
    ENDING,
    NEXT_OBS_ID,
    OBS_ID,
    TERMINATED,
    StepBlock,
    TableWalker,
    Trajectory,
    Walker,
    ending_of,
    take_steps,
)

SLOTS_PER_STEP = 6
"""The largest number of contexts that a policy may add to its tables in one step."""

_MAX_LOOKBACK = 64
_INITIAL_CAPACITY = 256

# The rows of `ContextState.keys`.
CURRENT, NEXT = range(2)


class ContextState(NamedTuple):
    """The context that a policy is in, which the kernels update in place."""

    keys: Ints
    """Shape (2, depths): the CURRENT keys, and the NEXT keys after the step being learnt."""
    last_action: Ints
    """One element. It is NOTHING between `begin_step` and `end_step`."""
    earlier_weights: Ints
    action_weights: Ints


@lean_kernel
def fill_next_keys(context: ContextState, action: int, obs_id: int) -> None:
    """Compute the NEXT keys of `context`, given that `action` led to `obs_id`."""
    keys, _, of_earlier, of_action = context
    keys[NEXT, 0] = contexts.first_key(obs_id, of_action)
    for depth in range(1, keys.shape[1]):
        keys[NEXT, depth] = contexts.longer_key(
            keys[CURRENT, depth - 1], action, obs_id, of_earlier[depth], of_action[depth]
        )


@lean_kernel
def begin_step(context: ContextState, obs_id: int) -> None:
    """Extend `context` with the last action and the current observation, `obs_id`."""
    keys, action = context.keys, context.last_action[0]
    context.last_action[0] = NOTHING
    if action == NOTHING and keys[CURRENT, 0] == contexts.first_key(obs_id, context.action_weights):
        return
    for depth in range(keys.shape[1] if action == NOTHING else 0):
        keys[CURRENT, depth] = NOTHING
    fill_next_keys(context, action, obs_id)
    for depth in range(keys.shape[1]):
        keys[CURRENT, depth] = keys[NEXT, depth]


@lean_kernel
def end_step(context: ContextState, action: int, ending: int) -> None:
    """Record `action` in `context`, and clear the keys if `ending` ends the episode."""
    context.last_action[0] = action
    for depth in range(context.keys.shape[1] if ending else 0):
        context.keys[CURRENT, depth] = NOTHING


@kernel(inline="always")
def depth_of(keys: Ints, row: int) -> int:
    """Return the number of past steps in `keys[row]`, where `row` is CURRENT or NEXT."""
    depth = keys.shape[1] - 1
    while keys[row, depth] == NOTHING:
        depth -= 1
    return depth


@kernel(inline="always")
def best_value(values: Floats, slot: int) -> float:
    """Return the largest of `values[slot]`."""
    best = values[slot, 0]
    for action in range(1, values.shape[1]):
        best = max(best, values[slot, action])
    return best


@kernel(inline="always")
def best_action(scores: Floats, proposal: int) -> int:
    """Return the action with the highest score. For `proposal` = -1 - a, ties break from a on."""
    action = first = -1 - proposal
    for offset in range(1, len(scores)):
        if scores[(first + offset) % len(scores)] > scores[action]:
            action = (first + offset) % len(scores)
    return action


# Placeholders in `_walk`, which `policy_kernels` replaces with a policy's own kernels.
_choose: Any = None
_update: Any = None


def _walk(
    context: ContextState, model: Any, block: StepBlock, proposals: Ints, first: int, learn: bool
) -> int:
    """Act and learn from step `first` until the tables are full. Return the step reached."""
    log = block.log
    for t in range(first, len(proposals)):
        if slots_used(model.slots) + SLOTS_PER_STEP > len(model.values):
            return t
        begin_step(context, log[OBS_ID, -1])
        log[ACTION, t] = action = _choose(context, model, proposals[t])
        take_steps(block, t, t + 1)
        if learn:
            fill_next_keys(context, action, log[NEXT_OBS_ID, t])
            _update(context, model, action, block.rewards[t], log[ENDING, t])
        end_step(context, action, log[ENDING, t])
    return len(proposals)


def policy_kernels(choose: Any, update: Any) -> list[Any]:
    """Build the three kernels of a `ValuePolicy` subclass.

    Args:
        choose: A kernel (context, model, proposal) that returns an action.
        update: A kernel (context, model, action, reward, ending) that learns from one step.

    Returns:
        `choose`, `update`, and `_walk` compiled to call them, all as static methods.
    """
    # numba cannot cache a kernel that gets other kernels as arguments or through a closure. It can
    # cache a copy of the function whose globals name them.
    walk = FunctionType(_walk.__code__, globals() | {"_choose": choose, "_update": update})
    return [staticmethod(compiled) for compiled in (choose, update, lean_kernel(walk))]


class ValuePolicy(Policy):
    """The base class of epsilon-greedy policies over contexts.

    A subclass sets its kernels with `policy_kernels`, and returns their tables from `_model`.
    """

    _choose: Any
    _update: Any
    _walk: Any
    _saved: tuple[str, ...] = ("values",)
    """The tables that are saved. The others can be recomputed from them."""

    def _prepare(self, explore: float, discount: float, lookback: int, **more: np.ndarray) -> None:
        """Check the options and create the tables. `more` holds a subclass's own empty tables."""
        self.explore = probability(explore, "explore")
        self.discount = in_range(discount, "discount", 0, 0.9999)
        self.lookback = whole_number(lookback, "lookback", 0, _MAX_LOOKBACK)
        spec = self.spec
        self._sensor_weights, *weights = contexts.weights_for(
            spec.sensors, spec.actions, self.lookback
        )
        keys = np.full((2, self.lookback + 1), NOTHING, dtype=np.int64)
        self._context = ContextState(keys, np.full(1, NOTHING, dtype=np.int64), *weights)
        self._index = Index()
        self._possible = contexts.possible_keys(spec.sensors, spec.actions, self.lookback)
        self._tables = {"values": np.zeros((0, spec.actions)), **more}

    def _model(self) -> tuple[Any, ...]:
        raise NotImplementedError

    def _reserve(self) -> None:
        """Grow the tables to hold at least one more step. Starting small keeps short runs fast."""
        used = len(self._index)
        if used + SLOTS_PER_STEP > len(self._tables["values"]):
            capacity = max(2 * used, _INITIAL_CAPACITY)
            self._tables = {
                name: contexts.with_rows(table, capacity) for name, table in self._tables.items()
            }
            self._index.reserve(len(self._tables["values"]) - used)

    def _obs_id(self, observation: Any) -> int:
        return int(self._sensor_weights @ observation)

    def propose(self, steps: int) -> Ints:
        """Return a random action a for each exploring step, and -1 - a for each greedy step."""
        draws = self.rng.random((steps, 2))
        actions = (draws[:, 0] * self.spec.actions).astype(np.int64)
        return np.where(draws[:, 1] < self.explore, actions, -1 - actions)

    def walk_block(
        self, walker: Walker, steps: int, actions: Ints | None, learning: bool
    ) -> Trajectory:
        context, done = self._context, 0
        proposals = self.propose(steps) if actions is None else actions
        if isinstance(walker, TableWalker):
            block = walker.begin_block(steps)
            while done < steps:
                self._reserve()
                done = self._walk(context, self._model(), block, proposals, done, learning)
            return walker.trajectory()
        step, now = walker.stepper(steps), walker.observation
        for proposal in proposals.tolist():
            self._reserve()
            model = self._model()
            begin_step(context, self._obs_id(now))
            action = self._choose(context, model, proposal)
            after, reward, ending, now = step(action)
            if learning:
                fill_next_keys(context, action, self._obs_id(after))
                self._update(context, model, action, reward, ending)
            end_step(context, action, ending)
        return walker.trajectory()

    def act(self, observation: Observation) -> int:
        begin_step(self._context, self._obs_id(self.spec.readings(observation)))
        action = self._choose(self._context, self._model(), int(self.propose(1)[0]))
        end_step(self._context, action, 0)
        return action

    def learn(self, step: Step) -> None:
        spec, context = self.spec, self._context
        before, after = map(spec.readings, (step.observation, step.next_observation))
        action, ending = spec.action_code(step.action), ending_of(step.terminated, step.truncated)
        self._reserve()
        context.last_action[0] = NOTHING
        begin_step(context, self._obs_id(before))
        fill_next_keys(context, action, self._obs_id(after))
        self._update(context, self._model(), action, float(step.reward), ending)
        end_step(context, action, ending)
        if not ending:
            begin_step(context, self._obs_id(after))

    def begin_episode(self) -> None:
        self._context.keys[CURRENT] = NOTHING

    def knowledge(self) -> dict[str, np.ndarray]:
        used = {name: self._tables[name][: len(self._index)] for name in self._saved}
        return {"keys": self._index.keys, **used}

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        self._index = Index.from_saved(knowledge["keys"], self._possible)
        used = len(self._index)
        for name, like in self._tables.items():
            table = knowledge[name] if name in self._saved else contexts.with_rows(like[:0], used)
            self._tables[name] = checked_array(table, like, used)


class _QTable(NamedTuple):
    slots: Ints
    values: Floats
    discount: float
    rate: float


@lean_kernel
def _q_choose(context: ContextState, model: _QTable, proposal: int) -> int:
    if proposal >= 0:
        return proposal
    slot = find(model.slots, context.keys[CURRENT, depth_of(context.keys, CURRENT)])
    return -1 - proposal if slot == NOTHING else best_action(model.values[slot], proposal)


@lean_kernel
def _q_update(
    context: ContextState, model: _QTable, action: int, reward: float, ending: int
) -> None:
    keys, values = context.keys, model.values
    slot = add(model.slots, keys[CURRENT, depth_of(keys, CURRENT)])
    successor = add(model.slots, keys[NEXT, depth_of(keys, NEXT)])
    ahead = 0.0 if ending == TERMINATED else model.discount * best_value(values, successor)
    values[slot, action] += model.rate * (reward + ahead - values[slot, action])


class QLearning(ValuePolicy):
    """A policy that seeks reward by one-step Q-learning.

    Args:
        spec: The sensors, actions, memory and horizon.
        rng: A random generator, or a seed.
        explore: The probability of a random action.
        discount: The discount factor of future rewards.
        rate: The learning rate.
        lookback: The number of past steps in a state. The default is `spec.memory`.
    """

    _choose, _update, _walk = policy_kernels(_q_choose, _q_update)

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

    def _model(self) -> _QTable:
        return _QTable(self._index.table, self._tables["values"], self.discount, self.rate)
