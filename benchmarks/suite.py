"""The suite's own work, and the whole `mazeworld suite` command."""

from collections.abc import Iterator

from harness import Row, command, python, report

# A model that costs nothing to train or to ask leaves only the suite's own work.
OWN_WORK = """
import numpy as np
from mazeworld import lab

def fit(walks, seed):
    guess = np.concatenate([np.full(size, 1 / size) for size in walks.spec.sensors])
    return lambda seen, _: np.broadcast_to(guess, (*seen.shape[:2], walks.spec.actions, len(guess)))

assert not lab.suite(fit, seeds=1, workers=1).failures
"""


def measure() -> Iterator[Row]:
    seconds, megabytes = min(python(OWN_WORK) for _ in range(2))
    yield Row("The suite's own work: seven tasks, one seed, one core", seconds, "s")
    yield Row("The same, peak memory", megabytes, "MB")
    yield Row("`mazeworld suite`", command("suite", repeats=2)[0], "s")
    hmm = "suite --agent hmm --seeds 1"
    yield Row(f"`mazeworld {hmm}`", command(hmm)[0], "s")


if __name__ == "__main__":
    report(measure())
