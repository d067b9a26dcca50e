"""Checks on the arrays that users hand in."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

# Wide enough for a float32 softmax, narrow enough to catch counts, logits and percentages.
SUM_TOLERANCE = 1e-4


def distributions(values: ArrayLike, name: str) -> Floats:
    """`values` as floats, once every row along the last axis is known to be a distribution."""
    rows = _numbers(values, name)
    return sensor_distributions(rows, rows.shape[-1:], name)


def sensor_distributions(values: ArrayLike, sensors: Sequence[int], name: str) -> Floats:
    """Like `distributions`, where the last axis holds several of these lengths, side by side."""
    table = _numbers(values, name)
    if table.shape[-1] != sum(sensors) or min(sensors) < 1:
        raise ValueError(f"{name} has {table.shape[-1]} values in each row, not {sum(sensors)}")

    def describe(line: int, sensor: int) -> str:
        index = [int(i) for i in np.unravel_index(line, table.shape[:-1])]
        return f"{name}{index or ''}" + (f", sensor {sensor + 1}," if len(sensors) > 1 else "")

    check_sensors(table.reshape(-1, table.shape[-1]), sensors, describe)
    return table


def check_sensors(lines: Floats, sensors: Sequence[int], describe: Callable[..., str]) -> None:
    """`check_rows` for distributions side by side. `describe` gets the line and the sensor."""
    start = 0
    for sensor, size in enumerate(sensors):
        check_rows(lines[:, start : start + size], partial(describe, sensor=sensor))
        start += size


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


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not an array of numbers: {error}") from None
    if array.ndim == 0 or array.size == 0:
        raise ValueError(f"{name} must hold at least one distribution, but has shape {array.shape}")
    return array
