"""Activations as users hand them in, and the Gaussians that detectors fit to them."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..checks import Floats

Singles = NDArray[np.float32]
Layers = Mapping[Any, ArrayLike] | Sequence[ArrayLike] | np.ndarray
"""An array (examples, units) for each layer: by name, in a list, or a single one alone."""

MAX_UNITS = 8192
"""Fitting takes memory for several matrices of units x units, and time for their cube."""
_LARGEST = 1e15  # Sums of squares must fit a float32.


def training_layers(layers: Layers) -> dict[Hashable, Singles]:
    """Checked activations that a detector can be fitted to."""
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


def matching_layers(layers: Layers, units: Mapping[Hashable, int]) -> list[Singles]:
    """Checked activations of the layers that were fitted, in their order. Others are ignored."""
    if isinstance(layers, Mapping):
        layers = {name: array for name, array in layers.items() if name in units} or layers
    arrays = _checked(layers)
    found = {name: array.shape[1] for name, array in arrays.items()}
    if found != units:
        raise ValueError(f"the detector was fitted to the layers and units {units}, not {found}")
    return [arrays[name] for name in units]


def _checked(layers: Layers) -> dict[Hashable, Singles]:
    if not isinstance(layers, Mapping):
        several: Any = layers if isinstance(layers, list | tuple) else [layers]
        layers = dict(enumerate(several))
    arrays = {name: _checked_layer(values, name) for name, values in layers.items()}
    counts = {name: len(array) for name, array in arrays.items()}
    if len(set(counts.values())) != 1:
        raise ValueError(f"give one or more layers with equal numbers of examples, not {counts}")
    return arrays


def _checked_layer(values: ArrayLike, name: Hashable) -> Singles:
    try:
        with np.errstate(over="ignore"):
            array = np.asarray(values, dtype=np.float32)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"layer {name!r} is not an array of numbers: {error}") from None
    if array.ndim != 2 or array.size == 0:
        raise ValueError(f"layer {name!r} must have shape (examples, units), not {array.shape}")
    if not -_LARGEST <= array.min() <= array.max() <= _LARGEST:
        raise ValueError(f"layer {name!r} holds NaN, or a value beyond ±{_LARGEST:g}")
    return array


@dataclass(frozen=True)
class Centres:
    """Gaussians that share a covariance, as points in a space where that covariance is 1."""

    origin: Singles
    whitening: Singles
    """(units, dimensions): every linear step from activations to that space, in one matrix."""
    points: Floats

    @classmethod
    def fold(cls, origin: Floats, reduction: Floats, root: Floats, means: Floats) -> "Centres":
        """For Gaussians over `(x - origin) @ reduction`, with the precision `root @ root.T`."""
        return cls(origin.astype(np.float32), (reduction @ root).astype(np.float32), means @ root)

    def squared_distances(self, activations: Singles) -> Floats:
        """Squared Mahalanobis distances (centres, examples)."""
        # The terms below nearly cancel, so they get double precision.
        white = ((activations - self.origin) @ self.whitening).astype(np.float64)
        squares = -2 * self.points @ white.T
        squares += np.vecdot(white, white)
        squares += np.vecdot(self.points, self.points)[:, None]
        return np.maximum(squares, 0, out=squares)
