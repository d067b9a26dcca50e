"""Statistics over runs, after Agarwal et al. (2021), "Deep Reinforcement Learning at the Edge of
the Statistical Precipice".

Scores have shape (runs, tasks), or (runs,) for one task. Masked runs are left out.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import bootstrap
from .checks import Floats, numbers, positive, whole_number
from .score_tables import as_table, masked_scores, matched_tables, whole_runs

Statistic = Callable[[Floats], Floats]
"""Maps a stack of score tables (..., runs, tasks) to one number for each table."""

_SIDES: Any = ("left", "right")


class Interval(NamedTuple):
    """An estimate and its confidence interval. With a single run the bounds are NaN."""

    value: float
    low: float
    high: float


def iqm(scores: ArrayLike) -> float:
    """The interquartile mean: the mean of the middle half of all scores that are not masked."""
    table, mask = masked_scores(scores)
    return float(_middle_mean(as_table(table)[~mask.reshape(len(table), -1)][None]))


def interval(
    scores: ArrayLike,
    statistic: Statistic | None = None,
    *,
    same_seeds: bool = False,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> Interval:
    """A statistic, by default the IQM, with an expanded percentile interval, stratified by task.

    With `same_seeds`, the runs in a row share a seed and may rise and fall together, which that
    interval would miss. It then also covers the one from resampling whole rows. Fewer than
    five runs get Student's t interval instead.
    """
    statistic, table = statistic or _middle_mean, as_table(whole_runs(scores))
    if len(table) < bootstrap.LEAST_SAMPLE:
        low, high = bootstrap.student_bounds(statistic, table, confidence)
        return Interval(float(statistic(table)), float(low), float(high))
    tasks = np.arange(table.shape[1])
    bootstraps = [
        np.concatenate([statistic(table[rows, tasks]) for rows in batches])
        for batches in bootstrap.draws(table.shape, same_seeds, resamples, seed)
    ]
    low, high = bootstrap.bounds(bootstraps, len(table), confidence)
    return Interval(float(statistic(table)), float(low), float(high))


def iqm_intervals(
    scores: ArrayLike,
    weights: ArrayLike = 1.0,
    *,
    same_seeds: bool = False,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> Floats:
    """`interval` for the weighted sum of each task's IQM, in many columns at once, and quickly.

    `scores` has shape (runs, tasks, ...), such as the points of a curve, and the result (3, ...):
    the value, low and high, all NaN for a column that holds NaN. `weights` is one number, one for
    each task, or an array with shape (tasks, ...).
    """
    table = whole_runs(scores)
    if table.ndim < 2:
        raise ValueError(f"scores must have shape (runs, tasks, ...), not {table.shape}")
    runs, tasks, *shape = table.shape
    if np.shape(weights) not in ((), (tasks,), table.shape[1:]):
        raise ValueError(f"weights must have one value for each of the {tasks} tasks")
    given = numbers(np.atleast_1d(weights), "weights")
    columns = np.moveaxis(table.reshape(runs, tasks, -1), 0, -1).copy()
    each = np.broadcast_to(given.reshape(len(given), -1), columns.shape[:2]).copy()
    iqms = partial(bootstrap.resampled_iqms, np.sort(columns), np.argsort(columns), each)
    values = iqms(np.arange(runs).reshape(1, runs, 1))[:, 0]
    if runs < bootstrap.LEAST_SAMPLE:
        low, high = bootstrap.student_bounds(
            lambda some: (iqm_by_task(some.swapaxes(0, 1).T) * each.T).sum(axis=1),
            table.reshape(runs, tasks, -1),
            confidence,
        )
        # Equal runs give exactly their value, however the sums round.
        is_constant = (columns == columns[..., :1]).all(axis=(0, 2)) & (runs > 1)
        low, high = np.where(is_constant, values, [low, high])
    else:
        bootstraps = [
            np.hstack([iqms(rows) for rows in batches])
            for batches in bootstrap.draws((runs, tasks), same_seeds, resamples, seed)
        ]
        low, high = bootstrap.bounds(bootstraps, runs, confidence)
    found = np.array([values, low, high])
    found[:, np.isnan(columns).any(axis=(0, 2))] = np.nan
    return found.reshape(3, *shape)


def improvement(
    scores: ArrayLike,
    others: ArrayLike,
    *,
    same_seeds: bool = False,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> Interval:
    """The probability that a run from `scores` beats one from `others` on a random task.

    A tie counts as half. This is the Mann-Whitney statistic, averaged over tasks. The interval is
    as in `interval`, but stays open where one side wins every pair, and is NaN under five runs.
    Data frames' columns are matched by name.
    """
    x, y = matched_tables([scores, others])
    rng = np.random.default_rng(whole_number(seed, "seed", 0))

    def wins(task: int, our_weights: np.ndarray, their_weights: np.ndarray) -> Floats:
        """A resample only reweights the runs, so one sorting serves them all."""
        order = np.argsort(y[:, task])
        below, up_to = (np.searchsorted(y[order, task], x[:, task], side) for side in _SIDES)
        beaten = np.pad(their_weights[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
        return (our_weights * (beaten[:, below] + beaten[:, up_to])).sum(axis=1) / 2

    tasks, pairs = x.shape[1], x.size * len(y)
    bootstraps = []
    for strata in bootstrap.strata(tasks, same_seeds):
        batches = []
        for size in bootstrap.batches(resamples, len(x) + len(y)):
            total = np.zeros(size)
            for task in range(tasks):
                if task < strata:
                    weights = [bootstrap.draw_counts(rng, size, len(table)) for table in (x, y)]
                total += wins(task, *weights)
            batches.append(total / pairs)
        bootstraps.append(np.concatenate(batches))
    value = sum(wins(task, np.ones((1, len(x))), np.ones((1, len(y))))[0] for task in range(tasks))
    low, high = bootstrap.bounds(bootstraps, min(len(x), len(y)), confidence)
    value = float(value / pairs)
    # Where nearly all pairs go one way, resamples hold too few of the others, or none.
    doubt = _toward_even(value, len(x), len(y), tasks, confidence)
    return Interval(value, float(np.minimum(low, doubt)), float(np.maximum(high, doubt)))


def separated(samples: Sequence[ArrayLike], level: float = 0.05) -> NDArray[np.bool_]:
    """[i, j]: whether the runs in sample i are higher than those in sample j, beyond chance.

    This is the two-sided Mann-Whitney test on each run's total over the tasks, with Holm's
    correction for the number of pairs. Unlike a bootstrap, it claims nothing from a few runs.
    """
    from scipy.stats import mannwhitneyu

    runs = [table.sum(axis=1) for table in matched_tables(samples)]
    pairs = []
    for i, j in combinations(range(len(runs)), 2):
        wins, p = mannwhitneyu(runs[i], runs[j])
        higher_first = (i, j) if wins > len(runs[i]) * len(runs[j]) / 2 else (j, i)
        # No p-value is below the chance that one sample draws all the highest runs.
        least = 2 / math.comb(len(runs[i]) + len(runs[j]), len(runs[i]))
        pairs.append((1.0 if np.isnan(p) else max(p, least), higher_first))
    higher = np.zeros((len(runs), len(runs)), dtype=np.bool_)
    for done, (p, pair) in enumerate(sorted(pairs)):
        if p > positive(level, "level") / (len(pairs) - done):
            break
        higher[pair] = True
    return higher


def iqm_by_task(tables: Floats) -> Floats:
    """The IQM of each task: shape (..., runs, tasks) gives (..., tasks)."""
    return _middle_mean(np.swapaxes(tables, -1, -2)[..., None])


def _toward_even(wins: float, ours: int, theirs: int, tasks: int, confidence: float) -> float:
    """The bound of the score interval for this share of `wins`, on the side of 1/2 and not past it.

    The variance of a true share p is that of two samples from exponential distributions, taken as
    the mean over which of the two is ours.
    """
    from scipy.special import ndtri

    p = np.clip(wins + (0.5 - wins) * np.linspace(0, 1, 2001) ** 2, 0, 1)  # Finest near `wins`.
    shared = ((ours + theirs) / 2 - 1) * ((1 - p) / (2 - p) + p / (1 + p))
    variance = p * (1 - p) * (1 + shared) / (ours * theirs * tasks)
    return float(p[(p - wins) ** 2 <= ndtri((1 - confidence) / 2) ** 2 * variance][-1])


def _middle_mean(tables: Floats) -> Floats:
    ordered = np.sort(tables.reshape(*tables.shape[:-2], -1), axis=-1)
    quarter = ordered.shape[-1] // 4
    return ordered[..., quarter : ordered.shape[-1] - quarter].mean(axis=-1)
