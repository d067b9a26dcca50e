"""Fluid intelligence: the slope of a polynomial fitted to Þc, Eq. 5 of Gamez (2021)."""

from functools import lru_cache

import numpy as np
from numpy.polynomial import Polynomial, chebyshev
from numpy.typing import ArrayLike

from ._checks import Floats, whole_number
from ._jit import kernel

MAX_DEGREE = 20
_CHUNK = 1024


def fluid(series: ArrayLike, half_window: int = 50, degree: int = 2, every: int = 1) -> Floats:
    """Þf: the slope per step at the centre of the least-squares polynomial around each point.

    `series` has a point each `every` steps, and the window spans `half_window` steps on each side.
    This is the Savitzky-Golay derivative. Where the window does not fit, the result is NaN.
    """
    points = points_each_side(half_window, degree, every)
    try:
        values = np.require(series, dtype=np.float64, requirements=["C", "W"])
    except (TypeError, ValueError) as error:
        raise ValueError(f"series is not an array of numbers: {error}") from None
    if values.ndim != 1:
        raise ValueError(f"series must have one dimension, but has shape {values.shape}")
    if len(values) <= 2 * points:
        return np.full(len(values), np.nan)
    return _slopes(values, _weights(points, degree) / every)


def window_polynomial(
    steps: np.ndarray, series: Floats, centre: int, half_window: int = 50, degree: int = 2
) -> Polynomial:
    """The polynomial whose slope is Þf at index `centre`. Its `domain` is the window, in steps."""
    first = np.searchsorted(steps, steps[centre] - half_window)
    stop = np.searchsorted(steps, steps[centre] + half_window, side="right")
    return Polynomial.fit(steps[first:stop], series[first:stop], degree)


def points_each_side(half_window: int, degree: int, every: int) -> int:
    """How many measured points the window holds on each side, if they fix the polynomial."""
    points = whole_number(half_window, "half_window", 1) // whole_number(every, "every", 1)
    if whole_number(degree, "degree", 1) > MAX_DEGREE:
        raise ValueError(f"degree can be at most {MAX_DEGREE}, not {degree}")
    if 2 * points < degree:
        raise ValueError(
            f"a polynomial of degree {degree}, with a point every {every} steps, needs a "
            f"half_window of at least {(degree + 1) // 2 * every}, not {half_window}"
        )
    return points


@lru_cache(maxsize=16)
def _weights(points: int, degree: int) -> Floats:
    """What each point to the right of the centre adds to the slope. The left mirrors it."""
    basis = chebyshev.chebvander(np.linspace(-1, 1, 2 * points + 1), degree)
    slopes_at_centre = chebyshev.chebval(0, chebyshev.chebder(np.eye(degree + 1)))
    return (slopes_at_centre @ np.linalg.pinv(basis))[points + 1 :] / points


@kernel
def _slopes(values: Floats, weights: Floats) -> Floats:
    points = len(weights)
    slopes = np.full(len(values), np.nan)
    # Chunks stay in the cache, and the loop over neighbouring centres vectorises.
    for start in range(points, len(values) - points, _CHUNK):
        chunk = slopes[start : min(start + _CHUNK, len(values) - points)]
        chunk[:] = 0.0
        for offset in range(1, points + 1):
            right, left, weight = (
                values[start + offset :],
                values[start - offset :],
                weights[offset - 1],
            )
            for i in range(len(chunk)):
                chunk[i] += weight * (right[i] - left[i])
    return slopes
