"""The Hellinger distance: Eq. 1 of Gamez (2021)."""

import numpy as np
from numpy.typing import ArrayLike

from ._checks import Floats, distributions
from ._jit import kernel


@kernel(inline="always")
def row_distance(p: Floats, p_row: int, root_q: Floats, q_row: int, start: int, stop: int) -> float:
    """H between columns `start:stop` of two rows. Q comes as square roots, to be used again."""
    total = 0.0
    for column in range(start, stop):
        gap = np.sqrt(p[p_row, column]) - root_q[q_row, column]
        total += gap * gap
    return min(np.sqrt(total / 2), 1.0)


@kernel
def _distances(p: Floats, root_q: Floats) -> Floats:
    distances = np.empty(len(p))
    for row in range(len(p)):
        distances[row] = row_distance(p, row, root_q, row, 0, p.shape[1])
    return distances


def hellinger(p: ArrayLike, q: ArrayLike) -> Floats:
    """The Hellinger distance over the last axis: 0 for equal distributions, 1 for disjoint ones.

    `p` and `q` have shape (..., values) and broadcast; the result has shape (...).
    """
    p, q = distributions(p, "p"), distributions(q, "q")
    if p.shape[-1] != q.shape[-1]:
        raise ValueError(f"p has {p.shape[-1]} values in each row, but q has {q.shape[-1]}")
    shape = np.broadcast_shapes(p.shape, q.shape)
    p, root_q = (np.broadcast_to(x, shape).copy().reshape(-1, shape[-1]) for x in (p, np.sqrt(q)))
    return _distances(p, root_q).reshape(shape[:-1])[()]
