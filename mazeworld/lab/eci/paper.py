"""The figures that Ghazouani (2026) reports. They are shown only beside results on MNIST."""

from typing import Any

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
