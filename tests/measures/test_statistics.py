import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import measures


@given(st.integers(0, 1000), st.integers(1, 20), st.integers(1, 4))
def test_estimates_equal_scipys(seed, runs, tasks):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(6, size=(runs, tasks)), rng.integers(5, size=(runs + 2, tasks))
    assert measures.iqm(x) == pytest.approx(stats.trim_mean(x, 0.25, axis=None))
    wins = stats.mannwhitneyu(x, y, method="asymptotic").statistic.mean() / (len(x) * len(y))
    assert measures.improvement(x, y, resamples=10).value == pytest.approx(wins)


def scipy_interval(samples, statistic):
    found = stats.bootstrap(samples, statistic, n_resamples=20_000, method="percentile", rng=1)
    return tuple(found.confidence_interval)


def test_the_interval_equals_scipys_stratified_bootstrap():
    scores = np.random.default_rng(0).normal([0, 1, 5], 1, size=(15, 3))

    def pooled(*tasks, axis):
        return stats.trim_mean(np.concatenate(tasks, axis=axis), 0.25, axis=axis)

    found = measures.interval(scores, resamples=20_000)
    assert found[1:] == pytest.approx(scipy_interval(tuple(scores.T), pooled), abs=0.02)


def test_the_interval_of_improvement_equals_scipys():
    x, y = np.random.default_rng(0).normal([[[0.5]], [[0]]], 1, size=(2, 20, 2)).round(1)

    def wins(x1, x2, y1, y2, axis):
        pairs = ((x1, y1), (x2, y2))
        return sum(stats.mannwhitneyu(a, b, axis=axis).statistic for a, b in pairs) / 800

    found = measures.improvement(x, y, resamples=20_000)
    assert found[1:] == pytest.approx(scipy_interval((*x.T, *y.T), wins), abs=0.01)


def test_the_seed_is_used():
    scores = np.random.default_rng(0).normal(size=12)
    assert measures.interval(scores, seed=1) == measures.interval(scores, seed=1)
    assert measures.interval(scores, seed=1) != measures.interval(scores, seed=2)


def test_one_run_gives_no_interval():
    assert measures.interval([[1, 3]]) == pytest.approx((2, np.nan, np.nan), nan_ok=True)


def test_tasks_that_move_together_count_as_one():
    x, y = np.random.default_rng(0).normal(size=(2, 20, 1))
    copies = np.tile(x, 6), np.tile(y, 6)
    for function, samples in ((measures.interval, 1), (measures.improvement, 2)):
        alone = function(*(x, y)[:samples], resamples=20_000)
        narrow = function(*copies[:samples], resamples=20_000)
        assert narrow.high - narrow.low < 0.6 * (alone.high - alone.low)
        assert function(*copies[:samples], same_seeds=True, resamples=20_000) == pytest.approx(
            alone, abs=0.02
        )
    assert not measures.separated([np.arange(9.0)[None] + 10, np.arange(9.0)[None]]).any()
