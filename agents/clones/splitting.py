"""Splitting: EM looks for what the past tells about the future beyond the present clone."""

import numpy as np

from measures.jit import kernel

from ..interface import Floats, Ints
from .graph import Graph

_PARTS = 2
_PASSES = 50
_STICKINESS = (0, 2, 8)


def split(graph: Graph, rng: np.random.Generator) -> Graph:
    """Cut every clone into parts, and let EM share out its visits. Most cuts will be of no use."""
    edges = len(graph.edges)
    # Parts start out sticky, since a place that was mistaken for another has neighbours that were.
    counts = rng.exponential(size=(edges + 1, _PARTS, _PARTS))
    counts += rng.choice(_STICKINESS) * np.eye(_PARTS)
    counts *= np.append(graph.counts, 1)[:, None, None] / counts.sum(axis=(1, 2), keepdims=True)
    rows = np.append(graph.rows, len(graph.tries))
    parts = _share_out(counts, rows, graph.taken, _PASSES)
    return graph.refined(parts)


@kernel(fastmath=True)
def _share_out(counts: Floats, rows: Ints, taken: Ints, passes: int) -> Ints:
    """Dense EM over the parts, with `counts[edge, from, to]`. Returns a part for each step."""
    steps = len(taken)
    chances = np.empty_like(counts)
    forward = np.ones((steps + 1, _PARTS))
    backward, earlier = np.empty(_PARTS), np.empty(_PARTS)
    for _ in range(passes):
        _normalise(counts, rows, chances)
        for step in range(steps):
            edge, total = taken[step], 0.0
            for j in range(_PARTS):
                weight = 0.0
                for i in range(_PARTS):
                    weight += forward[step, i] * chances[edge, i, j]
                forward[step + 1, j] = weight
                total += weight
            if total < 1e-50:
                for j in range(_PARTS):
                    forward[step + 1, j] *= 1e50
        backward[:] = 1
        for step in range(steps - 1, -1, -1):
            edge, total = taken[step], 0.0
            for i in range(_PARTS):
                weight = 0.0
                for j in range(_PARTS):
                    weight += chances[edge, i, j] * backward[j]
                earlier[i] = weight
                total += forward[step, i] * weight
            for i in range(_PARTS):
                share = forward[step, i] / total
                for j in range(_PARTS):
                    counts[edge, i, j] += share * chances[edge, i, j] * backward[j]
            size = 0.0
            for i in range(_PARTS):
                backward[i] = earlier[i]
                size += earlier[i]
            if size < 1e-50:
                for i in range(_PARTS):
                    backward[i] *= 1e50

    parts = np.zeros(steps + 1, np.int64)
    for step in range(steps, -1, -1):
        best = 0.0
        for i in range(_PARTS):
            weight = forward[step, i]
            if step < steps:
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
