"""K/L of Eq. 3: each rounded row is a symbol, and K is what an ideal entropy coder needs for them.

With n rows, of which n_r are the symbol r, K = n log2 n - sum of n_r log2 n_r. So a changed row
changes two terms, and a hash table of the counts n_r keeps K up to date in constant time.
"""

import hashlib
import math
from collections.abc import Sequence

import numpy as np
from numpy import uint64 as unsigned
from numpy.typing import NDArray

from .jit import kernel

Ints = NDArray[np.int64]

LEVELS = 13
BITS_PER_PROBABILITY = math.log2(LEVELS)

_KEY, _COUNT = 0, 1


@kernel(inline="always")
def level_of(probability: float) -> np.int32:
    """0 to 12. Twelfths keep 1/2, 1/3, 1/4 and 1/6 off the rounding edges."""
    level = 12 * probability + 0.5 + 1e-9
    level = level if level > 0 else 0.0  # NaN too: the census has room for these levels alone.
    return np.int32(level if level < 12 else 12.0)


def key_weights(sensors: Sequence[int]) -> Ints:
    """A symbol's key is the sum of (level + 1) x weight over its row, modulo 2^64.

    The weights are fixed pseudo-random numbers for each length of row. So a row of any length has
    a key of one integer, which another symbol shares with a chance of at most 2^-61.
    """
    streams = (hashlib.shake_128(b"%d" % size).digest(8 * size) for size in sensors)
    return np.frombuffer(b"".join(streams), dtype="<i8").astype(np.int64)


def new_census(sensors: Sequence[int], entries: int, rows: int) -> Ints:
    """The hash table, a (key, count) in each slot, with all `rows` under the key 0.

    A symbol leaves when its count falls to 0, so the table is never more than half full.
    """
    possible = 1 + sum(LEVELS ** min(size, 17) for size in set(sensors))
    census = np.zeros((2 << min(entries * len(sensors), possible).bit_length(), 2), dtype=np.int64)
    census[0, _COUNT] = rows
    return census


def count_terms(rows: int) -> tuple[Ints, float]:
    """c log2 c for each count c up to `rows`, as integers, and how many of them make one bit."""
    unit = 2.0 ** (62 - (rows * rows.bit_length()).bit_length())
    counts = np.arange(rows + 1.0)
    return (counts * np.log2(np.maximum(counts, 1)) * unit).astype(np.int64), unit


@kernel(inline="always")
def _home(key: int, mask: unsigned) -> unsigned:
    return (unsigned(key) >> unsigned(32)) & mask


@kernel(inline="always")
def recount(census: Ints, terms: Ints, old: int, new: int, rows: int) -> int:
    """Rows leave the symbol `old` for `new`. Gives the change in K, in the unit of `terms`."""
    one, moved, mask = unsigned(1), unsigned(rows), unsigned(len(census) - 1)
    slot = _home(old, mask)
    while census[slot, _KEY] != old:
        slot = (slot + one) & mask
    left = unsigned(census[slot, _COUNT])
    census[slot, _COUNT] -= rows
    if left == moved:  # Close the gap, or a search for a later key would stop at it.
        later = (slot + one) & mask
        while census[later, _COUNT]:
            if (later - _home(census[later, _KEY], mask)) & mask >= (later - slot) & mask:
                census[slot, _KEY] = census[later, _KEY]
                census[slot, _COUNT] = census[later, _COUNT]
                census[later, _COUNT], slot = 0, later
            later = (later + one) & mask

    slot = _home(new, mask)
    while census[slot, _COUNT] and census[slot, _KEY] != new:
        slot = (slot + one) & mask
    joined = unsigned(census[slot, _COUNT])
    census[slot, _KEY] = new
    census[slot, _COUNT] += rows
    return (terms[left] - terms[left - moved]) - (terms[joined + moved] - terms[joined])
