"""Agents are told apart by what they can do, and one seed fixes them whatever they draw from."""

import random
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agents
from mazeworld import lab
from tests import plain

SPEC = agents.Spec((3, 3, 3, 3), 3)


def learner(**methods):
    return type("Mine", (agents.Learner,), methods)(agents.Counts(SPEC), agents.RandomWalk(SPEC))


def test_an_empty_subclass_is_measured_as_its_parent_is():
    parent = agents.Learner(agents.Counts(SPEC), agents.RandomWalk(SPEC))
    np.testing.assert_array_equal(lab.run("t", learner(), 99).pc, lab.run("t", parent, 99).pc)


def test_every_method_that_a_subclass_changes_is_called():
    assert lab.run("t", learner(learn=lambda *_: None), 50).final.skill == 0
    assert lab.run("t", learner(predict=lambda *_: np.full((4, 3), 1 / 3)), 50).final.skill == 0
    assert lab.run("t", learner(act=lambda *_: 0), 50).final == lab.run(actions="L" * 50).final

    class Turning:
        def act(self, observation):
            return 0

    mixed = type("Mixed", (Turning, agents.Learner), {})(agents.Counts(SPEC), agents.Curious(SPEC))
    assert lab.run("t", mixed, 50).final == lab.run(actions="L" * 50).final


def test_names_like_ours_mean_nothing_by_themselves():
    class Namesake(plain.Counter):
        coding = "theirs"

        def blank(self):
            pass

        def name(self):
            pass

    agent = Namesake(SPEC, np.random.default_rng(0))
    agent.spec = SimpleNamespace(sensors=SPEC.sensors, actions=3)
    assert lab.run("t", agent, actions="JJLJ").final == lab.run(actions="JJLJ").final
    assert lab.run("t", Namesake, 0).label == lab.run("t", partial(Namesake), 0).label == "Namesake"


def test_the_oracle_recalls_its_last_exam():
    contexts, table = plain.truth(lab.Run("u").place.maze)
    np.testing.assert_allclose(
        lab.run("u", "oracle", 0).agent.predict(contexts[3], (2,)), table[3, 2]
    )


def draw_with_torch():
    import torch

    return int(torch.randint(3, ()))


@pytest.mark.parametrize(
    "draw",
    [lambda: random.randrange(3), lambda: np.random.randint(3), draw_with_torch],  # noqa: NPY002
)
def test_one_seed_fixes_an_agent_that_uses_a_global_generator(draw):
    torch = pytest.importorskip("torch") if draw is draw_with_torch else None

    def states():
        numpy_state = np.random.get_state()  # noqa: NPY002
        return random.getstate(), numpy_state, torch and torch.get_rng_state().numpy()

    class Global(plain.TellingCounter):
        def __init__(self, spec):
            super().__init__(spec, None)
            self.offset = draw()

        def act(self, observation):
            return (draw() + self.offset) % 3

    found = states()
    whole, other = lab.run("x", Global, 60, 1), lab.run("x", Global, 60, 2)
    np.testing.assert_equal(states(), found)
    stepped = lab.Run("x", Global, 1)
    for _ in range(60):
        draw()
        stepped.advance()
    np.testing.assert_array_equal(stepped.curves.pm, whole.pm)
    assert not np.array_equal(other.pm, whole.pm)


@pytest.mark.parametrize("options", [{"slip": 0.3}, {"sensor_noise": 0.2, "slip": 0.1}])
def test_a_users_agent_and_ours_meet_the_same_luck(options):
    settings = {"actions": "JJLJRJJRRJ" * 20, "memory": 1, "horizon": 2} | options
    theirs, ours = (
        lab.run("..D.R/.#.#./^#D..", a, **settings) for a in (plain.TellingCounter, "count")
    )
    np.testing.assert_allclose(theirs.pc, ours.pc)


def test_sensors_err_as_often_as_they_should():
    trained = lab.run("^/#", steps=60_000, sensor_noise=0.3, every=60_000).agent
    wanted = np.where(np.eye(3)[[1, 1, 1, 0]], 0.7, 0.15)
    np.testing.assert_allclose(trained.predict(((1, 1, 1, 0),), (2,)), wanted, atol=0.03)


@given(st.integers(0, 1000), st.integers(0, 3), st.integers(1, 3), st.sampled_from([2, 5]))
def test_contexts_of_any_size_are_counted_apart(seed, memory, horizon, values):
    """70 sensors have more readings than an integer can number."""
    rng, spec = np.random.default_rng(seed), agents.Spec((2,) * 69 + (values,), 2, memory, horizon)
    sights = [tuple(row) for row in np.eye(70, dtype=int)[[0, 1, 69]].tolist()]
    ours, theirs = agents.make("curious", spec), plain.Counter(spec, rng)
    history, now = agents.trajectory.StepHistory(spec), sights[0]
    for _ in range(30):
        action, after = ours.act(now), sights[rng.integers(3)]
        ending = rng.choice(3, p=[0.8, 0.1, 0.1])
        examples = history.examples(now, action, after, ending)
        step = agents.Step(now, action, 0.0, after, ending == 1, ending == 2, examples)
        ours.learn(step)
        theirs.learn(step)
        now = sights[0] if ending else after
    assert ours.predictor.knowledge()["counts"][..., -1].sum() == sum(
        rows[0].sum() for rows in theirs.counts.values()
    )
    for context, plan in list(theirs.counts)[::5]:
        found, wanted = (np.concatenate(a.predict(context, plan)) for a in (ours, theirs))
        np.testing.assert_allclose(found, wanted)
