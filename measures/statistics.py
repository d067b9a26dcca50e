"""Statistics over runs, after Agarwal et al. (2021), "Deep Reinforcement Learning at the Edge of
the Statistical Precipice".

Scores have shape (runs, tasks), or (runs,) for one task.
"""

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._checks import Floats, numbers, positive, whole_number

Statistic = Callable[[Floats], Floats]
"""Maps a stack of score tables (..., runs, tasks) to one number for each table."""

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
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> Interval:
    """A statistic, by default the IQM, with its stratified percentile-bootstrap interval."""
    statistic = statistic or _middle_mean
    table = _as_table(scores)
    rng = np.random.default_rng(whole_number(seed, "seed", 0))
    estimates = [
        statistic(np.take_along_axis(table[None], rng.integers(len(table), size=shape), axis=1))
        for shape in _batches(resamples, table.shape)
    ]
    return _summarize(float(statistic(table)), estimates, len(table), confidence)


def improvement(
    scores: ArrayLike,
    others: ArrayLike,
    *,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> Interval:
    """The probability that a run from `scores` beats one from `others` on a random task.

    A tie counts as half. This is the Mann-Whitney statistic, averaged over tasks.
    """
    x, y = _as_table(scores), _as_table(others)
    if x.shape[1] != y.shape[1]:
        raise ValueError(f"the scores cover {x.shape[1]} and {y.shape[1]} tasks; they must agree")
    rng = np.random.default_rng(whole_number(seed, "seed", 0))
    sizes = [size for size, _ in _batches(resamples, (len(x) + len(y),))]
    wins, resampled_wins = 0.0, np.zeros(resamples)
    for ours, theirs in zip(x.T, np.sort(y, axis=0).T, strict=True):
        below, up_to = (np.searchsorted(theirs, ours, side) for side in ("left", "right"))
        wins += (below + up_to).sum() / 2
        # A resample only reweights the runs, so the order found above serves them all.
        batches = []
        for size in sizes:
            our_weights, their_weights = (_draw_counts(rng, size, len(z)) for z in (x, y))
            beaten = np.pad(their_weights.cumsum(axis=1), ((0, 0), (1, 0)))
            batches.append((our_weights * (beaten[:, below] + beaten[:, up_to])).sum(axis=1) / 2)
        resampled_wins += np.concatenate(batches)
    pairs = x.size * len(y)
    return _summarize(wins / pairs, [resampled_wins / pairs], min(len(x), len(y)), confidence)


def separated(samples: Sequence[ArrayLike], level: float = 0.05) -> NDArray[np.bool_]:
    """[i, j]: whether the runs in sample i are higher than those in sample j, beyond chance.

    This is the two-sided Mann-Whitney test, with Holm's correction for the number of pairs. Unlike
    a bootstrap, it claims nothing from a handful of runs.
    """
    from scipy.stats import mannwhitneyu

    runs = [_as_table(sample).ravel() for sample in samples]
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


def _batches(resamples: int, shape: tuple[int, ...]) -> list[tuple[int, ...]]:
    if whole_number(resamples, "resamples", 1) > _MOST_RESAMPLES:
        raise ValueError(f"resamples can be at most {_MOST_RESAMPLES:,}, not {resamples:,}")
    size = max(1, _NUMBERS_AT_ONCE // int(np.prod(shape)))
    return [(min(size, resamples - done), *shape) for done in range(0, resamples, size)]


def _draw_counts(rng: np.random.Generator, resamples: int, runs: int) -> NDArray[np.intp]:
    """How often each run is drawn in each resample."""
    drawn = rng.integers(runs, size=(resamples, runs)) + runs * np.arange(resamples)[:, None]
    return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)


def _summarize(value: float, estimates: list[Floats], runs: int, confidence: float) -> Interval:
    if positive(confidence, "confidence") >= 1:
        raise ValueError(f"confidence must lie between 0 and 1, not {confidence}")
    if runs < 2:
        return Interval(float(value), np.nan, np.nan)
    tail = (1 - confidence) / 2
    # No interpolation, so that infinite scores (a target never reached) give infinite bounds.
    low, high = np.quantile(np.concatenate(estimates), [tail, 1 - tail], method="nearest")
    return Interval(float(value), float(low), float(high))
