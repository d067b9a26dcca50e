import copy
import pickle
import subprocess
import sys
import warnings
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pygame
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from hypothesis import given
from hypothesis import strategies as st

from mazeworld import Maze, load_maze, solve

IDS = [name for name in gymnasium.registry if name.startswith("MazeWorld")]


def make(**arguments):
    return gymnasium.make("mazeworld:MazeWorld-v0", **arguments)


def act(env, script):
    return [env.step("LRJ".index(letter)) for letter in script]


def test_the_ids():
    kinds = ["T", "U", "S", "X", "Perfect", "Loops", "Rooms", "Obstacles"]
    assert ["MazeWorld-v0", *(f"MazeWorld-{kind}-v0" for kind in kinds)] == IDS


@pytest.mark.parametrize(
    ("env_id", "arguments"),
    [(env_id, {}) for env_id in IDS]
    + [
        ("MazeWorld-v0", {"maze": "line", "task": "explore", "slip": 0.3}),
        ("MazeWorld-v0", {"maze": "loops:5x8", "observation": "pose", "start": "random"}),
        ("MazeWorld-Rooms-v0", {"observation": "grid", "rewards": "random"}),
        ("MazeWorld-Loops-v0", {"maze": "loops:5x8:doors=0.5", "sensor_noise": 0.2}),
        ("MazeWorld-Rooms-v0", {"observation": "view", "sensor_noise": 0.2, "step_reward": -1}),
    ],
)
def test_gymnasium_finds_no_fault(env_id, arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(env_id, **arguments))


def test_stable_baselines_finds_no_fault():
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        checker.check_env(make())
        util = pytest.importorskip("stable_baselines3.common.env_util")
        assert util.make_vec_env("mazeworld:Universe-v0", n_envs=2).reset().shape == (2,)


@given(st.integers(0, 999), st.lists(st.sampled_from([0, 1, 2, 2]), min_size=30, max_size=80))
def test_steps_follow_the_written_rules(seed, actions):
    grid = np.random.default_rng(seed).choice(3, size=(3, 5), p=[0.5, 0.25, 0.25])
    grid[1, 3] = 0
    env = make(maze=Maze(grid, [(1, 3, 3)]), task="explore")
    env.reset()
    # Complex numbers: the real part is the row, and turning left multiplies by 1j.
    cells = {complex(*place): value for place, value in np.ndenumerate(grid)}
    place, facing = 1 + 3j, -1j
    for action in actions:
        facing *= [1j, -1j, 1][action]
        moves = action == 2 and cells.get(place + facing, 1) != 1
        place += facing * moves
        senses = [cells.get(place + facing * side, 1) for side in (1j, 1, -1j, 0)]
        observation, *rest = env.step(action)
        assert observation.tolist() == senses
        assert rest == [float(moves and cells[place] == 2), False, False, {}]
        assert env.pose == (place.real, place.imag, [-1, 1j, 1, -1j].index(facing))


def test_the_goal_ends_the_episode_with_plain_types():
    env = make()
    first, _ = env.reset()
    steps = act(env, "JJJJRJJ")
    assert first.tolist() == [1, 0, 1, 0] and first.dtype == np.int64
    assert [step[1:4] for step in steps] == [(0, False, False)] * 6 + [(1, True, False)]
    assert {tuple(map(type, step[1:])) for step in steps} == {(float, bool, bool, dict)}
    assert env.shortest_solution == 7


def test_changing_an_observation_changes_nothing_else():
    env = make()
    env.reset()[0][:] = 9
    env.step(2)[0][:] = 9
    assert env.reset()[0].tolist() == env.step(2)[0].tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [({}, 1000), ({"step_limit": 3}, 3), ({"max_episode_steps": 4}, 4)],
)
def test_the_step_limit_truncates_and_reset_clears_it(arguments, limit):
    env = make(**arguments)
    for _ in range(2):
        env.reset()
        flags = [step[2:4] for step in act(env, "L" * limit)]
        assert flags == [(False, False)] * (limit - 1) + [(False, True)]


@pytest.mark.parametrize("arguments", [{"task": "explore"}, {"step_limit": None}])
def test_no_step_limit(arguments):
    env = make(**arguments)
    env.reset()
    assert not any(step[3] for step in act(env, "L" * 1500))


@pytest.mark.parametrize("slip", [0, 0.3, 1])
def test_actions_slip_independently_at_the_given_rate(slip):
    env = make(task="explore", slip=slip, observation="pose")
    env.reset(seed=1)
    slipped = np.diff([step[0][2] for step in act(env, "R" * 10_000)]) == 0
    assert slipped.mean() == pytest.approx(slip, abs=0.015)
    assert (slipped[1:] & slipped[:-1]).mean() == pytest.approx(slip**2, abs=0.015)


