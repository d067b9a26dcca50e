import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agents
from agents import Clones, Spec, Step
from agents.clones import em, experience
from agents.clones.graph import Graph, build_hmm
from agents.clones.merging import merge
from agents.clones.periodicity import evidence_for, period_of
from mazeworld import lab


def live(agent, readings, actions=None):
    """Teach an agent with one sensor a series of readings."""
    actions = np.zeros(len(readings), int) if actions is None else actions
    for before, action, after in zip(readings, actions[1:], readings[1:], strict=False):
        agent.learn(Step((int(before),), int(action), 0.0, (int(after),)))
    return agent


def forecast(agent, readings, plans=((0,),), actions=None):
    state = agent.observe(None, None, [[readings[0]]])
    for step, reading in enumerate(readings[1:], 1):
        state = agent.observe(state, [0 if actions is None else actions[step]], [[reading]])
    return agent.forecast(state, plans)[0]


def random_graph(seed, steps=60):
    """Three clones of each of two symbols, on a random path with two actions."""
    rng = np.random.default_rng(seed)
    agent = live(Clones(Spec((2,), 2), effort=0), [0, 1, *rng.integers(2, size=steps)])
    data = agent.graph.data._replace(actions=np.append([-1, -1], rng.integers(2, size=steps + 1)))
    path = data.symbols * 3 + rng.integers(3, size=steps + 3) * (data.symbols > 0)
    return Graph(data, path, np.arange(4).repeat(3))


@given(st.integers(0, 999), st.sampled_from([0.0, 0.2]))
def test_the_em_pass_equals_a_dense_one(seed, noise):
    graph = random_graph(seed)
    data, alpha, n = graph.data, 0.7, graph.size
    edge_counts = graph.edge_counts(graph.counts * 1.0)
    actions, symbols = data.actions[1:], data.symbols[1:]
    model = build_hmm(data, edge_counts, alpha, np.array([noise]))
    fit = em.e_step(model, actions, symbols, beam=0.0)

    counts = np.zeros((n, 2, n))
    np.add.at(counts, (graph.path[1:-1], actions[1:], graph.path[2:]), 1)
    totals = counts.sum(axis=2, keepdims=True) + alpha
    probs = (counts + alpha * edge_counts.prior) / totals
    shows = np.where(graph.emits == symbols[:, None], 1 - noise, noise) * (graph.emits > 1)
    forward, backward = [edge_counts.prior * shows[0]], [np.ones(n)]
    for t in range(1, len(symbols)):
        forward.append(forward[-1] @ probs[:, actions[t]] * shows[t])
        backward.insert(0, probs[:, actions[-t]] @ (shows[-t] * backward[0]))
    expected = np.zeros_like(counts)
    for t in range(1, len(symbols)):
        flows = (counts / totals)[:, actions[t]] * np.outer(forward[t - 1], shows[t] * backward[t])
        expected[:, actions[t]] += flows / forward[-1].sum()
    assert np.log(fit.likelihoods).sum() == pytest.approx(np.log(forward[-1].sum()))
    assert fit.counts == pytest.approx(expected.ravel()[graph.edges])


def test_a_pass_in_stretches_finds_the_same_path(monkeypatch):
    agent = live(Clones(Spec((2,), 1)), [0, 0, 1] * 100)
    graph = agent.graph
    model = build_hmm(graph.data, graph.edge_counts(graph.counts * 1.0), 0.1, graph.noise)
    monkeypatch.setattr(em, "_BUFFER_SIZE", 20)
    fit = em.e_step(model, graph.data.actions, graph.data.symbols)
    assert np.mean(fit.path == graph.path) > 0.95


def test_merging_folds_two_copies_of_a_cycle_and_no_further():
    data = live(Clones(Spec((2,), 1), effort=0), [0, 0, 1] * 32).graph.data
    path = np.append(0, 1 + np.arange(96) % 6)
    merged, _ = merge(Graph(data, path, np.array([0, 2, 2, 3, 2, 2, 3])))
    assert len(set(merged.path[1:])) == 3
    assert (merged.path[1:-3] == merged.path[4:]).all()


