"""Measuring in a live env, beside a bare loop that steps it as many times."""

from functools import partial
from importlib.util import find_spec

import gymnasium
import numpy as np
from harness import Row, best_seconds, report

from mazeworld import lab
from mazeworld.lab.places.live import CODING_STEPS
from mazeworld.lab.settings import Settings


def step_only(name, steps):
    env = gymnasium.make(name)
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist():
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()


def measure():
    names = ["CartPole-v1"]
    if find_spec("minigrid"):
        names += ["minigrid:MiniGrid-Empty-5x5-v0", "minigrid:MiniGrid-DoorKey-8x8-v0"]
    for name in names:
        for steps in (1000, 20_000):
            total = steps + Settings.questions + CODING_STEPS
            ours, bare = best_seconds(
                partial(lab.run, env=name, steps=steps), partial(step_only, name, total), repeats=2
            )
            job = f"`count` in {name.rpartition(':')[2]}, {steps:,} steps"
            yield Row(job, ours, "s", f"stepping it {total:,} times", bare)


if __name__ == "__main__":
    report(measure())
