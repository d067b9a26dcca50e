import copy
import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from mazeworld.envs.vector import MazeVectorEnv

ID = "mazeworld:MazeWorld-v0"
COUNT = 5
SMALL = ">.R/.#."
CASES = {
    "plain": {"maze": SMALL},
    "slip and limit": {"maze": SMALL, "slip": 0.3, "step_limit": 9},
    "time limit": {"maze": SMALL, "max_episode_steps": 6},
    "explore": {"maze": SMALL, "task": "explore", "step_limit": 20},
    "several starts": {"maze": ">.R/v#<", "slip": 0.1},
    "random places": {"maze": SMALL, "start": "random", "rewards": "random", "observation": "grid"},
    "random start": {"maze": SMALL, "start": "random", "observation": "pose"},
    "generated": {"maze": "loops:3x4", "new_maze": True, "slip": 0.2, "step_limit": 15},
    "drawn from a list": {"maze": [SMALL, "^/R", "t"], "new_maze": True, "step_limit": 15},
    "one for each env": {"maze": [SMALL, "^/R", "t"], "slip": 0.1, "step_limit": 15},
    "doors": {"maze": ">DR/D#.", "door_period": 2, "slip": 0.2, "step_reward": -0.1},
    "noise": {"maze": [SMALL, "^/D/R"], "sensor_noise": 0.3, "step_limit": 11},
    "doors in the grid": {"maze": ">DR/D#.", "door_period": 1, "observation": "grid"},
    "view": {"maze": [">DR/D#.", "^/R", "t"], "observation": "view", "step_limit": 15},
    "generated, with everything": {
        "maze": "loops:3x4:doors=0.5",
        "maze_seeds": range(2**62, 2**62 + 50),
        "observation": "view",
        "sensor_noise": 0.1,
        "step_limit": 15,
    },
}


def make(**arguments):
    return gymnasium.make_vec(ID, num_envs=COUNT, **arguments)


def make_sync(mode, maze, **arguments):
    deals = isinstance(maze, list) and not arguments.get("new_maze")
    mazes = [maze[i % len(maze)] if deals else maze for i in range(COUNT)]
    makers = [partial(gymnasium.make, ID, maze=each, **arguments) for each in mazes]
    return SyncVectorEnv(makers, autoreset_mode=mode)


def play(envs, steps=60, seed=0):
    """All that the envs return under random actions."""
    results = []
    for actions in np.random.default_rng(seed).choice([0, 1, 2, 2], size=(steps, COUNT)):
        results.append(envs.step(actions))
        ended = results[-1][2] | results[-1][3]
        if envs.metadata["autoreset_mode"] is AutoresetMode.DISABLED and ended.any():
            results.append(envs.reset(options={"reset_mask": ended}))
    return results


def assert_same(ours, theirs):
    for step, pair in enumerate(zip(ours, theirs, strict=True)):
        assert data_equivalence(*pair, exact=True), (step, pair)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("case", CASES)
def test_equals_the_sync_vector_env_step_for_step(case, mode):
    ours, theirs = make(autoreset_mode=mode, **CASES[case]), make_sync(mode, **CASES[case])
    assert isinstance(ours, MazeVectorEnv) and ours.metadata["autoreset_mode"] is mode
    assert ours.observation_space == theirs.observation_space
    assert ours.action_space == theirs.action_space
    mask = np.arange(COUNT) % 2 == 0
    bigger = "^../RD." if CASES[case].get("observation") in ("pose", "grid") else "^.../RD.."
    resets = [
        (7, {}),
        (None, {"reset_mask": mask}),
        (None, {"start": (0, 0, 2), "rewards": "random"}),
        ([3, None, 4, None, 5], {"maze": bigger, "reset_mask": ~mask}),
        (9, {"maze": bigger, "reset_mask": mask}),
    ]
    if case.startswith("generated"):
        resets[2] = (None, {"start": "random"})
    elif isinstance(CASES[case]["maze"], list):
        resets[2] = (None, {"start": "random", "reset_mask": mask})
    endings = 0
    for seed, options in resets:
        assert_same(*([envs.reset(seed=seed, options=dict(options))] for envs in (ours, theirs)))
        assert ours.mazes == theirs.get_attr("maze")
        results = play(ours)
        assert_same(results, play(theirs))
        assert ours.poses == theirs.get_attr("pose")
        assert tuple(ours.shortest_solutions) == theirs.get_attr("shortest_solution")
        endings += sum((result[2] | result[3]).sum() for result in results if len(result) == 5)
    assert endings > 10


