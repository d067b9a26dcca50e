"""The forward-backward pass of EM. It visits only clones that are likely and edges that exist."""

from typing import NamedTuple

import numpy as np

from measures.checks import Floats, Ints
from measures.jit import kernel, lean_kernel

from .model import Model

_ROOM = 1 << 18
"""The entries of belief that a pass holds at once."""
_SURPRISE = 100
"""An escape's share is spread over many clones, so it must be this far above the beam."""


class Beliefs(NamedTuple):
    """Sparse beliefs, end to end: each is a stretch of these arrays."""

    clones: Ints
    weights: Floats
    arrivals: Floats
    """Each clone's probability before its symbol was seen."""
    scratch: Floats
    """A zero for each clone of the model."""
    beam: float
    """A clone is dropped when it is this much less likely than the best."""


def room_for(entries: int, model: Model, beam: float) -> Beliefs:
    size = len(model.homes)
    entries += size
    return Beliefs(
        np.empty(entries, np.int64), np.empty(entries), np.empty(entries), np.zeros(size), beam
    )


@kernel(inline="always")
def _shows(confusion: Floats, home: int, symbol: int) -> float:
    return confusion[symbol, home] if len(confusion) else (1.0 if home == symbol else 0.0)


@kernel(inline="always")
def advance(
    model: Model, beliefs: Beliefs, span: tuple[int, int, int], action: int, symbol: int
) -> tuple[int, float]:
    """Take the belief from `span[0]` to `span[1]` one step on, and write it from `span[2]`.

    Returns where the new belief ends, and the probability of the symbol.
    """
    actions, homes, first_clone, first_edge, targets, chances, escapes, landing, confusion = model
    clones, weights, arrivals, scratch, beam = beliefs
    start = end = span[2]
    escaped, best = 1.0, 0.0
    if action >= 0:
        escaped = 0.0
        for entry in range(span[0], span[1]):
            row = clones[entry] * actions + action
            escaped += weights[entry] * escapes[row]
            for edge in range(first_edge[row], first_edge[row + 1]):
                target, flow = targets[edge], weights[entry] * chances[edge]
                shown = _shows(confusion, homes[target], symbol)
                if flow * shown > 0:
                    if scratch[target] == 0:
                        clones[end] = target
                        end += 1
                    scratch[target] += flow
                    best = max(best, scratch[target] * shown)

    # Only a surprise makes it worth looking at the clones that no edge led to.
    if escaped > best * beam * _SURPRISE:
        low, high = first_clone[symbol], first_clone[symbol + 1]
        if len(confusion):
            low, high = 0, len(homes)
        for target in range(low, high):
            weight = escaped * landing[target] * _shows(confusion, homes[target], symbol)
            if scratch[target] == 0 and weight > best * beam:
                clones[end] = target
                end += 1
                best = max(best, weight)

    kept, total = start, 0.0
    for entry in range(start, end):
        target = clones[entry]
        arrival = scratch[target] + escaped * landing[target]
        weight = arrival * _shows(confusion, homes[target], symbol)
        scratch[target] = 0
        if weight > best * beam:
            clones[kept], weights[kept], arrivals[kept] = target, weight, arrival
            kept += 1
            total += weight
    for entry in range(start, kept):
        weights[entry] /= total
    return kept, total


class Fit(NamedTuple):
    """What one pass finds."""

    counts: Floats
    """How often each edge is expected to have been taken."""
    path: Ints
    """A likely clone for each step."""
    likelihoods: Floats
    """The probability of each step's symbol, given those before it."""
    beliefs: int = 0
    """How many clones were thought possible, summed over the steps."""


def expect(model: Model, actions: Ints, symbols: Ints, beam: float = 1e-3) -> Fit:
    """The E step. A life whose beliefs do not fit in memory is taken in stretches."""
    steps = len(actions)
    fit = Fit(np.zeros(len(model.targets)), np.empty(steps, np.int64), np.empty(steps))
    beliefs = room_for(min(_ROOM, steps * len(model.homes)), model, beam)
    done = held = 0
    while done < steps:
        rest = Fit(fit.counts, fit.path[done:], fit.likelihoods[done:])
        bounds = np.zeros(steps - done + 1, np.int64)
        taken = _forward(model, beliefs, actions[done:], symbols[done:], bounds, rest)
        bounds = bounds[: taken + 1]
        _backward(model, beliefs, actions[done:], bounds, rest)
        done, held = done + taken, held + int(bounds[-1])
    return fit._replace(beliefs=held)


@lean_kernel
def _forward(
    model: Model, beliefs: Beliefs, actions: Ints, symbols: Ints, bounds: Ints, fit: Fit
) -> int:
    """Filter until the room runs out. The belief of step t lies from bound t to bound t + 1."""
    likelihoods = fit.likelihoods
    room = len(beliefs.clones) - len(model.homes)
    step = start = end = 0
    while step < len(actions) and end <= room:
        action = actions[step] if step else -1
        span, start = (start, end, end), end
        end, likelihoods[step] = advance(model, beliefs, span, action, symbols[step])
        step += 1
        bounds[step] = end
    return step


@lean_kernel
def _backward(model: Model, beliefs: Beliefs, actions: Ints, bounds: Ints, fit: Fit) -> None:
    """Turn the filtered weights into smoothed ones, counting edges and tracing a path back."""
    first_edge, targets, chances = model.first_edge, model.targets, model.chances
    clones, weights, arrivals, ratios, _ = beliefs
    counts, path, last = fit.counts, fit.path, len(bounds) - 2
    for step in range(last, -1, -1):
        action = actions[step + 1] if step < last else -1
        later = range(bounds[step + 1], bounds[min(step + 2, last + 1)])
        landed, best = 0.0, -1.0
        for entry in later:
            ratios[clones[entry]] = weights[entry] / arrivals[entry]
            landed += ratios[clones[entry]] * model.landing[clones[entry]]
        for entry in range(bounds[step], bounds[step + 1]):
            weight = onward = weights[entry]
            if action >= 0:
                row = clones[entry] * model.actions + action
                smoothed = weight * model.escapes[row] * landed
                onward = weight * model.escapes[row] * model.landing[path[step + 1]]
                for edge in range(first_edge[row], first_edge[row + 1]):
                    flow = weight * chances[edge]
                    counts[edge] += flow * ratios[targets[edge]]
                    smoothed += flow * ratios[targets[edge]]
                    if targets[edge] == path[step + 1]:
                        onward += flow
                weights[entry] = smoothed
            if onward > best:
                best, path[step] = onward, clones[entry]
        for entry in later:
            ratios[clones[entry]] = 0
