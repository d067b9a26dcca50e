"""SPD beside the forward pass that it reads, and the whole `mazeworld eci` command.

For the MNIST run, set MAZEWORLD_DATA to the folder that holds mnist/ and fashion-mnist/.
"""

import os
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import Row, best_seconds, command, report

from mazeworld.lab.eci.network import SPD_LAYERS, Classifier
from measures import ood


def measure() -> Iterator[Row]:
    # An untrained network on noise keeps more PCA dimensions than a trained one: the harder case.
    rng = np.random.default_rng(0)
    learner = Classifier(28, 10, rng)
    images = rng.standard_normal((10_000, 1, 28, 28), dtype=np.float32)
    layers = learner.read(images, *SPD_LAYERS)
    spd = ood.SPD().fit({name: layers[name][:5000] for name in SPD_LAYERS})
    ours, forward = best_seconds(lambda: spd.score_samples(layers), lambda: learner.logits(images))
    yield Row("SPD scores 10,000 images", ours * 1e3, "ms", "the forward pass", forward * 1e3)

    yield Row("`mazeworld eci` on the digits", command("eci")[0], "s")
    if folder := os.environ.get("MAZEWORLD_DATA"):
        yield Row(
            "`mazeworld eci` on MNIST",
            command(shlex.join(["eci", "--data", str(Path(folder).resolve())]))[0],
            "s",
        )
    else:
        print("MNIST is left out: MAZEWORLD_DATA is not set.", file=sys.stderr)


if __name__ == "__main__":
    report(measure())
