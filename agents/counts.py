"""Predictors that count what they have seen."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy import uint64 as unsigned

from measures.checks import Floats, Ints, whole_number
from measures.jit import inner_kernel, kernel, lean_kernel

from .contexts import NOTHING, Changes, Index, Questions, Watch, find, possible_keys, with_rows
from .interface import Spec, checked_array, in_range
from .learner import Predictor
from .trajectory import END, OUTCOME, PLAN, START, ExampleBlock


class _CountTable(NamedTuple):
    """The arrays and options of `Counts`, in the form that its kernels take."""

    slots: Ints
    counts: Floats
    """Shape (slots, plans, sum(sensors) + 1). The last column is the row's total."""
    first_columns: Ints
    sizes: Floats
    """For each column, how many values its sensor has."""
    shortest: int
    longest: int
    prior: float
    forget: float


class _KeyGroups(NamedTuple):
    """The watched contexts, grouped by their key at the shortest depth that is counted."""

    keys: Ints
    numbers: Ints
    starts: Ints
    members: Ints


class Counts(Predictor):
    """Predicts the relative frequency of each reading after a context and a plan.

    It predicts uniformly for a pair that it has never seen.

    Args:
        spec: The sensors, actions, memory and horizon.
        rng: A random generator, or a seed.
        prior: A pseudo-count that is added to every count.
        forget: The fraction of a row's counts that is dropped each time the row is seen again.
        memory: The number of past steps to condition on. The default, and the limit, is
            `spec.memory`.
    """

    def __init__(
        self,
        spec: Spec,
        rng: np.random.Generator | int = 0,
        *,
        prior: float = 0.0,
        forget: float = 0.0,
        memory: int | None = None,
    ) -> None:
        super().__init__(spec, rng)
        self.prior = in_range(prior, "prior", 0, 10**12)
        self.forget = in_range(forget, "forget", 0, 1)
        self.memory = spec.memory if memory is None else whole_number(memory, "memory", 0)
        if self.memory > spec.memory:
            raise ValueError(
                f"an agent with memory {self.memory} cannot use it on contexts with memory "
                f"{spec.memory}; raise the measurement's memory"
            )
        sensors = np.array(spec.sensors, dtype=np.int64)
        self._columns = sensors.cumsum() - sensors, sensors.repeat(sensors).astype(np.float64)
        self._index = Index()
        self._possible = possible_keys(spec.sensors, spec.actions, self.memory)
        self._counts = np.zeros((0, len(spec.plans), sum(spec.sensors) + 1))

    @property
    def _shortest(self) -> int:
        """The fewest past steps that it will predict from."""
        return self.memory

    @property
    def _table(self) -> _CountTable:
        arrays = self._index.table, self._counts, *self._columns
        return _CountTable._make((*arrays, self._shortest, self.memory, self.prior, self.forget))

    def answer(self, questions: Questions) -> Floats:
        width = sum(self.spec.sensors)
        answers, scratch = np.empty((len(questions.entries), width)), np.empty((2, 1, width))
        _answer(self._table, questions.keys, questions.entries, scratch, answers)
        return answers

    def watch(self, questions: Questions) -> Watch:
        return _GroupWatch(questions, self._shortest)

    def learn(self, examples: ExampleBlock, watch: Watch | None) -> None:
        depths = self.memory - self._shortest + 1
        self._index.reserve(min(len(examples.keys) * depths, self._possible))
        slots = self._index.slots_of(examples.keys, self._shortest, self.memory + 1)
        self._counts = with_rows(self._counts, len(self._index))
        groups, capacity = _NO_GROUPS, 0
        if isinstance(watch, _GroupWatch):
            groups, capacity = watch.groups, len(examples.plans) * watch.most_changes
        changed = np.empty((2, capacity), dtype=np.int64)
        fractions = np.empty((2, capacity, self._counts.shape[2] - 1))
        count = _learn(self._table, examples, slots, groups, changed, fractions)
        if watch:
            tops = fractions[0, :count]
            tops /= fractions[1, :count]
            watch.changes = Changes(changed[0, :count], changed[1, :count], tops)

    def knowledge(self) -> dict[str, np.ndarray]:
        return {"keys": self._index.keys, "counts": self._counts[: len(self._index)]}

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        self._index = Index.from_saved(knowledge["keys"], self._possible)
        self._counts = checked_array(knowledge["counts"], self._counts, len(self._index))

    def inherit(self, earlier: Self) -> bool:
        """Keep the counts of the plans that remain. With less memory, contexts are merged."""
        keys, old = earlier._index.keys, earlier.knowledge()["counts"]
        observations = math.prod(self.spec.sensors)
        leading_one = observations * (observations * self.spec.actions) ** self.memory
        # `Backoff` has counted the shorter contexts already, and a hash cannot be shortened.
        if self._shortest == self.memory < earlier._shortest and earlier._possible < 2**61:
            keys = np.where(keys < leading_one, keys, leading_one + keys % leading_one)
        fits, plans = keys < 2 * self._possible, min(old.shape[1], len(self.spec.plans))
        keys, slots = np.unique(keys[fits], return_inverse=True)
        counts = np.zeros((len(keys), *self._counts.shape[1:]))
        np.add.at(counts[:, :plans], slots, old[fits, :plans])
        self.restore({"keys": keys, "counts": counts})
        return self._shortest <= earlier.memory and fits.any() == bool(len(old))


