"""The predicting half of an agent, and the three baselines, which learn nothing."""

from typing import NamedTuple

import numpy as np

from measures.checks import whole_number
from measures.tracker import uniform

from .interface import Floats, Ints, Spec
from .part import Part


class Changes(NamedTuple):
    """New predictions in order of time. An entry is `watched context's index * plans + plan`."""

    times: Ints
    entries: Ints
    predictions: Floats

    @classmethod
    def none(cls, spec: Spec) -> "Changes":
        empty = np.empty(0, dtype=np.int64)
        return cls(empty, empty, np.empty((0, sum(spec.sensors))))


class Watch:
    """The contexts that a measurement cares about, in increasing order of their codes."""

    most_changes = 1
    """How many of them one example can change."""

    def __init__(self, contexts: Ints) -> None:
        self.contexts = contexts


class Predictor(Part):
    """Answers and learns in blocks, on codes."""

    def table(self, contexts: Ints) -> Floats:
        """The predictions, with shape (contexts, plans, sum(sensors))."""
        raise NotImplementedError

    def watch(self, contexts: Ints) -> Watch:
        """Prepare to report changes in these contexts. The predictor itself stays as it is."""
        return Watch(contexts)

    def learn(self, examples: Ints, watch: Watch) -> Changes:
        """Learn from the examples of a `History`, and say what changed in the watched contexts."""
        return Changes.none(self.spec)


class Uniform(Predictor):
    """Chance: every value is equally likely."""

    def table(self, contexts: Ints) -> Floats:
        return np.tile(uniform(self.spec.sensors), (len(contexts), len(self.spec.plans), 1))


class Noise(Predictor):
    """A fixed random distribution for each row, drawn evenly from all distributions."""

    def __init__(
        self, spec: Spec, rng: np.random.Generator | int = 0, *, seed: int | None = None
    ) -> None:
        super().__init__(spec, rng)
        self.seed = int(self.rng.integers(2**62)) if seed is None else whole_number(seed, "seed", 0)

    def table(self, contexts: Ints) -> Floats:
        table = np.empty((len(contexts), len(self.spec.plans), sum(self.spec.sensors)))
        for rows, context in zip(table, contexts.tolist(), strict=True):
            np.random.default_rng([self.seed, context]).standard_exponential(out=rows)
        for weights in np.split(table, np.cumsum(self.spec.sensors)[:-1], axis=2):
            weights /= weights.sum(axis=2, keepdims=True)
        return table


class Oracle(Uniform):
    """Answers with the truth that it was last told, and with chance in any other context."""

    _truth: tuple[Ints, Floats] | None = None

    def tell(self, contexts: Ints, truth: Floats) -> None:
        self._truth = contexts, truth

    def table(self, contexts: Ints) -> Floats:
        table = super().table(contexts)
        if self._truth is not None:
            known, truth = self._truth
            found = np.isin(contexts, known)
            table[found] = truth[np.searchsorted(known, contexts[found])]
        return table
