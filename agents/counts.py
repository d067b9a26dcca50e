"""Predictors that count what they have seen."""

from collections.abc import Mapping

import numpy as np
from numpy import uint64 as unsigned

from measures.checks import whole_number
from measures.jit import kernel

from .history import CONTEXT, DEPTH, NOTHING, OUTCOME, PLAN, TIME
from .index import Index, add, find, key_of, with_lines
from .interface import Floats, Ints, Spec
from .part import in_range, restored
from .predictors import Changes, Predictor, Watch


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
        self._sensors = np.array(spec.sensors, dtype=np.int64)
        self._sizes = self._sensors.repeat(self._sensors).astype(np.float64)
        self._spans = spec.spans[: self.memory + 1]
        self._index = Index()
        # The last column holds each line's total.
        self._counts = np.zeros((0, len(spec.plans), sum(spec.sensors) + 1))

    @property
    def _shortest(self) -> int:
        """The fewest past steps that it will predict from."""
        return self.memory

    def table(self, contexts: Ints) -> Floats:
        known = (self._index.table, self._counts, self._spans, self._shortest)
        table = np.divide(*_table(contexts, *known, self._sizes, self.prior))
        return table.reshape(len(contexts), len(self.spec.plans), len(self._sizes))

    def totals(self, contexts: Ints) -> Floats:
        """How much evidence each prediction rests on, with shape (contexts, plans)."""
        return _totals(contexts, self._index.table, self._counts, self._spans, self._shortest)

    def watch(self, contexts: Ints) -> Watch:
        return _Groups(contexts, int(self._spans[self._shortest]))

    def learn(self, examples: Ints, watch: Watch) -> Changes:
        assert isinstance(watch, _Groups)
        spans = self._spans[self._shortest :]
        self._index.reserve(min(len(self._index) + len(examples) * len(spans), int(spans.sum())))
        slots = _slots(examples, self._index.table, self._spans, self._shortest)
        self._counts = with_lines(self._counts, len(self._index))
        known = (self._index.table, self._counts, self._spans, self._shortest)
        groups = (watch.contexts, watch.index.table, watch.starts, watch.members)
        room = len(examples) * watch.most_changes
        outcomes = self._sensors, self._sizes, self.prior, self.forget
        times, entries, (above, below) = _learn(examples, slots, *known, *outcomes, *groups, room)
        changed = above[: len(times)]
        return Changes(times, entries, np.divide(changed, below[: len(times)], out=changed))

    def knowledge(self) -> dict[str, np.ndarray]:
        return {"keys": self._index.keys, "counts": self._counts[: len(self._index)]}

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        self._index = Index.restored(knowledge["keys"], self._spans[self._shortest :])
        self._counts = restored(knowledge["counts"], self._counts, len(self._index))


class Backoff(Counts):
    """Counts at every length of history, and predicts from the longest that it has evidence for."""

    @property
    def _shortest(self) -> int:
        return 0


class _Groups(Watch):
    """The watched contexts, grouped by the shortest ending that the predictor tells apart."""

    def __init__(self, contexts: Ints, span: int) -> None:
        super().__init__(contexts)
        keys = span + contexts % span
        distinct, sizes = np.unique(keys, return_counts=True)
        self.index = Index(distinct)
        self.members = np.argsort(keys, kind="stable")
        self.starts = np.concatenate([[0], np.cumsum(sizes)])
        self.most_changes = int(sizes.max(initial=1))


