import gymnasium
import numpy as np
import pytest

import agents
from mazeworld import lab
from tests import plain

SPEC = agents.Spec(sensors=(3, 3, 3, 3), actions=3)


def steps_to_skill(maze, agent, seeds, steps=6000, **settings):
    curves = [lab.run(maze, agent, steps, seed, **settings).skill for seed in seeds]
    return np.median([np.argmax(c >= 0.95) if c.max() >= 0.95 else np.inf for c in curves])


def shown(agent, outcomes):
    for outcome in outcomes:
        agent.learn(agents.Step((0,), 1, 0.0, (outcome,), terminated=True))
    return agent.predict(((0,),), (1,))[0]


def test_counts_with_a_prior_and_with_forgetting():
    spec = agents.Spec(sensors=(4,), actions=2)
    assert shown(agents.make("count", spec), []) == pytest.approx([0.25] * 4)
    assert shown(agents.make("count", spec), [0, 0, 3]) == pytest.approx([2 / 3, 0, 0, 1 / 3])
    smoothed = shown(agents.make("count", spec, prior=0.5), [0, 0, 3])
    assert smoothed == pytest.approx(np.array([2.5, 0.5, 0.5, 1.5]) / 5)
    forgetful = shown(agents.make("count", spec, forget=0.5), [0, 0, 3])
    assert forgetful == pytest.approx(np.array([0.75, 0, 0, 1]) / 1.75)


def test_forgetting_helps_when_the_world_changes():
    def skill_in_the_second(agent):
        return lab.run(["square", "line"], agent, 3000).scores[1].skill

    assert skill_in_the_second("count:forget=0.02") > skill_in_the_second("count") + 0.01


def test_backoff_learns_faster_than_counts_and_ends_as_high():
    counts, backoff = (lab.run("u", agent, 100_000, memory=2) for agent in ("count", "backoff"))
    assert (backoff.skill[100:3000] > counts.skill[100:3000] + 0.05).all()
    assert backoff.final.skill >= counts.final.skill > 0.95


@pytest.mark.parametrize("maze", ["u", "s"])
def test_curiosity_needs_under_half_the_steps_of_a_random_walk(maze):
    seeds = range(1000, 1021)
    assert steps_to_skill(maze, "curious", seeds) < steps_to_skill(maze, "count", seeds) / 2


def test_q_learning_finds_reward():
    rewards = {
        a: [lab.run("t", a, 5000, s).reward[-1] for s in range(5)] for a in ("count", "qlearning")
    }
    assert min(rewards["qlearning"]) > 3 * max(rewards["count"])


@pytest.mark.parametrize("name", ["count", "backoff", "curious", "qlearning"])
def test_a_built_in_agent_learns_the_same_in_a_loop_of_ones_own(name):
    spec = agents.Spec((3, 3, 3, 3), 3, memory=1, horizon=2)
    ours, driven = agents.make(name, spec, 5), agents.make(name, spec, 5)
    env = gymnasium.make("mazeworld:MazeWorld-v0", maze="x", task="explore")
    observation, _ = env.reset()
    for _ in range(300):
        action = ours.act(observation)
        after, reward, *_ = env.step(action)
        ours.learn(agents.Step(observation, action, reward, after))
        observation = after
    lab.run("x", driven, 300, memory=1, horizon=2)
    np.testing.assert_equal(ours.predictor.knowledge(), driven.predictor.knowledge())
    np.testing.assert_equal(ours.policy.knowledge(), driven.policy.knowledge())


def test_a_script_is_a_policy():
    scripted = agents.make("count", SPEC, policy="script", actions=[2, 2, 0])
    assert lab.run("t", scripted, 9).final == lab.run("t", actions="JJLJJLJJL").final


@pytest.mark.parametrize("name", ["count:prior=0.5", "backoff", "curious", "qlearning", "noise"])
def test_a_saved_agent_predicts_and_acts_as_before(name, tmp_path):
    trained = lab.run("x", name, 500, memory=1)
    agents.save(trained.agent, tmp_path / "agent.npz")
    assert lab.run("x", tmp_path / "agent.npz", 0, memory=1).final == trained.final
    loaded = agents.load(tmp_path / "agent.npz", rng=7)
    trained.agent.policy.rng = agents.load(tmp_path / "agent.npz", rng=7).policy.rng
    again = [lab.run("u", agent, 300, memory=1).final for agent in (loaded, trained.agent)]
    assert again[0] == again[1]
    with pytest.raises(FileExistsError):
        agents.save(loaded, tmp_path / "agent.npz")
    with pytest.raises(ValueError, match="memory=1"):
        lab.run("x", tmp_path / "agent.npz")


