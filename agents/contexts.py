"""Contexts in array form: their integer keys, a hash table of keys, and batches of questions.

A context is the current observation with some past steps, and its *depth* is the number of those
steps. If all possible contexts fit into 62 bits, a key is a 1 followed by the context's digits.
Otherwise the digits get large odd weights, which makes the key a hash. Among a million contexts,
the probability of any collision is then about one in ten million.
"""

import math
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.checks import Floats, Ints
from measures.jit import kernel, lean_kernel

from .interface import Context, Plan, Spec

Readings = NDArray[np.int32]

NOTHING = -1
"""Marks a missing key, slot, action or state."""
_EXACT_BELOW, _NOT_NEGATIVE = 2**62, 2**63 - 1


class Weights(NamedTuple):
    """The weight of each part of a context in its key."""

    sensors: Ints
    earlier: Ints
    """For each depth, the weight of the key one step earlier and one step shorter."""
    action: Ints
    """For each depth, the weight of the latest action. At depth 0 it is the leading 1's."""


@lru_cache(maxsize=64)
def weights_for(sensors: tuple[int, ...], actions: int, memory: int) -> Weights:
    """Return the key weights for these `sensors` and `actions`, at depths up to `memory`."""
    obs_ids = math.prod(sensors)
    scrambled = (
        int.from_bytes(blake2b(b"%d" % n, digest_size=8).digest()) >> 1 | 1 for n in count()
    )

    def weight(exact: int, depth: int) -> int:
        return exact if obs_ids * (actions * obs_ids) ** depth < _EXACT_BELOW else next(scrambled)

    of_sensors = [weight(math.prod(sensors[i + 1 :]), 0) for i in range(len(sensors))]
    by_depth = [(weight(actions * obs_ids, d), weight(obs_ids, d)) for d in range(memory + 1)]
    by_depth[0] = 0, by_depth[0][1]
    return Weights(np.array(of_sensors, np.int64), *np.array(by_depth, np.int64).T.copy())


@lru_cache(maxsize=64)
def possible_keys(sensors: tuple[int, ...], actions: int, memory: int) -> int:
    """Return how many contexts these `sensors` and `actions` allow, at depths up to `memory`."""
    obs_ids = math.prod(sensors)
    return sum(obs_ids * (actions * obs_ids) ** depth for depth in range(memory + 1))


@kernel(inline="always")
def observation_id(readings: Readings, row: int, weights: Ints) -> int:
    """Return `readings[row]` as one integer, given each sensor's weight in `weights`."""
    obs_id = 0
    for sensor in range(np.uint64(len(weights))):
        obs_id += readings[np.uint64(row), sensor] * weights[sensor]
    return obs_id


@kernel(inline="always")
def first_key(obs_id: int, action_weights: Ints) -> int:
    """Return the key of the observation `obs_id` at depth 0."""
    return (action_weights[0] + obs_id) & _NOT_NEGATIVE


@kernel(inline="always")
def longer_key(key: int, action: int, obs_id: int, earlier_weight: int, action_weight: int) -> int:
    """Return the key of the context `key` extended by `action` and `obs_id`. NOTHING stays
    NOTHING.
    """
    longer = (key * earlier_weight + action * action_weight + obs_id) & _NOT_NEGATIVE
    return NOTHING if key == NOTHING else longer


def keys_along(observations: Readings, actions: Ints, endings: Ints, weights: Weights) -> Ints:
    """Compute the keys of the context at the start of each step of a trajectory.

    Args:
        observations: Shape (steps, sensors).
        actions: Shape (steps,).
        endings: Shape (steps,). A context never reaches back past a step whose ending is not 0.
        weights: The result of `weights_for`.

    Returns:
        Keys of shape (steps, depths), with NOTHING where the episode is shorter than the depth.
    """
    keys = np.empty((len(observations), len(weights.action)), dtype=np.int64)
    _fill_keys(observations, actions, endings, weights, keys)
    return keys


