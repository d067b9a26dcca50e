import copy
import json
import math

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import QuadMesh
from scipy.stats import entropy

from agents import Cid
from mazeworld import Universe, load_universe
from mazeworld.lab import train_cid
from mazeworld.lab.cid import CidTraining
from mazeworld.lab.cid.training import settling_day


@pytest.mark.parametrize(
    ("universe", "exact", "days", "target"),
    [
        ("grumpy", False, None, 1e-4),
        ("grumpy", True, None, 1e-12),
        ("parity", False, 40, 0.05),
        ("parity", True, None, 0.01),
        pytest.param("bars", False, 50, 0.05, marks=pytest.mark.slow),
        ("bars", True, 40, 0.01),
    ],
)
def test_cid_is_enlightened(universe, exact, days, target):
    (run,) = train_cid(universe, exact=exact, days=days).runs
    assert entropy(run.universe.probabilities, run.brain.distribution()) < target
    assert run.threshold == target
    assert 0 < run.enlightened_on <= run.day


def test_cid_learns_what_he_sees_and_not_the_truth(monkeypatch):
    monkeypatch.setattr(Universe, "draw", lambda _, count, rng: 1 * (rng.random(count) < 0.3))
    assert train_cid("grumpy", days=30).p_brain == pytest.approx([0.7, 0.3], abs=0.02)


def test_watching_and_copying_change_nothing():
    plain, watched = (CidTraining("parity", looks=300, seed=5) for _ in range(2))
    for _ in range(3):
        dreams = np.array([watched.dream() for _ in range(20)])
        assert dreams.shape == (20, sum(watched.brain.layers))
        assert len(np.unique(dreams, axis=0)) > 1
        watched = copy.deepcopy(watched)
        plain.advance()
        watched.advance()
    np.testing.assert_array_equal(watched.brain.parameters, plain.brain.parameters)


def test_the_counter_counts_the_looks_that_cid_gets(monkeypatch):
    seen = []
    monkeypatch.setattr(
        Cid, "learn", lambda cid, looks: seen.append(looks) or setattr(cid, "days", len(seen))
    )
    history = train_cid(days=3, looks=100).runs[0].history
    ones = np.mean(seen)
    assert history["counter_kl"][-1] == pytest.approx(entropy([0.135, 0.865], [1 - ones, ones]))


def test_a_passing_dip_is_not_enlightenment():
    assert settling_day(np.array([3, 0.5, 2, 0.5, 0.1]), 1) == 3
    assert settling_day(np.array([0.5, 2]), 1) == math.inf
    assert settling_day(np.array([0.5, 0.2]), 1) == 0


def test_json_is_consistent_and_seeds_stand_alone(cli):
    alone = cli("cid", "--days", 3, "--seed", 8, "--json").json
    assert alone["kl"] == pytest.approx(entropy([0.135, 0.865], alone["p_brain"]))
    assert alone["s0"] == pytest.approx(1 / alone["kl"])
    overlap = np.sqrt(np.multiply([0.135, 0.865], alone["p_brain"])).sum()
    assert alone["match"] == pytest.approx(1 - math.sqrt(1 - overlap))
    several = cli("cid", "--days", 3, "--seed", 7, "--seeds", 4, "--json").json
    assert several["runs"][1]["kl"] == alone["kl"]
    low, high = several["intervals"]["kl"]
    assert low < several["kl"] < high


@pytest.mark.slow
@pytest.mark.filterwarnings("error", "ignore::DeprecationWarning")
@pytest.mark.parametrize("universe", ["grumpy:0", "maze:t"])
def test_saved_results(cli, tmp_path, universe):
    command = (
        "cid",
        "--universe",
        universe,
        "--days",
        2,
        "--looks",
        5,
        "--seeds",
        2,
        "--out",
        tmp_path,
    )
    outcome = cli(*command)
    assert "Cid: not reached (0 of 2" in outcome.out
    assert "nan" not in outcome.out
    summary = json.loads((tmp_path / "cid.json").read_text())
    days, truth = pd.read_csv(tmp_path / "days.csv"), load_universe(universe).probabilities
    brain = Cid.load(tmp_path / "brain-1.npz")
    assert days.kl.iloc[-1] == pytest.approx(entropy(truth, brain.distribution()))
    assert days.kl.iloc[-1] == pytest.approx(summary["runs"][1]["kl"])
    assert load_universe(tmp_path / "patterns.csv").probabilities == pytest.approx(truth)
    assert len(list(tmp_path.glob("*.png"))) == (3 if len(truth) == 2 else 2)
    assert cli(*command).refused("already holds results")


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--universe", "happy", "neither a file nor a universe"),
        ("--universe", "grumpy:1.5", "from 0 to 1"),
        ("--hidden", "4", "two sizes"),
        ("--hidden", "40,40", "too many"),
        ("--temperature", "0", "temperature"),
        ("--threshold", "nan", "threshold"),
        ("--days", "0", "days"),
        ("--seeds", "100000", "at most"),
        ("--looks", "1000000000", "at most"),
    ],
)
def test_bad_options(cli, option, value, words):
    assert cli("cid", option, value).refused(words)


@pytest.mark.slow
def test_a_result_and_a_universe_show_themselves_and_names_stay_text(cli):
    universe = Universe(np.arange(32) / 496, name="<i>mine</i>")
    result = train_cid(universe, days=1, looks=50, hidden=(2, 2))
    for html in (result._repr_html_(), universe._repr_html_()):
        assert "&lt;i&gt;mine" in html
        assert "<i>" not in html
    assert result._repr_html_().count("<img") == 2
    listed = str(universe).splitlines()
    assert (listed[1], listed[-1]) == ("11111  0.0625", f"15 more  {120 / 496:.4g}")
    assert cli("cid", "--days", 1).out == f"{train_cid(days=1)}\n"


def test_the_key_gives_the_colours_of_the_pattern_icons():
    universe = Universe({"1000": 1.0}, columns=2)
    figure = train_cid(universe, days=1, looks=50).figures()["dream"]
    legend, (icon,) = figure.legends[0], figure.findobj(QuadMesh)
    key = {
        text.get_text(): handle.get_facecolor()
        for text, handle in zip(legend.texts, legend.legend_handles, strict=True)
    }
    (top_left, top_right), _ = icon.to_rgba(icon.get_array())[::-1].tolist()
    assert (tuple(top_left), tuple(top_right)) == (key["bit on (1)"], key["bit off (0)"])
