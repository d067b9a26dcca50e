"""What a predictor is asked, in bulk, and how it says which answers have changed."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from .interface import Context, Floats, Ints, Plan, Spec
from .keys import keys_along, weights_for


class Questions:
    """Pairs of a context and a plan.

    `lines` has a line for each context: readings, action, readings and so on. An *entry* is
    `context * plans + plan`, and `entries` says which are asked: by default, all.
    """

    def __init__(self, spec: Spec, lines: np.ndarray, entries: Ints | None = None) -> None:
        self.spec, self.lines = spec, lines
        self.entries = np.arange(len(lines) * len(spec.plans)) if entries is None else entries

    @cached_property
    def keys(self) -> Ints:
        """[context, depth]: the key of each context's last steps."""
        spec, length = self.spec, self.spec.memory + 1
        observations, actions = as_steps(self.lines, spec)
        endings = np.zeros(len(actions), np.int64)
        weights = weights_for(spec.sensors, spec.actions, spec.memory)
        return keys_along(observations, actions, endings, weights)[length - 1 :: length].copy()

    @cached_property
    def contexts(self) -> list[Context]:
        return [self.spec.context_of(line) for line in self.lines.tolist()]

    @cached_property
    def pairs(self) -> list[tuple[Context, Plan]]:
        """Each entry that is asked, as `predict` takes it."""
        contexts, plans = self.contexts, self.spec.plans
        return [(contexts[e // len(plans)], plans[e % len(plans)]) for e in self.entries.tolist()]


def lines_at(observations: np.ndarray, actions: Ints, steps: Ints, spec: Spec) -> np.ndarray:
    """The contexts in which these steps of a trail began, as lines."""
    window = steps[:, None] + np.arange(-spec.memory, 1)
    parts = np.concatenate([observations[window], actions[window, None]], axis=2, dtype=np.int32)
    return parts.reshape(len(steps), -1)[:, :-1]


def as_steps(lines: np.ndarray, spec: Spec) -> tuple[np.ndarray, Ints]:
    """The observations of these contexts, end to end, and the action after each (0 at the end)."""
    steps = np.zeros((len(lines), lines.shape[1] + 1), dtype=np.int32)
    steps[:, :-1] = lines
    steps = steps.reshape(-1, len(spec.sensors) + 1)
    return steps[:, :-1].copy(), steps[:, -1].astype(np.int64)


class Changes(NamedTuple):
    """New predictions for some entries, in order of time. A block's first step has time 1."""

    times: Ints
    entries: Ints
    predictions: Floats

    @classmethod
    def none(cls, spec: Spec) -> "Changes":
        empty = np.empty(0, dtype=np.int64)
        return cls(empty, empty, np.empty((0, sum(spec.sensors))))


class Watch:
    """Where a predictor that learns a block leaves its `changes` to some questions' answers."""

    most_changes = 1
    """How many answers one example can change."""

    def __init__(self, questions: Questions) -> None:
        self.changes = Changes.none(questions.spec)
