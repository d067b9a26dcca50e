"""The mapper's memory gain beside counting's, in mazes that it was not tuned in."""

import math
from statistics import median

from harness import Row, report

from mazeworld import lab

STEPS = 5000
SEEDS = range(500, 505)
WORLDS = {
    "": ("", {}),
    ", slip 0.1": ("", {"slip": 0.1}),
    ", sensor noise 0.1": ("", {"sensor_noise": 0.1}),
    ", doors": (":doors=0.05", {}),
    ", slip 0.1, sensor noise 0.1, doors": (":doors=0.05", {"slip": 0.1, "sensor_noise": 0.1}),
}


class Gains(Row):
    ratio = math.nan  # Gains can be negative, so their ratio means nothing.


def gain(maze, agent, seed, conditions):
    run = lab.Run(maze, agent, seed, exam="walks", every=STEPS, **conditions)
    run.advance(STEPS)
    return run.score.memory_gain


def measure():
    for title, (doors, conditions) in WORLDS.items():
        for kind in ("perfect", "loops", "rooms", "obstacles"):
            mazes = {seed: f"{kind}:21x21{doors}:seed={seed}" for seed in SEEDS}
            ours, theirs = (
                median(gain(maze, agent, seed, conditions) for seed, maze in mazes.items())
                for agent in ("mapper", "count")
            )
            yield Gains(f"`{kind}`{title}", ours, "gain", "`count`", theirs)


if __name__ == "__main__":
    report(measure())
