"""Checks on the arrays that users hand in."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .jit import lean_kernel

Floats = NDArray[np.float64]

# Wide enough for a float32 softmax, narrow enough to catch counts, logits and percentages.
SUM_TOLERANCE = 1e-4

_BITS_OF_A_HALF_FLOAT = 11
_ROUNDING = 2**-5  # Four times bfloat16's precision, as exp(log_softmax) rounds more than once.


def distributions(values: ArrayLike, name: str) -> Floats:
    """`values` as floats, once every row along the last axis is known to be a distribution."""
    return sized_distributions(values, None, name)[0]


def sensor_distributions(values: ArrayLike, sensors: Sequence[int], name: str) -> Floats:
    """Like `distributions`, where the last axis holds several of these lengths, side by side."""
    table = numbers(values, name)
    if table.shape[-1] != sum(sensors):
        raise ValueError(f"{name} has {table.shape[-1]} values in each row, not {sum(sensors)}")

    def describe(line: int, sensor: int) -> str:
        index = [int(i) for i in np.unravel_index(line, table.shape[:-1])]
        return f"{name}{index or ''}" + (f", sensor {sensor + 1}," if len(sensors) > 1 else "")

    check_sensors(table.reshape(-1, table.shape[-1]), sensors, describe)
    return table


def check_sensors(lines: Floats, sensors: Sequence[int], describe: Callable[..., str]) -> None:
    """Raise for the first row that is no distribution. The sensors' rows lie side by side, and
    `describe` names one by its line and its sensor.
    """
    edges = np.array([0, *accumulate(sensors)], dtype=np.int64)
    line, sensor = _first_fault(np.require(lines, requirements=["C", "W"]), edges)
    if line < 0:
        return
    row = lines[line, edges[sensor] : edges[sensor + 1]]
    if np.isnan(row).any():
        fault = "it holds NaN"
    elif row.min() < 0:
        fault = f"it holds the negative value {row.min():g}"
    else:
        fault = f"it sums to {sum(row.tolist()):g}, not 1"
    raise ValueError(f"{describe(line, sensor)} is not a probability distribution: {fault}")


def checked_forecasts(
    lines: Floats, sensors: Sequence[int], describe: Callable[..., str]
) -> Floats:
    """`lines` as `check_sensors` accepts them, with rows that were rounded to 16 bits rescaled.

    Such rows are known by their values, since a model may have cast them to a wider type.
    """
    with suppress(ValueError):
        check_sensors(lines, sensors, describe)
        return lines
    starts = [0, *accumulate(sensors[:-1])]
    with np.errstate(invalid="ignore"):
        is_short = np.frexp(lines)[0] * 2**_BITS_OF_A_HALF_FLOAT % 1 == 0
    sums = np.add.reduceat(lines, starts, axis=1)
    is_rounded = np.logical_and.reduceat(is_short, starts, axis=1) & (abs(sums - 1) < _ROUNDING)
    lines = lines / np.where(is_rounded, sums, 1).repeat(sensors, axis=1)
    check_sensors(lines, sensors, describe)
    return lines


@lean_kernel
def _first_fault(lines: Floats, edges: NDArray[np.int64]) -> tuple[int, int]:
    for line in range(len(lines)):
        for sensor in range(len(edges) - 1):
            total, is_negative = 0.0, False
            for column in range(np.uint64(edges[sensor]), np.uint64(edges[sensor + 1])):
                total += lines[line, column]
                is_negative |= lines[line, column] < 0
            if is_negative or not abs(total - 1) <= SUM_TOLERANCE:
                return line, sensor
    return -1, -1


def whole_number(value: object, name: str, least: int) -> int:
    """`value` as an int, once it is known to be a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if value >= 2**63:
        raise ValueError(f"{name} must be below 2^63, not {value}")
    return int(value)


def positive(value: object, name: str) -> float:
    """`value` as a float, once it is known to be finite and above 0."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)


def sensor_sizes(sensors: Any) -> tuple[int, ...]:
    """How many values each sensor has, as a tuple."""
    if np.ndim(sensors) != 1 or not len(sensors):
        raise ValueError(f"sensors lists each sensor's number of values, not {sensors!r}")
    return tuple(whole_number(size, "a sensor's number of values", 1) for size in sensors)


def sized_distributions(
    values: ArrayLike, sensors: Any, name: str
) -> tuple[Floats, tuple[int, ...]]:
    """The checked table and its sensors. Without `sensors`, the last axis is one distribution."""
    table = numbers(values, name)
    sizes = table.shape[-1:] if sensors is None else sensor_sizes(sensors)
    return sensor_distributions(table, sizes, name), sizes


def numbers(values: ArrayLike, name: str) -> Floats:
    """`values` as an array of floats that is not empty."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values; fill them in, or leave their rows out")
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not an array of numbers: {error}") from None
    if array.ndim == 0 or array.size == 0:
        raise ValueError(f"{name} must hold at least one row, but has shape {array.shape}")
    return array


def in_order_of(values: Any, other: Any) -> ArrayLike:
    """`values` in the order of the other's columns, if both are pandas objects with equal names."""
    names, wanted = (list(x.keys()) if hasattr(x, "iloc") else [] for x in (values, other))
    if names == wanted or set(names) != set(wanted) or len(set(names)) < len(names):
        return values
    return values.loc(axis=values.ndim - 1)[wanted]


def whole_numbers(values: ArrayLike, name: str) -> np.ndarray:
    """`values` as an array of integers, which may be empty."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise ValueError(f"{name} must be an array of whole numbers: {error}") from None
    if array.size and array.dtype.kind not in "iu":
        raise ValueError(f"{name} must be whole numbers, not of type {array.dtype}")
    return array if array.size else array.astype(np.int64)


def indices(values: ArrayLike, stop: int, name: str) -> np.ndarray:
    """`values` as an array of integers, once each is known to be at least 0 and below `stop`."""
    array = whole_numbers(values, name)
    for extreme in (int(array.min(initial=0)), int(array.max(initial=0))):
        if not 0 <= extreme < stop:
            raise ValueError(f"{name} must be from 0 to {stop - 1}, not {extreme}")
    return array
