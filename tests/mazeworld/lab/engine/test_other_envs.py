import gymnasium
import numpy as np
import pytest

from mazeworld import lab, load_maze
from tests import plain

TAXI, CLIFF = (
    max(name for name in gymnasium.registry if name.startswith(prefix))
    for prefix in ("Taxi-", "CliffWalking-")
)


def truth_of(env, **settings):
    run = lab.Run(env=env, exam="table", **settings)
    return run.place.table(run.settings)


def test_frozen_lake_is_swept_over_the_states_that_one_acts_from():
    lake, truth = gymnasium.make("FrozenLake-v1").unwrapped, truth_of("FrozenLake-v1", horizon=2)
    live = [state for state, letter in enumerate(lake.desc.ravel()) if letter in b"SF"]
    assert truth.facts == {"truth": "exact"}
    assert truth.contexts.ravel().tolist() == live
    # In this env, every move from a terminal state stays there.
    moves = np.zeros((4, 16, 16))
    for state, action in np.ndindex(16, 4):
        for chance, target, _, _ in lake.P[state][action]:
            moves[action, state, target] += chance
    wanted = [*moves, *(first @ second for first in moves for second in moves)]
    np.testing.assert_allclose(truth.probabilities, np.stack(wanted, axis=1)[live], atol=1e-12)


@pytest.mark.parametrize(("env", "states"), [(TAXI, 400), (CLIFF, 37)])
def test_unreachable_and_terminal_states_are_left_out(env, states):
    assert len(truth_of(env).contexts) == states


@pytest.mark.parametrize("settings", [{}, {"horizon": 2}, {"memory": 1}])
def test_counts_converge_across_the_ends_of_episodes(settings):
    result = lab.run(env="FrozenLake-v1", steps=2_000_000, every=100_000, **settings)
    assert result.final.skill > 0.975


def test_a_reset_is_never_learnt_as_a_transition():
    run = lab.Run(env=gymnasium.make("FrozenLake-v1", is_slippery=False, max_episode_steps=9))
    run.advance(100_000)
    assert run.score.skill == 1


@pytest.mark.parametrize("agent", [plain.TellingCounter, plain.Counter])
@pytest.mark.parametrize("env", ["FrozenLake-v1", "Blackjack-v1"])
def test_a_users_agent_in_other_envs(agent, env):
    options = {"env": env, "actions": "0110100", "steps": 200, "samples": 2000, "horizon": 2}
    assert lab.run(agent=agent, **options).final.pm == pytest.approx(lab.run(**options).final.pm)


def test_a_sampled_truth_is_the_exact_one_under_the_weights_of_a_random_walk():
    maze = load_maze("x")
    poses = plain.poses(maze)
    walk = np.zeros((len(poses), len(poses)))
    for pose in poses:
        for action in range(3):
            walk[poses.index(pose), poses.index(plain.move(maze.grid, pose, action))] += 1 / 3
    contexts = plain.truth(maze)[0]
    table = np.zeros((len(contexts), 3, 4, 3))
    for pose, weight in zip(poses, np.linalg.matrix_power(walk, 10_000)[0], strict=True):
        for action in range(3):
            seen = plain.sense(maze.grid, plain.move(maze.grid, pose, action))
            table[contexts.index((plain.sense(maze.grid, pose),)), action, range(4), seen] += weight
    table /= table.sum(axis=-1, keepdims=True)

    hidden = gymnasium.Wrapper(gymnasium.make("mazeworld:MazeWorld-v0", maze=maze, task="explore"))
    truth = truth_of(hidden, samples=200_000)
    assert truth.facts["samples"] == 200_000
    assert (
        np.abs(truth.probabilities.reshape(table.shape) - table).max()
        < 0.05
        < np.abs(plain.truth(maze)[1] - table).max()
    )


def test_a_wrapper_that_changes_the_rules_is_not_trusted():
    mirrored = gymnasium.wrappers.TransformAction(
        gymnasium.make("FrozenLake-v1", is_slippery=False), lambda action: 3 - action, None
    )
    truth = truth_of(mirrored, samples=2000)
    assert truth.facts["samples"]
    assert truth.probabilities[0, 1].argmax() == 1


def test_the_output_says_that_a_truth_is_sampled(cli):
    arguments = ["run", "--env=Blackjack-v1", "--samples=3000", "--agent=curious", "--steps=200"]
    assert "estimated from 3,000 random steps" in cli(*arguments).out
    (arena,) = cli(*arguments, "--json").json["mazes"]
    assert arena["truth"] == "sampled"
    assert 0 < arena["contexts_kept"] < arena["contexts_met"] < 32 * 11 * 2


def test_a_step_limit_counts_however_it_was_added_and_a_subclass_is_not_trusted():
    lake = type(gymnasium.make("FrozenLake-v1").unwrapped)
    limited = (
        gymnasium.wrappers.TimeLimit(lake(), 2),
        gymnasium.make("FrozenLake-v1", max_episode_steps=2),
    )
    assert lab.run(env=limited[0]).final == lab.run(env=limited[1]).final

    class Costly(lake):
        def step(self, action):
            state, _, *rest = super().step(action)
            return state, -1, *rest

    assert lab.run(env=Costly(), steps=30, samples=500).reward[-1] == -30


def test_no_run_replays_the_walk_that_gave_the_truth():
    class Dice(gymnasium.Env):
        observation_space, action_space = (
            gymnasium.spaces.Discrete(12),
            gymnasium.spaces.Discrete(1),
        )

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            return 0, {}

        def step(self, action):
            return self.np_random.integers(12) * self.np_random.integers(2), 0, False, False, {}

    assert lab.run(env=Dice(), steps=1000, samples=1000).final.skill < 0.8
