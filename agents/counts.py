"""Predictors that count what they have seen."""

from collections.abc import Mapping

import numpy as np

from measures._checks import whole_number
from measures._jit import kernel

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
        return _table(contexts, *known, self._sensors, self.prior)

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
        return Changes(
            *_learn(examples, slots, *known, self._sensors, self.prior, self.forget, *groups, room)
        )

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
def _frequencies(
    counts: Floats, slot: int, plan: int, sensors: Ints, prior: float, out: Floats, line: int
) -> None:
    start = 0
    for sensor in range(len(sensors)):
        size = sensors[sensor]
        for column in range(start, start + size):
            if slot == NOTHING:
                out[line, column] = 1 / size
            else:
                total = counts[slot, plan, -1] + prior * size
                out[line, column] = (counts[slot, plan, column] + prior) / total
        start += size


@kernel
def _table(
    contexts: Ints,
    index: Ints,
    counts: Floats,
    spans: Ints,
    shortest: int,
    sensors: Ints,
    prior: float,
) -> Floats:
    plans, width = counts.shape[1], counts.shape[2] - 1
    table = np.empty((len(contexts) * plans, width))
    for i in range(len(contexts)):
        for plan in range(plans):
            slot, _ = _best_slot(contexts[i], plan, index, counts, spans, shortest)
            _frequencies(counts, slot, plan, sensors, prior, table, i * plans + plan)
    return table.reshape(len(contexts), plans, width)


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


@kernel
def _learn(
    examples: Ints,
    slots: Ints,
    index: Ints,
    counts: Floats,
    spans: Ints,
    shortest: int,
    sensors: Ints,
    prior: float,
    forget: float,
    watched: Ints,
    groups: Ints,
    starts: Ints,
    members: Ints,
    room: int,
) -> tuple[Ints, Ints, Floats]:
    plans, width = counts.shape[1], counts.shape[2] - 1
    times, entries = np.empty(room, dtype=np.int64), np.empty(room, dtype=np.int64)
    predictions = np.empty((room, width))
    changes = 0
    for e in range(len(examples)):
        plan = examples[e, PLAN]
        for depth in range(shortest, min(len(spans), examples[e, DEPTH] + 1)):
            slot = slots[e, depth]
            if forget:
                for column in range(width + 1):
                    counts[slot, plan, column] *= 1 - forget
            counts[slot, plan, width] += 1
            rest, start = np.uint64(examples[e, OUTCOME]), width
            for sensor in range(len(sensors) - 1, -1, -1):
                size = np.uint64(sensors[sensor])
                start -= sensors[sensor]
                counts[slot, plan, start + np.int64(rest % size)] += 1
                rest //= size
        group = find(groups, key_of(examples[e, CONTEXT], shortest, spans))
        if group == NOTHING:
            continue
        for place in range(starts[group], starts[group + 1]):
            member = members[place]
            slot, depth = _best_slot(watched[member], plan, index, counts, spans, shortest)
            if slot != NOTHING and slot == slots[e, depth]:
                times[changes], entries[changes] = examples[e, TIME], member * plans + plan
                _frequencies(counts, slot, plan, sensors, prior, predictions, changes)
                changes += 1
    return times[:changes], entries[:changes], predictions[:changes]