def test_a_larger_maze_for_some_envs_leaves_the_others_alone():
    arguments = {"maze": "loops:3x4", "new_maze": True}
    pair = make(**arguments), make_sync("NextStep", **arguments)
    for envs in pair:
        envs.reset(seed=1)
        envs.reset(options={"maze": "rooms:9x12", "reset_mask": np.arange(COUNT) == 2})
    assert_same(*map(play, pair))


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
@pytest.mark.parametrize(
    "case", ["several starts", "generated, with everything", "drawn from a list"]
)
def test_a_copy_in_mid_episode_continues_identically(case, clone):
    envs = make(render_mode="rgb_array", **CASES[case])
    envs.reset()
    play(envs, 7)
    assert len(envs.render()) == COUNT
    twin = clone(envs)
    assert_same(play(envs), play(twin))


@pytest.mark.parametrize("case", ["noise", "generated, with everything"])
def test_frames_equal_those_of_single_envs(case):
    arguments = CASES[case] | {"render_mode": "rgb_array"}
    pair = make(**arguments), make_sync("NextStep", **arguments)
    for envs in pair:
        envs.reset(seed=1)
    for seed in range(4):
        assert_same(*(play(envs, 3, seed) + list(envs.render()) for envs in pair))


def test_equals_forked_workers_after_the_kernels_have_run():
    ours = make(**CASES["generated"])
    first = ours.reset(seed=3), *play(ours, 20)
    workers = make(vectorization_mode="async", **CASES["generated"])
    assert_same(first, (workers.reset(seed=3), *play(workers, 20)))
    workers.close()


def test_results_are_fresh_arrays():
    envs = make()
    arrays = [envs.reset()[0], *envs.step([2] * COUNT)[:4], *envs.step([2] * COUNT)[:4]]
    assert not any(np.shares_memory(a, b) for i, a in enumerate(arrays) for b in arrays[:i])


def test_gymnasiums_wrappers_count_episodes_without_the_reset_step():
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(make(maze=">.R", render_mode="ansi"))
    envs.reset()
    infos = [envs.step(np.full(COUNT, 2, np.uint8))[4] for _ in range(5)]
    assert ["episode" in info for info in infos] == [False, True, False, False, True]
    assert infos[-1]["episode"]["l"].tolist() == [2] * COUNT
    assert envs.render() == ("..>\n",) * COUNT


@pytest.mark.parametrize(
    "actions", [[2, 2, 2, 2, 3], [2, 2, 2, 2, -1], [2] * 4, [[2]] * 5, [2.0] * 5, 2, None]
)
def test_bad_actions_change_nothing(actions):
    envs = make()
    envs.reset()
    with pytest.raises(ValueError, match="action"):
        envs.step(actions)
    assert set(envs.poses) == {(4, 2, 0)}


def test_bad_calls():
    envs = make(maze=">R", autoreset_mode="Disabled")
    with pytest.raises(ResetNeeded):
        envs.step([2] * COUNT)
    with pytest.raises(ResetNeeded):
        envs.reset(options={"reset_mask": np.arange(COUNT) == 0})
    envs.reset()
    envs.step([2] * COUNT)
    with pytest.raises(ResetNeeded, match="reset_mask"):
        envs.step([2] * COUNT)
    with pytest.raises(ValueError, match="booleans"):
        envs.reset(options={"reset_mask": np.ones(COUNT, int)})
    with pytest.raises(ValueError, match="5 entries"):
        envs.reset(seed=[1, 2])
    with pytest.raises(ValueError, match="num_envs"):
        gymnasium.make_vec(ID, num_envs=0)
    with pytest.raises(ValueError, match="cells in all"):
        gymnasium.make_vec(ID, num_envs=100_000, maze="rooms:200", new_maze=True)
