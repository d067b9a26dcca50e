"""Each feature from Python and from the command line, at a usual size and at ten times that."""

import math
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import command, short

from mazeworld import lab


def maze_of(cells, seed, kind="rooms"):
    return f"{kind}:{math.isqrt(cells)}:seed={seed}"


def series_of(rows, seed):
    rng = np.random.default_rng(seed)
    values = np.sin(np.arange(rows) / 9) + rng.normal(0, 0.3, rows)
    return written(f"series{rows}-{seed}.csv", "level", values[:, None])


def log_of(rows, seed):
    rng = np.random.default_rng(seed)
    table = np.column_stack([rng.integers(3, size=rows), rng.dirichlet([1] * 3, rows)])
    return written(f"log{rows}-{seed}.csv", "label,0,1,2", table)


def written(name, header, table):
    np.savetxt(path := Path(FOLDER.name, name), table, "%.5g", ",", header=header, comments="")
    return str(path)


def sized(size, **fixed):
    return lambda n, seed: {size: n, "seed": seed, **fixed}


FOLDER = tempfile.TemporaryDirectory()
UNSEEN = "loops:13x17:seed=91"
DEEP = {"maze": UNSEEN, "memory": 3, "horizon": 3}
DOORS = {"agent": "mapper", "maze": f"{UNSEEN}:doors=0.1", "slip": 0.1, "sensor_noise": 0.05}

# What is done, the command, the usual size with its unit, and the options for a size and a seed.
JOBS = [
    ("`count`", "run", 100_000, "steps", sized("steps", maze=UNSEEN)),
    ("`curious`", "run", 100_000, "steps", sized("steps", maze=UNSEEN, agent="curious")),
    ("memory 3, horizon 3", "run", 50_000, "steps", sized("steps", **DEEP)),
    ("a large maze", "run", 100_000, "cells", lambda n, seed: {"maze": maze_of(n, seed)}),
    ("the walks exam", "run", 8192, "questions", sized("questions", maze=UNSEEN, exam="walks")),
    (
        "the same in a large maze", "run", 10_000, "cells",
        lambda n, seed: {"maze": maze_of(n, seed, "loops"), "exam": "walks"},
    ),
    ("`clones`", "run", 5000, "steps", sized("steps", maze=UNSEEN, agent="clones")),
    ("`mapper`", "run", 5000, "steps", sized("steps", maze=UNSEEN, agent="mapper")),
    ("the same with doors, slip and noise", "run", 5000, "steps", sized("steps", **DOORS)),
    ("Taxi", "run", 5000, "steps", sized("steps", env="Taxi-v4")),
    ("Acrobot", "run", 5000, "steps", sized("steps", env="Acrobot-v1")),
    ("a series", "run", 10_000, "rows", lambda n, seed: {"series": series_of(n, seed)}),
    ("a log", "score", 100_000, "rows", lambda n, seed: {"predictions": log_of(n, seed)}),
    ("the default comparison", "compare", 10, "seeds", sized("seeds")),
    ("a recording", "record", 60, "steps", sized("steps", maze=UNSEEN)),
]  # fmt: skip


def in_python(name, options):
    began = time.perf_counter()
    repr(getattr(lab, name)(**options))
    return time.perf_counter() - began


def arguments(name, options):
    words = [
        value if key == "predictions" else f"--{key.replace('_', '-')} {value}"
        for key, value in options.items()
    ]
    return " ".join(["play --record film.gif" if name == "record" else name, *words])


if __name__ == "__main__":
    print(
        "| job | size | Python, s | command, s | cold, s | ten times: Python, s | command, s | MB |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for title, name, size, unit, options in JOBS:
        in_python(name, options(size, 0))
        usual, large = options(size, 1), options(10 * size, 1)
        seconds = [
            in_python(name, usual),
            command(arguments(name, usual))[0],
            command(arguments(name, usual), cold=True)[0],
            in_python(name, large),
        ]
        *figures, megabytes = *seconds, *command(arguments(name, large))
        cells = [title, f"{size:,} {unit}", *map(short, figures), f"{megabytes:,.0f}"]
        print(f"| {' | '.join(cells)} |", flush=True)
