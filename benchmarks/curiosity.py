"""How many steps the curious agent and the random walk need to reach skill 0.95."""

import numpy as np
from harness import Row, report

from mazeworld import lab


def row(job, mazes, steps, seeds):
    runs = lab.compare(mazes, ["curious", "count"], steps, seeds, seed=20_000).runs
    needed = np.nan_to_num(runs["steps_to_skill"], nan=np.inf)
    each = [needed[runs["agent"] == name] for name in ("curious", "count")]
    ours, theirs = map(np.median, each)
    reached = " against ".join(f"{np.isfinite(found).sum()}" for found in each)
    return Row(f"{job} ({reached} of 100 runs got there)", ours, "steps", "random walk", theirs)


def measure():
    for maze in ("u", "s"):
        yield row(f"`{maze}`", maze, 10_000, seeds=100)
    for kind in ("perfect", "loops", "rooms", "obstacles"):
        mazes = [f"{kind}:21x21:seed={seed}" for seed in range(200, 220)]
        yield row(f"20 mazes like `{kind}:21x21`", mazes, 200_000, seeds=5)


if __name__ == "__main__":
    report(measure())
