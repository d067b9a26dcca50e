import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mazeworld import Maze, MazeEnv, sweep
from mazeworld.mazes import rules
from mazeworld.worlds.oracle import sweep_world
from tests import plain


@given(plain.mazes(3, doors=True), st.sampled_from([0, 0.25]), st.integers(1, 2))
def test_the_tables_follow_the_plain_rules(maze, slip, door_period):
    env = MazeEnv(maze, task="explore", slip=slip, door_period=door_period, step_reward=-0.01)
    tables = env.tables()
    transitions, rewards = [each.toarray() for each in tables.transitions], tables.rewards.toarray()
    for state in plain.states(maze, door_period):
        for action in range(3):
            moved, stayed = (plain.after(maze, state, a, door_period) for a in (action, None))
            wanted = np.zeros(len(rewards))
            wanted[number(maze, moved)] += 1 - slip
            wanted[number(maze, stayed)] += slip
            paid = moved[0][:2] != state[0][:2] and maze.grid[moved[0][:2]] == 2
            assert np.array_equal(transitions[action][number(maze, state)], wanted)
            assert rewards[number(maze, state), action] == paid * (1 - slip) - 0.01


def number(maze, state):
    pose, clock = state
    return np.ravel_multi_index((clock, *pose), (99, *maze.grid.shape, 4))


@pytest.mark.parametrize("maze", [">.DR./.#..v", Maze([[2, 0, 2]], [(0, 0, 1)])])
def test_the_env_steps_as_its_world_and_its_tables_say(maze):
    env = MazeEnv(maze, door_period=3, step_reward=0.5)
    world, tables, rng = env.world(), env.tables(), np.random.default_rng(0)
    met = set()
    for seed in range(150):
        observation, terminated = env.reset(seed=seed)[0], False
        state = env.state
        assert tables.start_chances[state] == 1 / len(env.maze.starts)
        while not terminated:
            assert state == env.state
            met.add(state)
            action = rng.integers(3)
            observation, reward, terminated, _, _ = env.step(action)
            assert reward == world.rewards[state, action, 0] == tables.rewards[state, action]
            state = world.moves[state, action, 0]
            assert terminated == world.terminal[state] == tables.terminal[state]
            assert world.observations[state] == np.ravel_multi_index(observation, world.sensors)
        assert (world.moves[state] == state).all() and not world.rewards[state].any()
    assert met == set(world.reachable.tolist())


def test_the_world_holds_what_can_be_reached_before_a_reward_and_within_the_limit():
    def columns(env):
        return {rules.pose_of(env.maze, state).column for state in env.world().reachable}

    assert columns(MazeEnv(">..R..")) == {0, 1, 2}
    assert columns(MazeEnv(">..R..", task="explore", step_limit=5)) == {0, 1, 2, 3, 4}


def test_an_endless_env_has_its_mazes_truth():
    conditions = {"slip": 0.1, "sensor_noise": 0.2, "door_period": 2}
    world = MazeEnv("..D.R/.#.#./^#D..", task="explore", **conditions).world()
    wanted = sweep("..D.R/.#.#./^#D..", 1, **conditions).table
    np.testing.assert_allclose(sweep_world(world, 1).table, wanted)


@pytest.mark.parametrize(
    "arguments",
    [
        {"maze": "perfect", "new_maze": True},
        {"maze": ["t", "u"], "new_maze": True},
        {"rewards": "random"},
        {"observation": "view"},
    ],
)
def test_some_envs_have_no_one_world(arguments):
    assert MazeEnv(**arguments).world() is None