def test_starts_and_rewards_by_argument_and_for_one_episode():
    env = make(maze="line", start=(2, 2, 2), rewards=[(4, 2)])
    env.reset()
    assert (env.pose, env.shortest_solution) == ((2, 2, 2), 2)
    env.reset(options={"start": (3, 2), "rewards": [(0, 2)]})
    assert (env.pose, env.shortest_solution, (env.maze.grid == 2).sum()) == ((3, 2, 0), 3, 1)
    env.reset(options={"maze": "u", "start": None, "rewards": None})
    assert env.maze == load_maze("u")
    env.reset()
    assert act(env, "JJ")[-1][1:3] == (1, True)


def test_random_starts_are_even_over_what_can_be_reached():
    env = make(maze="^.R#.", start="random")
    counts = Counter((env.reset(seed=seed), env.pose)[1] for seed in range(1600))
    assert set(counts) == {(0, column, heading) for column in (0, 1) for heading in range(4)}
    assert max(counts.values()) < 250


def test_random_rewards_are_within_reach_of_every_start():
    env = make(maze="^..#.#.v", rewards="random")
    seen = {(env.reset(seed=seed), str(env.maze), env.pose.column)[1:] for seed in range(40)}
    assert seen == {(maze, start) for maze in ("^R.#.#Rv", "^.R#.#Rv") for start in (0, 7)}


def test_new_mazes_come_from_the_given_seeds_and_can_be_solved():
    env = make(maze="perfect:7x10", maze_seeds=range(5, 8))
    env.reset(seed=0)
    names = set()
    for _ in range(30):
        env.reset()
        names.add(env.maze.name)
        steps = act(env, solve(env.maze.name))
        assert [step[2] for step in steps] == [False] * (env.shortest_solution - 1) + [True]
    assert names == {f"perfect:7x10:seed={seed}" for seed in (5, 6, 7)}


def test_pose_grid_and_pixel_observations():
    assert make(maze="R#./..<", observation="pose").reset()[0].tolist() == [1, 2, 3]
    planes, _ = make(maze="R#./..<", observation="grid").reset()
    assert np.argwhere(planes).tolist() == [[0, 0, 1], [1, 0, 0], [5, 1, 2]]
    env = gymnasium.wrappers.AddRenderObservation(make(render_mode="rgb_array"))
    before, after = env.reset()[0], env.step(2)[0]
    assert after in env.observation_space and (before != after).any()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("env_id", IDS)
def test_a_copy_in_mid_episode_continues_identically(env_id, clone):
    env = gymnasium.make(
        env_id, slip=0.3, sensor_noise=0.2, start="random", render_mode="rgb_array"
    )
    env.reset(seed=2)
    act(env, "JLJJR")
    env.render()
    twin = clone(env)
    first, second = (
        (act(each, "JJLJR" * 5), each.render(), each.reset(), act(each, "JRJ"))
        for each in (env, twin)
    )
    assert data_equivalence(first, second, exact=True)


def test_text_rendering_shows_the_agent():
    env = make(maze="^.R", render_mode="ansi")
    env.reset()
    act(env, "RJ")
    assert env.render() == ".>R\n"


def test_closing_twice_leaves_another_window_working():
    first, second = make(render_mode="human"), make(render_mode="human")
    first.reset()
    second.reset()
    first.close()
    first.close()
    assert second.step(2)[0].tolist() == [1, 0, 1, 0]
    second.close()


@pytest.mark.parametrize("starts_again", [False, True])
def test_a_window_outlives_another_library_stopping_the_display(starts_again):
    env, other = make(render_mode="human"), gymnasium.make("CartPole-v1", render_mode="human")
    env.metadata["render_fps"] = 1000
    env.reset()
    other.reset()
    other.close()
    if starts_again:
        pygame.display.init()
    assert env.step(2)[0].tolist() == [1, 0, 1, 0]
    env.close()


def test_the_window_keeps_the_frame_rate_of_its_own_env(monkeypatch):
    rates = []
    monkeypatch.setattr(pygame, "Clock", lambda: SimpleNamespace(tick=rates.append))
    quick, usual = make(render_mode="human"), make(render_mode="human")
    quick.metadata["render_fps"] = 60
    for env in (quick, usual):
        env.reset()
        env.close()
    assert rates == [60, 8]


