"""Estimates with 95% intervals. These cover the choice of test examples, not that of the seed."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray
from scipy import stats

import measures
from measures import EciConstants, Interval

from .data import CLASSES, TUNING_EXAMPLES

Floats = NDArray[np.float64]
Hits = NDArray[np.bool_]

_RESAMPLES = 1000


def eci_intervals(
    source: Hits,
    target: Hits,
    tuned: Hits,
    confidence: Floats,
    examples: int,
    constants: EciConstants,
    rng: np.random.Generator,
) -> dict[str, Interval]:
    """The accuracies and all that follows from them, by the percentile bootstrap.

    `source`, `tuned` and `confidence` are about the same examples, so they are drawn together.
    """

    def figures(ours: slice | np.ndarray, theirs: slice | np.ndarray) -> dict[str, float]:
        accuracies = {
            "accuracy": float(source[ours].mean()),
            "target_accuracy": float(target[theirs].mean()),
            "tuned_accuracy": float(tuned[ours].mean()),
        }
        score = measures.eci(
            **accuracies,
            examples=examples,
            tuning_examples=TUNING_EXAMPLES,
            chance=1 / CLASSES,
            confidence=confidence[ours],
            constants=constants,
        )
        return accuracies | asdict(score)

    draws = [
        figures(*(rng.integers(len(hits), size=len(hits)) for hits in (source, target)))
        for _ in range(_RESAMPLES)
    ]
    return {
        key: Interval(value, *np.quantile([draw[key] for draw in draws], [0.025, 0.975]).tolist())
        for key, value in figures(slice(None), slice(None)).items()
    }


def describe(confidence: Floats) -> dict[str, float]:
    """A row of the paper's Table 1, with Student's interval for the mean."""
    low, high = stats.ttest_1samp(confidence, 0).confidence_interval()
    row = {
        "mean": confidence.mean(),
        "low": low,
        "high": high,
        "std": confidence.std(ddof=1),
        "median": np.median(confidence),
        "min": confidence.min(),
        "max": confidence.max(),
    }
    return {key: float(value) for key, value in row.items()}


def separation(familiar: Floats, unfamiliar: Floats) -> dict[str, float]:
    """Welch's test of whether two mean confidences differ."""
    test = stats.ttest_ind(familiar, unfamiliar, equal_var=False)
    return {"t": float(test.statistic), "p": float(test.pvalue)}
