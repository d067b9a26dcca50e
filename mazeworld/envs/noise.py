"""Which sensors misread.

Noise has a stream of its own, so a seed gives the same mazes, starts and slips with and without it.
Each sensor of each observation takes the stream's next number, and its *error* is 0, 1 or 2, to be
added to the true reading modulo 3.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..mazes.rules import misreadings
from .streams import DRAWS, INCREMENT, MULTIPLIER

_DRAWS_AT_ONCE = 2048
_MODULO_3 = np.arange(5) % 3


def first_noise_state(stream_state: Any) -> Any:
    """From the first state of an env's other stream, or from an array of them."""
    return stream_state * 0x9E3779B97F4A7C15 & 2**64 - 1


def error_bounds(sensor_noise: float) -> tuple[int, int]:
    """A draw's error is the number of these that it is below."""
    _, one, two = misreadings(sensor_noise)[0]
    return round((one + two) * DRAWS), round(two * DRAWS)


@lru_cache(maxsize=8)
def leaps(count: int) -> NDArray[np.uint64]:
    """Multipliers, and then increments, that take a stream 1 to `count` numbers ahead at once."""
    multipliers = np.full(count, MULTIPLIER, np.uint64).cumprod()
    increments = np.append(np.uint64(1), multipliers[:-1]).cumsum() * np.uint64(INCREMENT)
    return np.stack([multipliers, increments])


class Noise:
    """One env's errors, drawn for many observations at once."""

    def __init__(self, sensor_noise: float, shape: tuple[int, ...], stream_state: int) -> None:
        self._bounds, self._shape = error_bounds(sensor_noise), shape
        self._state = np.uint64(first_noise_state(stream_state))
        self._errors = np.zeros((1, *shape), np.uint8)
        self._latest = 0

    def advance(self) -> None:
        """Move on to the errors of the next observation."""
        self._latest += 1
        if self._latest == len(self._errors):
            sensors = self._errors[0].size
            multipliers, increments = leaps(max(1, _DRAWS_AT_ONCE // sensors) * sensors)
            states = multipliers * self._state + increments
            draws = (states >> 32).reshape(-1, *self._shape)
            self._errors = np.add(draws < self._bounds[0], draws < self._bounds[1], dtype=np.uint8)
            self._state, self._latest = states[-1], 0

    def misread(self, readings: NDArray[Any]) -> NDArray[Any]:
        wrong = _MODULO_3.take(readings + self._errors[self._latest])
        return wrong.astype(readings.dtype, copy=False)
