"""The median memory gain of `clones`, on seeds and mazes that it was not tuned to."""

import numpy as np
from harness import Row, report
from joblib import Parallel, delayed

from mazeworld import lab

SEEDS = range(1000, 1007)
T_WITH_DOOR = "....R\n##.##\n##D##\n##.##\n##^##"


def gain(maze, steps, seed, **conditions):
    run = lab.Run(maze.format(seed=seed), "clones", seed=seed, every=steps, **conditions)
    run.advance(steps)
    return run.score.memory_gain


def row(title, maze, steps, **conditions):
    gains = Parallel(-1)(delayed(gain)(maze, steps, seed, **conditions) for seed in SEEDS)
    spread = f"from {min(gains):.2f} to {max(gains):.2f}"
    return Row(f"{title}, {steps:,} steps ({spread})", float(np.median(gains)), "gain")


def measure():
    yield row("`t`", "t", 5000)
    yield row("`x`", "x", 20_000)
    yield row("`x` with slip 0.1", "x", 20_000, slip=0.1)
    yield row("`x` with sensor noise 0.05", "x", 20_000, sensor_noise=0.05)
    yield row("`t` with a door in its stem", T_WITH_DOOR, 20_000)
    yield row("a new `perfect:9x9` for each seed", "perfect:9x9:seed={seed}", 50_000)


if __name__ == "__main__":
    report(measure())
