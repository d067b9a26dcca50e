"""Checks of activations, Gaussians fitted to them, and the class-conditional Mahalanobis detector.

The detector follows Lee et al. (2018), "A Simple Unified Framework for Detecting
Out-of-Distribution Samples and Adversarial Attacks".
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.covariance import LedoitWolf
from sklearn.utils.validation import check_is_fitted

from ..checks import Floats

Floats32 = NDArray[np.float32]
Layers = Mapping[Any, ArrayLike] | Sequence[ArrayLike] | np.ndarray
"""An array (examples, units) for each layer: in a dict by name, in a list, or a single array."""

MAX_UNITS = 8192
"""Fitting takes memory for several matrices of units x units, and time for their cube."""
_MAX_MAGNITUDE = 1e15  # Sums of squares must fit a float32.


def training_layers(layers: Layers) -> dict[Hashable, Floats32]:
    """Check that a detector can be fitted to `layers`, and return them by name."""
    arrays = _checked(layers)
    for name, array in arrays.items():
        if not 2 <= array.shape[1] <= MAX_UNITS:
            raise ValueError(
                f"layer {name!r} has {array.shape[1]:,} units; "
                f"a detector takes 2 to {MAX_UNITS:,} (pool a wider layer first)"
            )
        if (array == array[0]).all():
            raise ValueError(f"layer {name!r} is the same for every example; leave it out")
    return arrays


def matching_layers(layers: Layers, units: Mapping[Hashable, int]) -> list[Floats32]:
    """Check and return the `layers` that are in `units`, the widths of the fitted layers."""
    if isinstance(layers, Mapping):
        layers = {name: array for name, array in layers.items() if name in units} or layers
    arrays = _checked(layers)
    found = {name: array.shape[1] for name, array in arrays.items()}
    if found != units:
        raise ValueError(f"the detector was fitted to the layers and units {units}, not {found}")
    return [arrays[name] for name in units]


def _checked(layers: Layers) -> dict[Hashable, Floats32]:
    if not isinstance(layers, Mapping):
        several: Any = layers if isinstance(layers, list | tuple) else [layers]
        layers = dict(enumerate(several))
    arrays = {name: _checked_layer(values, name) for name, values in layers.items()}
    counts = {name: len(array) for name, array in arrays.items()}
    if len(set(counts.values())) != 1:
        raise ValueError(f"give one or more layers with equal numbers of examples, not {counts}")
    return arrays


def _checked_layer(values: ArrayLike, name: Hashable) -> Floats32:
    try:
        with np.errstate(over="ignore"):
            array = np.asarray(values, dtype=np.float32)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"layer {name!r} is not an array of numbers: {error}") from None
    if array.ndim != 2 or array.size == 0:
        raise ValueError(f"layer {name!r} must have shape (examples, units), not {array.shape}")
    if not -_MAX_MAGNITUDE <= array.min() <= array.max() <= _MAX_MAGNITUDE:
        raise ValueError(f"layer {name!r} holds NaN, or a value beyond ±{_MAX_MAGNITUDE:g}")
    return array


class Gaussians:
    """Gaussians over `(x - origin) @ reduction` with a shared covariance.

    They are stored as their means in whitened coordinates.

    Args:
        origin: Shape (units,).
        reduction: Shape (units, dimensions).
        root: Shape (dimensions, dimensions). The precision matrix is `root @ root.T`.
        means: Shape (gaussians, dimensions).
    """

    def __init__(self, origin: Floats, reduction: Floats, root: Floats, means: Floats) -> None:
        self.origin, self.points = origin.astype(np.float32), means @ root
        self.whitening = (reduction @ root).astype(np.float32)

    def squared_distances(self, activations: Floats32) -> Floats:
        """Map `activations` (examples, units) to squared distances (gaussians, examples)."""
        # The terms below nearly cancel, so they get double precision.
        white = ((activations - self.origin) @ self.whitening).astype(np.float64)
        squares = -2 * self.points @ white.T
        squares += np.vecdot(white, white)
        squares += np.vecdot(self.points, self.points)[:, None]
        return np.maximum(squares, 0, out=squares)


class ClassMahalanobis(BaseEstimator):
    """Minus the squared Mahalanobis distance to the nearest class mean, summed over the layers.

    A layer's classes share one Ledoit-Wolf covariance. The layers count equally, since Lee et
    al. fit their weights to unfamiliar inputs.
    """

    def fit(self, layers: Layers, y: ArrayLike) -> "ClassMahalanobis":
        """Fit a Gaussian to each class in each layer, and return the detector.

        Args:
            layers: The training examples' activations: an array (examples, units), or a list or
                dict with one for each layer.
            y: Shape (examples,): their classes.
        """
        arrays = training_layers(layers)
        examples = len(next(iter(arrays.values())))
        if np.shape(y) != (examples,):
            raise ValueError(f"y must hold {examples} labels, but has shape {np.shape(y)}")
        self.classes_, classes = np.unique(np.asarray(y), return_inverse=True)
        self.gaussians_ = [_class_gaussians(array, classes, name) for name, array in arrays.items()]
        self.units_ = {name: array.shape[1] for name, array in arrays.items()}
        return self

    def score_samples(self, layers: Layers) -> Floats:
        """Score how familiar each example is.

        Args:
            layers: Activations of the same layers as in `fit`.

        Returns:
            Shape (examples,): at most 0, and higher for more familiar examples.
        """
        check_is_fitted(self, "units_")
        pairs = zip(self.gaussians_, matching_layers(layers, self.units_), strict=True)
        nearest = [gaussians.squared_distances(array).min(axis=0) for gaussians, array in pairs]
        return -np.sum(nearest, axis=0)


def _class_gaussians(activations: Floats32, classes: NDArray[np.intp], name: Hashable) -> Gaussians:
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
    return Gaussians(origin, np.eye(len(root)), root, means - origin)