def test_a_damaged_file_is_named(tmp_path):
    path = tmp_path / "agent.npz"
    agents.save(lab.run("x", "curious", 100).agent, path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    for size in range(0, len(whole), 97):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match=r"agent\.npz is damaged"):
            agents.load(path)
    for name in ("predictor.keys", "policy.keys", "policy.successors"):
        np.savez(path, **arrays | {name: arrays[name] + 10**9})
        with pytest.raises(ValueError, match=r"agent\.npz is damaged"):
            agents.load(path)
    np.savez(path, **arrays | {"policy.values": np.array([print], dtype=object)})
    with pytest.raises(ValueError, match=r"agent\.npz is damaged"):
        agents.load(path)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [plain.Counter, plain.TellingCounter])
def test_a_users_counter_scores_as_the_built_in_one(kind):
    options = {"actions": "JJLJRJJRRJLJLLJJJR" * 9, "memory": 1, "horizon": 2, "every": 3}
    theirs, ours = lab.run(["t", "x"], kind, **options), lab.run(["t", "x"], "count", **options)
    np.testing.assert_allclose(theirs.pc, ours.pc)
    np.testing.assert_allclose(theirs.pc_star, ours.pc_star)


def test_only_an_agent_that_names_its_changes_is_measured_at_every_step():
    assert lab.run("t", plain.TellingCounter, 20).step.tolist() == list(range(21))
    assert lab.run("t", plain.Counter, 20).step.tolist() == [0, 10, 20]


def test_an_agent_in_a_file(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Sure:\n"
        "    def __init__(self, value=0): self.value = value\n"
        "    def act(self, observation): return 0\n"
        "    def learn(self, step): pass\n"
        "    def predict(self, context, plan): return [[self.value == v for v in range(3)]] * 4\n"
    )
    found = cli("run", "--maze=^/#", "--agent", f"{tmp_path}/mine.py:Sure:value=1", "--json").json
    assert (found["pm"], found["pm_max"]) == (9, 12)
    assert cli("run", "--agent", tmp_path / "mine.py").refused("mine.py:Sure")
    assert cli("run", "--agent", f"{tmp_path}/mine.py:Sure:other=1").refused("other")


@pytest.mark.parametrize(
    ("method", "body", "words"),
    [
        (
            "predict",
            lambda *_: np.ones(12) / 3,
            r"shape \(12,\) for context \(\(0, 0, 0, 0\),\), plan \(0,\)",
        ),
        ("predict", lambda *_: None, "gave None"),
        ("predict", lambda *_: np.ones((4, 3)), r"plan \(0,\), sensor S1, is not .* sums to 3"),
        ("predict", lambda *_: [[1, 0, 0]] * 3 + [[np.nan] * 3], "sensor S4.* NaN"),
        ("predict_all", lambda *_: np.ones(3), "predict_all must return"),
        ("predict", None, "no predict method"),
        ("act", lambda *_: 3, "action 3"),
        ("act", lambda *_: 1.0, "action 1.0"),
        ("learn", lambda *_: 1 / 0, r"ZeroDivisionError.*test_agents.py, line \d+"),
        ("changed", lambda _: [], r"changed\(\) did not name it"),
    ],
)
def test_a_faulty_agent_is_named_with_its_fault(method, body, words):
    faulty = type("Faulty", (plain.Counter,), {method: body})
    with pytest.raises(ValueError, match=f"agent Faulty.*{words}"):
        lab.run("t", faulty, 20)


def test_a_policy_of_ones_own_is_obeyed_and_checked():
    def with_policy(**methods):
        return agents.Learner(
            agents.Counts(SPEC), type("Mine", (agents.RandomWalk,), methods)(SPEC)
        )

    turning = lab.run("t", with_policy(act=lambda *_: 0), 50)
    assert turning.final == lab.run("t", actions="L" * 50).final
    for proposals in (
        lambda _, n: np.full(n, 3),
        lambda _, n: np.full(n, -1),
        lambda *_: np.zeros(1),
    ):
        with pytest.raises(ValueError, match="propose"):
            lab.run("t", with_policy(propose=proposals), 50)


def test_a_subclass_of_learner_drops_its_history_too_while_learning_is_off():
    spec, scores = agents.Spec((3, 3, 3, 3), 3, memory=1), []
    for kind in (agents.Learner, type("Mine", (agents.Learner,), {})):
        run = lab.Run("t", kind(agents.Counts(spec), agents.RandomWalk(spec)), memory=1)
        for _ in range(21):
            run.advance(5)
            run.learning = not run.learning
        scores.append(run.score)
    assert scores[0] == scores[1]
