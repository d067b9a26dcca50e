"""Agents that learn from other runs, or from the exam, get no rank."""

from functools import cache
from typing import ClassVar

import numpy as np
import pytest

import agents
from mazeworld import lab
from mazeworld.lab.comparison import AgentFailure
from tests import plain


def with_a_table_in_the_class():
    table = {}

    class Hoarder(plain.Counter):
        def __init__(self, spec, rng):
            super().__init__(spec, rng)
            self.counts = table

    return Hoarder


def with_a_table_that_only_steers():
    class Veteran(plain.Counter):
        tried: ClassVar = {}

        def act(self, observation):
            tries = self.tried.setdefault(observation, [0, 0, 0])
            action = tries.index(min(tries))
            tries[action] += 1
            return action

    return Veteran


def with_one_instance():
    only = cache(lambda spec: plain.Counter(spec, np.random.default_rng(0)))
    return lambda spec: only(spec)


class Fidget(plain.Counter):
    asked = 0

    def predict(self, context, plan):
        self.asked += 1
        return np.tile([1, 1, self.asked], (4, 1)) / (2 + self.asked)


class Peeker(plain.Counter):
    """Its answers stay as they are, but it acts on how often it was asked."""

    asked = 0

    def predict(self, context, plan):
        self.asked += 1
        return super().predict(context, plan)

    def act(self, observation):
        return 2 if self.asked > 50 else 0


class Crammer:
    def __init__(self):
        self.seen = np.ones((4, 3))

    act, learn = (lambda *_: 0), (lambda *_: None)

    def observe(self, state, actions, observations):
        np.add.at(self.seen, (np.arange(4), observations), 1)
        return len(observations)

    def forecast(self, walks, plans):
        return np.tile(self.seen / self.seen.sum(axis=1)[:, None], (walks, len(plans), 1, 1))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (with_a_table_in_the_class, "carries knowledge from run to run"),
        (with_a_table_that_only_steers, "carries knowledge from run to run"),
        (with_one_instance, "the same object in every run"),
        (lambda: Fidget, "changed by being asked"),
        (lambda: Peeker, "changed by being asked"),
        (lambda: Crammer, "changed by being asked"),
    ],
)
def test_an_unfair_agent_is_reported_and_unranked(make, words):
    with pytest.warns(AgentFailure, match=words):
        found = lab.compare("t", {"ours": "count", "mine": make()}, 30, 2, questions=32, every=30)
    assert ([s.agent for s in found.ranking], found.winner) == (["ours"], None)


def test_a_cache_in_the_class_or_a_generator_without_a_seed_costs_no_rank():
    class Unseeded(plain.Counter):
        def __init__(self, spec):
            super().__init__(spec, np.random.default_rng())
            self.rows = self.rng.dirichlet([1] * 3, 4)

        def predict(self, context, plan):
            return self.rows

    def wanderer(spec):
        return plain.Counter(spec, np.random.default_rng())

    class Caching(plain.Counter):
        totals: ClassVar = {}

        def act(self, observation):
            total = self.totals.setdefault(observation, sum(observation))
            return (total + super().act(observation)) % 3

    assert len(lab.compare("t", [Unseeded, wanderer, Caching], 30, 2).ranking) == 3


@pytest.mark.parametrize("make", [with_a_table_in_the_class, with_one_instance])
def test_resuming_with_an_unfair_agent_names_its_fault(make, tmp_path, no_figures):
    with pytest.warns(AgentFailure):
        lab.compare("t", {"mine": make()}, 30, 3, out=tmp_path)
    kept = (tmp_path / "runs.jsonl").read_bytes()
    with pytest.raises(ValueError, match=r"carries knowledge from run to run.*left as they were"):
        lab.compare("t", {"mine": make()}, 30, 3, out=tmp_path)
    assert (tmp_path / "runs.jsonl").read_bytes() == kept


class SeedsNumpy(plain.Counter):
    def __init__(self, spec):
        np.random.seed(0)  # noqa: NPY002
        super().__init__(spec, None)

    def act(self, observation):
        return np.random.randint(3)  # noqa: NPY002


def with_its_own_seed(spec):
    return plain.Counter(spec, np.random.default_rng(0))


class SeedsButFollowsTheRun(plain.Counter):
    def __init__(self, spec, rng):
        np.random.seed(0)  # noqa: NPY002
        super().__init__(spec, rng)


class Scripted(plain.Counter):
    def act(self, observation):
        return 2 if observation[1] != 1 else 0


@pytest.mark.parametrize("options", [{}, {"slip": 0.1}, {"exam": "walks", "questions": 32}])
@pytest.mark.parametrize("lucky", [SeedsNumpy, with_its_own_seed])
def test_one_lucky_walk_makes_no_winner(lucky, options):
    found = lab.compare("t", {"mine": lucky, "blank": "uniform"}, 60, 5, every=60, **options)
    assert (found.ranking[0].agent, found.winner, found.fastest) == ("mine", None, None)
    assert "mine seeds itself, so its runs count as one" in found.summary()["verdicts"][0]
    assert np.isnan(found.improvements["mine", "blank"].value)


def scripted_with_an_idle_generator(spec):
    return agents.make("count", spec, 0, policy="script", actions=[2, 2, 1])


def oracle_with_one_walk(spec):
    return agents.make("oracle", spec, 0)


@pytest.mark.parametrize(
    "agent",
    [
        Scripted,
        scripted_with_an_idle_generator,
        SeedsButFollowsTheRun,
        "oracle",
        oracle_with_one_walk,
    ],
)
def test_an_agent_without_fixed_luck_can_win(agent):
    assert lab.compare("t", {"mine": agent, "blank": "uniform"}, 60, 5, every=60).winner == "mine"
