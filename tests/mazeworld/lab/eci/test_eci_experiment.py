"""The whole experiment, on scikit-learn's digits."""

import csv
import json
import math
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text
from scipy import stats

from measures import Interval

pytest.importorskip("sklearn")
torch = pytest.importorskip("torch")

from mazeworld import lab  # noqa: E402
from mazeworld.lab import eci  # noqa: E402
from mazeworld.lab.eci import data, experiment  # noqa: E402
from mazeworld.lab.eci.network import Classifier, LearningCurve, cnn  # noqa: E402
from mazeworld.lab.eci.result import SAVED_FILES  # noqa: E402

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def run():
    calls, state = [], torch.get_rng_state()
    result = lab.run_eci(progress=lambda *call: calls.append(call))
    assert torch.equal(torch.get_rng_state(), state)
    return result, calls


@pytest.fixture(scope="module")
def summary(run):
    return run[0].summary()


@pytest.fixture(scope="module")
def digits():
    return data.load(None, np.random.default_rng(0))


def test_the_cnn_has_the_papers_layers():
    by_hand = (9 + 1) * 32 + (32 * 9 + 1) * 64 + (64 * 49 + 1) * 128 + 129 * 64 + 65 * 10
    assert sum(p.numel() for p in cnn(28, 10).parameters()) == by_hand


def test_no_example_is_both_learnt_and_tested(digits):
    train, known, tuning, test = (
        {image.tobytes() for image in part.images}
        for part in (digits.train, digits.known_train, digits.tuning, digits.test)
    )
    assert len(train | tuning | test) == 1797 == len(train) + len(tuning) + len(test)
    assert not known & test
    assert set(digits.known_train.labels) == {0, 1, 2, 3, 4, 5}
    assert (digits.target.images[:, 0, 2, 5] == digits.test.images[:, 0, 5, 2]).all()


def test_the_parts_follow_from_the_accuracies(summary):
    accuracy = summary["accuracy"]
    assert accuracy > 0.95
    assert summary["target_accuracy"] < 0.4
    assert summary["cr"] == pytest.approx(accuracy / 0.98 / 2)
    assert summary["ter"] == pytest.approx((summary["tuned_accuracy"] - accuracy) / math.log(101))
    assert summary["cdr"] == pytest.approx(summary["target_accuracy"] / accuracy)
    assert summary["eei"] == pytest.approx(accuracy / 0.98)
    mean_confidence = summary["confidence"]["test"]["mean"]
    assert summary["eci_weighted"] == pytest.approx(summary["eci"] * mean_confidence)


def test_an_accuracys_interval_is_the_binomial_one(summary):
    expected = np.array(stats.binom.interval(0.95, 697, summary["target_accuracy"])) / 697
    assert summary["intervals"]["target_accuracy"] == pytest.approx(expected, abs=0.005)


def test_detectors_find_what_is_unfamiliar(run, summary):
    auroc = summary["auroc"]
    assert min(auroc["class_mahalanobis"][name] for name in ("noise", "transposed")) > 0.99
    for detector in ("spd", "max_softmax", "mc_dropout", "deep_ensemble"):
        assert auroc[detector]["noise"] > 0.75
    known, held_out = (run[0].scores[name]["spd"] for name in ("known", "held_out"))
    assert auroc["spd"]["held_out"] == pytest.approx(np.mean(known[:, None] > held_out), abs=1e-4)


def test_intelligence_grows_and_its_growth_fades(run):
    curve, final = run[0].learning, run[0].final
    assert curve["pc_star"][0] < 0.01 * final["pc_star"]
    assert final["accuracy"] == run[0].estimates["accuracy"].value
    slopes = np.gradient(curve["pc_star"], curve["step"])
    assert curve["pf_star"][1:-1] == pytest.approx(slopes[1:-1])
    assert curve["pf_star"][0] == pytest.approx(slopes[0] / 2)
    assert curve["step"][np.nanargmax(curve["pf_star"])] < 120


def test_a_test_set_sorted_by_label_scores_the_same(digits):
    learner = Classifier(8, 10, np.random.default_rng(0))
    learner.train(digits.train, 1)
    by_label = digits.test[np.argsort(digits.test.labels)]
    assert (
        LearningCurve(learner, by_label).measure() == LearningCurve(learner, digits.test).measure()
    )


