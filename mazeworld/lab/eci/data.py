"""The examples of one experiment: MNIST as in the paper, or scikit-learn's small digits."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..report.output import FolderPath
from .files import read_mnist

CLASSES = 10
KNOWN_CLASSES = 6
"""The hard test trains on the digits below this one, and holds the others out."""
TUNING_EXAMPLES = 100
NOISE_IMAGES = 1000

Images = NDArray[np.float32]
"""(examples, 1, side, side)"""


@dataclass(frozen=True)
class Examples:
    images: Images
    labels: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: slice | np.ndarray) -> "Examples":
        return Examples(self.images[which], self.labels[which])


@dataclass(frozen=True)
class Data:
    """Pixels are standardised by the mean and spread of `train`; `noise` is N(0, 1) as it is."""

    name: str
    target_name: str
    epochs: int
    train: Examples
    known_train: Examples
    """The training set of the hard test."""
    tuning: Examples
    test: Examples
    target: Examples
    noise: Images


def load(folder: FolderPath | None, rng: np.random.Generator) -> Data:
    """MNIST and Fashion-MNIST from a folder, or without one, the digits and their transposes."""
    if folder is None:
        from sklearn.datasets import load_digits

        digits = load_digits()
        shuffled = Examples(digits.images, digits.target)[rng.permutation(len(digits.target))]
        pool, test = shuffled[: 1000 + TUNING_EXAMPLES], shuffled[1000 + TUNING_EXAMPLES :]
        target = Examples(test.images.swapaxes(1, 2), test.labels)
        # A fifth of the paper's examples for five times its epochs: as many updates.
        name, target_name, size, epochs = "digits", "transposed", 1000, 15
    else:
        arrays: dict[str, np.ndarray] = read_mnist(folder)
        pool, test, target = (
            Examples(arrays[f"{part}_images"], arrays[f"{part}_labels"])
            for part in ("train", "test", "fashion")
        )
        pool = pool[rng.permutation(len(pool))]
        name, target_name, size, epochs = "mnist", "fashion", 5000, 3

    tuning, pool = pool[:TUNING_EXAMPLES], pool[TUNING_EXAMPLES:]
    train, known_train = pool[:size], pool[pool.labels < KNOWN_CLASSES][:size]
    mean, spread = float(train.images.mean()), float(train.images.std())

    def scaled(raw: Examples) -> Examples:
        pixels = raw.images[:, None].astype(np.float32, order="C")
        return Examples((pixels - mean) / spread, raw.labels.astype(np.int64))

    return Data(
        name,
        target_name,
        epochs,
        train=scaled(train),
        known_train=scaled(known_train),
        tuning=scaled(tuning),
        test=scaled(test),
        target=scaled(target),
        noise=rng.standard_normal((NOISE_IMAGES, 1, *test.images.shape[1:]), dtype=np.float32),
    )
