"""Reading a log of a million rows, beside pandas, and a POMDP file of 400 kB."""

import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import Row, best_seconds, command, report

from mazeworld._base.tabular import read_table
from mazeworld.lab.report.output import write_csv
from mazeworld.worlds.pomdp import read_pomdp

ROWS, OUTCOMES = 1_000_000, 10


def write_log(path: Path, decimals: int) -> None:
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(OUTCOMES), ROWS).round(decimals)
    labels = np.tile(rng.integers(OUTCOMES, size=ROWS // 2), 2)
    columns = {"model": np.repeat(["first", "second"], ROWS // 2), "label": labels}
    write_csv(path, columns | {str(outcome): column for outcome, column in enumerate(chances.T)})


def write_pomdp(path: Path) -> None:
    """One entry on each line, which is the slowest form to read."""
    rng, states, actions = np.random.default_rng(0), 900, 5
    lines = [f"states: {states}", f"actions: {actions}", "observations: 30", "R: * : * : * : * -1"]
    for state in range(states):
        lines.append(f"O: * : {state} : {state % 30} 1.0")
        for action in range(actions):
            targets = rng.choice(states, 4, replace=False)
            lines += [f"T: {action} : {state} : {target} 0.25" for target in targets]
    path.write_text("\n".join(lines), encoding="utf-8")


def read_log(path: Path) -> list[object]:
    model, label, *chances = read_table(path, lambda names: "label" in names).columns
    return [model.labels(), label.labels(), *(column.numbers() for column in chances)]


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        log, pomdp = Path(folder, "log.csv"), Path(folder, "generated.pomdp")
        write_log(log, 4)
        ours, theirs = best_seconds(lambda: read_log(log), lambda: pd.read_csv(log), repeats=2)
        yield Row("read a million rows of 12 columns", ours, "s", "pandas.read_csv", theirs)
        score = shlex.join(["score", str(log)])
        seconds, megabytes = command(score, repeats=2)
        yield Row("`mazeworld score` on them", seconds, "s")
        yield Row("the same, peak memory", megabytes, "MB")
        write_log(log, 17)
        yield Row("the same with 17 decimals, not 4", command(score)[0], "s")
        write_pomdp(pomdp)
        (seconds,) = best_seconds(lambda: read_pomdp(pomdp))
        yield Row(f"read a POMDP file of {pomdp.stat().st_size // 1000} kB", seconds * 1e3, "ms")


if __name__ == "__main__":
    report(measure())
