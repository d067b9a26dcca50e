"""What the experiment measured."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measures import EciConstants, Interval

from .detection import Scores
from .paper import PAPER

SET_TITLES = {
    "test": "test digits",
    "noise": "noise",
    "fashion": "Fashion-MNIST",
    "transposed": "transposed digits",
    "known": "digits 0-5",
    "held_out": "held-out 6-9",
}
DETECTOR_TITLES = {
    "max_softmax": "max softmax",
    "mahalanobis_only": "Mahalanobis only",
    "spd": "SPD",
    "mc_dropout": "MC dropout",
    "deep_ensemble": "deep ensemble",
    "class_mahalanobis": "class Mahalanobis",
}


@dataclass(frozen=True, eq=False)
class Findings:
    data: str
    """Either "mnist" or "digits"."""
    seed: int
    examples: int
    epochs: int
    constants: EciConstants
    estimates: dict[str, Interval]
    """The three accuracies, and each field of `measures.Eci`."""
    scores: dict[str, Scores] = field(repr=False)
    """By set, then detector. `known` and `held_out` are scored by the networks of the hard test."""
    pairs: dict[str, str] = field(repr=False)
    """For each unfamiliar set, the familiar one that it is told from."""
    auroc: dict[str, dict[str, Interval]] = field(repr=False)
    """By detector, then unfamiliar set."""
    learning: dict[str, NDArray[np.float64]] = field(repr=False)
    """Columns over training: step, accuracy, pm, skill, pc, pc_star, pf, pf_star."""
    final: dict[str, float] = field(repr=False)
    """The same after the last update, without the slopes."""

    @property
    def paper(self) -> dict[str, Any] | None:
        """The paper's figures, if they are for this data."""
        return PAPER if self.data == "mnist" else None

    @property
    def data_title(self) -> str:
        return "MNIST" if self.paper else "scikit-learn's 8 x 8 digits"
