"""Checks on the arrays that users hand in."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# Wide enough for a float32 softmax, narrow enough to catch counts, logits and percentages.
SUM_TOLERANCE = 1e-4


def distributions(values: ArrayLike, name: str) -> Floats:
    """`values` as floats, once every row along the last axis is known to be a distribution."""
    try:
        rows = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not an array of numbers: {error}") from None
    if rows.ndim == 0 or rows.size == 0:
        raise ValueError(f"{name} must hold at least one distribution, but has shape {rows.shape}")
    check_rows(
        rows.reshape(-1, rows.shape[-1]),
        lambda row: f"{name}{[int(i) for i in np.unravel_index(row, rows.shape[:-1])] or ''}",
    )
    return rows


def check_rows(rows: Floats, describe: Callable[[int], str]) -> None:
    """Raise for the first row that is no distribution, under the name that `describe` gives it."""
    with np.errstate(invalid="ignore", over="ignore"):
        sums = rows @ np.ones(rows.shape[1])
    summing = np.abs(sums - 1) <= SUM_TOLERANCE
    if summing.all() and rows.min(initial=0) >= 0:
        return
    row = int(np.argmin(summing & (rows >= 0).all(axis=1)))
    if np.isnan(rows[row]).any():
        fault = "it holds NaN"
    elif rows[row].min() < 0:
        fault = f"it holds the negative value {rows[row].min():g}"
    else:
        fault = f"it sums to {sums[row]:g}, not 1"
    raise ValueError(f"{describe(row)} is not a probability distribution: {fault}")


def whole_number(value: object, name: str, least: int) -> int:
    """`value` as an int, once it is known to be a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)
