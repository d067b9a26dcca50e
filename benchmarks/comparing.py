"""Whole comparisons from the command line, and a user's agent in plain Python."""

import sys
from functools import partial
from pathlib import Path

from harness import Row, best_seconds, command, report

from mazeworld import lab

sys.path.append(str(Path(__file__).parents[1] / "examples"))

FOUR = "compare --agent count --agent curious --agent backoff --agent qlearning --steps 5000"


def measure():
    from own_agent import Counter

    command(f"{FOUR} --seeds 1")
    seconds, megabytes = command(f"{FOUR} --seeds 30 --out results")
    yield Row("4 agents × 6 mazes × 30 seeds × 5,000 steps, with report", seconds, "s")
    yield Row("the same, peak memory of a process", megabytes, "MB")

    command("compare --exam walks --seeds 1 --steps 500")
    seconds, megabytes = command("compare --exam walks")
    yield Row("`mazeworld compare --exam walks`", seconds, "s")
    yield Row("the same, peak memory of a process", megabytes, "MB")
    yield Row("the same after an install", command("compare --exam walks", cold=True)[0], "s")
    yield Row("`mazeworld run`", command("run", repeats=3)[0], "s")
    yield Row("the same after an install", command("run", repeats=2, cold=True)[0], "s")

    small = partial(lab.compare, "t", ["count", "curious"], 1000, 20)
    ours, alone = best_seconds(partial(small, workers=2), partial(small, workers=1), repeats=15)
    yield Row("a small comparison with two workers", ours, "s", "one worker", alone)

    (seconds,) = best_seconds(partial(lab.run, "x", Counter, 50_000), repeats=3)
    job = "a count agent in plain Python, measured at every step"
    yield Row(job, 50_000 / seconds, "steps/s")


if __name__ == "__main__":
    report(measure())
