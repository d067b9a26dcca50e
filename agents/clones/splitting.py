"""Splitting: EM looks for what the past tells about the future beyond the present clone."""

import numpy as np

from measures.checks import Floats, Ints
from measures.jit import kernel

from .graph import Graph

_PARTS = 2
_PASSES = 50
_STICKINESS = (0, 2, 8)
_TINY = 1e-50


def split(graph: Graph, rng: np.random.Generator) -> Graph:
    """Cut every clone into parts, and let EM share out its visits. Most cuts will be of no use."""
    edges = len(graph.edges)
    # Parts start out sticky, since a place that was mistaken for another has neighbours that were.
    counts = rng.exponential(size=(edges + 1, _PARTS, _PARTS))
    counts += rng.choice(_STICKINESS) * np.eye(_PARTS)
    counts *= np.append(graph.counts, 1)[:, None, None] / counts.sum(axis=(1, 2), keepdims=True)
    rows = np.append(graph.rows, len(graph.tries))
    chances, forward = np.empty_like(counts), np.ones((len(graph.path), _PARTS))
    for _ in range(_PASSES):
        _normalise(counts, rows, chances)
        _forward(chances, graph.taken, forward)
        _backward(chances, graph.taken, forward, counts)
    return graph.refined(_trace(chances, graph.taken, forward))


# With the clone at each step held fixed, EM over its parts is dense and tiny. The tables are
# [edge, from part, to part], and the messages are rescaled only before they would underflow.


@kernel(fastmath=True)
def _forward(chances: Floats, taken: Ints, forward: Floats) -> None:
    for step, edge in enumerate(taken):
        total = 0.0
        for j in range(_PARTS):
            weight = 0.0
            for i in range(_PARTS):
                weight += forward[step, i] * chances[edge, i, j]
            forward[step + 1, j] = weight
            total += weight
        if total < _TINY:
            for j in range(_PARTS):
                forward[step + 1, j] /= _TINY


@kernel(fastmath=True)
def _backward(chances: Floats, taken: Ints, forward: Floats, counts: Floats) -> None:
    later, earlier = np.ones(_PARTS), np.ones(_PARTS)
    for step in range(len(taken) - 1, -1, -1):
        edge, total, size = taken[step], 0.0, 0.0
        for i in range(_PARTS):
            weight = 0.0
            for j in range(_PARTS):
                weight += chances[edge, i, j] * later[j]
            earlier[i] = weight
            total += forward[step, i] * weight
            size += weight
        for i in range(_PARTS):
            share = forward[step, i] / total
            for j in range(_PARTS):
                counts[edge, i, j] += share * chances[edge, i, j] * later[j]
        for i in range(_PARTS):
            later[i] = earlier[i]
        if size < _TINY:
            for i in range(_PARTS):
                later[i] /= _TINY


@kernel
def _trace(chances: Floats, taken: Ints, forward: Floats) -> Ints:
    """From the last step back, the part that most likely led to the next one."""
    parts = np.zeros(len(forward), np.int64)
    for step in range(len(taken), -1, -1):
        best = 0.0
        for i in range(_PARTS):
            weight = forward[step, i]
            if step < len(taken):
                weight *= chances[taken[step], i, parts[step + 1]]
            if weight > best:
                best, parts[step] = weight, i
    return parts


@kernel
def _normalise(counts: Floats, rows: Ints, chances: Floats) -> None:
    """The M step, which also clears the counts. Squashing small ones makes the parts decisive."""
    totals = np.zeros((rows[-1] + 1, _PARTS))
    for edge in range(len(rows)):
        for i in range(_PARTS):
            for j in range(_PARTS):
                count = counts[edge, i, j]
                chances[edge, i, j] = count * count / (count + 0.5) + 1e-3
                totals[rows[edge], i] += count + 1e-2
                counts[edge, i, j] = 0
    for edge in range(len(rows)):
        for i in range(_PARTS):
            for j in range(_PARTS):
                chances[edge, i, j] /= totals[rows[edge], i]
