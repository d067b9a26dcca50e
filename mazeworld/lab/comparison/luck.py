"""Verdicts about an agent that may have a seed of its own, so that all its runs share one luck."""

import numpy as np

_LEVEL = 0.05


def beyond_own_luck(totals: np.ndarray, ignores_seed: np.ndarray, learns: np.ndarray) -> np.ndarray:
    """Which pairs of agents are further apart than one lucky seed would explain.

    An agent that ignores the seed counts as a single run. It must lie outside the range in which
    one more run of the other agent is expected. Between two such agents there is no such range.

    Args:
        totals: Each seed's figure, with shape (seeds, agents).
        ignores_seed: Bools with shape (agents,).
        learns: The same for whether its walk matters. If not, its score owes nothing to luck.

    Returns:
        Bools with shape (agents, agents). They are true for two agents that follow the seed.
    """
    seeds, agents = totals.shape
    if not ignores_seed.any() or seeds < 2 or agents < 2:
        return np.ones((agents, agents), dtype=np.bool_)
    from scipy.special import stdtrit

    quantile = stdtrit(seeds - 1, 1 - _LEVEL / (agents * (agents - 1)))
    with np.errstate(invalid="ignore"):  # A figure that was never reached is infinite.
        means, spreads = totals.mean(axis=0), totals.std(axis=0, ddof=1)
        is_outside = abs(means[:, None] - means) > quantile * spreads * np.sqrt(1 + 1 / seeds)
    holds_for_row = ~ignores_seed[:, None] | ((is_outside | ~learns[:, None]) & ~ignores_seed)
    return holds_for_row & holds_for_row.T
