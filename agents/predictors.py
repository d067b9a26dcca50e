"""The predicting half of an agent, and the baselines, which learn nothing."""

import math
from collections.abc import Callable

import numpy as np

from measures.checks import whole_number
from measures.distributions import uniform

from .history import Examples
from .interface import Floats, Spec
from .part import Part
from .questions import Questions, Watch


class Predictor(Part):
    """Answers and learns in blocks."""

    def answer(self, questions: Questions) -> Floats:
        """The predictions, with shape (entries, sum(sensors))."""
        raise NotImplementedError

    def watch(self, questions: Questions) -> Watch:
        """Prepare to report changes in these answers. The predictor itself stays as it is."""
        return Watch(questions)

    def learn(self, examples: Examples, watch: Watch | None) -> None:
        """Learn from a block's examples, and tell the watch what changed."""


class Uniform(Predictor):
    """Chance: every value is equally likely."""

    def answer(self, questions: Questions) -> Floats:
        return np.tile(uniform(self.spec.sensors), (len(questions.entries), 1))


class Persistence(Predictor):
    """Every sensor will read what it reads now."""

    def answer(self, questions: Questions) -> Floats:
        sensors = self.spec.sensors
        contexts = questions.entries // len(self.spec.plans)
        return one_hot(questions.lines[contexts, -len(sensors) :], sensors)


class Noise(Predictor):
    """A fixed random distribution for each row, drawn evenly from all distributions."""

    def __init__(
        self, spec: Spec, rng: np.random.Generator | int = 0, *, seed: int | None = None
    ) -> None:
        super().__init__(spec, rng)
        self.seed = int(self.rng.integers(2**62)) if seed is None else whole_number(seed, "seed", 0)

    def answer(self, questions: Questions) -> Floats:
        spec = self.spec
        leading_one = math.prod(spec.sensors) ** (spec.memory + 1) * spec.actions**spec.memory
        table = np.empty((len(questions.lines), len(spec.plans), sum(spec.sensors)))
        for rows, key in zip(table, questions.keys[:, -1].tolist(), strict=True):
            digits = (key - leading_one) % 2**63
            np.random.default_rng([self.seed, digits]).standard_exponential(out=rows)
        table = table.reshape(-1, table.shape[-1])[questions.entries]
        for weights in np.split(table, np.cumsum(spec.sensors)[:-1], axis=1):
            weights /= weights.sum(axis=1, keepdims=True)
        return table


class Oracle(Uniform):
    """Is handed the right answers to each exam. Asked later, it recalls the last of them."""

    _recall: Callable[[], tuple[Questions, Floats]] | None = None

    def copy_answers(self, by_context: Callable[[], tuple[Questions, Floats]]) -> None:
        """`by_context` gives the exam's questions as contexts and plans, and their truth."""
        self._recall = by_context

    def answer(self, questions: Questions) -> Floats:
        answers = super().answer(questions)
        if self._recall is not None:
            known, truth = self._recall()
            lines = {pair: line for line, pair in enumerate(known.pairs)}
            for answer, pair in zip(answers, questions.pairs, strict=True):
                if pair in lines:
                    answer[:] = truth[lines[pair]]
        return answers


def one_hot(readings: np.ndarray, sensors: tuple[int, ...]) -> Floats:
    """For each line of readings, distributions that are sure of them, side by side."""
    rows = np.zeros((len(readings), sum(sensors)))
    np.put_along_axis(rows, readings + np.cumsum([0, *sensors[:-1]]), 1.0, axis=1)
    return rows