@lean_kernel
def _fill_keys(
    observations: Readings, actions: Ints, endings: Ints, weights: Weights, keys: Ints
) -> None:
    of_sensors, of_earlier, of_action = weights
    for t in range(len(observations)):
        obs_id = observation_id(observations, t, of_sensors)
        keys[t, 0] = first_key(obs_id, of_action)
        for depth in range(1, len(of_action)):
            before = keys[t - 1, depth - 1] if t and not endings[t - 1] else NOTHING
            keys[t, depth] = longer_key(
                before, actions[t - 1], obs_id, of_earlier[depth], of_action[depth]
            )


_KEY, _SLOT = 0, 1
_HASH_MULTIPLIER = 0x1E3779B97F4A7C15


class Index:
    """A hash table that gives each key a *slot*: 0, 1, 2 and so on, in order of first appearance.

    It is a plain array. Unlike numba's own dict, it can be copied, pickled and saved, and needs no
    compiling when first used from Python. The array's last row holds the number of keys.

    Args:
        keys: Non-negative keys to start with, shape (keys,).
    """

    def __init__(self, keys: Ints | None = None) -> None:
        self.table = _empty_table(0 if keys is None else len(keys))
        if keys is not None:
            self.slots_of(keys.reshape(-1, 1), 0, 1)

    @classmethod
    def from_saved(cls, keys: np.ndarray, possible: int) -> "Index":
        """Check saved `keys` against the number of `possible` contexts, and index them."""
        if keys.dtype != np.int64 or keys.ndim != 1:
            raise ValueError("its contexts are not a list of whole numbers")
        if keys.min(initial=0) < 0 or int(keys.max(initial=0)) >= 2 * possible:
            raise ValueError("its contexts do not fit its settings")
        return cls(keys)

    def __len__(self) -> int:
        return int(self.table[-1, _SLOT])

    @property
    def keys(self) -> Ints:
        """The keys in the order of their slots."""
        used = self.table[self.table[:, _KEY] != NOTHING]
        return used[np.argsort(used[:, _SLOT]), _KEY]

    def reserve(self, more: int) -> None:
        """Make space for `more` keys. Kernels cannot grow the table, so call this first."""
        size = len(self) + more
        if 2 * size >= len(self.table):
            keys, self.table = self.keys, _empty_table(size)
            self.slots_of(keys.reshape(-1, 1), 0, 1)

    def slots_of(self, keys: Ints, first: int, stop: int) -> Ints:
        """Return the slots of `keys`, shape (steps, depths), at the depths `first:stop`.

        New keys are added, so `reserve` space first. NOTHING stays NOTHING.
        """
        slots = np.empty(keys.shape, dtype=np.int64)
        _add_all(self.table, keys, first, stop, slots)
        return slots


