"""Exact sums over all states of a machine."""

import numpy as np

from measures.checks import Floats

MAX_TERMS = 2**25
"""The limit on 2**(visible + smaller hidden group) × all units. It keeps memory under 1 GB."""


class Enumeration:
    """Exact inference by listing the states of the visible units and the smaller hidden group.

    Given those, the units of the larger group are independent and are summed out in closed form.

    Args:
        couplings: `Machine.parameters` divided by the temperature.
        visible: The number of visible units.
    """

    def __init__(self, couplings: Floats, visible: int) -> None:
        first, second = len(couplings) - 1, couplings.shape[1] - 1 - visible
        listed, units = visible + min(first, second), visible + first + second
        if 2**listed * units > MAX_TERMS:
            raise ValueError(
                f"{visible} + {first} + {second} units are too many for an exact sum: 2^(visible + "
                f"smaller hidden group) × all units must be at most {MAX_TERMS:,}"
            )
        self._lists_middle = first < second
        states = _all_states(listed)
        self._seen, self._hidden = states[:visible], states[visible:]
        weights = couplings[:-1, :-1]
        middle_biases, outer_biases = couplings[:-1, -1], couplings[-1, :-1]
        if self._lists_middle:
            self._fields = weights[:, visible:].T @ self._hidden + outer_biases[visible:, None]
            inputs = weights[:, :visible] @ self._seen + middle_biases[:, None]
            logs = outer_biases[:visible] @ self._seen + (inputs * self._hidden).sum(axis=0)
        else:
            self._fields = weights @ states + middle_biases[:, None]
            logs = outer_biases @ states
        self._softplus = np.maximum(self._fields, 0) + np.log1p(np.exp(-np.abs(self._fields)))
        logs = (logs + self._softplus.sum(axis=0)).reshape(2**visible, -1)
        self._hidden_given_visible, visible_logs = _normalize(logs)
        self.visible: Floats = _normalize(visible_logs)[0]
        """The probability of each visible pattern."""

    def correlations(self, pattern_weights: Floats) -> Floats:
        """Sum the correlations under each clamped visible pattern, weighted by
        `pattern_weights`.
        """
        shares = (pattern_weights[:, None] * self._hidden_given_visible).ravel()
        means = np.exp(self._fields - self._softplus)
        middle, second = (self._hidden, means) if self._lists_middle else (means, self._hidden)
        return correlations(middle, np.concatenate([self._seen, second]), shares)


def correlations(middle: np.ndarray, outer: np.ndarray, shares: Floats | None = None) -> Floats:
    """Average the products of middle and outer units over states.

    Args:
        middle: Shape (middle units, states).
        outer: Shape (outer units, states).
        shares: The weight of each state. By default they are equal.

    Returns:
        An array laid out like `Machine.parameters`.
    """
    weighted = with_bias(outer) * (1 / outer.shape[1] if shares is None else shares)
    return with_bias(middle) @ weighted.T


def with_bias(states: np.ndarray) -> Floats:
    """Append a row of ones to `states`, shape (units, states)."""
    return np.concatenate([states, np.ones((1, states.shape[1]))])


def _all_states(units: int) -> Floats:
    """Shape (units, 2**units), in counting order."""
    return np.indices((2,) * units, dtype=np.float64).reshape(units, -1)


def _normalize(logs: Floats) -> tuple[Floats, Floats]:
    """The distributions with these log weights over the last axis, and the logs of their sums."""
    largest = logs.max(axis=-1, keepdims=True)
    weights = np.exp(logs - largest)
    sums = weights.sum(axis=-1, keepdims=True)
    return weights / sums, (largest + np.log(sums))[..., 0]
