"""Agents that learn from other runs, or from the exam, get no rank."""

from functools import cache, partial
from typing import ClassVar

import numpy as np
import pytest

import agents
from mazeworld import lab
from mazeworld.lab.comparison import AgentFailure
from mazeworld.lab.comparison.bootstrap import passes_seed_check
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


TRIED = {}


class Veteran(plain.Counter):
    """Its answers come from the instance, and only its actions from a table in the module."""

    def act(self, observation):
        tries = TRIED.setdefault(observation, [0, 0, 0])
        action = self.rng.choice(3, p=np.array([1, 1, 1 + tries[2]]) / (3 + tries[2]))
        tries[action] += 1
        return action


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
        pytest.param(with_a_table_that_only_steers, "carries knowledge", marks=pytest.mark.slow),
        pytest.param(lambda: Veteran, "carries knowledge", marks=pytest.mark.slow),
        (with_one_instance, "the same object in every run"),
        (lambda: Fidget, "changed by being asked"),
        pytest.param(lambda: Peeker, "changed by being asked", marks=pytest.mark.slow),
        (lambda: Crammer, "changed by being asked"),
    ],
)
def test_an_unfair_agent_is_reported_and_unranked(make, words):
    with pytest.warns(AgentFailure, match=words):
        found = lab.compare("t", {"ours": "count", "mine": make()}, 30, 2, questions=32, every=30)
    assert ([s.agent for s in found.ranking], found.winner) == (["ours"], None)


@pytest.mark.slow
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


@pytest.mark.slow
def test_runs_that_turn_out_to_have_shared_a_table_are_not_kept(tmp_path, no_figures):
    shared = {}

    class LateHoarder(plain.Counter):
        """Shares its table after a reward. The first maze, where it is probed, has none."""

        def __init__(self, spec, rng):
            super().__init__(spec, rng)
            self.counts = dict(shared)

        def learn(self, step):
            super().learn(step)
            shared.update(self.counts if step.reward else {})

    with pytest.warns(AgentFailure, match="carries knowledge"):
        found = lab.compare(["^..", "^R/.."], [LateHoarder, "count"], 40, 2, out=tmp_path)
    assert [standing.agent for standing in found.ranking] == ["count"]
    assert len((tmp_path / "runs.jsonl").read_bytes().splitlines()) == 4


def test_an_agent_is_built_at_most_ten_times_more_than_it_has_runs():
    built = []

    def make(spec, rng):
        built.append(spec)
        return plain.Counter(spec, rng)

    runs = len(lab.compare(agents=[make], steps=20, seeds=1).runs["seed"])
    assert runs == 6
    assert runs < len(built) <= runs + 10


class Capped(plain.Counter):
    """Learns about at most `cap` rows."""

    def __init__(self, spec, rng, cap):
        super().__init__(spec, rng)
        self.cap = cap

    def learn(self, step):
        if len(self.counts) < self.cap:
            super().learn(step)


def test_a_folder_does_not_resume_for_other_arguments(tmp_path, no_figures):
    compare = partial(lab.compare, "line", steps=60, seeds=2, out=tmp_path)
    for _ in range(2):
        compare([partial(Capped, cap=1000)])
    with pytest.raises(ValueError, match=r"Capped was given \(cap=1000\), not \(cap=18\)"):
        compare([partial(Capped, cap=18)])


def test_a_folder_does_not_resume_after_a_change_that_shows_in_one_maze(tmp_path, no_figures):
    def make(spec, rng):
        return Capped(spec, rng, cap)

    cap = 1000
    lab.compare(["^", "x"], [make], 200, 2, out=tmp_path)
    cap = 18
    with pytest.raises(ValueError, match="make no longer gives the numbers"):
        lab.compare(["^", "x"], [make], 200, 2, out=tmp_path)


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


@pytest.mark.slow
@pytest.mark.parametrize("options", [{}, {"slip": 0.1}, {"exam": "walks", "questions": 32}])
@pytest.mark.parametrize("lucky", [SeedsNumpy, Scripted])
def test_two_agents_that_ignore_the_seed_get_no_verdict(lucky, options):
    found = lab.compare("x", {"a": lucky, "b": with_its_own_seed}, 60, 6, every=60, **options)
    assert (found.winner, found.fastest) == (None, None)
    assert "ignores the seed, so its runs count as one" in found.summary()["verdicts"][0]
    assert np.isnan([each.value for each in found.improvements.values()]).all()


class OwnTorchGenerator(plain.Counter):
    def __init__(self, spec, start):
        self.torch = pytest.importorskip("torch")
        super().__init__(spec, None)
        self.generator = self.torch.Generator().manual_seed(start)

    def act(self, observation):
        return int(self.torch.randint(3, (), generator=self.generator))


@pytest.mark.slow
def test_copies_with_their_own_torch_generators_get_no_verdict_and_instances_are_reseeded():
    copies = {str(start): partial(OwnTorchGenerator, start=start) for start in (0, 1)}
    found = lab.compare("x", copies, 60, 8)
    assert len(set(found.runs["pc_star"])) == 2
    assert (found.winner, found.fastest) == (None, None)
    instance = OwnTorchGenerator(lab.Run().spec, 0)
    assert len(set(lab.compare("x", instance, 60, 8).runs["pc_star"])) == 8


def test_one_lucky_run_rarely_passes_for_a_better_agent():
    rng, ignores_seed = np.random.default_rng(0), np.array([True, False])
    samples = (np.c_[np.full(10, rng.normal()), rng.normal(size=10)] for _ in range(2000))
    rate = np.mean(
        [passes_seed_check(totals, ignores_seed, np.ones(2, bool))[0, 1] for totals in samples]
    )
    assert rate == pytest.approx(0.05, abs=0.012)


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
def test_an_agent_can_beat_one_that_follows_the_seed(agent):
    assert lab.compare("t", {"mine": agent, "blank": "uniform"}, 60, 5, every=60).winner == "mine"
