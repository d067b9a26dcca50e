"""What the policies that learn share: a value for each action in each context that they met."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from measures.checks import whole_number
from measures.jit import kernel, lean_kernel

from .index import Index, with_lines
from .interface import Floats, Ints, Observation, Step
from .keys import NOTHING, first_key, longer_key, possible_keys, weights_for
from .part import in_range, restored
from .policies import Policy
from .trajectory import Trajectory, ending_of
from .walk import Walker

SLOTS_PER_STEP = 6
"""The most new contexts that a policy may enter in one step."""

_MOST_LOOKBACK = 64
_FIRST_ROOM = 256

# The lines of a `Whereabouts.keys`.
HERE, THERE = range(2)


class Whereabouts(NamedTuple):
    """The context that a policy is in."""

    keys: Ints
    """[HERE or THERE, depth]: its keys now, and after the step that it is learning from."""
    last_action: Ints
    """One number: NOTHING between `see` and the next action."""
    earlier_weights: Ints
    action_weights: Ints


@lean_kernel
def look_ahead(where: Whereabouts, action: int, sight: int) -> None:
    """Fill in the keys THERE, where this action has led to this sight."""
    keys, _, of_earlier, of_action = where
    keys[THERE, 0] = first_key(sight, of_action)
    for depth in range(1, keys.shape[1]):
        keys[THERE, depth] = longer_key(
            keys[HERE, depth - 1], action, sight, of_earlier[depth], of_action[depth]
        )


@lean_kernel
def see(where: Whereabouts, sight: int) -> None:
    """Bring the context up to date with what the last action led to."""
    keys, action = where.keys, where.last_action[0]
    where.last_action[0] = NOTHING
    if action == NOTHING and keys[HERE, 0] == first_key(sight, where.action_weights):
        return
    for depth in range(keys.shape[1] if action == NOTHING else 0):
        keys[HERE, depth] = NOTHING
    look_ahead(where, action, sight)
    for depth in range(keys.shape[1]):
        keys[HERE, depth] = keys[THERE, depth]


@lean_kernel
def leave(where: Whereabouts, action: int, ending: int) -> None:
    where.last_action[0] = action
    for depth in range(where.keys.shape[1] if ending else 0):
        where.keys[HERE, depth] = NOTHING


@kernel(inline="always")
def depth_of(keys: Ints, line: int) -> int:
    """How many past steps the context HERE or THERE holds."""
    depth = keys.shape[1] - 1
    while keys[line, depth] == NOTHING:
        depth -= 1
    return depth


@kernel(inline="always")
def best_value(values: Floats, slot: int) -> float:
    best = values[slot, 0]
    for action in range(1, values.shape[1]):
        best = max(best, values[slot, action])
    return best


@kernel(inline="always")
def best_action(worth: Floats, proposal: int) -> int:
    """For the proposal -1 - a, the action of highest worth, with ties broken from a on."""
    action = first = -1 - proposal
    for offset in range(1, len(worth)):
        if worth[(first + offset) % len(worth)] > worth[action]:
            action = (first + offset) % len(worth)
    return action


class ValuePolicy(Policy):
    """Takes the action of highest value, or with probability `explore` a random one.

    A subclass gives three kernels. Each takes the policy's `Whereabouts` and its `_model()`:
    `_choose(..., proposal)`, `_update(..., action, reward, ending)`, and
    `_walk(..., course, proposals, first, learning)`, which does both along a course from step
    `first` until its tables are full, and gives the step that it has come to.
    """

    _choose: Any
    _update: Any
    _walk: Any
    _saved: tuple[str, ...] = ("values",)
    """The tables that do not follow from the others."""

    def _prepare(self, explore: float, discount: float, lookback: int, **more: np.ndarray) -> None:
        """`more` are further tables with a line for each slot, and none as yet."""
        self.explore = in_range(explore, "explore", 0, 1)
        self.discount = in_range(discount, "discount", 0, 0.9999)
        self.lookback = whole_number(lookback, "lookback", 0)
        if self.lookback > _MOST_LOOKBACK:
            raise ValueError(f"lookback can be at most {_MOST_LOOKBACK}, not {lookback}")
        spec = self.spec
        self._sensor_weights, *weights = weights_for(spec.sensors, spec.actions, self.lookback)
        keys = np.full((2, self.lookback + 1), NOTHING, dtype=np.int64)
        self._where = Whereabouts(keys, np.full(1, NOTHING, dtype=np.int64), *weights)
        self._index = Index()
        self._possible = possible_keys(spec.sensors, spec.actions, self.lookback)
        self._tables = {"values": np.zeros((0, spec.actions)), **more}

    def _model(self) -> tuple[Any, ...]:
        raise NotImplementedError

    def _make_room(self) -> None:
        """For one step at least. Growing only as needed keeps short runs quick."""
        used = len(self._index)
        if used + SLOTS_PER_STEP > len(self._tables["values"]):
            room = max(2 * used, _FIRST_ROOM)
            self._tables = {name: with_lines(table, room) for name, table in self._tables.items()}
            self._index.reserve(len(self._tables["values"]) - used)

    def _sight(self, observation: Any) -> int:
        return int(self._sensor_weights @ observation)

    def propose(self, steps: int) -> Ints:
        """Random actions, and -1 - a where the best is to be taken; see `best_action`."""
        draws = self.rng.random((steps, 2))
        actions = (draws[:, 0] * self.spec.actions).astype(np.int64)
        return np.where(draws[:, 1] < self.explore, actions, -1 - actions)

    def walk_block(
        self, walker: Walker, steps: int, actions: Ints | None, learning: bool
    ) -> Trajectory:
        where, done = self._where, 0
        proposals = self.propose(steps) if actions is None else actions
        if lay_out := getattr(walker, "course", None):
            course = lay_out(steps)
            while done < steps:
                self._make_room()
                done = self._walk(where, self._model(), course, proposals, done, learning)
            return walker.trail()
        step, now = walker.stepper(steps), walker.observation
        for proposal in proposals.tolist():
            self._make_room()
            model = self._model()
            see(where, self._sight(now))
            action = self._choose(where, model, proposal)
            after, reward, ending, now = step(action)
            if learning:
                look_ahead(where, action, self._sight(after))
                self._update(where, model, action, reward, ending)
            leave(where, action, ending)
        return walker.trail()

    def act(self, observation: Observation) -> int:
        see(self._where, self._sight(self.spec.readings(observation)))
        action = self._choose(self._where, self._model(), int(self.propose(1)[0]))
        leave(self._where, action, 0)
        return action

    def learn(self, step: Step) -> None:
        spec, where = self.spec, self._where
        before, after = map(spec.readings, (step.observation, step.next_observation))
        action, ending = spec.action_code(step.action), ending_of(step.terminated, step.truncated)
        self._make_room()
        where.last_action[0] = NOTHING
        see(where, self._sight(before))
        look_ahead(where, action, self._sight(after))
        self._update(where, self._model(), action, float(step.reward), ending)
        leave(where, action, ending)
        if not ending:
            see(where, self._sight(after))

    def begin_episode(self) -> None:
        self._where.keys[HERE] = NOTHING

    def knowledge(self) -> dict[str, np.ndarray]:
        used = {name: self._tables[name][: len(self._index)] for name in self._saved}
        return {"keys": self._index.keys, **used}

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        self._index = Index.restored(knowledge["keys"], self._possible)
        used = len(self._index)
        for name, like in self._tables.items():
            table = knowledge[name] if name in self._saved else with_lines(like[:0], used)
            self._tables[name] = restored(table, like, used)
