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

Statistic = Callable[[Floats], Floats]
"""Maps a stack of score tables (..., runs, tasks) to one number for each table."""


class Interval(NamedTuple):
    """An estimate and its confidence interval. With a single run the bounds are NaN."""

    value: float
    low: float
    high: float


def iqm(scores: ArrayLike) -> float:
    """The interquartile mean (IQM): the mean of the middle half of all scores.

    Args:
        scores: Shape (runs, tasks) or (runs,). Masked scores are left out.

    Example:
        >>> iqm([0, 2, 4, 100])
        3.0
    """
    table, mask = _masked_scores(scores)
    return float(_iqm(_as_table(table)[~mask.reshape(len(table), -1)][None]))


def interval(
    scores: ArrayLike,
    statistic: Statistic | None = None,
    *,
    same_seeds: bool = False,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> Interval:
    """A statistic of the scores, with a bootstrap confidence interval stratified by task.

    The interval is the expanded percentile interval, or Student's t interval under five runs.

    Args:
        scores: Shape (runs, tasks) or (runs,). Masked runs are left out.
        statistic: Maps tables (..., runs, tasks) to values (...). The default is the IQM.
        same_seeds: Whether the runs in a row share a seed, and so may be correlated across tasks.
            The interval then also covers the one from resampling whole rows.
        confidence: The confidence level.
        resamples: The number of bootstrap resamples.
        seed: Seeds the bootstrap.

    Returns:
        The statistic and its bounds.
    """
    statistic, table = statistic or _iqm, _as_table(_whole_runs(scores))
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
    """`interval` for a weighted sum of the tasks' IQMs, computed quickly for many columns at once.

    Args:
        scores: Shape (runs, tasks, ...). The further axes may be the points of a curve.
        weights: One number, one for each task, or an array with shape (tasks, ...).
        same_seeds: Whether the runs in a row share a seed, and so may be correlated across tasks.
            The interval then also covers the one from resampling whole rows.
        confidence: The confidence level.
        resamples: The number of bootstrap resamples.
        seed: Seeds the bootstrap.

    Returns:
        Shape (3, ...): the value, the lower bound and the upper bound. All three are NaN for a
        column that holds NaN.
    """
    table = _whole_runs(scores)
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

    This is the Mann-Whitney statistic, averaged over tasks. A tie counts as half.

    Args:
        scores: Shape (runs, tasks) or (runs,).
        others: Another agent's scores on the same tasks. Data frames are matched by column name.
        same_seeds: Whether the runs in a row share a seed, and so may be correlated across tasks.
            The interval then also covers the one from resampling whole rows.
        confidence: The confidence level.
        resamples: The number of bootstrap resamples.
        seed: Seeds the bootstrap.

    Returns:
        The probability and its bounds, which are NaN under five runs. The interval keeps some width
        even if one side wins every pair.
    """
    x, y = _matched_tables([scores, others])
    rng = np.random.default_rng(whole_number(seed, "seed", 0))

    def wins(task: int, our_weights: np.ndarray, their_weights: np.ndarray) -> Floats:
        """A resample only reweights the runs, so one sorting serves them all."""
        order = np.argsort(y[:, task])
        below = y[order, task].searchsorted(x[:, task], "left")
        up_to = y[order, task].searchsorted(x[:, task], "right")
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
    score_bound = _score_bound(value, len(x), len(y), tasks, confidence)
    return Interval(
        value, float(np.minimum(low, score_bound)), float(np.maximum(high, score_bound))
    )


def separated(samples: Sequence[ArrayLike], level: float = 0.05) -> NDArray[np.bool_]:
    """Test which samples of runs score significantly higher than which others.

    This is the two-sided Mann-Whitney test on each run's total over the tasks, with Holm's
    correction for the number of pairs.

    Args:
        samples: A table of scores (runs, tasks) for each agent.
        level: The significance level, for all pairs together.

    Returns:
        Shape (samples, samples): [i, j] is True if sample i is significantly higher than sample j.
    """
    from scipy.stats import mannwhitneyu

    runs = [table.sum(axis=1) for table in _matched_tables(samples)]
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


def t_margin(by_seed: Floats, level: float = 0.05) -> Floats:
    """Half the width of Student's interval for the mean of each column of (seeds, columns).

    The interval misses with probability `level`. With one seed the margins are 0.
    """
    from scipy.special import stdtrit

    if (seeds := len(by_seed)) < 2:
        return np.zeros(by_seed.shape[1])
    return stdtrit(seeds - 1, 1 - level / 2) * by_seed.std(axis=0, ddof=1) / np.sqrt(seeds)


def iqm_by_task(tables: Floats) -> Floats:
    """The IQM of each task: `tables` (..., runs, tasks) gives shape (..., tasks)."""
    return _iqm(np.swapaxes(tables, -1, -2)[..., None])


def iqm_over_runs(values: Floats) -> Floats:
    """The IQM along the first axis: `values` (runs, ...) gives shape (...)."""
    return iqm_by_task(values.reshape(len(values), -1)).reshape(values.shape[1:])


def _score_bound(wins: float, ours: int, theirs: int, tasks: int, confidence: float) -> float:
    """The bound of the score interval for this share of `wins`, on the side of 1/2 and not past it.

    The variance of a true share p is that of two samples from exponential distributions, taken as
    the mean over which of the two is ours.
    """
    from scipy.special import ndtri

    p = np.clip(wins + (0.5 - wins) * np.linspace(0, 1, 2001) ** 2, 0, 1)  # Finest near `wins`.
    shared = ((ours + theirs) / 2 - 1) * ((1 - p) / (2 - p) + p / (1 + p))
    variance = p * (1 - p) * (1 + shared) / (ours * theirs * tasks)
    return float(p[(p - wins) ** 2 <= ndtri((1 - confidence) / 2) ** 2 * variance][-1])


def _iqm(tables: Floats) -> Floats:
    ordered = np.sort(tables.reshape(*tables.shape[:-2], -1), axis=-1)
    quarter = ordered.shape[-1] // 4
    return ordered[..., quarter : ordered.shape[-1] - quarter].mean(axis=-1)


def _masked_scores(scores: ArrayLike) -> tuple[Floats, np.ndarray]:
    """The scores with shape (runs, ...), and which of them are masked."""
    try:
        masked = np.ma.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"scores is not an array of numbers: {error}") from None
    table, mask = numbers(masked.filled(0), "scores"), np.ma.getmaskarray(masked)
    if mask.all():
        raise ValueError("all of the scores are masked")
    return table, mask


def _whole_runs(scores: ArrayLike) -> Floats:
    """The scores without the runs that are masked."""
    table, mask = _masked_scores(scores)
    mask = mask.reshape(len(table), -1)
    for run in np.flatnonzero(mask.any(axis=1) & ~mask.all(axis=1))[:1]:
        raise ValueError(
            f"run {run} is masked in some tasks only; mask whole runs, or take one task at a time"
        )
    return table[~mask[:, 0]]


def _as_table(table: Floats) -> Floats:
    if table.ndim not in (1, 2):
        raise ValueError(f"scores must have shape (runs,) or (runs, tasks), not {table.shape}")
    if np.isnan(table).any():
        raise ValueError("the scores hold NaN")
    return table.reshape(len(table), -1)


def _matched_tables(samples: Sequence[Any]) -> list[Floats]:
    """Tables of the same tasks. Data frames' columns are matched by name, to the first frame's."""
    tables, wanted = [], None
    for sample in samples:
        table = _as_table(_whole_runs(sample))
        if hasattr(sample, "columns"):
            names = list(sample.columns)
            wanted = wanted or names
            if names != wanted:
                if set(names) != set(wanted) or not len(set(names)) == len(names) == len(wanted):
                    raise ValueError(
                        f"the scores cover the tasks {wanted} and {names}; they must agree"
                    )
                table = table[:, [names.index(name) for name in wanted]]
        tables.append(table)
        if table.shape[1] != tables[0].shape[1]:
            raise ValueError(
                f"the scores cover {tables[0].shape[1]} and {table.shape[1]} tasks; they must agree"
            )
    return tables
