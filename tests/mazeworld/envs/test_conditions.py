"""Doors, sensor noise, the view and the step reward, in one env."""

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mazeworld import MazeEnv, solve
from mazeworld._base import palette
from tests import plain

ACTIONS = st.lists(st.sampled_from([0, 1, 2, 2]), min_size=30, max_size=60)


def view(grid, pose, size, shut):
    heading = pose[2]
    ahead, right = np.array(plain.AHEAD[heading]), np.array(plain.AHEAD[(heading + 1) % 4])
    return [
        [
            plain.cell(grid, *(pose[:2] + far * ahead + side * right), shut and (far or side) != 0)
            for side in range(-(size // 2), size // 2 + 1)
        ]
        for far in reversed(range(size))
    ]


@given(plain.mazes(doors=True), ACTIONS, st.integers(1, 4), st.sampled_from([3, 7]))
def test_every_kind_of_observation_follows_the_plain_rules(maze, actions, door_period, size):
    shared = {"task": "explore", "door_period": door_period, "step_reward": -0.25}
    envs = [
        MazeEnv(maze, observation=kind, view_size=size, **shared)
        for kind in ("sensors", "view", "grid")
    ]
    for script in (actions[:5], actions):  # A reset sets the clock back.
        state = (maze.starts[0], 0)
        for env in envs:
            env.reset()
        for action in script:
            before, state = state, plain.after(maze, state, action, door_period)
            pose, shut = state[0], plain.is_shut(state[1], door_period)
            sensed, seen, planes = (env.step(action) for env in envs)
            assert tuple(sensed[0]) == plain.sense(maze.grid, pose, shut)
            assert seen[0].tolist() == view(maze.grid, pose, size, shut)
            walls = (maze.grid == 1) | ((maze.grid == 3) & shut)
            walls[pose[:2]] = False
            assert np.array_equal(planes[0][0], walls)
            paid = pose[:2] != before[0][:2] and maze.grid[pose[:2]] == 2
            assert sensed[1] == paid - 0.25 and envs[0].doors_open != shut


def test_the_view_is_minigrids():
    minigrid = pytest.importorskip("minigrid.envs")
    theirs = minigrid.EmptyEnv(size=6)  # It sees through walls.
    ours = MazeEnv(">.../..../..../...R", observation="view")
    theirs.reset()
    ours.reset()
    codes = {1: 0, 2: 1, 8: 2}
    for action in np.random.default_rng(0).integers(3, size=25):
        kinds = theirs.step(action)[0]["image"][..., 0].T
        assert ours.step(action)[0].tolist() == np.vectorize(codes.get)(kinds).tolist()


@pytest.mark.parametrize("observation", ["sensors", "view"])
@pytest.mark.parametrize("noise", [0.3, 1])
def test_each_sensor_misreads_on_its_own_at_the_given_rate(observation, noise):
    shared = {"task": "explore", "slip": 0.5, "start": "random", "observation": observation}
    noisy, clean = MazeEnv("x", sensor_noise=noise, **shared), MazeEnv("x", **shared)
    noisy.reset(seed=1)
    clean.reset(seed=1)
    actions = np.random.default_rng(0).integers(3, size=6000).tolist()
    errors = np.array([noisy.step(a)[0].astype(int) - clean.step(a)[0] for a in actions]) % 3
    errors = errors.reshape(len(actions), -1)
    assert noisy.pose == clean.pose
    for error in (1, 2):
        np.testing.assert_allclose((errors == error).mean(axis=0), noise / 2, atol=0.025)
    now_and_next = np.hstack([errors[:-1], errors[1:]]) == 1
    assert abs(np.corrcoef(now_and_next.T) - np.eye(now_and_next.shape[1])).max() < 0.06


def test_the_shortest_solution_waits_for_the_doors():
    env = MazeEnv(">...DR", door_period=3)
    env.reset()
    ends = [env.step("LRJ".index(letter))[2] for letter in solve(env.maze, door_period=3)]
    assert ends == [False] * 7 + [True] and env.shortest_solution == 8


def test_a_random_reward_takes_no_doors_place():
    env = MazeEnv(">DD.", rewards="random")
    assert {(env.reset(seed=seed), str(env.maze))[1] for seed in range(9)} == {">DDR"}


def test_frames_show_the_doors_and_what_is_misread():
    def shows(frame, column, color):
        return (frame[32:64, 32 * column + 32 :][:, :32] == pygame.Color(color)[:3]).all(-1).mean()

    text, env = (
        MazeEnv(">.#D", task="explore", door_period=1, render_mode=mode)
        for mode in ("ansi", "rgb_array")
    )
    text.reset(), env.reset()
    assert text.render() == ">.#d\n" and shows(env.render(), 3, palette.GREEN) < 0.2
    text.step(2), env.step(2)
    assert text.render() == ".>#D\n" and shows(env.render(), 3, palette.GREEN) > 0.6

    env = MazeEnv(">..R", sensor_noise=0.5, render_mode="rgb_array")
    for seed in range(8):
        ahead = env.reset(seed=seed)[0][1]
        marks = [shows(env.render(), 1, color) > 0 for color in (palette.RED, palette.WALL)]
        assert marks == [ahead != 0, ahead == 1]
