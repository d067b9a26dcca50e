"""Probability distributions along an array's last axis: distances between them, and checks."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .checks import Floats, Ints, contiguous, numbers, sensor_sizes
from .jit import kernel, lean_kernel

# Wide enough for a float32 softmax, narrow enough to catch counts, logits and percentages.
SUM_TOLERANCE = 1e-4

_FLOAT16_BITS = 11
_ROUNDING = 2**-5  # Four times bfloat16's precision, as exp(log_softmax) rounds more than once.
_TIE = 1e-9


@kernel(inline="always")
def distance_of(gap: Any) -> Any:
    """The Hellinger distance, from `gap`: the squared distance between two rows' square roots."""
    return np.minimum(np.sqrt(gap / 2), 1.0)


def hellinger(p: ArrayLike, q: ArrayLike) -> Floats:
    """The Hellinger distance, Eq. 1 of Gamez (2021).

    Args:
        p: Distributions, with shape (..., values).
        q: Distributions that broadcast against `p`. Two pandas objects are matched by name.

    Returns:
        Shape (...): 0 for equal distributions, and 1 for disjoint ones.

    Example:
        >>> float(hellinger([1, 0], [0, 1]))
        1.0
    """
    p, q = _checked_pair(in_order_of(p, q), q)
    gaps = np.square(np.sqrt(p) - np.sqrt(q)).sum(axis=-1)
    return distance_of(np.ravel(gaps)).reshape(gaps.shape)[()]


def kl(p: ArrayLike, q: ArrayLike) -> Floats:
    """The Kullback-Leibler divergence KL(p || q), in nats.

    Args:
        p: The true distributions, with shape (..., values).
        q: The model's distributions, which broadcast against `p`.

    Returns:
        Shape (...). It is never negative, and is infinite where `q` is 0 and `p` is not.

    Example:
        >>> round(float(kl([1, 0], [0.5, 0.5])), 3)
        0.693
    """
    p, q = (x / x.sum(axis=-1, keepdims=True) for x in _checked_pair(p, q))
    with np.errstate(all="ignore"):
        gap = q - p
        log_ratio = np.where(np.abs(gap) < p / 2, np.log1p(gap / p), np.log(q) - np.log(p))
        # The gaps sum to 0. With them no term is negative, so a tiny KL is not lost in rounding.
        terms = np.where(p > 0, gap - p * log_ratio, q)
    return np.maximum(terms, 0).sum(axis=-1)


def s0(p: ArrayLike, q: ArrayLike) -> Floats:
    """The S0 of Rose (2013): 1 / KL(p || q).

    Args:
        p: The true distributions, with shape (..., values).
        q: The model's distributions, which broadcast against `p`.

    Returns:
        Shape (...). It is infinite for a perfect model, which Rose calls Enlightenment.
    """
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / kl(p, q)


def accuracy(
    predictions: ArrayLike, truth: ArrayLike, sensors: Sequence[int] | None = None
) -> float:
    """The share of rows whose most probable value is also the most probable in the truth.

    Args:
        predictions: Distributions, with shape (..., values).
        truth: The true distributions or one-hot outcomes, with the same shape.
        sensors: The lengths of the distributions, if the last axis holds several side by side.

    Returns:
        A number from 0 to 1. If a prediction ties, each tied value gets an equal part of the row.
    """
    predictions = in_order_of(predictions, truth)
    truth, sensors = sized_distributions(truth, sensors, "truth")
    predictions = sensor_distributions(predictions, sensors, "predictions")
    if predictions.shape != truth.shape:
        raise ValueError(f"the predictions have shape {predictions.shape}, the truth {truth.shape}")
    shares = []
    for rows in np.split(np.stack([predictions, truth]), np.cumsum(sensors)[:-1], axis=-1):
        guessed, right = rows >= rows.max(axis=-1, keepdims=True) - _TIE
        shares.append(((guessed & right).sum(axis=-1) / guessed.sum(axis=-1)).mean())
    return float(np.mean(shares))


def uniform(sensors: Sequence[int]) -> Floats:
    """Uniform distributions with the lengths in `sensors`, side by side: shape (sum(sensors),)."""
    return np.repeat(1 / np.array(sensors), sensors)


def distributions(values: ArrayLike, name: str) -> Floats:
    """Return `values` as floats, if each row is a distribution. Errors call it `name`."""
    return sized_distributions(values, None, name)[0]


