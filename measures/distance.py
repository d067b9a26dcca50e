"""The Hellinger distance: Eq. 1 of Gamez (2021)."""

import numpy as np
from numpy.typing import ArrayLike

from .checks import Floats, distributions
from .jit import kernel

Index = np.uint64


@kernel(inline="always")
def squared_gap(a: Floats, a_start: Index, b: Floats, b_start: Index, length: Index) -> float:
    """The sum in Eq. 1, over two stretches of square roots."""
    total, offset = 0.0, np.uint64(0)
    while offset < length:
        gap = a[a_start + offset] - b[b_start + offset]
        total += gap * gap
        offset += np.uint64(1)
    return total


@kernel(inline="always")
def distance_of(gap: float) -> float:
    return min(np.sqrt(gap / 2), 1.0)


@kernel
def _distances(root_p: Floats, root_q: Floats, values: int) -> Floats:
    distances = np.empty(len(root_p) // values)
    for row in range(len(distances)):
        start = np.uint64(row * values)
        distances[row] = distance_of(squared_gap(root_p, start, root_q, start, np.uint64(values)))
    return distances


def hellinger(p: ArrayLike, q: ArrayLike) -> Floats:
    """The Hellinger distance over the last axis: 0 for equal distributions, 1 for disjoint ones.

    `p` and `q` have shape (..., values) and broadcast; the result has shape (...).
    """
    p, q = distributions(p, "p"), distributions(q, "q")
    if p.shape[-1] != q.shape[-1]:
        raise ValueError(f"p has {p.shape[-1]} values in each row, but q has {q.shape[-1]}")
    shape = np.broadcast_shapes(p.shape, q.shape)
    root_p, root_q = (np.sqrt(np.broadcast_to(rows, shape)).ravel() for rows in (p, q))
    return _distances(root_p, root_q, shape[-1]).reshape(shape[:-1])[()]
