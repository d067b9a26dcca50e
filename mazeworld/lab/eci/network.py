"""The paper's CNN (its section 5.2): its training, its learning curve and its detectors."""

import math
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import softmax
from torch import nn

import measures
from measures import ood
from measures.checks import Floats
from measures.ood.networks import seeded

from .data import CLASSES, Examples, Images

BATCH_SIZE = 64
READING_BATCH = 64
"""Small enough for a batch's feature maps to stay in the processor's cache."""
EVERY = 10
"""Updates between two measurements: each costs a pass over the whole test set."""
HALF_WINDOW = 10
"""Short, since the steepest learning is over after 30 updates."""
NETWORKS = 5
DROPOUT_PASSES = 50
SPD_LAYERS = ("conv2", "fc1", "fc2")
LAYERS = ("conv1", *SPD_LAYERS)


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
    """How many batches training on these examples takes."""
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
        """The next seed from this classifier's generator."""
        return int(self.rng.integers(2**32))

    def train(
        self, examples: Examples, epochs: int, after_update: Callable[[], None] = lambda: None
    ) -> None:
        """Train on `examples` for `epochs` passes, and call `after_update` after each batch."""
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
        """Shape (images, classes)."""
        return self.read(images)["logits"]

    def is_right(self, examples: Examples) -> NDArray[np.bool_]:
        """For each example, whether its label has the highest logit."""
        return self.logits(examples.images).argmax(axis=1) == examples.labels

    def after(self, layer: str) -> nn.Module:
        """The part of the network that follows a layer."""
        names = [name for name, _ in self.network.named_children()]
        return self.network[names.index(layer) + 1 :]


class LearningCurve:
    """Þc and Þf of a classifier on the test set as it trains. A step is one update."""

    def __init__(self, learner: Classifier, test: Examples) -> None:
        self._learner = learner
        self._test = test
        self._truth = np.eye(CLASSES)[self._test.labels]
        self._points = [self.measure()]

    def measure(self) -> dict[str, float]:
        """The learner as it is now."""
        logits = self._learner.logits(self._test.images).astype(np.float64)
        score = measures.crystallized(softmax(logits, axis=1), self._truth)
        return {
            "step": self._learner.updates,
            "accuracy": float(np.mean(logits.argmax(axis=1) == self._test.labels)),
            **{key: getattr(score, key) for key in ("pm", "skill", "pc", "pc_star")},
        }

    def record(self) -> None:
        """Add a point, if one is due."""
        if self._learner.updates % EVERY == 0:
            self._points.append(self.measure())

    def columns(self) -> dict[str, Floats]:
        """The points so far, with Þf and Þf*."""
        columns = {key: np.array([p[key] for p in self._points]) for key in self._points[0]}
        for slope, series in (("pf", "pc"), ("pf_star", "pc_star")):
            # Before its first update, the network knew what it knows at step 0.
            before = HALF_WINDOW // EVERY
            extended = np.pad(columns[series], (before, 0), mode="edge")
            columns[slope] = measures.fluid(extended, HALF_WINDOW, every=EVERY)[before:]
        return columns


def detect(
    ensemble: Sequence[Classifier], train: Examples, sets: Mapping[str, Images]
) -> dict[str, dict[str, Floats]]:
    """Fit the detectors to the first learner's training examples, and score each set.

    Returns:
        A score for each image, by the name of the set and then of the detector.
    """
    learner, *others = ensemble
    seen = learner.read(train.images, *LAYERS)
    spd = ood.SPD(random_state=learner.draw_seed()).fit({n: seen[n] for n in SPD_LAYERS})
    nearest_class = ood.ClassMahalanobis().fit({n: seen[n] for n in LAYERS}, train.labels)

    def score(images: Images) -> dict[str, Floats]:
        layers = learner.read(images, *LAYERS)
        logits = [layers["logits"], *(other.logits(images) for other in others)]
        return spd.ablations(layers) | {
            "max_softmax": ood.max_softmax(layers["logits"]),
            "class_mahalanobis": nearest_class.score_samples(layers),
            "mc_dropout": ood.mc_dropout(
                learner.after("fc1"), layers["fc1"], DROPOUT_PASSES, seed=learner.draw_seed()
            ),
            "deep_ensemble": ood.deep_ensemble(logits),
        }

    return {name: score(images) for name, images in sets.items()}
