"""The Kullback-Leibler divergence and its inverse, the S0 of Rose (2013)."""

import numpy as np
from numpy.typing import ArrayLike

from .checks import Floats, distributions


def kl(p: ArrayLike, q: ArrayLike) -> Floats:
    """KL(p || q) in nats over the last axis: what is lost when `q` stands in for the truth `p`.

    `p` and `q` have shape (..., values) and broadcast; the result has shape (...). It is never
    negative, and infinite where `q` rules out something that `p` allows.
    """
    p, q = distributions(p, "p"), distributions(q, "q")
    if p.shape[-1] != q.shape[-1]:
        raise ValueError(f"p has {p.shape[-1]} values in each row, but q has {q.shape[-1]}")
    p, q = (x / x.sum(axis=-1, keepdims=True) for x in (p, q))
    with np.errstate(all="ignore"):
        gap = q - p
        log_ratio = np.where(np.abs(gap) < p / 2, np.log1p(gap / p), np.log(q) - np.log(p))
        # The gaps sum to 0. With them no term is negative, so a tiny KL is not lost in rounding.
        terms = np.where(p > 0, gap - p * log_ratio, q)
    return np.maximum(terms, 0).sum(axis=-1)


def s0(p: ArrayLike, q: ArrayLike) -> Floats:
    """S0 = 1 / KL(p || q): infinite for a perfect model, which Rose calls Enlightenment."""
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / kl(p, q)
