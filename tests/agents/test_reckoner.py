"""The reckoner, against a plain dead reckoning and the Bayes filter."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agents
from agents.reckoner import remembered_readings
from mazeworld import lab
from mazeworld.mazes.rules import GEOMETRY

SPEC = agents.Spec((3, 3, 3, 3), 3)
WALL = 1


def plain_readings(observations, actions):
    """The remembered readings at a walk's last step, with cells as complex numbers."""

    def move(position, heading, action):
        if action < 2:
            return position, heading * (1j, -1j)[action]
        return position + heading * (cells[position + heading] != WALL), heading

    def sensed(position, heading):
        return [position + heading * side for side in (1j, 1, -1j, 0)]

    pose = 0, 1
    cells = dict(zip(sensed(*pose), observations[0], strict=True))
    for action, observation in zip(actions, observations[1:], strict=True):
        pose = move(*pose, action)
        cells.update(zip(sensed(*pose), observation, strict=True))
    return [[cells.get(cell, -1) for cell in sensed(*move(*pose, a))] for a in range(3)]


def answers(agent, seed=0):
    rng, state = np.random.default_rng(seed), None
    for _ in range(5):
        actions = None if state is None else rng.integers(3, size=8)
        state = agent.observe(state, actions, rng.integers(3, size=(8, 4)))
    return agent.forecast(state, agent.spec.plans)


@given(st.integers(0, 2**32), st.integers(1, 30), st.none() | st.integers(0, 6))
def test_remembered_readings_equal_a_plain_dead_reckoning(seed, steps, window):
    rng = np.random.default_rng(seed)
    seen, actions = rng.integers(3, size=(2, steps, 4)), rng.integers(3, size=(2, steps - 1))
    found = remembered_readings(seen, actions, window, rules=GEOMETRY)
    for walk, t in np.ndindex(2, steps):
        first = 0 if window is None else max(t - window, 0)
        expected = plain_readings(seen[walk, first : t + 1], actions[walk, first:t])
        assert found[walk, t].tolist() == expected


@pytest.mark.parametrize("horizon", [1, pytest.param(3, marks=pytest.mark.slow)])
def test_it_gains_much_in_a_large_maze_without_a_map(horizon):
    run = lab.run("perfect:21x21:seed=1", "reckoner", 20_000, every=20_000, horizon=horizon)
    assert 0.6 < run.final.memory_gain < 0.97


def test_it_learns_to_distrust_its_memory_under_noise():
    trusting = lab.Run("x", "reckoner", every=5000)
    trusting.advance(5000)
    noisy = {"sensor_noise": 0.2, "every": 5000, "questions": 1024}
    before = lab.run("x", trusting.agent, 0, **noisy).final.memory_gain
    assert before < 0 < lab.run("x", "reckoner", 5000, **noisy).final.memory_gain


def test_asking_does_not_change_it_and_a_saved_one_answers_the_same(tmp_path):
    often, once = (lab.Run("u", "reckoner", every=n, questions=128, horizon=2) for n in (50, 300))
    often.advance(300)
    once.advance(300)
    agents.save(once.agent, tmp_path / "agent.npz")
    loaded = agents.load(tmp_path / "agent.npz")
    loaded.take_rules(GEOMETRY)
    np.testing.assert_array_equal(answers(often.agent), answers(once.agent))
    np.testing.assert_array_equal(answers(loaded), answers(once.agent))


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="reckoner needs a maze"):
        lab.run(env="FrozenLake-v1", agent="reckoner")
    agent = agents.make("reckoner", SPEC)
    with pytest.raises(ValueError, match="take_rules"):
        answers(agent)
    agent.take_rules(GEOMETRY)
    state = agent.observe(None, None, [[0, 0, 0, 0]])
    with pytest.raises(ValueError, match="out of range"):
        agent.observe(state, [3], [[0, 0, 0, 0]])
    with pytest.raises(ValueError, match="state is of 1 walks"):
        agent.observe(state, [0, 0], [[0, 0, 0, 0]] * 2)
    with pytest.raises(ValueError, match="not a plan"):
        agent.forecast(state, [(0, 0)])
