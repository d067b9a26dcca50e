"""Each environment's random numbers.

A stream is one integer, so plain Python and the vector env's kernel can draw the same numbers from
it. It is a linear congruential generator with Knuth's MMIX constants, and only its top 32 bits are
used.
"""

from hashlib import blake2b
from typing import Any

MULTIPLIER, INCREMENT, MASK = 6364136223846793005, 1442695040888963407, 2**63 - 1
DRAWS = 2**32
"""How many different values one draw can have."""


class Stream:
    """With an array of uint64 as its state, it is many streams, and draws an array."""

    def __init__(self, state: Any) -> None:
        self.state = state

    def below(self, count: int) -> Any:
        """A random whole number from 0 to `count` - 1."""
        self.state = state = (self.state * MULTIPLIER + INCREMENT) & MASK
        return (state >> 31) * count >> 32


def first_state(seed: int) -> int:
    """Hashed, so that the streams of neighbouring seeds have nothing in common."""
    return int.from_bytes(blake2b(b"%d" % seed, digest_size=8).digest()) & MASK
