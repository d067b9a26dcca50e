"""Detectors of inputs that are out of a network's distribution. They need the `eci` extra.

Every score is higher for a more familiar input, and no detector is fitted on unfamiliar ones.
Only `activations` and `mc_dropout` load torch.
"""

from ..checks import require

require("sklearn", "scikit-learn")

from .gaussians import ClassMahalanobis  # noqa: E402
from .networks import activations, auroc, deep_ensemble, max_softmax, mc_dropout  # noqa: E402
from .spd import ABLATIONS, SIGNALS, SPD  # noqa: E402

__all__ = [
    "ABLATIONS",
    "SIGNALS",
    "SPD",
    "ClassMahalanobis",
    "activations",
    "auroc",
    "deep_ensemble",
    "max_softmax",
    "mc_dropout",
]
