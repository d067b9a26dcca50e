"""Each recipe of docs/architecture.md, followed once."""

from dataclasses import replace

import numpy as np
import pytest

import agents
from agents import catalog
from mazeworld import lab
from mazeworld.lab.engine.exams import choosing
from mazeworld.lab.engine.exams.table import TableExam
from mazeworld.lab.engine.places import opening
from mazeworld.lab.engine.places.tabular import WorldPlace
from mazeworld.lab.engine.results.metrics import METRICS, Metric
from mazeworld.worlds.world import World
from tests import plain


class Metronome(WorldPlace):
    """Ticks at every third step, so one silent step does not tell what comes next."""

    noun = "metronome"

    def __init__(self):
        states = np.arange(3, dtype=np.int32)
        super().__init__(
            World(
                name="waltz",
                sensors=(2,),
                observations=(states == 0).astype(np.int32),
                moves=np.roll(states, -1).reshape(3, 1, 1),
                chances=np.ones((1, 1, 1)),
                rewards=np.zeros((3, 1, 1), np.float32),
                terminal=np.zeros(3, np.bool_),
                starts=states[:1],
                start_chances=np.ones(1),
                reachable=states,
            )
        )


def test_a_place(monkeypatch, cli):
    monkeypatch.setattr(opening, "env_place", lambda *_: Metronome())
    assert lab.run(env="waltz", steps=30).final.skill == pytest.approx(1)
    assert lab.run(env="waltz", steps=30, exam="walks", memory=1).final.memory_gain == 1
    assert "1 metronome" in cli("compare", "--env=waltz", "--steps=30", "--seeds=2").out


class JumpsExam(TableExam):
    name = "jumps"
    explanation = "The jumps exam asks only what a jump leads to."
    asks_about_contexts = False  # It leaves rows out, so changed rows cannot just be followed.

    def paper(self, place, seed=0):
        whole = super().paper(place)
        return replace(whole, entries=whole.entries[2::3], truth=whole.truth[2::3])


def test_an_exam(monkeypatch, cli):
    monkeypatch.setattr(choosing, "EXAMS", [*choosing.EXAMS, JumpsExam])
    truth = plain.truth(lab.Run("t").place.maze)[1]
    found = cli("run", "--exam=jumps", "--agent=uniform", "--steps=20", "--json").json
    assert (found["exam"], found["pm"]) == ("jumps", pytest.approx(plain.match(1 / 3, truth[:, 2])))
    assert lab.compare("t", ["count", "uniform"], 100, 6, exam="jumps").winner == "count"


def test_a_metric(monkeypatch, cli):
    metric = Metric("half_way", "half-way skill", "after half the steps", lambda r: r.skill[50], 3)
    monkeypatch.setitem(METRICS, metric.key, metric)
    wanted = [lab.run(maze, steps=50).final.skill for maze in ("t", "x")]
    assert "half-way skill" in cli("run", "--steps=100").out
    arguments = ["--agent=count", "--maze=t", "--maze=x", "--steps=100", "--seeds=1", "--json"]
    (row,) = cli("compare", *arguments, "--rank-by=half_way").json["ranking"]
    assert row["half_way"] == pytest.approx(np.mean(wanted))


class Constant(agents.predictors.Predictor):
    def __init__(self, spec, rng=0, *, reading=0):
        super().__init__(spec, rng)
        self.reading = reading

    def answer(self, questions):
        readings = np.full((len(questions.entries), len(self.spec.sensors)), self.reading)
        return agents.predictors.one_hot(readings, self.spec.sensors)


def test_a_built_in_agent(monkeypatch, tmp_path):
    entry = catalog.Entry({"predictor": "constant", "policy": "random"}, "Expects one reading.")
    monkeypatch.setitem(catalog.PARTS["predictor"], "constant", Constant)
    monkeypatch.setitem(catalog.BUILT_IN, "constant", entry)
    agents.save(lab.run("^/#", "constant:reading=1", 5).agent, tmp_path / "agent.npz")
    assert lab.run("^/#", tmp_path / "agent.npz", 5).final.pm == 9