@kernel(inline="always")
def _best_slot(
    context: int, plan: int, index: Ints, counts: Floats, spans: Ints, shortest: int
) -> tuple[int, int]:
    """The slot and the depth of the longest history with evidence. The slot may be NOTHING."""
    slot, depth = NOTHING, len(spans)
    while (slot == NOTHING) & (depth > shortest):
        depth -= 1
        slot = find(index, key_of(context, depth, spans))
        if slot != NOTHING and counts[slot, plan, -1] == 0:
            slot = NOTHING
    return slot, depth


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
def _table(
    contexts: Ints,
    index: Ints,
    counts: Floats,
    spans: Ints,
    shortest: int,
    sizes: Floats,
    prior: float,
) -> Floats:
    plans = counts.shape[1]
    fractions = np.empty((2, len(contexts) * plans, len(sizes)))
    for i in range(len(contexts)):
        for plan in range(plans):
            slot, _ = _best_slot(contexts[i], plan, index, counts, spans, shortest)
            _fractions(counts, slot, plan, sizes, prior, fractions, i * plans + plan)
    return fractions


@kernel
def _totals(contexts: Ints, index: Ints, counts: Floats, spans: Ints, shortest: int) -> Floats:
    totals = np.zeros((len(contexts), counts.shape[1]))
    for i in range(len(contexts)):
        for plan in range(counts.shape[1]):
            slot, _ = _best_slot(contexts[i], plan, index, counts, spans, shortest)
            if slot != NOTHING:
                totals[i, plan] = counts[slot, plan, -1]
    return totals


@kernel
def _slots(examples: Ints, index: Ints, spans: Ints, shortest: int) -> Ints:
    """Where each example is counted at each depth: NOTHING where its history is too short."""
    slots = np.empty((len(examples), len(spans)), dtype=np.int64)
    for e in range(len(examples)):
        for depth in range(len(spans)):
            slots[e, depth] = NOTHING
            if shortest <= depth <= examples[e, DEPTH]:
                slots[e, depth] = add(index, key_of(examples[e, CONTEXT], depth, spans))
    return slots


@kernel(inline="always")
def _tally(line: Floats, outcome: int, sensors: Ints, place_values: Floats, forget: float) -> None:
    if forget:
        for column in range(len(line)):
            line[column] *= 1 - forget
    line[-1] += 1
    # The outcome's digits are the readings. Multiplying finds them faster than dividing does.
    start, leading = 0, 0
    for sensor in range(unsigned(len(sensors))):
        digits = int((outcome + 0.5) * place_values[sensor])
        line[unsigned(start + digits - leading * sensors[sensor])] += 1
        start, leading = start + sensors[sensor], digits


@kernel
def _learn(
    examples: Ints,
    slots: Ints,
    index: Ints,
    counts: Floats,
    spans: Ints,
    shortest: int,
    sensors: Ints,
    sizes: Floats,
    prior: float,
    forget: float,
    watched: Ints,
    groups: Ints,
    starts: Ints,
    members: Ints,
    room: int,
) -> tuple[Ints, Ints, Floats]:
    times, entries = np.empty(room, dtype=np.int64), np.empty(room, dtype=np.int64)
    fractions, place_values = np.empty((2, room, len(sizes))), np.empty(len(sensors))
    span = spans[0]
    for sensor in range(len(sensors)):
        span //= sensors[sensor]
        place_values[sensor] = 1 / span
    changes = 0
    for e in range(len(examples)):
        context, plan = examples[e, CONTEXT], examples[e, PLAN]
        for depth in range(shortest, min(len(spans), examples[e, DEPTH] + 1)):
            line = counts[unsigned(slots[e, depth]), unsigned(plan)]
            _tally(line, examples[e, OUTCOME], sensors, place_values, forget)
        group = find(groups, key_of(context, shortest, spans))
        if group == NOTHING:
            continue
        for place in range(starts[unsigned(group)], starts[unsigned(group + 1)]):
            member = members[unsigned(place)]
            slot, depth = slots[e, len(spans) - 1], len(spans) - 1
            if slot == NOTHING or watched[unsigned(member)] != context:
                slot, depth = _best_slot(watched[member], plan, index, counts, spans, shortest)
                if slot == NOTHING or slot != slots[e, depth]:
                    continue
            times[changes], entries[changes] = examples[e, TIME], member * counts.shape[1] + plan
            _fractions(counts, slot, plan, sizes, prior, fractions, changes)
            changes += 1
    return times[:changes], entries[:changes], fractions