@pytest.mark.parametrize("maker", [gymnasium.make, partial(gymnasium.make_vec, num_envs=3)])
def test_setting_np_random_seeds_the_env_at_any_time(maker):
    def after_setting(seed, earlier_seed):
        env = maker("MazeWorld-Loops-v0", slip=0.3, sensor_noise=0.3)
        if earlier_seed is not None:
            env.reset(seed=earlier_seed)
        env.np_random = np.random.default_rng(seed)
        jump = np.full(env.action_space.shape, 2)
        return env.reset(), [env.step(jump) for _ in range(9)]

    assert data_equivalence(after_setting(5, 1), after_setting(5, 2), exact=True)
    assert data_equivalence(after_setting(5, 1), after_setting(5, None), exact=True)
    assert not data_equivalence(after_setting(5, 1), after_setting(6, 1), exact=True)


@pytest.mark.parametrize(
    "arguments",
    [
        {"maze": "perfect:5x7", "maze_seeds": range(3, 10**9, 7)},
        {"maze": "perfect:5x7", "maze_seeds": np.arange(5), "step_limit": np.int64(9)},
        {"maze": Maze([[2, 3, 0]], [(0, 0, 1)])},
        {"maze": [load_maze("u"), np.array([[0, 2]])], "new_maze": True},
        {"maze": Path("corner.txt"), "rewards": {(0, 0)}},
    ],
)
def test_a_spec_goes_through_json(arguments, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    load_maze("..R/#^#").save("corner.txt")
    env = gymnasium.wrappers.RecordEpisodeStatistics(make(**arguments))
    again = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    for seed in range(4):
        assert data_equivalence(env.reset(seed=seed), again.reset(seed=seed))
        assert env.unwrapped.maze == again.unwrapped.maze


@pytest.mark.slow
def test_videos_of_several_episodes(tmp_path):
    pytest.importorskip("moviepy")
    env = gymnasium.make("MazeWorld-Loops-v0", maze="loops:5x7", render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "v"), episode_trigger=lambda _: True)
    for seed in range(3):
        env.reset(seed=seed)
        act(env, solve(env.unwrapped.maze))
    env.close()
    assert [video.stat().st_size > 1000 for video in tmp_path.glob("v/*.mp4")] == [True] * 3


@pytest.mark.parametrize("action", [-1, 3, 1.0, "J", None, [1], np.array([1, 2])])
def test_bad_actions(action):
    env = make()
    env.reset()
    with pytest.raises(ValueError, match=r"0 \(turn left\)"):
        env.step(action)
    assert env.step(np.array(2))[0].tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"maze": "line"}, "rewards='random'"),
        ({"maze": "^R#^"}, r"start at \(0, 3\)"),
        ({"maze": Maze([[2]])}, "needs a reward"),
        ({"maze": "^", "rewards": "random"}, "no free cell"),
        ({"maze": 7}, "not int"),
        ({"maze": ["t", "u"]}, "new_maze=True"),
        ({"maze": ["t", "^R"], "new_maze": True, "observation": "grid"}, "one shape"),
        ({"maze": "perfect:seed=1", "new_maze": True}, "without a seed"),
        ({"maze": "perfect", "maze_seeds": 10}, r"range\(100\)"),
        ({"maze": "perfect", "maze_seeds": [-1]}, "at least 0"),
        ({"task": "explor"}, "did you mean 'explore'"),
        ({"slip": float("nan")}, "probability"),
        ({"slip": "0.1"}, "probability"),
        ({"sensor_noise": -0.1}, "sensor_noise is a probability"),
        ({"sensor_noise": 0.1, "observation": "pose"}, "no sensors to misread"),
        ({"door_period": 2.5}, "door_period must be a whole number"),
        ({"view_size": 4}, "must be odd"),
        ({"view_size": 1001}, "at most 101"),
        ({"step_reward": float("inf")}, "finite number"),
        ({"step_reward": "-1"}, "finite number"),
        ({"step_limit": 0}, "at least 1"),
        ({"start": (1, 0)}, "wall"),
        ({"start": "anywhere"}, "'random'"),
        ({"rewards": (0, 1)}, "row, column"),
        ({"rewards": [(9, 9)]}, "outside"),
        ({"observation": "pixels"}, "AddRenderObservation"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(ValueError, match=words):
        make(**arguments)


def test_bad_calls():
    with pytest.raises(ResetNeeded):
        make().step(0)
    with pytest.raises(ValueError, match="did you mean 'rewards'"):
        make().reset(options={"reward": [(0, 0)]})


def test_one_env_loads_nothing_heavy():
    script = (
        "import sys, gymnasium; env = gymnasium.make('mazeworld:MazeWorld-v0', slip=0.1);"
        "env.reset(); env.step(2); print({'numba', 'pygame', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
