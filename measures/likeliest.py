"""The accuracy of a table of predictions, for scores such as ECI that are built on accuracies."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ._checks import distributions, sensor_distributions

_TIE = 1e-9


def accuracy(
    predictions: ArrayLike, truth: ArrayLike, sensors: Sequence[int] | None = None
) -> float:
    """The share of rows whose likeliest value is also the truth's. Shapes as for `crystallized`.

    Where the prediction ties, each of its likeliest values gets an equal part of the row.
    """
    sensors = sensors or distributions(truth, "truth").shape[-1:]
    tables = [
        sensor_distributions(table, sensors, name)
        for table, name in ((predictions, "predictions"), (truth, "truth"))
    ]
    if tables[0].shape != tables[1].shape:
        raise ValueError(
            f"the predictions have shape {tables[0].shape}, the truth {tables[1].shape}"
        )
    shares = []
    for rows in np.split(np.stack(tables), np.cumsum(sensors)[:-1], axis=-1):
        guessed, right = rows >= rows.max(axis=-1, keepdims=True) - _TIE
        shares.append(((guessed & right).sum(axis=-1) / guessed.sum(axis=-1)).mean())
    return float(np.mean(shares))
