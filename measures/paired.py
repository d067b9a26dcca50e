"""Intervals and verdicts for forecasters that answered the same rows: a paired bootstrap.

It is the symmetric bootstrap-t of the mean, which holds its level on fewer and more skewed rows
than the percentile bootstrap does. Verdicts take the largest t over all pairs of forecasters.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .checks import Floats, numbers, whole_number
from .statistics import Interval

_RESAMPLES = 2000
_MOST_UNITS = 2000
# A bootstrap's level is only approximate. Testing at 4% keeps the true level under 5%.
_TEST_LEVEL = 0.04
# With fewer units, luck puts all of them on one side more often than that.
_LEAST_DIFFERING = 6


class Paired(NamedTuple):
    skills: list[Interval]
    """Each forecaster's Brier skill, with its 95% interval."""
    margins: Floats
    """[i, j]: how far apart luck can put two skills. Infinite if too few rows differ."""

    def lead(self, first: int, second: int) -> Interval:
        """One skill minus another, with an interval that holds for all pairs at once."""
        gap = self.skills[first].value - self.skills[second].value
        margin = float(self.margins[first, second])
        return Interval(gap, gap - margin, gap + margin)

    @property
    def ahead(self) -> NDArray[np.bool_]:
        """[i, j]: whether forecaster i is better than j, beyond luck."""
        values = np.array([skill.value for skill in self.skills])
        return values[:, None] - values > self.margins


def paired_bootstrap(
    errors: ArrayLike, chance_errors: ArrayLike, *, block: int = 1, seed: int = 0
) -> Paired:
    """Compare forecasters by their squared `errors`, with shape (forecasters, rows).

    `chance_errors` are those of the uniform forecast: one for each row, or one for all. `block`
    neighbouring rows are resampled together; for a series, take it from `block_length`. Among
    equally good forecasters, any is put ahead of any other at most 5% of the time.
    """
    errors = np.atleast_2d(numbers(errors, "errors"))
    chance = numbers(np.atleast_1d(chance_errors), "chance_errors")
    if errors.ndim != 2 or chance.shape not in ((1,), errors.shape[1:]):
        raise ValueError(f"errors of shape {errors.shape} do not fit chance's, {chance.shape}")
    table = np.vstack([errors, np.broadcast_to(chance, errors.shape[1])])
    if not (np.isfinite(table).all() and table.min() >= 0 and chance.any()):
        raise ValueError("squared errors must be finite and not negative, and chance's not all 0")
    rng = np.random.default_rng(whole_number(seed, "seed", 0))
    table = _units(table, whole_number(block, "block", 1), rng)
    scaled, chance = table[:-1] / table[-1].mean(), table[-1] / table[-1].mean()
    units = len(chance)
    drawn = rng.integers(units, size=(_RESAMPLES, units)) + units * np.arange(_RESAMPLES)[:, None]
    weights = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape) / units
    return Paired(_skills(scaled, chance, weights), _margins(scaled, weights))


def block_length(rows: int) -> int:
    """For a series: twice the root of its length, but short enough to leave ten blocks."""
    return max(min(2 * math.isqrt(rows), rows // 10), 1)


def _units(table: Floats, block: int, rng: np.random.Generator) -> Floats:
    """The sums over what is resampled as one: blocks or, if they are many, random lots of them."""
    rows = table.shape[1]
    blocks = max(rows // block, 1)
    unit = np.arange(rows) * blocks // rows
    if blocks > _MOST_UNITS:
        unit = (rng.permutation(blocks) % _MOST_UNITS)[unit]
    return np.array([np.bincount(unit, line) for line in table], np.float64)


def _skills(errors: Floats, chance: Floats, weights: Floats) -> list[Interval]:
    ratios = errors.mean(axis=1)
    spreads, ts = _studentized(errors - ratios[:, None] * chance, weights)
    intervals = []
    for skill, spread, t in zip((1 - ratios).tolist(), spreads, ts.T, strict=True):
        # A resample that repeats one value has no t.
        critical = _critical(t[np.isfinite(t)], 0.05) if len(chance) > 4 else math.nan
        reach = float(spread * critical)
        # Where errors are rare, a lucky sample hides their spread too, as Wilson's bounds allow.
        unseen = min(reach**2 / (2 * max(1 - skill, 1e-12)), 2 * reach)
        low, high = skill - reach - unseen, float(np.minimum(skill + reach, 1))
        intervals.append(Interval(skill, low, high))
    return intervals


def _margins(errors: Floats, weights: Floats) -> Floats:
    models = len(errors)
    spreads, largest = np.full((models, models), np.inf), np.zeros(len(weights))
    for i in range(models - 1):
        gaps = errors[i + 1 :] - errors[i]
        others = np.flatnonzero((np.abs(gaps) > 1e-12).sum(axis=1) >= _LEAST_DIFFERING)
        spread, ts = _studentized(gaps[others], weights)
        # A pair whose gap seldom varies has no finite bound, and must not take the others' away.
        is_bounded = np.isinf(ts).mean(axis=0) < _TEST_LEVEL
        others, spread, ts = others[is_bounded], spread[is_bounded], ts[:, is_bounded]
        spreads[i, i + 1 + others] = spreads[i + 1 + others, i] = spread
        largest = np.maximum(largest, ts.max(axis=1, initial=0))
    critical = _critical(largest, _TEST_LEVEL)
    return spreads * critical if math.isfinite(critical) else np.full_like(spreads, np.inf)


def _critical(ts: Floats, level: float) -> float:
    """No less than for normal errors, as skew can make the bootstrap too sure of itself."""
    normal = NormalDist().inv_cdf(1 - level / 2)
    return max(float(np.quantile(ts, 1 - level, method="higher")), normal)


def _studentized(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """For each line of values: the standard error of its mean, and |t| in each resample."""
    centred, units = (values - values.mean(axis=1, keepdims=True)).T, max(values.shape[1] - 1, 1)
    variances = np.square(centred).mean(axis=0)
    means = weights @ centred
    resampled = weights @ np.square(centred) - np.square(means)
    with np.errstate(divide="ignore", invalid="ignore"):
        ts = np.abs(means) / np.sqrt(np.where(resampled > 1e-9 * variances, resampled, 0) / units)
    return np.sqrt(variances / units), np.where((variances > 1e-24) & (means != 0), ts, 0)
