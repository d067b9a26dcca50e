import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

from measures.paired import block_length, paired_bootstrap


@pytest.mark.parametrize("rows", [500, 100_000])
def test_on_normal_errors_it_is_students_interval(rows):
    rng = np.random.default_rng(0)
    errors = 5 + rng.normal(size=rows) / 2 + rng.normal(size=(2, rows)) / 10
    found = paired_bootstrap(errors, 10)
    skill = 1 - errors[0] / 10
    low, high = stats.ttest_1samp(skill, 0).confidence_interval()
    assert found.skills[0].value == pytest.approx(skill.mean())
    assert found.skills[0][1:] == pytest.approx((low, high), abs=0.06 * (high - low))
    low, high = stats.ttest_rel(errors[1] / 10, errors[0] / 10).confidence_interval(0.96)
    assert found.lead(0, 1)[1:] == pytest.approx((low, high), abs=0.06 * (high - low))


def test_pairing_finds_a_lead_that_overlapping_intervals_hide():
    rng = np.random.default_rng(1)
    shared = rng.random(200)
    found = paired_bootstrap([shared, shared + 0.02 * rng.random(200), shared], 1)
    assert found.skills[1].high > found.skills[0].low
    assert found.ahead.tolist() == [[0, 1, 0], [0, 0, 0], [0, 1, 0]]


def test_a_few_rows_settle_nothing():
    assert not paired_bootstrap([[0] * 5, [2] * 5], 0.5).ahead.any()
    assert paired_bootstrap([[0] * 6, [2] * 6], 0.5).ahead[0, 1]
    assert np.isnan(paired_bootstrap([0.2], 0.5).skills[0].low)


def test_chance_may_differ_by_row():
    chance = np.random.default_rng(2).random(50)
    assert paired_bootstrap(chance / 4, chance).skills[0] == pytest.approx((0.75,) * 3)


def test_blocks_widen_the_interval_of_a_slow_series():
    noise = np.random.default_rng(3).normal(size=40_000)
    errors = 20 + lfilter([1], [1, -0.8], noise)
    found = paired_bootstrap(errors, 40, block=block_length(len(errors))).skills[0]
    # The mean of this process has the standard error 1 / (1 - 0.8) / sqrt(rows).
    assert found.high - found.value == pytest.approx(1.96 * 5 / 200 / 40, rel=0.2)


@pytest.mark.slow
@pytest.mark.parametrize(("models", "rows", "block"), [(2, 30, 1), (5, 100, 1), (2, 600, 48)])
def test_equally_good_forecasters_of_dice_are_seldom_told_apart(models, rows, block):
    rng, trials, told, covered = np.random.default_rng(4), 2000, 0, 0
    for seed in range(trials):
        throws = np.eye(6)[rng.integers(6, size=rows)]
        errors = np.square(rng.dirichlet([3] * 6, (models, rows)) - throws).sum(axis=2)
        found = paired_bootstrap(errors, 5 / 6, block=block, seed=seed)
        told += found.ahead.any()
        covered += found.skills[0].low <= -1 / 19 <= found.skills[0].high
    assert told / trials <= 0.05
    assert covered / trials >= 0.94


@pytest.mark.parametrize(
    ("errors", "chance"), [([1, np.nan], 1), ([1, -1], 1), ([1, 1], [1, 1, 1]), ([1], 0), ([], 1)]
)
def test_what_are_no_squared_errors_is_refused(errors, chance):
    with pytest.raises(ValueError, match="errors"):
        paired_bootstrap(errors, chance)
