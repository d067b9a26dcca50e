"""The E-step and the M-step of a hidden Markov model. The kernels check no bounds."""

from typing import NamedTuple

import numpy as np

from measures.checks import Floats, Ints
from measures.jit import kernel

_POOLING = 10


class Tables(NamedTuple):
    """A model's probabilities, or the expected counts that they are estimated from."""

    start: np.ndarray
    """(states,)"""
    transitions: np.ndarray
    """(actions, states, next states)"""
    emissions: np.ndarray
    """(actions + 1, sum(sensors), states), by the action that led to the state. The last entry is
    for a walk's first observation. Given the action and the state, the sensors are independent.
    """


class PackedWalks(NamedTuple):
    """Walks of any lengths, as ranges of the rows of one array."""

    rows: Ints
    """(observations, 1 + sensors): the last action, then each reading's index in `emissions`."""
    spans: Ints
    """(walks, 2): each walk's first row, and the row after its last."""

    def select(self, walks: Ints | slice) -> "PackedWalks":
        return PackedWalks(self.rows, np.ascontiguousarray(self.spans[walks]))

    @property
    def size(self) -> int:
        """The number of observations."""
        return int(np.diff(self.spans).sum())


@kernel(fastmath=True)
def _filter(model: Tables, walk: Ints, negligible: float) -> tuple[Floats, Floats, float]:
    """Return the beliefs before and after each observation of a walk, and its log likelihood."""
    start, transitions, emissions = model
    states, log_likelihood = len(start), 0.0
    predicted = np.zeros((len(walk), states), start.dtype)
    beliefs = np.empty_like(predicted)
    for t in range(len(walk)):
        action = walk[t, 0] if t else len(transitions)
        for i in range(states):
            if t == 0:
                predicted[t, i] = start[i]
            elif beliefs[t - 1, i] > negligible:
                belief = beliefs[t - 1, i]
                for j in range(states):
                    predicted[t, j] += belief * transitions[action, i, j]
        for j in range(states):
            beliefs[t, j] = predicted[t, j]
        # Normalizing after each sensor prevents underflow, however many sensors there are.
        for column in range(1, walk.shape[1]):
            reading, total = walk[t, column], start.dtype.type(0)
            for j in range(states):
                beliefs[t, j] *= emissions[action, reading, j]
                total += beliefs[t, j]
            for j in range(states):
                beliefs[t, j] /= total
            log_likelihood += np.log(total)
    return predicted, beliefs, log_likelihood


@kernel
def log_likelihoods(model: Tables, walks: PackedWalks) -> Floats:
    """Return log P(observations | actions) under `model` for each of `walks`."""
    return np.array([_filter(model, walks.rows[span[0] : span[1]], 0.0)[2] for span in walks.spans])


@kernel(fastmath=True)
def _add_counts(model: Tables, walks: PackedWalks, negligible: float, counts: Tables) -> int:
    starts, moves, readings = counts
    transitions, states, ratios = model.transitions, len(starts), np.empty_like(starts)
    work = 0
    for span in walks.spans:
        walk = walks.rows[span[0] : span[1]]
        predicted, beliefs, _ = _filter(model, walk, negligible)
        # Going back, each belief is replaced by the belief given the whole walk.
        for t in range(len(walk) - 1, -1, -1):
            action = walk[t, 0] if t else len(transitions)
            for column in range(1, walk.shape[1]):
                reading = walk[t, column]
                for j in range(states):
                    readings[action, reading, j] += beliefs[t, j]
            for j in range(states):
                ratios[j] = beliefs[t, j] / predicted[t, j]
            for i in range(states):
                if t == 0:
                    starts[i] += beliefs[t, i]
                    continue
                belief, total = beliefs[t - 1, i], starts.dtype.type(0)
                if belief > negligible:
                    work += states
                    for j in range(states):
                        both = belief * transitions[action, i, j] * ratios[j]
                        moves[action, i, j] += both
                        total += both
                beliefs[t - 1, i] = total
    return work


def expected_counts(
    model: Tables, walks: PackedWalks, negligible: float = 0.0
) -> tuple[Tables, int]:
    """The E-step, by the forward-backward algorithm.

    Args:
        model: Probabilities above 0, all float32 or all float64.
        walks: The data.
        negligible: Paths through a state are skipped where its belief is at most this. It must be
            below 1 / states.

    Returns:
        The expected counts, and the number of transitions that were weighed, which measures work.
    """
    counts = Tables(*map(np.zeros_like, model))
    return counts, _add_counts(model, walks, negligible, counts)


def first_rows(sensors: tuple[int, ...]) -> Ints:
    """Return the index in `emissions` at which each of `sensors` begins."""
    return np.cumsum((0, *sensors[:-1]))


def estimate(counts: Tables, sensors: tuple[int, ...], prior: float) -> Tables:
    """The M-step: normalize `counts`, after spreading `prior` counts over each distribution.

    Each action's emissions also get `_POOLING` times `prior` counts from those of all actions.
    """

    def normalized(emissions: Floats) -> Floats:
        totals = np.add.reduceat(emissions, first_rows(sensors), axis=-2)
        return emissions / np.repeat(totals, sensors, axis=-2)

    start, transitions = (table + prior / len(counts.start) for table in counts[:2])
    pooled = normalized(counts.emissions.sum(axis=0) + prior / max(sensors))
    emissions = normalized(counts.emissions + _POOLING * prior * pooled)
    transitions /= transitions.sum(axis=-1, keepdims=True)
    return Tables(start / start.sum(), transitions, emissions)
