"""SPD beside the forward pass that it reads, and the whole `mazeworld eci` command.

For the MNIST run, set MAZEWORLD_DATA to the folder that holds mnist/ and fashion-mnist/.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np
from harness import Row, best_seconds, report

from mazeworld.lab.eci.detection import SPD_LAYERS
from mazeworld.lab.eci.network import Learner
from measures import ood


def command_seconds(*options: str) -> float:
    began = time.perf_counter()
    command = [sys.executable, "-m", "mazeworld", "eci", "--json", *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def measure() -> Iterator[Row]:
    # An untrained network on noise keeps more PCA dimensions than a trained one: the harder case.
    rng = np.random.default_rng(0)
    learner = Learner(28, 10, rng)
    images = rng.standard_normal((10_000, 1, 28, 28), dtype=np.float32)
    layers = learner.read(images, *SPD_LAYERS)
    spd = ood.SPD().fit({name: layers[name][:5000] for name in SPD_LAYERS})
    ours, forward = best_seconds(lambda: spd.score_samples(layers), lambda: learner.logits(images))
    yield Row("SPD scores 10,000 images", ours * 1e3, "ms", "the forward pass", forward * 1e3, 2)

    yield Row("`mazeworld eci` on the digits", command_seconds(), "s", target=20)
    if folder := os.environ.get("MAZEWORLD_DATA"):
        yield Row("`mazeworld eci` on MNIST", command_seconds("--data", folder), "s", target=90)
    else:
        print("MNIST is left out: MAZEWORLD_DATA is not set.", file=sys.stderr)


if __name__ == "__main__":
    report(measure())
