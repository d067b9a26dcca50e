import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import measures
from measures.statistics import iqm_by_task


@given(st.integers(0, 1000), st.integers(1, 20), st.integers(1, 4))
def test_estimates_equal_scipys(seed, runs, tasks):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(6, size=(runs, tasks)), rng.integers(5, size=(runs + 2, tasks))
    assert measures.iqm(x) == pytest.approx(stats.trim_mean(x, 0.25, axis=None))
    wins = stats.mannwhitneyu(x, y, method="asymptotic").statistic.mean() / (len(x) * len(y))
    assert measures.improvement(x, y, resamples=10).value == pytest.approx(wins)


def scipy_interval(samples, statistic):
    runs = len(samples[0])
    level = 2 * stats.norm.cdf(np.sqrt(runs / (runs - 1)) * stats.t.ppf(0.975, runs - 1)) - 1
    found = stats.bootstrap(
        samples, statistic, n_resamples=20_000, confidence_level=level, method="percentile", rng=1
    )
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


@pytest.mark.parametrize("law", [stats.norm, stats.expon, stats.uniform], ids=lambda law: law.name)
def test_ten_runs_cover_the_true_iqm_as_often_as_is_claimed(law):
    true = 2 * law.expect(lb=law.ppf(0.25), ub=law.ppf(0.75))
    _, low, high = measures.iqm_intervals(law.rvs(size=(10, 1, 2000), random_state=0))
    assert 0.94 <= np.mean((low <= true) & (true <= high)) <= 0.98


@given(st.integers(0, 1000), st.integers(1, 13), st.integers(1, 3), st.booleans())
def test_many_columns_at_once_equal_one_at_a_time(seed, runs, tasks, same_seeds):
    rng = np.random.default_rng(seed)
    scores, weights = rng.normal(size=(runs, tasks, 4)).round(1), rng.random((tasks, 4))
    scores[0, 0, 1], scores[0, 0, 2], scores[..., 3] = np.inf, np.nan, 0.1
    options = {"same_seeds": same_seeds, "resamples": 200, "seed": seed}
    found = measures.iqm_intervals(scores, weights, **options)
    for column in (0, 1):
        own = weights[:, column]
        wanted = measures.interval(
            scores[..., column], lambda t, w=own: iqm_by_task(t) @ w, **options
        )
        assert found[:, column] == pytest.approx(wanted, nan_ok=True)
    assert np.isnan(found[:, 2]).all()
    assert runs == 1 or found[0, 3] == found[1, 3] == found[2, 3]


def test_masked_scores_are_left_out():
    scores = np.ma.masked_less([1, 2, -99, 3, -99, 4, -99], 0)
    assert measures.iqm(scores) == 2.5
    assert measures.interval(scores) == measures.interval([1, 2, 3, 4])
    assert measures.improvement(scores, [0, 0]).value == 1
    assert measures.iqm_intervals(scores[:, None])[0] == 2.5
    ragged = np.ma.masked_invalid([[1, 2], [np.nan, 3], [4, np.nan]])
    assert measures.iqm(ragged) == measures.iqm(list(ragged)) == 2.5
    with pytest.raises(ValueError, match="run 1 is masked in some tasks only"):
        measures.interval(ragged)
    with pytest.raises(ValueError, match="all of the scores are masked"):
        measures.iqm(np.ma.masked_all(3))
    with pytest.raises(ValueError, match="p has masked values"):
        measures.hellinger(np.ma.masked_equal([1, 0], 0), [1, 0])
    assert np.isnan(measures.fluid(scores, 1)[[1, 3, 5]]).all()


def test_samples_must_cover_the_same_tasks():
    with pytest.raises(ValueError, match="cover 2 and 3 tasks"):
        measures.separated([np.ones((9, 2)), np.ones((9, 3))])


def test_data_frames_are_matched_by_their_columns_names():
    pandas = pytest.importorskip("pandas")
    worse = pandas.DataFrame({"easy": np.arange(9.0) + 100, "hard": np.arange(9.0)})
    better = (worse + 10)[["hard", "easy"]]
    assert measures.improvement(better, worse).value == 1
    for call in (measures.improvement, lambda *samples: measures.separated(samples)):
        with pytest.raises(ValueError, match=r"\['hard', 'easy'\] and \['easy', 'other'\]"):
            call(better, worse.rename(columns={"hard": "other"}))


def test_winning_every_pair_of_a_few_runs_is_no_certainty():
    found = measures.improvement(np.arange(10) + 10, np.arange(10))
    # Exponential scores, of which one kind is higher with this probability, show it now and then.
    rng, odds = np.random.default_rng(0), found.low / (1 - found.low)
    higher, lower = rng.exponential([[[odds]], [[1]]], (2, 20_000, 10))
    assert 0.001 < np.mean(higher.min(axis=1) > lower.max(axis=1)) < 0.025
    assert found.high == 1
    assert measures.improvement(np.arange(10), np.arange(10) + 10) == pytest.approx(
        (0, 0, 1 - found.low)
    )
    assert measures.improvement([1] * 10, [1] * 10) == (0.5, 0.5, 0.5)


@pytest.mark.parametrize("runs", [2, 3, 4])
def test_under_five_runs_the_interval_is_students(runs):
    scores = np.random.default_rng(runs).normal(size=runs)
    wanted = (measures.iqm(scores), *stats.ttest_1samp(scores, 0).confidence_interval())
    assert measures.interval(scores) == pytest.approx(wanted)
    assert measures.iqm_intervals(scores[:, None]) == pytest.approx(wanted)
    assert np.isnan(measures.improvement(scores, scores + 9)[1:]).all()


@pytest.mark.parametrize("runs", [3, 4, 5])
@pytest.mark.parametrize("law", [stats.norm, stats.expon, stats.uniform], ids=lambda law: law.name)
def test_a_few_runs_cover_the_true_iqm(law, runs):
    true = 2 * law.expect(lb=law.ppf(0.25), ub=law.ppf(0.75))
    scores = law.rvs(size=(runs, 1, 4000), random_state=0)
    _, low, high = measures.iqm_intervals(scores, resamples=500)
    print(np.mean((low <= true) & (true <= high)))
    assert np.mean((low <= true) & (true <= high)) >= 0.92
