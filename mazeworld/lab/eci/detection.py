"""Every detector's scores for sets of images."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from measures import ood

from .data import Examples, Images
from .network import Classifier

NETWORKS = 5
DROPOUT_PASSES = 50
SPD_LAYERS = ("conv2", "fc1", "fc2")
LAYERS = ("conv1", *SPD_LAYERS)

Scores = dict[str, NDArray[np.float64]]
"""Each detector's score for each image of one set."""


def detect(
    ensemble: Sequence[Classifier], train: Examples, sets: Mapping[str, Images]
) -> dict[str, Scores]:
    """Fit the detectors to the first learner's training examples, and score each set."""
    learner, *others = ensemble
    seen = learner.read(train.images, *LAYERS)
    spd = ood.SPD(random_state=learner.draw_seed()).fit({n: seen[n] for n in SPD_LAYERS})
    nearest_class = ood.ClassMahalanobis().fit({n: seen[n] for n in LAYERS}, train.labels)

    def score(images: Images) -> Scores:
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
