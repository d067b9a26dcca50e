import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import measures
from measures import EciConstants, experience

shares = st.floats(0, 1)
near_chance = st.floats(0.08, 0.12)
GAIN = 0.0001 * math.log(101)


def papers_cnn(**options):
    return measures.eci(0.9551, 0.0457, 5000, 0.9551 + GAIN, chance=0.1, **options)


def test_table_3_follows_from_the_papers_accuracies():
    score = papers_cnn()
    parts = (score.cr, score.ter, score.cdr, score.eei)
    assert np.round([*parts, score.eci], 3).tolist() == [0.487, 0, 0.048, 0.195, 0.034]
    assert score.ter == pytest.approx(0.0001)
    assert np.round(experience.normalized(*parts), 3).tolist() == [0.049, 0, 0.048, 0.039]


def test_eci_star_by_hand():
    # Above a chance of 0.2: source 0.75, target 0.25, tuned 0.875, human 0.975.
    score = measures.eci(0.8, 0.4, 500, 0.9, 10, chance=0.2)
    parts = [0.75 / 0.975 * 0.5 / 10, 0.125 / math.log(11), 0.25, 0.75 / 0.975 * 2 / 5]
    assert score.eci_star == pytest.approx(np.dot(parts, [0.3, 0.25, 0.25, 0.2]))


def test_the_published_score_pays_for_guessing_and_eci_star_does_not():
    guess = measures.eci(0.1, 0.1, 5000, 0.1, chance=0.1)
    assert round(guess.eci, 3) == 0.252
    assert guess.eci_star == 0


@given(near_chance, near_chance)
def test_a_classifier_near_chance_ranks_below_the_trained_one(source, target):
    score = measures.eci(source, target, 5000, source + GAIN, chance=0.1)
    assert score.eci_star < papers_cnn().eci_star


@given(shares, shares, shares, st.integers(1, 10**9), st.floats(0, 0.9))
def test_scores_lie_between_0_and_1(source, target, tuned, examples, chance):
    score = measures.eci(source, target, examples, tuned, chance=chance)
    assert 0 <= score.eci <= 1
    assert 0 <= score.eci_star <= 1


def test_getting_worse_gives_a_negative_ter_that_costs_nothing():
    worse, level = (measures.eci(0.9, 0.3, 100, tuned, chance=0.1) for tuned in (0.5, 0.9))
    assert worse.ter == pytest.approx(-0.4 / math.log(101))
    assert (worse.eci, worse.eci_star) == (level.eci, level.eci_star)


def test_confidence_weights_the_published_score():
    assert papers_cnn(confidence=[0.2, 0.6]).eci_weighted == pytest.approx(0.4 * papers_cnn().eci)
    assert math.isnan(papers_cnn().eci_weighted)


def test_every_constant_can_be_changed():
    constants = EciConstants(0.5, 200, 2, weights=(0.5, 0, 0, 0.5), scales=(8, 1, 1, 16))
    score = measures.eci(1, 0, 100, 1, chance=0, constants=constants)
    assert (score.cr, score.eei, score.eci) == pytest.approx((4, 4, 0.375))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"accuracy": 95.5}, "accuracy is a probability"),
        ({"target_accuracy": math.nan}, "target_accuracy"),
        ({"tuned_accuracy": "0.9"}, "tuned_accuracy"),
        ({"examples": 0}, "examples"),
        ({"tuning_examples": 0}, "tuning_examples"),
        ({"chance": 1}, "chance must be below 1"),
        ({"chance": 0.99}, "below human_accuracy"),
        ({"confidence": [0.5, 1.5]}, "confidence"),
        ({"confidence": []}, "confidence"),
    ],
)
def test_bad_arguments_are_named(change, message):
    good = {"accuracy": 0.9, "target_accuracy": 0.1, "examples": 10, "tuned_accuracy": 0.9}
    with pytest.raises(ValueError, match=message):
        measures.eci(**good | {"chance": 0.1} | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"weights": (0.5, 0.5, 0.5, 0.5)}, "sum to 1"),
        ({"weights": (0.5, 0.5)}, "four numbers"),
        ({"scales": (1, 1, 0, 1)}, "scales"),
        ({"human_accuracy": 98}, "human_accuracy"),
        ({"human_examples": -1}, "human_examples"),
    ],
)
def test_bad_constants_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        EciConstants(**change)
