"""Statistics over runs, after Agarwal et al. (2021), "Deep Reinforcement Learning at the Edge of
the Statistical Precipice".

Scores have shape (runs, tasks), or (runs,) for one task.
"""

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .checks import Floats, numbers, positive, whole_number

Statistic = Callable[[Floats], Floats]
"""Maps a stack of score tables (..., runs, tasks) to one number for each table."""

_SIDES: Any = ("left", "right")
_MOST_RESAMPLES = 10_000_000
_NUMBERS_AT_ONCE = 1 << 20


class Interval(NamedTuple):
    """An estimate and its confidence interval. With a single run the bounds are NaN."""

    value: float
    low: float
    high: float


def iqm(scores: ArrayLike) -> float:
    """The interquartile mean: the mean of the middle half of all scores."""
    return float(_middle_mean(_as_table(scores)))


def interval(
    scores: ArrayLike,
    statistic: Statistic | None = None,
    *,
    same_seeds: bool = False,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> Interval:
    """A statistic, by default the IQM, with its stratified percentile-bootstrap interval.

    With `same_seeds`, the runs in a row share a seed and may rise and fall together, which that
    interval would miss. It then also covers the one from resampling whole rows.
    """
    statistic = statistic or _middle_mean
    table, rng = _as_table(scores), np.random.default_rng(whole_number(seed, "seed", 0))
    runs, tasks = table.shape
    bootstraps = []
    for strata in _strata(tasks, same_seeds):
        drawn = (
            rng.integers(runs, size=(n, runs, strata)) for n in _batches(resamples, table.size)
        )
        resampled = (table[rows, np.arange(tasks)] for rows in drawn)
        bootstraps.append(np.concatenate([statistic(tables) for tables in resampled]))
    return _summarize(float(statistic(table)), bootstraps, runs, confidence)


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
    as in `interval`.
    """
    x, y = _as_table(scores), _as_table(others)
    if x.shape[1] != y.shape[1]:
        raise ValueError(f"the scores cover {x.shape[1]} and {y.shape[1]} tasks; they must agree")
    rng = np.random.default_rng(whole_number(seed, "seed", 0))

    def wins(task: int, our_weights: np.ndarray, their_weights: np.ndarray) -> Floats:
        """A resample only reweights the runs, so one sorting serves them all."""
        order = np.argsort(y[:, task])
        below, up_to = (np.searchsorted(y[order, task], x[:, task], side) for side in _SIDES)
        beaten = np.pad(their_weights[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
        return (our_weights * (beaten[:, below] + beaten[:, up_to])).sum(axis=1) / 2

    tasks, pairs = x.shape[1], x.size * len(y)
    bootstraps = []
    for strata in _strata(tasks, same_seeds):
        batches = []
        for size in _batches(resamples, len(x) + len(y)):
            total = np.zeros(size)
            for task in range(tasks):
                if task < strata:
                    weights = [_draw_counts(rng, size, len(table)) for table in (x, y)]
                total += wins(task, *weights)
            batches.append(total / pairs)
        bootstraps.append(np.concatenate(batches))
    value = sum(wins(task, np.ones((1, len(x))), np.ones((1, len(y))))[0] for task in range(tasks))
    return _summarize(value / pairs, bootstraps, min(len(x), len(y)), confidence)


def separated(samples: Sequence[ArrayLike], level: float = 0.05) -> NDArray[np.bool_]:
    """[i, j]: whether the runs in sample i are higher than those in sample j, beyond chance.

    This is the two-sided Mann-Whitney test on each run's total over the tasks, with Holm's
    correction for the number of pairs. Unlike a bootstrap, it claims nothing from a few runs.
    """
    from scipy.stats import mannwhitneyu

    runs = [_as_table(sample).sum(axis=1) for sample in samples]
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


def _as_table(scores: ArrayLike) -> Floats:
    table = numbers(scores, "scores")
    if table.ndim not in (1, 2):
        raise ValueError(f"scores must have shape (runs,) or (runs, tasks), not {table.shape}")
    if np.isnan(table).any():
        raise ValueError("the scores hold NaN")
    return table.reshape(len(table), -1)


def _middle_mean(tables: Floats) -> Floats:
    ordered = np.sort(tables.reshape(*tables.shape[:-2], -1), axis=-1)
    quarter = ordered.shape[-1] // 4
    return ordered[..., quarter : ordered.shape[-1] - quarter].mean(axis=-1)


def _strata(tasks: int, same_seeds: bool) -> list[int]:
    """For each bootstrap to be made, how many independent draws it shares out among the tasks."""
    return [tasks, 1] if same_seeds and tasks > 1 else [tasks]


def _batches(resamples: int, numbers_in_each: int) -> list[int]:
    if whole_number(resamples, "resamples", 1) > _MOST_RESAMPLES:
        raise ValueError(f"resamples can be at most {_MOST_RESAMPLES:,}, not {resamples:,}")
    size = max(1, _NUMBERS_AT_ONCE // numbers_in_each)
    return [min(size, resamples - done) for done in range(0, resamples, size)]


def _draw_counts(rng: np.random.Generator, resamples: int, runs: int) -> NDArray[np.intp]:
    """How often each run is drawn in each resample."""
    drawn = rng.integers(runs, size=(resamples, runs)) + runs * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)


def _summarize(value: float, bootstraps: list[Floats], runs: int, confidence: float) -> Interval:
    if positive(confidence, "confidence") >= 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence}")
    if runs < 2:
        return Interval(float(value), np.nan, np.nan)
    tail = (1 - confidence) / 2
    # No interpolation, so that infinite scores (a target never reached) give infinite bounds.
    lows, highs = np.quantile(bootstraps, [tail, 1 - tail], axis=1, method="nearest")
    return Interval(float(value), float(lows.min()), float(highs.max()))
