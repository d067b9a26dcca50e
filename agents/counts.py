"""Predictors that count what they have seen."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from measures.checks import whole_number
from measures.jit import kernel, lean_kernel

from .history import Examples
from .index import Index, add, find, with_lines
from .interface import Floats, Ints, Spec
from .keys import NOTHING, possible_keys
from .part import in_range, restored
from .predictors import Predictor
from .questions import Changes, Questions, Watch
from .trajectory import END, OUTCOME, PLAN, START


class _Tally(NamedTuple):
    """A counter's state, for its kernels."""

    slots: Ints
    counts: Floats
    """[slot of a context, plan, sensors' values side by side and then their total]."""
    first_columns: Ints
    sizes: Floats
    """For each column, how many values its sensor has."""
    shortest: int
    longest: int
    prior: float
    forget: float


class _Groups(NamedTuple):
    """Watched contexts, grouped by the shortest ending that the counter tells apart."""

    keys: Ints
    numbers: Ints
    starts: Ints
    members: Ints


class Counts(Predictor):
    """Predicts relative frequencies, and chance where it has seen nothing.

    `prior` is added to every count. `forget` is the share of a row's counts that is dropped each
    time the row is seen again. `memory` may be shorter than the measurement's.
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
        self._index, self._possible = (
            Index(),
            possible_keys(spec.sensors, spec.actions, self.memory),
        )
        self._counts = np.zeros((0, len(spec.plans), sum(spec.sensors) + 1))

    @property
    def _shortest(self) -> int:
        """The fewest past steps that it will predict from."""
        return self.memory

    @property
    def _tally(self) -> _Tally:
        arrays = self._index.table, self._counts, *self._columns
        return _Tally._make((*arrays, self._shortest, self.memory, self.prior, self.forget))

    def answer(self, questions: Questions) -> Floats:
        answers = np.empty((len(questions.entries), sum(self.spec.sensors)))
        _answer(self._tally, questions.keys, questions.entries, answers)
        return answers

    def watch(self, questions: Questions) -> Watch:
        return _GroupWatch(questions, self._shortest)

    def learn(self, examples: Examples, watch: Watch | None) -> None:
        depths = self.memory - self._shortest + 1
        self._index.reserve(min(len(examples.keys) * depths, self._possible))
        slots = _slots(examples.keys, self._index.table, self._shortest, self.memory)
        self._counts = with_lines(self._counts, len(self._index))
        groups, room = _NO_GROUPS, 0
        if isinstance(watch, _GroupWatch):
            groups, room = watch.groups, len(examples.plans) * watch.most_changes
        times, entries, fractions = _learn(self._tally, examples, slots, groups, room)
        if watch:
            above, below = fractions[:, : len(times)]
            watch.changes = Changes(times, entries, np.divide(above, below, out=above))

    def knowledge(self) -> dict[str, np.ndarray]:
        return {"keys": self._index.keys, "counts": self._counts[: len(self._index)]}

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        self._index = Index.restored(knowledge["keys"], self._possible)
        self._counts = restored(knowledge["counts"], self._counts, len(self._index))


class Backoff(Counts):
    """Counts at every length of history, and predicts from the longest that it has evidence for."""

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
        self.groups = _Groups(questions.keys, Index(ordered[starts[:-1]]).table, starts, members)
        self.most_changes = int((starts[1:] - starts[:-1]).max())


_NO_GROUPS = _Groups(np.empty((0, 0), np.int64), Index().table, *np.empty((2, 0), np.int64))


@lean_kernel
def _best_slot(tally: _Tally, keys: Ints, plan: int) -> tuple[int, int]:
    """The slot and the depth of the longest history with evidence. The slot may be NOTHING."""
    for depth in range(tally.longest, tally.shortest - 1, -1):
        slot = find(tally.slots, keys[depth])
        if slot != NOTHING and tally.counts[slot, plan, -1] > 0:
            return slot, depth
    return NOTHING, NOTHING


@kernel(inline="always")
def _fractions(
    counts: Floats, slot: int, plan: int, sizes: Floats, prior: float, out: Floats, line: int
) -> None:
    """A line's numerators and denominators. Dividing them all in one pass later is faster."""
    known = slot != NOTHING
    row, at, width = (unsigned(slot), unsigned(plan)), unsigned(line), unsigned(len(sizes))
    column, total = unsigned(0), counts[row[0], row[1], width] if known else 0.0
    while column < width:
        out[0, at, column] = counts[row[0], row[1], column] + prior if known else 1.0
        out[1, at, column] = total + prior * sizes[column] if known else sizes[column]
        column += unsigned(1)


@kernel
def _answer(tally: _Tally, keys: Ints, entries: Ints, answers: Floats) -> None:
    fractions = np.empty((2, 1, len(tally.sizes)))
    for line, entry in enumerate(entries):
        context, plan = divmod(entry, tally.counts.shape[1])
        slot, _ = _best_slot(tally, keys[context], plan)
        _fractions(tally.counts, slot, plan, tally.sizes, tally.prior, fractions, 0)
        for column in range(answers.shape[1]):
            answers[line, column] = fractions[0, 0, column] / fractions[1, 0, column]


@kernel
def _slots(keys: Ints, index: Ints, shortest: int, longest: int) -> Ints:
    """[step, depth]: where the step's context is counted, or NOTHING if it is too short."""
    slots = np.empty((len(keys), longest + 1), dtype=np.int64)
    for step in range(len(keys)):
        for depth in range(unsigned(shortest), unsigned(longest + 1)):
            key = keys[step, depth]
            slots[step, depth] = NOTHING if key == NOTHING else add(index, key)
    return slots


@kernel
def _learn(
    tally: _Tally, examples: Examples, slots: Ints, groups: _Groups, room: int
) -> tuple[Ints, Ints, Floats]:
    _, counts, first_columns, sizes, shortest, longest, prior, forget = tally
    plans, keys, outcomes, earlier_steps = examples
    watched, group_index, starts, members = groups
    times, entries = np.empty(room, dtype=np.int64), np.empty(room, dtype=np.int64)
    fractions, changes, total = np.empty((2, room, len(sizes))), 0, unsigned(len(sizes))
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
        for place in range(starts[unsigned(group)], starts[unsigned(group + 1)]):
            member, deepest = members[unsigned(place)], unsigned(longest)
            best = slots[start, deepest]
            if watched[unsigned(member), deepest] != keys[start, deepest]:
                best, best_depth = _best_slot(tally, watched[member], plans[e, PLAN])
                if best == NOTHING or best != slots[start, best_depth]:
                    continue
            times[changes] = plans[e, END] + 1 - earlier_steps
            entries[changes] = member * counts.shape[1] + plans[e, PLAN]
            _fractions(counts, best, plans[e, PLAN], sizes, prior, fractions, changes)
            changes += 1
    return times[:changes], entries[:changes], fractions