class Backoff(Counts):
    """Counts at every history length, and predicts from the longest one that has been seen.

    It takes the same arguments as `Counts`.
    """

    @property
    def _shortest(self) -> int:
        return 0


class _GroupWatch(Watch):
    def __init__(self, questions: Questions, shortest: int) -> None:
        super().__init__(questions)
        endings = questions.keys[:, shortest]
        members = endings.argsort(kind="stable")
        ordered = endings[members]
        (starts,) = np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]).nonzero()
        self.groups = _KeyGroups(questions.keys, Index(ordered[starts[:-1]]).table, starts, members)
        self.most_changes = int((starts[1:] - starts[:-1]).max())


_NO_GROUPS = _KeyGroups(np.empty((0, 0), np.int64), Index().table, *np.empty((2, 0), np.int64))


@inner_kernel
def _best_slot(table: _CountTable, keys: Ints, plan: int) -> tuple[int, int]:
    """Return the slot and depth of the longest history with any counts, or NOTHING twice."""
    for depth in range(table.longest, table.shortest - 1, -1):
        slot = find(table.slots, keys[depth])
        if slot != NOTHING and table.counts[slot, plan, -1] > 0:
            return slot, depth
    return NOTHING, NOTHING


@kernel(inline="always")
def _fractions(
    counts: Floats, slot: int, plan: int, sizes: Floats, prior: float, out: Floats, row: int
) -> None:
    """Write one prediction's numerators and denominators. Dividing in bulk later is faster."""
    known = slot != NOTHING
    cell, at, width = (unsigned(slot), unsigned(plan)), unsigned(row), unsigned(len(sizes))
    column, total = unsigned(0), counts[cell[0], cell[1], width] if known else 0.0
    while column < width:
        out[0, at, column] = counts[cell[0], cell[1], column] + prior if known else 1.0
        out[1, at, column] = total + prior * sizes[column] if known else sizes[column]
        column += unsigned(1)


@lean_kernel
def _answer(
    table: _CountTable, keys: Ints, entries: Ints, scratch: Floats, answers: Floats
) -> None:
    plans = table.counts.shape[1]
    for row in range(len(entries)):
        context, plan = entries[row] // plans, entries[row] % plans
        slot, _ = _best_slot(table, keys[context], plan)
        _fractions(table.counts, slot, plan, table.sizes, table.prior, scratch, 0)
        for column in range(answers.shape[1]):
            answers[row, column] = scratch[0, 0, column] / scratch[1, 0, column]


@lean_kernel
def _learn(
    table: _CountTable,
    examples: ExampleBlock,
    slots: Ints,
    groups: _KeyGroups,
    changed: Ints,
    fractions: Floats,
) -> int:
    """Count the examples. Write the time, entry and fractions of each changed answer, and return
    how many there are.
    """
    _, counts, first_columns, sizes, shortest, longest, prior, forget = table
    plans, keys, outcomes, earlier_steps = examples
    watched, group_index, starts, members = groups
    changes, total = 0, unsigned(len(sizes))
    for e in range(len(plans)):
        start, plan = unsigned(plans[e, START]), unsigned(plans[e, PLAN])
        outcome = unsigned(plans[e, OUTCOME])
        for depth in range(unsigned(shortest), unsigned(longest + 1)):
            if slots[start, depth] == NOTHING:
                break
            slot = unsigned(slots[start, depth])
            for column in range(counts.shape[2] if forget else 0):
                counts[slot, plan, column] *= 1 - forget
            counts[slot, plan, total] += 1
            for sensor in range(unsigned(len(first_columns))):
                counts[slot, plan, unsigned(first_columns[sensor] + outcomes[outcome, sensor])] += 1
        group = find(group_index, keys[start, unsigned(shortest)])
        if group == NOTHING:
            continue
        for position in range(starts[unsigned(group)], starts[unsigned(group + 1)]):
            member, deepest = members[unsigned(position)], unsigned(longest)
            best = slots[start, deepest]
            if watched[unsigned(member), deepest] != keys[start, deepest]:
                best, best_depth = _best_slot(table, watched[member], plans[e, PLAN])
                if best == NOTHING or best != slots[start, best_depth]:
                    continue
            changed[0, changes] = plans[e, END] + 1 - earlier_steps
            changed[1, changes] = member * counts.shape[1] + plans[e, PLAN]
            _fractions(counts, best, plans[e, PLAN], sizes, prior, fractions, changes)
            changes += 1
    return changes
