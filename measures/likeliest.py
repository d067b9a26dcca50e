"""The accuracy of a table of predictions, for scores such as ECI that are built on accuracies."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .checks import in_order_of, sensor_distributions, sized_distributions

_TIE = 1e-9


def accuracy(
    predictions: ArrayLike, truth: ArrayLike, sensors: Sequence[int] | None = None
) -> float:
    """The share of rows whose likeliest value is also the truth's. Shapes as for `crystallized`.

    Where the prediction ties, each of its likeliest values gets an equal part of the row.
    """
    predictions = in_order_of(predictions, truth)
    truth, sensors = sized_distributions(truth, sensors, "truth")
    predictions = sensor_distributions(predictions, sensors, "predictions")
    if predictions.shape != truth.shape:
        raise ValueError(f"the predictions have shape {predictions.shape}, the truth {truth.shape}")
    shares = []
    for rows in np.split(np.stack([predictions, truth]), np.cumsum(sensors)[:-1], axis=-1):
        guessed, right = rows >= rows.max(axis=-1, keepdims=True) - _TIE
        shares.append(((guessed & right).sum(axis=-1) / guessed.sum(axis=-1)).mean())
    return float(np.mean(shares))
