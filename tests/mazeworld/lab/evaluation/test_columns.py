"""A log is read in its one way, or refused with a command that reads it rightly."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mazeworld import lab

FIELD = Path(__file__).parents[3] / "field"

RNG = np.random.default_rng(0)
P = RNG.beta(1, 1, 200).round(3)
Y = (RNG.random(200) < P).astype(int)
HARD = (P > 0.5).astype(int)
SURE = np.maximum(P, 1 - P)
COIN, NOISE = RNG.integers(2, size=200), RNG.random(200).round(3)
TWO = 1 - 4 * np.square(P - Y).mean()

Q = RNG.dirichlet([0.7] * 3, 200)
Z = (RNG.random((200, 1)) > Q.cumsum(axis=1)).sum(axis=1)
PETS = np.array(["dog", "cat", "fish"])
THREE = 1 - 1.5 * np.square(Q - np.eye(3)[Z]).sum(axis=1).mean()


def words(bits, no, yes):
    return np.where(bits, yes, no)


def three(pattern, names=PETS, table=Q):
    return {pattern.format(name): column for name, column in zip(names, table.T, strict=True)}


def settled(cli, path, *options):
    """The Brier skill, and whether it took the command that a refusal printed."""
    first = cli("score", path, *options, "--json")
    if asked := first.refused("run:"):
        first = cli(*shlex.split(first.err.splitlines()[-1])[1:])
    assert first.status == 0, first.err
    return first.json["ranking"][0]["brier_skill"], asked


@pytest.fixture
def save(tmp_path):
    def save(columns):
        pd.DataFrame(columns).to_csv(tmp_path / "my log.csv")
        return tmp_path / "my log.csv"

    return save


@pytest.mark.parametrize(
    ("name", "skill", "asks"),
    [
        ("hard-prediction-scored", 0.448507, False),
        ("usual-truth-names", 0.448507, True),
        ("named-probability", 0.448507, True),
        ("yes-no-one-column", 0.448507, False),
        ("minus-one", 0.448507, False),
        ("tidymodels", 0.434384, False),
        ("p-beside-complement", 0.448507, True),
        ("confidence-beside-preds", 0.448507, False),
        ("label-is-prediction", 0.448507, True),
    ],
)
def test_field_logs(cli, name, skill, asks):
    assert settled(cli, FIELD / f"log-{name}.csv") == (pytest.approx(skill, abs=1e-6), asks)


def test_a_tie_is_blamed_on_its_own_line(cli):
    assert cli("score", FIELD / "log-tie-blames-wrong-line.csv").refused("line 22: '0.5'")


def test_a_column_that_the_forecasts_say_nothing_about_is_not_proposed(cli, save):
    path = save({"playoff": COIN, "elo_prob1": P, "result1": [*Y[1:], 0.5]})
    assert cli("score", path).refused("name it with --label")
    assert cli("score", path, "--label", "result1").refused("line 201: '0.5'")


ONE_READING = {
    "features": ({"x0": 5 * NOISE, "x1": -NOISE, "y": Y, "p": P}, TWO),
    "sklearn": ({"y_true": Y, "y_pred": HARD, "y_score": P}, TWO),
    "own threshold": ({"y_true": Y, "y_pred": 1 * (P > 0.3), "y_proba": P}, TWO),
    "chance of a 0": ({"label": Y, "p_0": 1 - P}, TWO),
    "confidence": ({"label": Y, "pred": HARD, "p": SURE}, TWO),
    "pipeline": ({"label": Y, "pred": words(HARD, "LABEL_0", "LABEL_1"), "score": SURE}, TWO),
    "tidymodels": ({".pred_class": HARD, ".pred_0": 1 - P, ".pred_1": P, "y": Y}, TWO),
    "logits too": (
        {"label": Z, **three("logit_{}", "012", np.log(Q)), **three("prob_{}", "012")},
        THREE,
    ),
    "kaggle": ({"id": range(200), "target": PETS[Z], **three("{}"), "loss": NOISE}, THREE),
    "equals signs": ({"y": PETS[Z], **three("P(y={})")}, THREE),
}
SEVERAL_READINGS = {
    "binary features": ({"b0": COIN, "b1": 1 * (NOISE > 0.5), "y": Y, "p": P}, TWO),
    "unnamed in pandas": ({0: P, "label": Y}, TWO),
    "caret": ({"pred": words(HARD, "M", "R"), "obs": words(Y, "M", "R"), "M": 1 - P, "R": P}, TWO),
    "titanic": ({"Pclass": Z + 1, "Sex": words(COIN, "m", "f"), "Survived": Y, "prob": P}, TWO),
    "first team won": ({"prob1": P, "prob2": 1 - P, "outcome": Y}, TWO),
    "winner from 0": ({"prob1": 1 - P, "prob2": P, "outcome": Y}, TWO),
    "both results": ({"prob1": P, "prob1_outcome": Y, "prob2": 1 - P, "prob2_outcome": 1 - Y}, TWO),
    "draws": ({**three("prob{}", ["1", "tie", "2"]), "outcome": np.array([*"HDA"])[Z]}, THREE),
    "order": ({"label": Z, "loss": NOISE, **three("{}")}, THREE),
    "order from 1": ({"label": Z + 1, **three("{}", "012")}, THREE),
    "predict_proba": ({**three("{}", "012"), "label": PETS[Z]}, THREE),
    "two names": ({"label": words(Y, "ham", "spam"), "p": P}, TWO),
    "negated name": ({"label": words(Y, "ham", "spam"), "not_spam": 1 - P}, TWO),
    "a feature": ({"label": Y, "x1": NOISE, "p": P}, TWO),
    "label is predicted": (
        {"label": words(HARD, "NEGATIVE", "POSITIVE"), "score": SURE, "gold": Y},
        TWO,
    ),
    "truth in other words": ({"label": HARD, "p": P, "sentiment": words(Y, "bad", "good")}, TWO),
    "predicted of three": (
        {"label": PETS[Q.argmax(axis=1)], **three("p_{}"), "pet": PETS[Z]},
        THREE,
    ),
    "one-hot labels": ({"label": Y, "class_0": 1 - Y, "class_1": Y, "p": P}, TWO),
    "two sets": ({"label": PETS[Z], **three("a_{}"), **three("b_{}", table=Q[::-1])}, THREE),
    "equals signs": ({"truth": PETS[Z], **three("P(y={})")}, THREE),
}


@pytest.mark.parametrize("name", ONE_READING)
def test_a_log_with_one_reading_is_read(cli, save, name):
    columns, skill = ONE_READING[name]
    assert settled(cli, save(columns)) == (pytest.approx(skill), False)


@pytest.mark.parametrize("name", SEVERAL_READINGS)
def test_any_other_is_read_by_the_command_that_is_printed(cli, save, name):
    columns, skill = SEVERAL_READINGS[name]
    assert settled(cli, save(columns)) == (pytest.approx(skill), True)


@given(st.permutations(["label", "p", "truth", "pred", "other", "loss"]), st.integers(1, 6))
def test_a_rival_column_is_never_passed_over(order, count):
    parts = {"label": HARD, "p": P, "truth": Y, "pred": HARD, "other": 1 - P, "loss": NOISE}
    frame = pd.DataFrame(parts)[
        [name for name in order if name in ("label", "p", "truth", *order[:count])]
    ]
    with pytest.raises(ValueError, match="label_column='truth'"):
        lab.score(frame)


@pytest.mark.parametrize(
    "options",
    [
        {"probability_column": "mine"},
        {"probability_column": "rest=0"},
        {"probability_column": ["rest=0", "mine=1"]},
        {"probability_column": {"mine": True}},
        {"prediction_column": "said", "confidence_column": "sure"},
    ],
)
def test_options_name_the_columns(options):
    frame = pd.DataFrame(
        {"won": Y, "label": COIN, "mine": P, "rest": 1 - P, "said": HARD, "sure": SURE}
    )
    assert lab.score(frame, label_column="won", **options).ranking[0].brier_skill == pytest.approx(
        TWO
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--label", "lable"], "no column is named 'lable'"),
        (["--probability", "p=2"], "has no column of probabilities"),
        (["--label", "y", "--probability", "y"], "'y' is named for two uses"),
        (["--prediction", "y", "--confidence", "y"], "'y' is named for two uses"),
        (["--confidence", "p"], "--prediction"),
        (["--label", "pet", "--prediction", "said", "--confidence", "p"], "two outcomes, not 3"),
    ],
)
def test_faulty_options(cli, save, options, words):
    path = save({"y": Y, "p": P, "pet": PETS[Z], "said": PETS[Z]})
    assert cli("score", path, *options).refused(words)


@pytest.mark.parametrize("name", ["run", "fold", "predator", "step", "weight"])
def test_an_outcome_that_never_happens_may_have_any_name(name):
    frame = pd.DataFrame({"label": words(Y, "sit", "walk"), **three("{}", ["sit", "walk", name])})
    result = lab.score(frame)
    assert result.outcomes == ["sit", "walk", name]
    skill = 1 - 1.5 * np.square(Q - np.eye(3)[Y]).sum(axis=1).mean()
    assert result.ranking[0].brier_skill == pytest.approx(skill)


def test_a_column_of_zeros_may_be_an_outcome():
    frame = pd.DataFrame({"label": words(Y, "sit", "walk"), "sit": 1 - P, "walk": P, "run": 0})
    with pytest.raises(ValueError, match="'run' may be an outcome"):
        lab.score(frame)
    assert len(lab.score(frame, probability_column=["sit", "walk", "run"]).outcomes) == 3


@pytest.mark.parametrize("labels", [Z, PETS[Z]])
@pytest.mark.parametrize("pattern", ["{}", "p_{}"])
def test_a_frame_keeps_its_own_names_beside_outcomes(labels, pattern):
    frame = pd.DataFrame(three(pattern)).iloc[:, ::-1]
    assert lab.score(frame, labels, outcomes=PETS).ranking[0].brier_skill == pytest.approx(THREE)


def test_a_frame_goes_by_order_only_if_its_names_say_nothing():
    for frame in (pd.DataFrame(Q), pd.DataFrame(three("{}", "abc"))):
        result = lab.score(frame, Z + 1, outcomes=[1, 2, 3])
        assert result.ranking[0].brier_skill == pytest.approx(THREE)
    with pytest.raises(ValueError, match="disagree"):
        lab.score(pd.DataFrame(three("{}", ["cat", "dog", "bird"])), PETS[Z], outcomes=PETS)
    with pytest.raises(ValueError, match="outcomes="):
        lab.score(pd.DataFrame(three("{}")), Z)