def with_rows(array: np.ndarray, rows: int) -> np.ndarray:
    """Return `array` if it has at least `rows` rows, or else a larger copy padded with zeros."""
    if len(array) >= rows:
        return array
    grown = np.zeros((max(rows, len(array) * 3 // 2), *array.shape[1:]), dtype=array.dtype)
    grown[: len(array)] = array
    return grown


@kernel(inline="always")
def _bucket(table: Ints, key: int) -> int:
    mask = len(table) - 2
    position = (key * _HASH_MULTIPLIER >> 32) & mask
    while (table[position, _KEY] != key) & (table[position, _KEY] != NOTHING):
        position = (position + 1) & mask
    return position


@kernel(inline="always")
def find(table: Ints, key: int) -> int:
    """Return the slot of `key` in an `Index.table`, or NOTHING."""
    return table[_bucket(table, key), _SLOT]


@kernel(inline="always")
def add(table: Ints, key: int) -> int:
    """Return the slot of `key` in an `Index.table`. A new key gets the next free slot."""
    position = _bucket(table, key)
    if table[position, _KEY] == NOTHING:
        table[position, _KEY], table[position, _SLOT] = key, table[-1, _SLOT]
        table[-1, _SLOT] += 1
    return table[position, _SLOT]


@kernel(inline="always")
def slots_used(table: Ints) -> int:
    """Return the number of keys in an `Index.table`."""
    return table[-1, _SLOT]


@lean_kernel
def _add_all(table: Ints, keys: Ints, first: int, stop: int, slots: Ints) -> None:
    for step in range(len(keys)):
        for depth in range(np.uint64(first), np.uint64(stop)):
            key = keys[step, depth]
            slots[step, depth] = NOTHING if key == NOTHING else add(table, key)


def _empty_table(size: int) -> Ints:
    table = np.full(((4 << size.bit_length()) + 1, 2), NOTHING, dtype=np.int64)
    table[-1, _SLOT] = 0
    return table


class Questions:
    """A batch of (context, plan) pairs to be predicted.

    Args:
        spec: The agent's spec.
        rows: One flat context in each row, as `Spec.row_of` gives it.
        entries: The pairs that are asked, each as `context * len(spec.plans) + plan`. By default,
            all pairs are asked.
    """

    def __init__(self, spec: Spec, rows: np.ndarray, entries: Ints | None = None) -> None:
        self.spec, self.rows = spec, rows
        self.entries = np.arange(len(rows) * len(spec.plans)) if entries is None else entries

    @cached_property
    def keys(self) -> Ints:
        """The key of each context at each depth, shape (contexts, memory + 1)."""
        spec, length = self.spec, self.spec.memory + 1
        observations, actions = as_steps(self.rows, spec)
        endings = np.zeros(len(actions), np.int64)
        weights = weights_for(spec.sensors, spec.actions, spec.memory)
        return keys_along(observations, actions, endings, weights)[length - 1 :: length].copy()

    @cached_property
    def contexts(self) -> list[Context]:
        """The contexts as tuples."""
        return [self.spec.context_of(row) for row in self.rows.tolist()]

    @cached_property
    def pairs(self) -> list[tuple[Context, Plan]]:
        """The (context, plan) of each entry, in the form that `predict` takes."""
        contexts, plans = self.contexts, self.spec.plans
        return [(contexts[e // len(plans)], plans[e % len(plans)]) for e in self.entries.tolist()]


def rows_at(observations: np.ndarray, actions: Ints, steps: Ints, spec: Spec) -> np.ndarray:
    """Cut flat contexts out of a trajectory.

    Args:
        observations: Shape (time, sensors).
        actions: Shape (time,).
        steps: The steps at whose start the contexts end, shape (contexts,).
        spec: Gives the memory.

    Returns:
        One row for each of `steps`, as `Spec.row_of` would give it.
    """
    window = steps[:, None] + np.arange(-spec.memory, 1)
    parts = np.concatenate([observations[window], actions[window, None]], axis=2, dtype=np.int32)
    return parts.reshape(len(steps), -1)[:, :-1]


def as_steps(rows: np.ndarray, spec: Spec) -> tuple[np.ndarray, Ints]:
    """Lay the flat contexts `rows` end to end, as if they were one trajectory.

    Returns:
        The observations, shape (steps, sensors), and the action after each, shape (steps,). The
        action after a context's last observation is 0.
    """
    steps = np.zeros((len(rows), rows.shape[1] + 1), dtype=np.int32)
    steps[:, :-1] = rows
    steps = steps.reshape(-1, len(spec.sensors) + 1)
    return steps[:, :-1].copy(), steps[:, -1].astype(np.int64)


class Changes(NamedTuple):
    """New predictions for some entries, sorted by time. A block's first step has time 1."""

    times: Ints
    entries: Ints
    predictions: Floats


class Watch:
    """Receives, in `changes`, the answers to `questions` that a predictor's learning changed."""

    most_changes = 1
    """The largest number of answers that one training example can change."""

    def __init__(self, questions: Questions) -> None:
        empty = np.empty(0, dtype=np.int64)
        self.changes = Changes(empty, empty, np.empty((0, sum(questions.spec.sensors))))
