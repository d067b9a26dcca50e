"""Gibbs sampling of many chains at once.

The visible units and the second hidden group, together the *outer* units, touch only the first
hidden group, the *middle* units. So all of one side can be drawn at once, given the other side.
That is one matrix product, then a loop over chains with no call or branch, which compiles to SIMD.
"""

import numpy as np
from numpy.typing import NDArray

from measures.jit import kernel

Singles = NDArray[np.float32]
Bits = NDArray[np.uint8]

_CHAINS_AT_ONCE = 256
_GOLDEN_STEP = np.uint64(0x9E3779B97F4A7C15)


@kernel(inline="always")
def _uniform(counter: np.uint64) -> np.float32:
    """SplitMix64 (Steele, Lea and Flood 2014), cut to 23 bits strictly between 0 and 1."""
    mixed = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return (np.float32(np.int32(mixed >> np.uint64(41))) + np.float32(0.5)) * np.float32(2.0**-23)


@kernel(inline="always")
def _odds(field: np.float32) -> np.float32:
    """exp(field) to a few parts in a million: a power of two times a short Taylor series."""
    field = min(max(field, np.float32(-20)), np.float32(20))
    biased_exponent = np.int32(field * np.float32(1 / np.log(2)) + np.float32(127.5))
    x = field - np.float32(biased_exponent - 127) * np.float32(np.log(2))
    tail = np.float32(1 / 6) + x * (np.float32(1 / 24) + x * np.float32(1 / 120))
    series = np.float32(1) + x * (np.float32(1) + x * (np.float32(1 / 2) + x * tail))
    return series * np.int32(biased_exponent << 23).view(np.float32)


@kernel(fastmath={"contract", "nnan", "nsz"})
def _draw_side(
    weights: Singles, biases: Singles, given: Singles, drawn: Singles, key: np.uint64
) -> np.uint64:
    """Draw every unit of `drawn`, (units, chains), given the other side. Returns the next key."""
    np.dot(weights, given, drawn)
    for unit in range(len(drawn)):
        bias, row = biases[unit], drawn[unit]
        for n in range(len(row)):
            key += _GOLDEN_STEP
            uniform = _uniform(key)
            row[n] = uniform < (np.float32(1) - uniform) * _odds(row[n] + bias)
    return key


@kernel
def _copy(source: np.ndarray, start: int, target: np.ndarray, to: int, chains: int) -> None:
    for unit in range(len(source)):
        old, new = source[unit, start:], target[unit, to:]
        for n in range(chains):
            new[n] = old[n]


@kernel
def run_chains(
    couplings: Singles, middle: Bits, outer: Bits, clamped: int, sweeps: int, key: np.uint64
) -> None:
    """Run Gibbs sampling in place.

    Args:
        couplings: `Machine.parameters` divided by the temperature.
        middle: The middle units, shape (units, chains).
        outer: The outer units, shape (units, chains).
        clamped: How many of the first outer units keep their values.
        sweeps: How many times each unit is drawn.
        key: The seed of the random numbers.
    """
    to_middle, middle_biases = couplings[:-1, :-1].copy(), couplings[:-1, -1].copy()
    to_outer, outer_biases = to_middle.T[clamped:].copy(), couplings[-1, clamped:-1]
    for first in range(0, middle.shape[1], _CHAINS_AT_ONCE):
        chains = min(_CHAINS_AT_ONCE, middle.shape[1] - first)
        some_middle = np.empty((len(middle), chains), np.float32)
        some_outer = np.empty((len(outer), chains), np.float32)
        _copy(outer, first, some_outer, 0, chains)
        for _ in range(sweeps):
            key = _draw_side(to_middle, middle_biases, some_outer, some_middle, key)
            key = _draw_side(to_outer, outer_biases, some_middle, some_outer[clamped:], key)
        _copy(some_middle, 0, middle, first, chains)
        _copy(some_outer, 0, outer, first, chains)