@pytest.mark.parametrize("period", [1, 2, 7, 32])
@pytest.mark.parametrize("steps", [40, 150, 3000])
def test_the_period_is_the_one_with_the_most_evidence(period, steps):
    chances = np.resize(np.linspace(0.1, 0.9, period), steps)
    symbols = np.append(0, 2 + (np.random.default_rng(period).random(steps) < chances))
    data = random_graph(0).data._replace(symbols=symbols, actions=np.where(symbols, 0, -1))
    graph = Graph(data, symbols, np.arange(4))
    evidence = [10, *(evidence_for(each, graph) for each in range(2, 33))]
    assert period_of(graph) == 1 + np.argmax(evidence)
    assert steps < 3000 or period_of(graph) == period


def test_it_makes_as_many_clones_as_a_series_needs():
    rng = np.random.default_rng(0)
    # Runs of exactly three zeros, between runs of ones that end by the toss of a coin.
    series = [r for ones in rng.geometric(0.5, 400) for r in [0, 0, 0] + [1] * ones]
    agent = live(Clones(Spec((2,), 1)), series)
    assert agent.graph.clones[2:].tolist() == [3, 1]
    assert forecast(agent, [1, 0, 0])[0, 1] == pytest.approx(0, abs=0.01)
    assert forecast(agent, [1, 0, 0, 0], [(0,), (0, 0)])[:, 1] == pytest.approx([1, 0.5], abs=0.06)
    assert forecast(agent, [0])[0, 1] == pytest.approx(1 / 3, abs=0.02)


def test_dice_get_no_memory():
    throws = np.random.default_rng(1).integers(6, size=2000)
    agent = live(Clones(Spec((6,), 1)), throws)
    assert agent.graph.clones.max() == 1
    assert forecast(agent, [1, 2, 3]) == pytest.approx(1 / 6, abs=0.06)


def test_it_learns_how_often_a_sensor_errs():
    wrong = np.random.default_rng(2).random(3000) < 0.1
    agent = live(Clones(Spec((2,), 1)), np.array([0, 0, 1] * 1000) ^ wrong)
    assert forecast(agent, [0, 0, 1] * 4 + [1, 0])[0, 1] == pytest.approx(0.9, abs=0.03)


def test_a_plan_past_a_termination_holds_the_last_observation():
    agent = Clones(Spec((3,), 1, horizon=2))
    for _ in range(20):
        agent.learn(Step((0,), 0, 0.0, (1,)))
        agent.learn(Step((1,), 0, 0.0, (0,), terminated=True))
    assert forecast(agent, [0], [(0,), (0, 0), (0, 0, 0)]).argmax(axis=1).tolist() == [1, 0, 0]
    assert forecast(agent, [0, 1], [(0, 0)])[0, 0] > 0.95


def test_it_relearns_and_forgets():
    agent = live(Clones(Spec((4,), 1), window=600), [0, 1, 2] * 200)
    live(agent, [2, 0, 1, 3] + [0, 1, 3] * 20)
    assert forecast(agent, [0, 1])[0, 3] > 0.9
    live(agent, [3, 0, 1] * 400)
    data = agent.graph.data
    assert len(data.symbols) < 750
    assert data.alphabet[2:, 0].tolist() == [0, 1, 3]


def test_it_keeps_a_bounded_number_of_observations(monkeypatch):
    monkeypatch.setattr(experience, "MAX_SYMBOLS", 40)
    agent = live(Clones(Spec((999,), 1), effort=0), range(300))
    assert len(agent.graph.data.alphabet) < 55
    assert forecast(agent, [290]).argmax() == 291


@given(st.data())
def test_answers_are_distributions_whatever_it_met(data):
    sensors = data.draw(st.sampled_from([(1,), (2,), (3, 1, 4), (3,) * 100]))
    spec = Spec(sensors, data.draw(st.integers(1, 3)), horizon=2)
    rng = np.random.default_rng(data.draw(st.integers(0, 999)))
    pool = [tuple(rng.integers(sensors).tolist()) for _ in range(4)]
    agent, before = Clones(spec, rng, window=100), pool[0]
    for _ in range(data.draw(st.sampled_from([0, 1, 5, 170]))):
        after, (ended, cut, jumped) = pool[rng.integers(4)], rng.random(3) < 0.05
        agent.learn(Step(before, agent.act(before), 0.0, after, ended, cut))
        before = pool[rng.integers(4)] if jumped else after
    state = actions = None
    for _ in range(4):
        state = agent.observe(state, actions, np.vstack([pool, rng.integers(sensors)]))
        actions = rng.integers(spec.actions, size=5)
        table = agent.forecast(state, spec.plans)
        assert table.shape == (5, len(spec.plans), sum(sensors))
        assert table.min() >= 0
        assert np.add.reduceat(table, np.cumsum(sensors) - sensors, axis=2) == pytest.approx(1)


