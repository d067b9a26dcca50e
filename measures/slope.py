"""Fluid intelligence: the slope of a polynomial fitted to Þc, Eq. 5 of Gamez (2021)."""

from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from .checks import Floats, whole_number
from .jit import kernel

MAX_DEGREE = 20
_CHUNK = 1024


def fluid(series: ArrayLike, half_window: int = 50, degree: int = 2, every: int = 1) -> Floats:
    """Þf: the slope per step at the centre of the least-squares polynomial around each point.

    `series` has a point each `every` steps, and the window spans `half_window` steps on each side.
    This is the Savitzky-Golay derivative. Where the window does not fit, the result is NaN.
    """
    points = points_each_side(half_window, degree, every)
    try:
        if isinstance(series, np.ma.MaskedArray):
            series = np.where(series.mask, np.nan, series.data)
        values = np.require(series, dtype=np.float64, requirements=["C", "W"])
    except (TypeError, ValueError) as error:
        raise ValueError(f"series is not an array of numbers: {error}") from None
    if values.ndim != 1:
        raise ValueError(f"series must have one dimension, but has shape {values.shape}")
    slopes = np.empty(len(values))  # NumPy's own allocation is quicker than numba's when large.
    slopes[:points] = slopes[-points:] = np.nan
    if len(values) > 2 * points:
        _fill_slopes(values, _weights(points, degree) / every, slopes)
    return slopes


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


@kernel(fastmath={"contract"})
def _fill_slopes(values: Floats, weights: Floats, slopes: Floats) -> None:
    points = len(weights)
    # Chunks stay in the cache, and the loop over neighbouring centres vectorises. It takes five
    # weights in a pass, as storing the sums costs more than adding to them.
    for start in range(points, len(values) - points, _CHUNK):
        chunk = slopes[start : min(start + _CHUNK, len(values) - points)]
        chunk[:] = 0.0
        for done in range(0, points - points % 5, 5):
            right, left = values[start + done + 1 :], values[start - done - 5 :]
            for i in range(len(chunk)):
                total = chunk[i]
                for k in range(5):
                    total += weights[np.uint64(done + k)] * (right[i + k] - left[i + 4 - k])
                chunk[i] = total
        for done in range(points - points % 5, points):
            right, left = values[start + done + 1 :], values[start - done - 1 :]
            for i in range(len(chunk)):
                chunk[i] += weights[done] * (right[i] - left[i])
