"""How fast an agent learns: the mean of its learning curve over log time."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .checks import numbers, whole_number

_STRETCHES = 32


def area_steps(n: int) -> NDArray[np.int64]:
    """The steps at which a run of `n` steps is measured: up to 33, even in log time."""
    return _area_steps(whole_number(n, "n", 0)).copy()


@lru_cache(maxsize=16)
def _area_steps(n: int) -> NDArray[np.int64]:
    early = {round((1 + n) ** (i / _STRETCHES)) - 1 for i in range(_STRETCHES)}
    return np.array(sorted(early | {n}), dtype=np.int64)


def learning_area(steps: ArrayLike, values: ArrayLike) -> float:
    """The mean of a curve over log(1 + step), by trapezoids between the run's `area_steps`.

    `steps` rise from 0 to the run's last. Further points change nothing, and a value that is
    missing at one of the `area_steps` is interpolated. A run of no steps has its one value.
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