def sensor_distributions(values: ArrayLike, sensors: Sequence[int], name: str) -> Floats:
    """Like `distributions`, for a last axis that holds one distribution for each of `sensors`."""
    table = numbers(values, name)
    if table.shape[-1] != sum(sensors):
        raise ValueError(f"{name} has {table.shape[-1]} values in each row, not {sum(sensors)}")

    def describe(row: int, sensor: int) -> str:
        index = [int(i) for i in np.unravel_index(row, table.shape[:-1])]
        return f"{name}{index or ''}" + (f", sensor {sensor + 1}," if len(sensors) > 1 else "")

    check_sensors(table.reshape(-1, table.shape[-1]), sensors, describe)
    return table


def check_sensors(rows: Floats, sensors: Sequence[int], describe: Callable[..., str]) -> None:
    """Raise a ValueError for the first distribution that is not valid.

    Args:
        rows: Shape (rows, sum(sensors)).
        sensors: The lengths of the distributions that stand side by side in a row.
        describe: Maps a row's index and a sensor's index to their name in the error message.
    """
    edges = np.array([0, *accumulate(sensors)], dtype=np.int64)
    row, sensor = _first_fault(contiguous(rows), edges)
    if row < 0:
        return
    values = rows[row, edges[sensor] : edges[sensor + 1]]
    if np.isnan(values).any():
        fault = "it holds NaN"
    elif values.min() < 0:
        fault = f"it holds the negative value {values.min():g}"
    else:
        fault = f"it sums to {sum(values.tolist()):g}, not 1"
    raise ValueError(f"{describe(row, sensor)} is not a probability distribution: {fault}")


def checked_forecasts(rows: Floats, sensors: Sequence[int], describe: Callable[..., str]) -> Floats:
    """Check `rows` as `check_sensors` does, but renormalise those rounded to 16-bit floats.

    Such rows are recognised by their values, since a model may have cast them to a wider type.

    Returns:
        The valid rows, with the same shape.
    """
    with suppress(ValueError):
        check_sensors(rows, sensors, describe)
        return rows
    starts = [0, *accumulate(sensors[:-1])]
    with np.errstate(invalid="ignore"):
        is_short = np.frexp(rows)[0] * 2**_FLOAT16_BITS % 1 == 0
    sums = np.add.reduceat(rows, starts, axis=1)
    is_rounded = np.logical_and.reduceat(is_short, starts, axis=1) & (abs(sums - 1) < _ROUNDING)
    rows = rows / np.where(is_rounded, sums, 1).repeat(sensors, axis=1)
    check_sensors(rows, sensors, describe)
    return rows


@lean_kernel
def _first_fault(rows: Floats, edges: Ints) -> tuple[int, int]:
    for row in range(len(rows)):
        for sensor in range(len(edges) - 1):
            total, is_negative = 0.0, False
            for column in range(np.uint64(edges[sensor]), np.uint64(edges[sensor + 1])):
                total += rows[row, column]
                is_negative |= rows[row, column] < 0
            if is_negative or not abs(total - 1) <= SUM_TOLERANCE:
                return row, sensor
    return -1, -1


def sized_distributions(
    values: ArrayLike, sensors: Any, name: str
) -> tuple[Floats, tuple[int, ...]]:
    """Like `sensor_distributions`, but also return the sensors. None means a single sensor."""
    table = numbers(values, name)
    sizes = table.shape[-1:] if sensors is None else sensor_sizes(sensors)
    return sensor_distributions(table, sizes, name), sizes


def in_order_of(values: Any, other: Any) -> ArrayLike:
    """Reorder the columns of `values` to match `other`, if both are pandas objects.

    Nothing changes unless both have the same set of distinct names.
    """
    names, wanted = (list(x.keys()) if hasattr(x, "iloc") else [] for x in (values, other))
    if names == wanted or set(names) != set(wanted) or len(set(names)) < len(names):
        return values
    return values.loc(axis=values.ndim - 1)[wanted]


def _checked_pair(p: ArrayLike, q: ArrayLike) -> tuple[Floats, Floats]:
    p, q = distributions(p, "p"), distributions(q, "q")
    if p.shape[-1] != q.shape[-1]:
        raise ValueError(f"p has {p.shape[-1]} values in each row, but q has {q.shape[-1]}")
    return p, q