def test_progress_only_advances_and_ends_at_its_total(run):
    done, totals = np.array(run[1]).T
    assert (np.diff(done) > 0).all()
    assert done[-1] == totals[0] == totals[-1]


def test_one_seed_fixes_the_run(monkeypatch):
    def brief(folder, rng):
        full = data.load(folder, rng)
        return replace(full, epochs=1, train=full.train[:130], test=full.test[:60])

    monkeypatch.setattr(experiment, "load", brief)
    monkeypatch.setattr(eci.network, "DROPOUT_PASSES", 2)
    first, again, other = (lab.run_eci(seed=seed) for seed in (1, 1, 2))
    np.testing.assert_equal(first.summary(), again.summary())
    assert first.auroc != other.auroc


def test_the_papers_figures_stand_only_beside_the_papers_data(run):
    def shown(result):
        texts = [text.get_text() for text in result.figure().findobj(Text)]
        return str(result) + json.dumps(result.summary()["paper"]), " ".join(texts)

    printed, drawn = shown(run[0])
    assert not any(figure in printed for figure in ("0.9551", "0.4939", "  paper"))
    assert "paper" not in drawn
    printed, drawn = shown(replace(run[0], data="mnist"))
    assert all(figure in printed for figure in ("0.9551", "0.4939", "  paper"))
    assert "(paper 1.000)" in drawn


@pytest.mark.parametrize(
    ("spd", "words"),
    [
        ((0.40, 0.35, 0.45), "worse than guessing (AUROC 0.400), and max softmax is better"),
        ((0.53, 0.49, 0.57), "no better than guessing (AUROC 0.530), and"),
        ((0.60, 0.55, 0.65), "poor (AUROC 0.600), and max softmax is better (0.950)."),
        ((0.93, 0.91, 0.95), "good (AUROC 0.930)."),
        ((0.995, 0.99, 1.0), "almost perfect (AUROC 0.995)."),
    ],
)
def test_the_conclusion_follows_from_the_figures(run, spd, words):
    auroc = {detector: {"noise": Interval(0.5, 0.4, 0.6)} for detector in run[0].auroc}
    auroc["spd"] = {"noise": Interval(*spd)}
    auroc["max_softmax"] = {"noise": Interval(0.95, 0.94, 0.96)}
    estimates = run[0].estimates | {"target_accuracy": Interval(0.11, 0.09, 0.13)}
    first, second, _ = replace(run[0], auroc=auroc, estimates=estimates).conclusion
    assert "11.0%, which is no better than guessing" in first
    assert f"On noise it is {words}" in second


def test_a_notebook_shows_the_conclusion_the_figures_and_the_tables(run, summary):
    html = run[0]._repr_html_()
    assert html.index(f"{summary['accuracy']:.1%}") < html.index("<img") < html.index("<table")
    assert (html.count("<img"), html.count("<table")) == (2, 6)


def test_the_command_prints_and_saves(cli, run, summary, monkeypatch, tmp_path):
    monkeypatch.setattr(eci, "run_eci", lambda *_, **__: run[0])
    printed = cli("eci", "--out", tmp_path).out
    for text in [*(f"Table {n}." for n in range(1, 6)), "not the paper's data", "placeholders"]:
        assert text in printed
    assert f"{summary['eci_star']:.4f}" in printed
    opening = " ".join(printed.partition("Table 1")[0].split())
    assert "Statistical Path Density (SPD)" in opening
    assert "AUROC is the area under" in opening
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(SAVED_FILES)

    saved = json.loads((tmp_path / "eci.json").read_text())
    assert saved == cli("eci", "--json").json
    assert saved["auroc"] == summary["auroc"]
    with (tmp_path / "scores.csv").open() as file:
        noise = [float(row["spd"]) for row in csv.DictReader(file) if row["set"] == "noise"]
    assert noise == run[0].scores["noise"]["spd"].tolist()

    monkeypatch.setattr(eci, "run_eci", None)  # The refusal must come before the work.
    assert cli("eci", "--out", tmp_path).refused("--overwrite")
