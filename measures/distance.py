"""The Hellinger distance: Eq. 1 of Gamez (2021)."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .checks import Floats, distributions, in_order_of
from .jit import kernel


@kernel(inline="always")
def distance_of(gap: Any) -> Any:
    """H, from the sum of the squared gaps between two rows' square roots."""
    return np.minimum(np.sqrt(gap / 2), 1.0)


def hellinger(p: ArrayLike, q: ArrayLike) -> Floats:
    """The Hellinger distance over the last axis: 0 for equal distributions, 1 for disjoint ones.

    `p` and `q` have shape (..., values) and broadcast; the result has shape (...).
    """
    p, q = distributions(in_order_of(p, q), "p"), distributions(q, "q")
    if p.shape[-1] != q.shape[-1]:
        raise ValueError(f"p has {p.shape[-1]} values in each row, but q has {q.shape[-1]}")
    gaps = np.square(np.sqrt(p) - np.sqrt(q)).sum(axis=-1)
    return distance_of(np.ravel(gaps)).reshape(gaps.shape)[()]
