"""Resamples runs, and computes confidence intervals from the resamples."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from .checks import Floats, Ints, positive, whole_number
from .jit import kernel

LEAST_SAMPLE = 5
"""The fewest runs or rows whose resamples vary enough to give an interval."""

_MAX_RESAMPLES = 10_000_000
_NUMBERS_PER_BATCH = 1 << 20


def strata(tasks: int, same_seeds: bool) -> list[int]:
    """For each bootstrap to run, how many independent draws the `tasks` get.

    With `same_seeds`, a second bootstrap resamples whole rows, with one draw for all tasks.
    """
    return [tasks, 1] if same_seeds and tasks > 1 else [tasks]


def batches(resamples: int, numbers_in_each: int) -> list[int]:
    """Split `resamples` into batch sizes that fit in memory, given each resample's size."""
    whole_number(resamples, "resamples", 1, _MAX_RESAMPLES)
    size = max(1, _NUMBERS_PER_BATCH // numbers_in_each)
    return [min(size, resamples - done) for done in range(0, resamples, size)]


def draws(
    shape: tuple[int, ...], same_seeds: bool, resamples: int, seed: int
) -> Iterator[Iterator[Ints]]:
    """Draw the runs of each resample of a table with this `shape`, (runs, tasks).

    The other arguments are those of `measures.interval`.

    Yields:
        For each bootstrap, batches of run indices with shape (resamples, runs, strata).
    """
    rng, (runs, tasks) = np.random.default_rng(whole_number(seed, "seed", 0)), shape
    for count in strata(tasks, same_seeds):
        yield (rng.integers(runs, size=(n, runs, count)) for n in batches(resamples, runs * tasks))


def draw_counts(rng: np.random.Generator, resamples: int, runs: int) -> Ints:
    """Shape (resamples, runs): how often `rng` draws each run in each resample."""
    drawn = rng.integers(runs, size=(resamples, runs)) + runs * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)


def bounds(bootstraps: list[Floats], runs: int, confidence: float) -> tuple[Floats, Floats]:
    """The expanded percentile interval that covers the intervals of all the bootstraps.

    Resamples of n runs vary too little, by a factor of sqrt((n - 1) / n), and plain percentiles
    ignore that the variance is itself estimated. So the percentiles are widened to match Student's
    t.

    Args:
        bootstraps: The resampled statistics of each bootstrap, with shape (..., resamples).
        runs: The number of runs that were resampled.
        confidence: The confidence level.

    Returns:
        The lower and upper bounds, with shape (...). They are NaN for too few runs.
    """
    from scipy.special import ndtr

    t = _critical_t(runs, confidence)
    if runs < LEAST_SAMPLE:
        unknown = np.full(bootstraps[0].shape[:-1], np.nan)
        return unknown, unknown
    tail = ndtr(-t * math.sqrt(runs / (runs - 1)))
    # No interpolation, so that infinite scores (a target never reached) give infinite bounds.
    lows, highs = np.quantile(bootstraps, [tail, 1 - tail], axis=-1, method="nearest")
    return lows.min(axis=0), highs.max(axis=0)


def student_bounds(
    statistic: Callable[[Floats], Floats], table: Floats, confidence: float
) -> tuple[Floats, Floats]:
    """Student's t interval for a statistic of a few runs.

    The mean and its standard error come from the jackknife. For the IQM of up to four runs, that
    gives exactly the textbook interval of their mean.

    Args:
        statistic: Maps a table to a number or an array.
        table: Shape (runs, ...).
        confidence: The confidence level.

    Returns:
        The lower and upper bounds, with the shape of the statistic.
    """
    runs, value = len(table), statistic(table)
    t = _critical_t(runs, confidence)
    if runs < 2:
        return value * np.nan, value * np.nan
    others = np.array([statistic(np.delete(table, run, axis=0)) for run in range(runs)])
    with np.errstate(invalid="ignore"):  # Infinite scores have no spread.
        others = others - value
        shift, half_width = others.mean(axis=0), t * math.sqrt(runs - 1) * others.std(axis=0)
        return value + np.minimum(shift - half_width, 0), value + np.maximum(shift + half_width, 0)


def _critical_t(runs: int, confidence: float) -> float:
    from scipy.special import stdtrit

    if positive(confidence, "confidence") >= 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence}")
    return float(stdtrit(runs - 1, (1 + confidence) / 2))


@kernel
def resampled_iqms(ordered: Floats, order: Ints, weights: Floats, rows: Ints) -> Floats:
    """The weighted sum of the tasks' IQMs in each resample, without sorting each resample.

    A run counts as often as its copies fall into the middle half of the ranks.

    Args:
        ordered: Shape (tasks, columns, runs): the scores, sorted along the last axis.
        order: The same shape: the run that each sorted score came from.
        weights: Shape (tasks, columns).
        rows: Shape (resamples, runs, strata): the runs drawn.

    Returns:
        Shape (columns, resamples).
    """
    (tasks, columns, runs), resamples = ordered.shape, len(rows)
    first, last = np.int32(runs // 4), np.int32(runs - runs // 4)
    totals, copies = np.zeros((columns, resamples)), np.zeros((runs, resamples), np.int32)
    ranks, sums = np.empty(resamples, np.int32), np.empty(resamples)
    for task in range(tasks):
        if task < rows.shape[2]:
            copies.fill(0)
            for i in range(resamples):
                for run in range(runs):
                    copies[rows[i, run, task], i] += 1
        for column in range(columns):
            # Sums are taken from the median, so equal scores give exactly that score.
            median = ordered[task, column, runs // 2]
            median = median if math.isfinite(median) else 0.0
            ranks.fill(0)
            sums.fill(0)
            for place in range(runs):
                run, gap = order[task, column, place], ordered[task, column, place] - median
                for i in range(resamples):
                    below, up_to = ranks[i], np.int32(ranks[i] + copies[run, i])
                    kept = np.int32(min(up_to, last) - max(below, first))
                    sums[i] += kept * gap if kept > 0 else 0.0
                    ranks[i] = up_to
            for i in range(resamples):
                totals[column, i] += weights[task, column] * (median + sums[i] / (last - first))
    return totals
