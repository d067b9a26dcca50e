"""Confidence read from a network's outputs, and how well any score tells two sets apart."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from ..checks import Floats
from ..statistics import Interval, improvement


def max_softmax(logits: ArrayLike) -> Floats:
    """The probability of the likeliest class, from logits (examples, classes)."""
    return deep_ensemble(_finite(logits, "logits", "examples", "classes")[None])


def deep_ensemble(logits: ArrayLike) -> Floats:
    """The top class's mean probability, from logits (networks, examples, classes)."""
    values = _finite(logits, "logits", "networks", "examples", "classes")
    return softmax(values, axis=-1).mean(axis=0).max(axis=-1)


def auroc(
    familiar: ArrayLike, unfamiliar: ArrayLike, *, resamples: int = 1000, seed: int = 0
) -> Interval:
    """The chance that a familiar example outscores an unfamiliar one, with its 95% interval."""
    inside = _finite(familiar, "familiar", "examples")
    outside = _finite(unfamiliar, "unfamiliar", "examples")
    is_familiar = np.arange(len(inside) + len(outside)) < len(inside)
    area = float(roc_auc_score(is_familiar, np.concatenate([inside, outside])))
    _, low, high = improvement(inside, outside, resamples=resamples, seed=seed)
    return Interval(area, low, high)


def _finite(values: ArrayLike, name: str, *axes: str) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if array.ndim != len(axes) or array.size == 0:
        raise ValueError(f"{name} must have shape ({', '.join(axes)}), not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return array
