"""The distance to the nearest class, after Lee et al. (2018), "A Simple Unified Framework for
Detecting Out-of-Distribution Samples and Adversarial Attacks"."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.covariance import LedoitWolf
from sklearn.utils.validation import check_is_fitted

from ..checks import Floats
from ._layers import Centres, Layers, Singles, matching_layers, training_layers


class ClassMahalanobis(BaseEstimator):
    """Minus the squared Mahalanobis distance to the nearest class mean, summed over the layers.

    A layer's classes share one Ledoit-Wolf covariance. The layers count equally, since Lee et
    al. fit their weights to unfamiliar inputs.
    """

    def fit(self, layers: Layers, y: ArrayLike) -> "ClassMahalanobis":
        """Learn the activations of the training examples, whose classes are `y`."""
        arrays = training_layers(layers)
        examples = len(next(iter(arrays.values())))
        if np.shape(y) != (examples,):
            raise ValueError(f"y must hold {examples} labels, but has shape {np.shape(y)}")
        self.classes_, classes = np.unique(np.asarray(y), return_inverse=True)
        self.centres_ = [_class_centres(array, classes, name) for name, array in arrays.items()]
        self.units_ = {name: array.shape[1] for name, array in arrays.items()}
        return self

    def score_samples(self, layers: Layers) -> Floats:
        """A score of at most 0 for each example."""
        check_is_fitted(self, "units_")
        pairs = zip(self.centres_, matching_layers(layers, self.units_), strict=True)
        return -np.sum([centres.squared_distances(a).min(axis=0) for centres, a in pairs], axis=0)


def _class_centres(activations: Singles, classes: NDArray[np.intp], name: Hashable) -> Centres:
    values = activations.astype(np.float64)
    means = np.stack([values[classes == c].mean(axis=0) for c in range(classes.max() + 1)])
    precision = LedoitWolf(assume_centered=True).fit(values - means[classes]).precision_
    try:
        root = np.linalg.cholesky(precision)
    except np.linalg.LinAlgError:
        raise ValueError(
            f"layer {name!r} varies too little within its classes; give more examples of each"
        ) from None
    origin = values.mean(axis=0)
    return Centres.fold(origin, np.eye(len(root)), root, means - origin)
