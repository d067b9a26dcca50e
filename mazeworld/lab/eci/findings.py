"""What the experiment measured, and what the paper reports."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from measures import EciConstants, Interval, experience
from measures.checks import Floats

PARTS = ("cr", "ter", "cdr", "eei")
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

_STATISTICS = ("mean", "std", "median", "min", "max")

PAPER: dict[str, Any] = {
    "accuracy": 0.9551,
    "target_accuracy": 0.0457,
    "cr": 0.487,
    "ter": 0.0001,
    "cdr": 0.048,
    "eei": 0.195,
    "eci": 0.034,
    "confidence": {
        "test": dict(zip(_STATISTICS, (0.4939, 0.0197, 0.5003, 0.4238, 0.5430), strict=True)),
        "noise": dict(zip(_STATISTICS, (0.3668, 0.0124, 0.3662, 0.3268, 0.4005), strict=True)),
        "fashion": dict(zip(_STATISTICS, (0.4782, 0.0183, 0.4795, 0.4229, 0.5278), strict=True)),
    },
    "separation": {
        "noise": {"low": 0.998, "high": 1.000, "t": 192.13, "p": 0.0},  # Its p is "< 1e-300".
        "fashion": {"low": 0.715, "high": 0.743, "t": 33.00, "p": 1.05e-220},
    },
    "auroc": {
        "spd": {"noise": 1.000, "fashion": 0.729},
        "max_softmax": {"noise": 0.54, "fashion": 0.61},
        "mahalanobis_only": {"noise": 0.72, "fashion": 0.71},
        "mc_dropout": {"noise": 0.84, "fashion": 0.78},
        "deep_ensemble": {"noise": 0.87, "fashion": 0.81},
        "without_entropy": {"noise": 0.75, "fashion": 0.74},
        "without_sparsity": {"noise": 0.78, "fashion": 0.75},
        "without_mahalanobis": {"noise": 0.79, "fashion": 0.75},
        "density_only": {"noise": 0.66, "fashion": 0.70},
    },
}
"""The numbers that Ghazouani (2026) reports. They are shown only beside results on MNIST."""


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """The measurements of one experiment."""

    data: str
    """Either "mnist" or "digits"."""
    seed: int
    examples: int
    epochs: int
    constants: EciConstants
    estimates: dict[str, Interval]
    """The three accuracies, and each field of `measures.Eci`."""
    scores: dict[str, dict[str, Floats]]
    """By set, then detector. `known` and `held_out` are scored by the networks of the hard test."""
    pairs: dict[str, str]
    """For each unfamiliar set, the familiar one that it is told from."""
    auroc: dict[str, dict[str, Interval]]
    """By detector, then unfamiliar set."""
    learning: dict[str, Floats]
    """Columns over training: step, accuracy, pm, skill, pc, pc_star, pf, pf_star."""
    final: dict[str, float]
    """The same after the last update, without the slopes."""

    @property
    def paper(self) -> dict[str, Any] | None:
        """The paper's numbers, if they are for this data."""
        return PAPER if self.data == "mnist" else None

    @property
    def data_title(self) -> str:
        """The name of the data, for a sentence."""
        return "MNIST" if self.paper else "scikit-learn's 8 x 8 digits"

    def normalized_parts(self) -> dict[str, Interval]:
        """Each part of ECI, with its interval, on its scale from 0 to 1."""
        scaled = [
            experience.normalized(cr, ter, cdr, eei, self.constants)
            for cr, ter, cdr, eei in zip(*(self.estimates[key] for key in PARTS), strict=True)
        ]
        return {key: Interval(*row) for key, *row in zip(PARTS, *scaled, strict=True)}

    def confidence(self, name: str) -> dict[str, float]:
        """Statistics of SPD's confidence in the set `name`, with the mean's t interval."""
        confidence = self.scores[name]["spd"]
        low, high = stats.ttest_1samp(confidence, 0).confidence_interval()
        return {
            "mean": float(confidence.mean()),
            "low": float(low),
            "high": float(high),
            "std": float(confidence.std(ddof=1)),
            "median": float(np.median(confidence)),
            "min": float(confidence.min()),
            "max": float(confidence.max()),
        }

    def separation(self, name: str) -> dict[str, float]:
        """Welch's test of SPD's confidence in the set `name` against the familiar set."""
        familiar, unfamiliar = (self.scores[each]["spd"] for each in (self.pairs[name], name))
        test = stats.ttest_ind(familiar, unfamiliar, equal_var=False)
        return {"t": float(test.statistic), "p": float(test.pvalue)}
