"""Summaries of a learning curve: its mean over log time, and its slope (fluid intelligence)."""

from functools import lru_cache

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from .checks import Floats, Ints, contiguous, numbers, whole_number
from .jit import lean_kernel

_AREA_INTERVALS = 32


def area_steps(n: int) -> Ints:
    """The steps at which a run is measured for its learning area.

    Args:
        n: The number of steps in the run.

    Returns:
        Up to 33 increasing steps from 0 to `n`, evenly spaced in log(1 + step).
    """
    n = whole_number(n, "n", 0)
    early = {round((1 + n) ** (i / _AREA_INTERVALS)) - 1 for i in range(_AREA_INTERVALS)}
    return np.array(sorted(early | {n}), dtype=np.int64)


def learning_area(steps: ArrayLike, values: ArrayLike) -> float:
    """The mean of a learning curve over log(1 + step), by the trapezoid rule.

    Only the curve's values at `area_steps` count. Missing ones are interpolated.

    Args:
        steps: Shape (points,): whole numbers that increase from 0 to the run's last step.
        values: Shape (points,): the curve at those steps.

    Returns:
        The mean. A curve with a single point gives that point's value.

    Example:
        >>> round(learning_area([0, 1000], [0.0, 1.0]), 3)
        0.5
    """
    steps, values = numbers(steps, "steps"), numbers(values, "values")
    if steps.ndim != 1 or values.shape != steps.shape:
        raise ValueError(f"give a value for each step, not shapes {values.shape} and {steps.shape}")
    if steps[0] != 0 or not (steps[1:] > steps[:-1]).all() or not steps[-1].is_integer():
        raise ValueError("steps must be whole numbers that rise from 0")
    if len(steps) == 1:
        return float(values[0])
    times = np.log1p(area_steps(int(steps[-1])))
    heights = np.interp(times, np.log1p(steps), values)
    return float((times[1:] - times[:-1]) @ (heights[1:] + heights[:-1]) / (2 * times[-1]))


MAX_DEGREE = 20
_CHUNK = 1024


def fluid(series: ArrayLike, half_window: int = 50, degree: int = 2, every: int = 1) -> Floats:
    """Fluid intelligence Þf, Eq. 5 of Gamez (2021): the Savitzky-Golay derivative of a curve.

    Args:
        series: Shape (points,): a curve, usually of Þc.
        half_window: How many steps on each side of a point the polynomial is fitted to.
        degree: The degree of the least-squares polynomial, from 1 to 20.
        every: The number of steps between two points of `series`.

    Returns:
        Shape (points,): the slope per step, or NaN where the window does not fit.

    Example:
        >>> fluid([0, 2, 4, 6], half_window=1).round(6).tolist()
        [nan, 2.0, 2.0, nan]
    """
    points = points_each_side(half_window, degree, every)
    try:
        if isinstance(series, np.ma.MaskedArray):
            series = np.where(series.mask, np.nan, series.data)
        values = contiguous(series, np.float64)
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
    """Check these arguments of `fluid`, and return the points on each side of its window."""
    points = whole_number(half_window, "half_window", 1) // whole_number(every, "every", 1)
    if 2 * points < whole_number(degree, "degree", 1, MAX_DEGREE):
        raise ValueError(
            f"a polynomial of degree {degree}, with a point every {every} steps, needs a "
            f"half_window of at least {(degree + 1) // 2 * every}, not {half_window}"
        )
    return points


@lru_cache(maxsize=16)
def _weights(points: int, degree: int) -> Floats:
    """The weight of each point right of the centre. Those on the left have the opposite sign."""
    basis = chebyshev.chebvander(np.linspace(-1, 1, 2 * points + 1), degree)
    slopes_at_centre = chebyshev.chebval(0, chebyshev.chebder(np.eye(degree + 1)))
    return (slopes_at_centre @ np.linalg.pinv(basis))[points + 1 :] / points


@lean_kernel(fastmath={"contract"})
def _fill_slopes(values: Floats, weights: Floats, slopes: Floats) -> None:
    points = len(weights)
    # Chunks stay in the cache, and the loop over neighbouring centres vectorises. It takes five
    # weights in a pass, as storing the sums costs more than adding to them.
    for start in range(points, len(values) - points, _CHUNK):
        chunk = slopes[start : min(start + _CHUNK, len(values) - points)]
        for i in range(len(chunk)):
            chunk[i] = 0.0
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
