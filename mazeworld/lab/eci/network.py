"""The paper's CNN (its section 5.2), and its training."""

import math
from collections import OrderedDict
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from measures import ood
from measures.ood.networks import seeded

from .data import Examples, Images

BATCH_SIZE = 64
READING_BATCH = 64
"""Small enough for a batch's feature maps to stay in the processor's cache."""


def cnn(side: int, classes: int) -> nn.Sequential:
    """For grey images of side x side pixels. It gives logits."""
    # Pooling before the ReLU gives the same values as after it, for a quarter of the ReLUs.
    layers = OrderedDict(
        conv1=nn.Conv2d(1, 32, 3, padding=1),
        pool1=nn.MaxPool2d(2),
        relu1=nn.ReLU(),
        conv2=nn.Conv2d(32, 64, 3, padding=1),
        pool2=nn.MaxPool2d(2),
        relu2=nn.ReLU(),
        flatten=nn.Flatten(),
        fc1=nn.Linear(64 * (side // 4) ** 2, 128),
        relu3=nn.ReLU(),
        dropout1=nn.Dropout(0.3),
        fc2=nn.Linear(128, 64),
        relu4=nn.ReLU(),
        dropout2=nn.Dropout(0.3),
        logits=nn.Linear(64, classes),
    )
    return nn.Sequential(layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload]


def count_updates(examples: Examples, epochs: int) -> int:
    return epochs * math.ceil(len(examples) / BATCH_SIZE)


class Classifier:
    """A CNN with its optimiser and its own randomness."""

    def __init__(self, side: int, classes: int, rng: np.random.Generator) -> None:
        self.rng = rng
        self.updates = 0
        with seeded(self.draw_seed()):
            self.network = cnn(side, classes)
        self.optimizer = torch.optim.Adam(self.network.parameters(), lr=0.001, fused=True)

    def draw_seed(self) -> int:
        return int(self.rng.integers(2**32))

    def train(
        self, examples: Examples, epochs: int, after_update: Callable[[], None] = lambda: None
    ) -> None:
        images, labels = torch.from_numpy(examples.images), torch.from_numpy(examples.labels)
        with seeded(self.draw_seed()):
            for _ in range(epochs):
                for batch in torch.randperm(len(examples)).split(BATCH_SIZE):
                    self.optimizer.zero_grad()
                    logits = self.network(images[batch])
                    nn.functional.cross_entropy(logits, labels[batch]).backward()
                    self.optimizer.step()
                    self.updates += 1
                    after_update()

    def read(self, images: Images, *layers: str) -> dict[str, NDArray[np.float32]]:
        """The logits, and the outputs of these layers before their ReLUs."""
        return ood.activations(self.network, images, [*layers, "logits"], batch_size=READING_BATCH)

    def logits(self, images: Images) -> NDArray[np.float32]:
        return self.read(images)["logits"]

    def is_right(self, examples: Examples) -> NDArray[np.bool_]:
        return self.logits(examples.images).argmax(axis=1) == examples.labels

    def after(self, layer: str) -> nn.Module:
        """The part of the network that follows a layer."""
        names = [name for name, _ in self.network.named_children()]
        return self.network[names.index(layer) + 1 :]
