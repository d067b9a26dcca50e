"""Steps a second of the env and the vector env, beside other grid worlds.

Actions are drawn beforehand, resets are included, and every env returns fresh arrays. Minigrid and
EnvPool are measured if they are installed.
"""

import tempfile
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import gymnasium
import numpy as np
from harness import Row, best_seconds, python, report

import mazeworld

ID = "mazeworld:MazeWorld-v0"
VIEW = {"observation": "view"}
CONDITIONS = {
    "slip 0.1": {"slip": 0.1},
    "sensor noise 0.1": {"sensor_noise": 0.1},
    "a door": {"maze": "....R/##.##/##D##/##.##/##^##"},
}
OTHER_MAZES = {
    "512 x 512 maze, random starts": {"maze": "rooms:512x512", "start": "random"},
    "new 21 x 21 maze every 200 steps": {
        "maze": "perfect:21x21",
        "new_maze": True,
        "step_limit": 200,
    },
}


def one_env(env, steps):
    """A job for the timer, and the steps that it takes."""
    actions = np.random.default_rng(0).integers(min(env.action_space.n, 4), size=steps).tolist()
    env.reset(seed=0)

    def job():
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return job, steps


def many_envs(envs, count, choices, calls):
    actions = list(np.random.default_rng(0).integers(choices, size=(calls, count)))
    envs.reset()

    def job():
        for batch in actions:
            envs.step(batch)

    return job, calls * count


def ours(count, calls=201, **arguments):
    return many_envs(gymnasium.make_vec(ID, num_envs=count, **arguments), count, 3, calls)


def row(job, our_job, peer="", their_job=None):
    jobs, steps = zip(*filter(None, (our_job, their_job)), strict=True)
    rates = np.divide(steps, best_seconds(*jobs, repeats=3))
    return Row(job, rates[0], "steps/s", peer, rates[1] if peer else np.nan)


def measure_one_env():
    if find_spec("minigrid"):
        viewer = one_env(gymnasium.make(ID, **VIEW), 50_000)
        minigrid = one_env(gymnasium.make("minigrid:MiniGrid-Empty-8x8-v0"), 2_000)
        yield row("one env, 7 x 7 view", viewer, "Minigrid Empty-8x8", minigrid)
    lake = one_env(gymnasium.make("FrozenLake-v1"), 10_000)
    for name, arguments in {"four sensors": {}, **CONDITIONS, **OTHER_MAZES}.items():
        job = one_env(gymnasium.make(ID, **arguments), 50_000)
        yield row(f"one env, {name}", job, "FrozenLake", lake)


def measure_many_envs():
    poles = many_envs(gymnasium.make_vec("CartPole-v1", num_envs=4096), 4096, 2, 200)
    same_step = {"same-step autoreset": {"autoreset_mode": "SameStep"}}
    for name, arguments in {
        "7 x 7 view": VIEW,
        "four sensors": {},
        **OTHER_MAZES,
        **same_step,
    }.items():
        yield row(f"4,096 envs, {name}", ours(4096, **arguments), "native CartPole", poles)
    few, many = ours(64, calls=10_000), ours(4096)
    for name, arguments in CONDITIONS.items():
        yield row(f"4,096 envs, {name}", ours(4096, **arguments), "the same without", many)
    noisy, clear = ours(4096, **VIEW, sensor_noise=0.1), ours(4096, **VIEW)
    yield row("4,096 envs, 7 x 7 view, sensor noise 0.1", noisy, "the same without", clear)
    lakes = gymnasium.make_vec("FrozenLake-v1", num_envs=64, vectorization_mode="sync")
    yield row("64 envs", few, "SyncVectorEnv of FrozenLake", many_envs(lakes, 64, 4, 100))
    if find_spec("envpool"):
        for count, our_job in ((64, few), (4096, many)):
            pool = import_module("envpool").make_gymnasium("FrozenLake-v1", num_envs=count)
            their_job = many_envs(pool, count, 4, 100_000 // count)
            yield row(f"{count:,} envs", our_job, "EnvPool FrozenLake", their_job)


def measure_mazes():
    generate = partial(mazeworld.load_maze, "perfect:2048x2048")
    yield Row("generate a 2048 x 2048 maze", *best_seconds(generate, repeats=2), "s")
    maze = mazeworld.load_maze("loops:1024x1024")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in (".txt", ".csv"):
            maze.save(path := Path(folder, "maze" + suffix))
            (seconds,) = best_seconds(partial(mazeworld.load_maze, path), repeats=3)
            yield Row(f"open a 1024 x 1024 {suffix} file", seconds, "s")
    for kind in ("perfect", "rooms", "obstacles"):
        seconds, megabytes = python(f"import mazeworld; mazeworld.sweep('{kind}:4096x4096')")
        yield Row(f"sweep `{kind}:4096x4096`", seconds, "s")
        yield Row("its peak memory", megabytes, "MB")


def measure():
    yield from measure_one_env()
    yield from measure_many_envs()
    yield from measure_mazes()


if __name__ == "__main__":
    report(measure())