def test_asking_and_copying_change_nothing():
    rng = np.random.default_rng(3)
    readings, actions = rng.integers(3, size=400), rng.integers(2, size=400)
    left_alone, asked = (Clones(Spec((3,), 2), 7) for _ in range(2))
    live(left_alone, readings, actions)
    for start in range(0, 400, 37):
        live(asked, readings[start : start + 38], actions[start : start + 38])
        forecast(asked, [0, 1, 2])
        asked.knowledge()
        asked = copy.deepcopy(asked)
    assert (forecast(asked, [0, 1, 2]) == forecast(left_alone, [0, 1, 2])).all()
    assert [asked.act((0,)) for _ in range(20)] == [left_alone.act((0,)) for _ in range(20)]


@pytest.mark.parametrize("steps", [0, 30, 700])
def test_a_saved_agent_answers_the_same_and_goes_on_learning(tmp_path, steps):
    agent = live(agents.make("clones", Spec((3,), 1), effort=2), ([0, 0, 1] * 300)[:steps])
    agents.save(agent, tmp_path / "a.npz")
    loaded = agents.load(tmp_path / "a.npz")
    assert loaded.options == agent.options
    assert (forecast(loaded, [1, 0, 0]) == forecast(agent, [1, 0, 0])).all()
    assert forecast(live(loaded, [2, 2, 1] * 100), [1, 2, 2])[0, 1] > 0.9


@pytest.mark.parametrize("value", [-7, 10**6])
@pytest.mark.parametrize("name", ["actions", "symbols", "meanings", "path", "homes", "counted"])
def test_damaged_knowledge_is_refused(name, value):
    knowledge = live(Clones(Spec((2,), 1)), [0, 0, 1] * 20).knowledge()
    knowledge[name].flat[-1] = value
    with pytest.raises(ValueError, match="do not fit"):
        Clones(Spec((2,), 1)).restore(knowledge)


def test_bad_input_is_refused():
    agent = Clones(Spec((2,), 2))
    state = agent.observe(None, None, [[0]])
    for call, words in [
        (lambda: Clones(agent.spec, window=3), "window"),
        (lambda: agent.learn(Step((0,), 0, 0.0, (2,))), "out of range"),
        (lambda: agent.learn(Step((0,), 2, 0.0, (1,))), "action 2"),
        (lambda: agent.observe(state, [2], [[0]]), "from 0 to 1"),
        (lambda: agent.observe(state, [-1], [[0]]), "from 0 to 1"),
        (lambda: agent.observe(state, [0, 0], [[0], [0]]), "for each walk"),
        (lambda: agent.observe(state, [0], [[0, 1]]), "1 to a walk"),
        (lambda: agent.forecast(state, [(5,)]), "action 5"),
    ]:
        with pytest.raises(ValueError, match=words):
            call()


def gain(maze, steps, **conditions):
    run = lab.Run(maze, "clones", every=steps, **conditions)
    run.advance(steps)
    return run.score.memory_gain


def test_it_finds_itself_in_a_maze():
    assert gain("t", 5000) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("maze", "conditions"),
    [
        ("x", {"slip": 0.1}),
        ("x", {"sensor_noise": 0.05}),
        ("....R\n##.##\n##D##\n##.##\n##^##", {}),
    ],
)
def test_it_copes_with_slip_noise_and_a_door(maze, conditions):
    assert gain(maze, 20_000, **conditions) > 0.9


def test_it_keeps_time_through_readings_that_do_not_show_it():
    # Every seventh reading is 2, and the others are tosses of a coin.
    series = np.random.default_rng(4).integers(2, size=500)
    series[::7] = 2
    agent = live(Clones(Spec((3,), 1), effort=0), series)
    assert forecast(agent, [2, 0, 1, 1, 0, 0])[0, 2] < 0.05
    assert forecast(agent, [2, 0, 1, 1, 0, 0, 1])[0, 2] > 0.9
