"""Grows a model from one state by doubling, and keeps the size that predicts held-out walks best.

EM from a random start rarely finds long memories. A split gives a fitted model one more hidden bit
that mostly keeps its value, and EM then finds a use for it.
"""

import numpy as np

from ..interface import Spec
from .baum_welch import PackedWalks, Tables, estimate, expected_counts, log_likelihoods

_MAX_PARAMETERS = 1 << 20
_OBSERVATIONS_PER_STATE = 32
_SMALL = 32
"""A model of up to this many states is split in both ways, and grows even without progress."""
_STICKY, _FREE = 100, 1
"""The odds that the new bit keeps its value in a step, in the two ways of splitting."""
_UPDATES = 200
_WORK = 1e10
"""A split gets `_UPDATES` updates, or fewer if they would weigh more transitions than this."""
_STEP_SIZE = 0.6
_NEGLIGIBLE = 1e-4
_PRIOR = 0.01
_LEAST_GAIN = 5.0
"""In nats, summed over the held-out walks."""


def one_state(spec: Spec) -> Tables:
    """Return the model that gives all readings of a sensor the same probability."""
    shapes = (1,), (spec.actions, 1, 1), (spec.actions + 1, sum(spec.sensors), 1)
    return estimate(Tables(*(np.ones(shape, np.float32) for shape in shapes)), spec.sensors, 0)


def grow(spec: Spec, walks: PackedWalks, max_states: int, rng: np.random.Generator) -> Tables:
    """Return a model of at most `max_states` states for two or more `walks`.

    A larger model is preferred if it predicts the held-out walks better by a standard error, and
    by `_LEAST_GAIN`. Growth stops after two splits in a row that do not.
    """
    is_held_out = rng.permutation(len(walks.spans)) < np.clip(len(walks.spans) // 8, 1, 256)
    train, held_out = walks.select(~is_held_out), walks.select(is_held_out)
    best = model = _estimate(expected_counts(one_state(spec), train)[0], spec, _PRIOR)
    best_scores = log_likelihoods(best, held_out)
    while (states := 2 * len(model.start)) <= min(max_states, walks.size / _OBSERVATIONS_PER_STATE):
        is_too_large = spec.actions * states * (states + sum(spec.sensors)) > _MAX_PARAMETERS
        if is_too_large or states > max(2 * _SMALL, 4 * len(best.start)):
            break
        ways = (_STICKY, _FREE) if states <= _SMALL else (_STICKY,)
        tried = [_stepwise_em(_split(model, spec, odds, rng), spec, train, rng) for odds in ways]
        scores = np.array([log_likelihoods(candidate, held_out) for candidate in tried])
        winner = scores.sum(axis=1).argmax()
        model, gains = tried[winner], scores[winner] - best_scores
        if gains.sum() > max(gains.std() * len(gains) ** 0.5, _LEAST_GAIN):
            best, best_scores = model, scores[winner]
    return best


def refine(model: Tables, spec: Spec, walks: PackedWalks) -> Tables:
    """Return `model` after passes of EM over all of `walks`: two, or up to 64 if they are cheap."""
    passes = _WORK / 50 / (walks.size * (len(model.start) + 10) ** 2)
    for _ in range(int(np.clip(passes, 2, 64))):
        model = _estimate(expected_counts(model, walks, _NEGLIGIBLE)[0], spec, 10 * _PRIOR)
    return model


def _estimate(counts: Tables, spec: Spec, prior: float) -> Tables:
    # There are few first steps, so we assume that walks also start where they spend their time.
    visits = counts.emissions.sum(axis=(0, 1)) + prior
    start = counts.start + visits / visits.mean()
    return estimate(counts._replace(start=start), spec.sensors, prior)


def _split(model: Tables, spec: Spec, odds: float, rng: np.random.Generator) -> Tables:
    """Return a model with two noisy copies of each state. `odds` is `_STICKY` or `_FREE`."""
    states = len(model.start)
    transitions = np.kron([[odds, 1], [1, odds]], model.transitions + 1e-3 / states)
    transitions *= rng.exponential(size=transitions.shape)
    # A large model has told the readings apart already, so its copies should differ in memory.
    emissions = np.tile(model.emissions, 2) + 1e-3
    emissions *= rng.gamma(2 * states if odds == _STICKY else 1, size=emissions.shape[1:])
    tables = np.tile(model.start, 2), transitions, emissions
    return estimate(Tables(*(table.astype(np.float32) for table in tables)), spec.sensors, 1e-5)


def _stepwise_em(model: Tables, spec: Spec, walks: PackedWalks, rng: np.random.Generator) -> Tables:
    """Run EM on a moving average of the counts of small batches of walks."""
    count, size = len(walks.spans), walks.size
    batch = min(count, max(2048, 32 * len(model.start)) * count // size + 1)
    updates, progress, step, average = min(_UPDATES, size / 40), 0.0, _STEP_SIZE, None
    while progress < 1:
        chosen = walks.select(rng.choice(count, batch, replace=False))
        counts, work = expected_counts(model, chosen, _NEGLIGIBLE)
        if progress > 0.7:  # From here on the batches count equally, which averages out noise.
            step /= 1 + step
        pairs = zip(average or counts, counts, strict=True)
        average = Tables(*(old + step * (new - old) for old, new in pairs))
        model = _estimate(average, spec, _PRIOR)
        progress += max(1 / updates, work / _WORK)
    return model
