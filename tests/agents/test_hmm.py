"""The hidden Markov model, against a sum over all paths, hmmlearn and the Bayes filter."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import agents
from agents.hmm.baum_welch import PackedWalks, Tables, estimate, expected_counts, log_likelihoods
from mazeworld import lab

SPEC = agents.Spec((2, 3), 2, horizon=2)
TIGER = """
states: left right
actions: listen open-left open-right
observations: left right
T: * uniform
T: listen identity
O: * uniform
O: listen 0.85 0.15 0.15 0.85
"""


def random_model(rng, states, actions, sensors):
    shapes = (states,), (actions, states, states), (actions + 1, sum(sensors), states)
    return estimate(Tables(*map(rng.exponential, [1] * 3, shapes)), sensors, 0.0)


def feed(agent, steps, ask_every=None):
    """S1 repeats the action before the last one, and S2 is random."""
    rng, observation, earlier = np.random.default_rng(0), (0, 0), 0
    for t in range(1, steps + 1):
        action, following = int(rng.integers(2)), (earlier, int(rng.integers(3)))
        agent.learn(agents.Step(observation, action, 0.0, following))
        observation, earlier = following, action
        if ask_every and t % ask_every == 0:
            answers(agent)
    return agent


def answers(agent):
    state = agent.observe(None, None, [[0, 1], [1, 2]])
    return agent.forecast(agent.observe(state, [0, 1], [[1, 0], [1, 1]]), agent.spec.plans)


@settings(max_examples=25)
@given(
    st.integers(0, 2**32), st.integers(1, 3), st.lists(st.integers(1, 4), min_size=1, max_size=3)
)
def test_the_e_step_equals_a_sum_over_all_paths(seed, states, lengths):
    rng = np.random.default_rng(seed)
    model = random_model(rng, states, 2, (2, 3))
    rows = rng.integers((0, 0, 2), (2, 2, 5), size=(sum(lengths), 3))
    walks = PackedWalks(rows, np.array(list(pairwise(np.cumsum([0, *lengths])))))
    expected, likelihoods = Tables(*map(np.zeros_like, model)), []
    for first, end in walks.spans:
        actions, paths = [-1, *rows[first + 1 : end, 0]], []
        for path in product(range(states), repeat=end - first):
            factors = [(0, path[0])] + [
                (1, x) for x in zip(actions[1:], path, path[1:], strict=False)
            ]
            for action, state, row in zip(actions, path, rows[first:end], strict=True):
                factors += [(2, (action, reading, state)) for reading in row[1:]]
            paths.append((np.prod([model[table][at] for table, at in factors]), factors))
        likelihoods.append(sum(chance for chance, _ in paths))
        for chance, factors in paths:
            for table, at in factors:
                expected[table][at] += chance / likelihoods[-1]
    np.testing.assert_allclose(log_likelihoods(model, walks), np.log(likelihoods))
    for found, wanted in zip(expected_counts(model, walks)[0], expected, strict=True):
        np.testing.assert_allclose(found, wanted)


@pytest.mark.slow
def test_a_pass_of_em_equals_hmmlearns():
    hmm = pytest.importorskip("hmmlearn.hmm")
    rng = np.random.default_rng(0)
    model = random_model(rng, 5, 1, (4,))
    model.emissions[1] = model.emissions[0]
    rows = rng.integers((1, 4), size=(3000, 2))
    walks = PackedWalks(rows, np.array([[0, 2500], [2500, 3000]]))
    peer = hmm.CategoricalHMM(5, n_features=4, n_iter=1, init_params="")
    peer.startprob_, peer.transmat_ = model.start, model.transitions[0]
    peer.emissionprob_ = model.emissions[0].T
    assert log_likelihoods(model, walks).sum() == pytest.approx(
        peer.score(rows[:, 1:], [2500, 500])
    )
    peer.fit(rows[:, 1:], [2500, 500])
    counts, _ = expected_counts(model, walks)
    counts.emissions[:] = counts.emissions.sum(axis=0)
    fitted = estimate(counts, (4,), 0.0)
    np.testing.assert_allclose(fitted.start, peer.startprob_)
    np.testing.assert_allclose(fitted.transitions[0], peer.transmat_)
    np.testing.assert_allclose(fitted.emissions[0].T, peer.emissionprob_)


def test_it_learns_a_hidden_bit_however_often_it_is_asked_and_can_be_saved(tmp_path):
    agent, asked = (feed(agents.make("hmm", SPEC, max_states=16), 1100, n) for n in (None, 550))
    # After actions 0 and 1, S1 reads that action for one-step plans, and else the plan's first.
    expected = [[0, 0, 0, 0, 1, 1], [1, 1, 0, 0, 1, 1]]
    np.testing.assert_allclose(answers(agent)[..., 1], expected, atol=0.05)
    assert np.abs(answers(agent)[..., 2:] - 1 / 3).mean() < 0.1
    agents.save(agent, tmp_path / "agent.npz")
    for other in (asked, agents.load(tmp_path / "agent.npz")):
        np.testing.assert_array_equal(answers(other), answers(agent))


def test_a_plan_that_runs_past_the_end_holds_the_last_observation():
    agent = agents.make("hmm", agents.Spec((3,), 1, horizon=3), max_states=8)
    for _ in range(200):
        agent.learn(agents.Step((0,), 0, 0.0, (1,)))
        agent.learn(agents.Step((1,), 0, 0.0, (2,), terminated=True))
    forecasts = agent.forecast(agent.observe(None, None, [[0]]), agent.spec.plans)
    np.testing.assert_allclose(forecasts[0], np.eye(3)[[1, 2, 2]], atol=0.05)


def test_many_sensors_do_not_underflow():
    agent, rng = agents.make("hmm", agents.Spec((8,) * 400, 1)), np.random.default_rng(0)
    seen = rng.integers(8, size=(10, 400)).tolist()
    for before, after in pairwise(map(tuple, seen)):
        agent.learn(agents.Step(before, 0, 0.0, after))
    assert agent.forecast(agent.observe(None, None, seen[:1]), [(0,)]).sum() == pytest.approx(400)


def test_it_drops_its_oldest_walks(monkeypatch):
    monkeypatch.setattr(agents.hmm.agent, "_MAX_STORED", 500)
    agent = feed(agents.make("hmm", SPEC, max_states=1), 2000)
    assert 250 <= len(agent.knowledge()["rows"]) <= 500 + 129


@pytest.mark.parametrize(
    ("key", "damage"),
    [
        ("rows", lambda rows: rows + 2),
        ("ends", lambda ends: ends + 1),
        ("transitions", lambda table: table[:1]),
        ("emissions", lambda table: table * np.nan),
    ],
)
def test_damaged_knowledge_is_refused(key, damage):
    knowledge = feed(agents.Hmm(SPEC), 20).knowledge()
    with pytest.raises(ValueError, match=r"do not fit|out of range"):
        agents.Hmm(SPEC).restore(knowledge | {key: damage(knowledge[key])})


@pytest.mark.slow
def test_it_adds_up_noisy_evidence(tmp_path):
    (tmp_path / "tiger.pomdp").write_text(TIGER)
    run = lab.Run(env=str(tmp_path / "tiger.pomdp"), agent="hmm", every=20_000)
    run.advance(20_000)
    assert run.score.memory_gain > 0.9


@pytest.mark.slow
def test_it_finds_the_hidden_die():
    walks = lab.walks(env="suite/dice", count=2048)
    agent = agents.make("hmm", walks.spec)
    for seen in walks.observations.tolist():
        agent.begin_episode()
        for before, after in pairwise(map(tuple, seen)):
            agent.learn(agents.Step(before, 0, 0.0, after))
    result = lab.evaluate(agent, env="suite/dice", recall=False)
    assert result.summary()["ranking"][0]["memory_gain"] > 0.97
