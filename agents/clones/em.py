"""The forward-backward pass of EM, with beam pruning. It visits only likely clones."""

from typing import NamedTuple

import numpy as np

from measures.checks import Floats, Ints
from measures.jit import kernel, lean_kernel

from .graph import SparseHmm

_BUFFER_SIZE = 1 << 18
"""The number of belief entries that a pass holds in memory at once."""
_ESCAPE_MARGIN = 100
"""An escape's probability is spread over many clones, so it must exceed the beam by this factor."""


class BeliefBuffer(NamedTuple):
    """Sparse beliefs, stored one after another in these arrays."""

    clones: Ints
    weights: Floats
    predicted: Floats
    """Each clone's probability before conditioning on the symbol."""
    scratch: Floats
    """A zero for each clone of the model."""
    beam: float
    """A clone is dropped if its probability is below this fraction of the best clone's."""


def belief_buffer(entries: int, model: SparseHmm, beam: float) -> BeliefBuffer:
    """Allocate `entries` entries, plus one full belief of `model`, with this `beam`."""
    size = len(model.emits)
    entries += size
    return BeliefBuffer(
        np.empty(entries, np.int64), np.empty(entries), np.empty(entries), np.zeros(size), beam
    )


@kernel(inline="always")
def _emission_prob(confusion: Floats, emission: int, symbol: int) -> float:
    return confusion[symbol, emission] if len(confusion) else (1.0 if emission == symbol else 0.0)


@kernel(inline="always")
def filter_step(
    model: SparseHmm, beliefs: BeliefBuffer, span: tuple[int, int, int], action: int, symbol: int
) -> tuple[int, float]:
    """Advance one belief by one step.

    Args:
        model: The HMM.
        beliefs: Holds the old belief and receives the new one.
        span: Where the old belief starts, where it ends, and where the new one is to start.
        action: The action taken. If it is negative, the belief restarts from the prior.
        symbol: The symbol observed.

    Returns:
        Where the new belief ends, and the probability of the symbol.
    """
    actions, emits, first_clone, first_edge, targets, probs, escapes, prior, confusion = model
    clones, weights, predicted, scratch, beam = beliefs
    start = end = span[2]
    escaped, best = 1.0, 0.0
    if action >= 0:
        escaped = 0.0
        for entry in range(span[0], span[1]):
            row = clones[entry] * actions + action
            escaped += weights[entry] * escapes[row]
            for edge in range(first_edge[row], first_edge[row + 1]):
                target, flow = targets[edge], weights[entry] * probs[edge]
                emitted = _emission_prob(confusion, emits[target], symbol)
                if flow * emitted > 0:
                    if scratch[target] == 0:
                        clones[end] = target
                        end += 1
                    scratch[target] += flow
                    best = max(best, scratch[target] * emitted)

    # Clones that no edge leads to are only considered if the edges explain the symbol badly.
    if escaped > best * beam * _ESCAPE_MARGIN:
        low, high = first_clone[symbol], first_clone[symbol + 1]
        if len(confusion):
            low, high = 0, len(emits)
        for target in range(low, high):
            weight = escaped * prior[target] * _emission_prob(confusion, emits[target], symbol)
            if scratch[target] == 0 and weight > best * beam:
                clones[end] = target
                end += 1
                best = max(best, weight)

    kept, total = start, 0.0
    for entry in range(start, end):
        target = clones[entry]
        before = scratch[target] + escaped * prior[target]
        weight = before * _emission_prob(confusion, emits[target], symbol)
        scratch[target] = 0
        if weight > best * beam:
            clones[kept], weights[kept], predicted[kept] = target, weight, before
            kept += 1
            total += weight
    for entry in range(start, kept):
        weights[entry] /= total
    return kept, total


class EStep(NamedTuple):
    """The result of one forward-backward pass."""

    counts: Floats
    """The expected count of each edge."""
    path: Ints
    """A likely clone for each step."""
    likelihoods: Floats
    """The probability of each step's symbol, given those before it."""
    beliefs: int = 0
    """The number of clones in the beam, summed over the steps."""


def e_step(model: SparseHmm, actions: Ints, symbols: Ints, beam: float = 1e-3) -> EStep:
    """Run forward-backward. If the beliefs do not fit in memory, it works in segments.

    Args:
        model: The HMM.
        actions: The action that led to each symbol, shape (steps,).
        symbols: Shape (steps,).
        beam: The pruning threshold, relative to the best clone.
    """
    steps = len(actions)
    fit = EStep(np.zeros(len(model.targets)), np.empty(steps, np.int64), np.empty(steps))
    beliefs = belief_buffer(min(_BUFFER_SIZE, steps * len(model.emits)), model, beam)
    done = held = 0
    while done < steps:
        rest = EStep(fit.counts, fit.path[done:], fit.likelihoods[done:])
        bounds = np.zeros(steps - done + 1, np.int64)
        taken = _forward(model, beliefs, actions[done:], symbols[done:], bounds, rest)
        bounds = bounds[: taken + 1]
        _backward(model, beliefs, actions[done:], bounds, rest)
        done, held = done + taken, held + int(bounds[-1])
    return fit._replace(beliefs=held)


@lean_kernel
def _forward(
    model: SparseHmm, beliefs: BeliefBuffer, actions: Ints, symbols: Ints, bounds: Ints, fit: EStep
) -> int:
    """Filter until the buffer is full. Step t's belief is at `bounds[t]:bounds[t + 1]`."""
    likelihoods = fit.likelihoods
    buffer = len(beliefs.clones) - len(model.emits)
    step = start = end = 0
    while step < len(actions) and end <= buffer:
        action = actions[step] if step else -1
        span, start = (start, end, end), end
        end, likelihoods[step] = filter_step(model, beliefs, span, action, symbols[step])
        step += 1
        bounds[step] = end
    return step


@lean_kernel
def _backward(
    model: SparseHmm, beliefs: BeliefBuffer, actions: Ints, bounds: Ints, fit: EStep
) -> None:
    """Turn the filtered weights into smoothed ones, counting edges and tracing a path back."""
    first_edge, targets, probs = model.first_edge, model.targets, model.probs
    clones, weights, predicted, ratios, _ = beliefs
    counts, path, last = fit.counts, fit.path, len(bounds) - 2
    for step in range(last, -1, -1):
        action = actions[step + 1] if step < last else -1
        later = range(bounds[step + 1], bounds[min(step + 2, last + 1)])
        landed, best = 0.0, -1.0
        for entry in later:
            ratios[clones[entry]] = weights[entry] / predicted[entry]
            landed += ratios[clones[entry]] * model.prior[clones[entry]]
        for entry in range(bounds[step], bounds[step + 1]):
            weight = onward = weights[entry]
            if action >= 0:
                row = clones[entry] * model.actions + action
                smoothed = weight * model.escapes[row] * landed
                onward = weight * model.escapes[row] * model.prior[path[step + 1]]
                for edge in range(first_edge[row], first_edge[row + 1]):
                    flow = weight * probs[edge]
                    counts[edge] += flow * ratios[targets[edge]]
                    smoothed += flow * ratios[targets[edge]]
                    if targets[edge] == path[step + 1]:
                        onward += flow
                weights[entry] = smoothed
            if onward > best:
                best, path[step] = onward, clones[entry]
        for entry in later:
            ratios[clones[entry]] = 0
