import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter

import measures
from tests import plain

seeds = st.integers(0, 10_000)


def test_hellinger_has_its_closed_forms_and_broadcasts():
    found = measures.hellinger([1, 0], [[1, 0], [0, 1], [0.5, 0.5]])
    assert found == pytest.approx([0, 1, math.sqrt(1 - math.sqrt(0.5))])


@given(seeds, st.integers(1, 7), st.integers(1, 30))
def test_a_table_of_any_shape_scores_as_the_definitions_say(seed, values, rows):
    predictions, truth = np.random.default_rng(seed).dirichlet([0.3] * values, (2, rows, 2))
    score = measures.crystallized(predictions, truth)
    assert (score.pm, score.pc, score.pc_star) == pytest.approx(plain.scores(predictions, truth))
    assert score.pm_max == 2 * rows


@given(seeds, st.floats(0, 1), plain.mazes())
def test_no_predictor_beats_the_oracle(seed, noise, maze):
    truth = plain.truth(maze)[1]
    mixed = (1 - noise) * truth + noise * np.random.default_rng(seed).dirichlet(
        [1] * 3, truth.shape[:-1]
    )
    assert (
        measures.crystallized(mixed, truth).pc_star <= measures.crystallized(truth, truth).pc_star
    )


def test_sensors_may_differ_in_size():
    truth, predictions = [[1, 0, 0, 0, 1]], [[0.5, 0.5, 0, 0, 1]]
    score = measures.crystallized(predictions, truth, sensors=(2, 3))
    assert score.pm == pytest.approx(2 - math.sqrt(1 - math.sqrt(1 / 2)))
    assert score.pm_chance == pytest.approx(score.pm - math.sqrt(1 - math.sqrt(1 / 3)))


def test_updates_never_drift_from_a_fresh_score():
    rng = np.random.default_rng(0)
    truth, table = rng.dirichlet([1] * 4, 20), np.full((20, 4), 0.25)
    tracker = measures.Tracker(truth)
    for _ in range(300):
        rows = rng.choice(20, 3, replace=False)
        table[rows] = rng.dirichlet([1] * 4, 3)
        tracker.update(rows, table[rows])
    assert tracker.score == measures.crystallized(table, truth)


def test_a_uniform_truth_has_no_skill():
    assert math.isnan(measures.crystallized([[1, 0, 0]], [[1 / 3] * 3]).skill)


def test_the_logarithm_is_zero_below_one():
    truth = np.eye(40)
    score = measures.crystallized(truth, truth)
    assert measures.across_worlds([score] * 4, 0.5, log=True).pc == pytest.approx(
        math.log2(2 * score.pc)
    )
    assert measures.across_worlds([score], 0.5 / score.pc, log=True).pc == 0


def test_diversity_sees_a_repeat_however_far_back():
    one, other = (np.random.default_rng(seed).bytes(100_000) for seed in (0, 1))
    assert measures.diversity([one, one]) == pytest.approx(0.5, abs=0.01)
    assert measures.diversity([one, other]) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([[1, 0], [0.5, 0.6]], r"predictions\[1\] .* sums to 1.1"),
        ([[np.nan, 1], [1, 0]], r"predictions\[0\] .* NaN"),
        ([[1, 0], [1.5, -0.5]], "negative"),
        ([[1, 0], [np.inf, 0]], "sums to inf"),
        ([[1, 0]], "shape"),
        ([[1, 0, 0]] * 2, "3 values"),
        ([[1, 0], [1]], "not an array"),
        ([], "at least one"),
    ],
)
def test_bad_predictions_are_named(rows, words):
    with pytest.raises(ValueError, match=words):
        measures.crystallized(rows, [[1, 0], [0, 1]])


@pytest.mark.parametrize("entries", [[2], [-1], [0.5], [0, 1]])
def test_an_update_outside_the_table_is_refused(entries):
    with pytest.raises(ValueError, match="entr"):
        measures.Tracker(np.eye(2)).update(entries, [[1, 0]])


@given(seeds, st.integers(3, 60), st.integers(1, 4), st.integers(1, 5), st.integers(0, 2500))
def test_fluid_is_the_savitzky_golay_derivative(seed, points, degree, every, spare):
    series = np.random.default_rng(seed).normal(size=2 * points + 1 + spare).cumsum()
    found = measures.fluid(series, points * every, degree, every)
    wanted = savgol_filter(series, 2 * points + 1, degree, deriv=1, delta=every)
    assert found[points:-points] == pytest.approx(wanted[points:-points], abs=1e-7)
    assert np.isnan(found).sum() == 2 * points


def test_fluid_is_nan_where_the_window_does_not_fit():
    assert np.isnan(measures.fluid(range(100))).all()
    assert measures.fluid(range(101))[50] == pytest.approx(1)


@pytest.mark.parametrize(
    "options", [{"half_window": 0}, {"half_window": 1, "degree": 3}, {"every": 51}, {"degree": 0}]
)
def test_a_window_that_fixes_no_polynomial_is_refused(options):
    with pytest.raises(ValueError, match=r"half_window|degree"):
        measures.fluid(range(500), **options)


def test_pandas_objects_with_the_same_names_are_matched_by_name():
    pandas = pytest.importorskip("pandas")
    truth = pandas.DataFrame({"cat": [1.0, 1.0, 0.0], "dog": [0.0, 0.0, 1.0]})
    swapped = truth[["dog", "cat"]]
    assert measures.crystallized(swapped, truth).skill == 1
    assert measures.accuracy(swapped, truth) == 1
    assert measures.accuracy(truth.add_prefix("p_"), truth) == 1
    p, q = (pandas.Series(list(text)).value_counts(normalize=True) for text in ("aaab", "abbb"))
    assert measures.hellinger(p, q) == pytest.approx(0.75**0.5 - 0.5)
