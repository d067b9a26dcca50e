"""Statistical Path Density (Ghazouani 2026, Eq. 7 to 12): confidence read from activations."""

import math
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.covariance import EmpiricalCovariance
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from ..checks import Floats, whole_number
from .gaussians import Floats32, Gaussians, Layers, matching_layers, training_layers

SIGNALS = ("density", "mahalanobis", "entropy", "sparsity")

ABLATIONS: dict[str, tuple[str, ...]] = {
    "spd": SIGNALS,
    **{f"without_{gone}": tuple(s for s in SIGNALS if s != gone) for gone in SIGNALS},
    **{f"{kept}_only": (kept,) for kept in SIGNALS},
}
"""The signals that each variant keeps."""

_PAPER_LAYER_WEIGHTS = (0.25, 0.35, 0.40)


@dataclass(eq=False, repr=False)
class SPD(BaseEstimator):
    """Confidence, from 0 to 1, that an input's activations resemble those of the training set.

    A layer's confidence is a weighted geometric mean of its signals. The layers are then averaged.

    Args:
        signals: Which of `SIGNALS` to use.
        exponents: The weight of each of `SIGNALS` in the geometric mean.
        layer_weights: The weight of each layer. By default, the paper's for three layers, and
            otherwise equal ones.
        components: The number of Gaussians in each layer's mixture.
        variance: The share of each standardised layer's variance that PCA keeps.
        density_scale: The density signal is exp(log density / this), capped at 1.
        distance_scale: The Mahalanobis signal is exp(-distance / this).
        random_state: Seeds the fit of the mixtures.

    Example:
        >>> train = np.random.default_rng(0).normal(size=(500, 16))
        >>> SPD().fit(train).score_samples(train[:3]).shape
        (3,)
    """

    signals: Collection[str] = SIGNALS
    _: KW_ONLY
    exponents: Sequence[float] = (0.4, 0.2, 0.2, 0.2)
    layer_weights: Sequence[float] | None = None
    components: int = 10
    variance: float = 0.95
    density_scale: float = 100.0
    distance_scale: float = 10.0
    random_state: int = 0

    def fit(self, layers: Layers, y: object = None) -> "SPD":
        """Fit the density of each layer, and return the detector.

        Args:
            layers: The training examples' activations: an array (examples, units), or a list or
                dict with one for each layer.
            y: Ignored. It is here for scikit-learn's pipelines.
        """
        arrays = training_layers(layers)
        self._exponents(self.signals)
        if not 0 < self.variance < 1:
            raise ValueError(f"variance must lie between 0 and 1, not {self.variance!r}")
        if not (self.density_scale > 0 and self.distance_scale > 0):
            raise ValueError("density_scale and distance_scale must be positive")
        examples = len(next(iter(arrays.values())))
        if examples <= whole_number(self.components, "components", 1):
            raise ValueError(f"{examples} examples are too few for {self.components} components")
        weights = self.layer_weights
        if weights is None:
            weights = _PAPER_LAYER_WEIGHTS if len(arrays) == 3 else [1.0] * len(arrays)
        self.layer_weights_ = _proportions(weights, len(arrays), "layer_weights")
        self.manifolds_ = [_Manifold(array, self) for array in arrays.values()]
        self.units_ = {name: array.shape[1] for name, array in arrays.items()}
        return self

    def score_samples(self, layers: Layers) -> Floats:
        """The confidence C (Eq. 12), with shape (examples,), from the same `layers` as in `fit`."""
        return self._confidence(self.layer_signals(layers), self.signals)

    def ablations(self, layers: Layers) -> dict[str, Floats]:
        """The confidence (examples,) under each of `ABLATIONS`, from one pass over `layers`."""
        signals = self.layer_signals(layers)
        return {name: self._confidence(signals, kept) for name, kept in ABLATIONS.items()}

    def layer_signals(self, layers: Layers) -> Floats:
        """All four `SIGNALS` of `layers`, from 0 to 1, with shape (signals, layers, examples)."""
        check_is_fitted(self, "units_")
        arrays = matching_layers(layers, self.units_)
        signals = np.empty((len(SIGNALS), len(arrays), len(arrays[0])))
        for layer, (array, manifold) in enumerate(zip(arrays, self.manifolds_, strict=True)):
            signals[:, layer] = (
                np.exp(np.minimum(manifold.log_density(array), 0) / self.density_scale),
                np.exp(-manifold.distance(array) / self.distance_scale),
                _peakedness(array),
                _sparsity(array),
            )
        return np.clip(signals, 0, 1, out=signals)

    def _confidence(self, signals: Floats, kept: Collection[str]) -> Floats:
        by_layer = np.prod(signals ** self._exponents(kept)[:, None, None], axis=0)
        return np.minimum(self.layer_weights_ @ by_layer, 1)

    def _exponents(self, kept: Collection[str]) -> Floats:
        if not kept or not set(kept) <= set(SIGNALS):
            raise ValueError(f"signals must be a list of some of {SIGNALS}, not {kept!r}")
        exponents = _proportions(self.exponents, len(SIGNALS), "exponents")
        exponents *= [signal in kept for signal in SIGNALS]
        return _proportions(exponents.tolist(), len(SIGNALS), "the exponents of the kept signals")


class _Manifold:
    """The density of one layer: fitted by scikit-learn, then evaluated by matrix products."""

    def __init__(self, activations: Floats32, spd: SPD) -> None:
        scaler, pca = StandardScaler(), PCA(spd.variance, svd_solver="covariance_eigh")
        reduced = pca.fit_transform(scaler.fit_transform(activations.astype(np.float64)))
        reduction = pca.components_.T / scaler.scale_[:, None]
        mixture = GaussianMixture(
            spd.components, covariance_type="tied", random_state=spd.random_state
        ).fit(reduced)
        root = mixture.precisions_cholesky_
        self.components = Gaussians(scaler.mean_, reduction, root, mixture.means_)
        self.log_peaks = np.log(mixture.weights_) + np.log(root.diagonal() / math.tau**0.5).sum()
        whole = EmpiricalCovariance().fit(reduced)
        root = np.linalg.cholesky(whole.precision_)
        self.centroid = Gaussians(scaler.mean_, reduction, root, whole.location_[None])

    def log_density(self, activations: Floats32) -> Floats:
        """The logarithm of Eq. 7."""
        logs = self.log_peaks[:, None] - self.components.squared_distances(activations) / 2
        top = logs.max(axis=0)
        return top + np.log(np.exp(logs - top).sum(axis=0))

    def distance(self, activations: Floats32) -> Floats:
        """Eq. 8."""
        return np.sqrt(self.centroid.squared_distances(activations)[0])


def _peakedness(activations: Floats32) -> Floats:
    """One minus the entropy of the softmax (Eq. 9), as a share of the greatest entropy."""
    shifted = activations - activations.max(axis=1, keepdims=True)
    weights = np.exp(shifted)
    total = weights.sum(axis=1).astype(np.float64)
    entropy = np.log(total) - np.vecdot(weights, shifted) / total
    return 1 - entropy / math.log(activations.shape[1])


def _sparsity(activations: Floats32) -> Floats:
    """Hoyer's measure (Eq. 10). A row of zeros gets 0, like every other constant row."""
    root = math.sqrt(activations.shape[1])
    l1, l2 = np.abs(activations).sum(axis=1), np.sqrt(np.vecdot(activations, activations))
    ratio = np.divide(l1, l2, out=np.full(len(l1), root), where=l2 > 0)
    return (root - ratio) / (root - 1)


def _proportions(weights: Sequence[float], count: int, name: str) -> Floats:
    values = np.asarray(weights, dtype=np.float64)
    if values.shape != (count,) or not (values.min() >= 0 and 0 < values.sum() < math.inf):
        raise ValueError(f"{name} must be {count} numbers, none negative, not all 0: {weights!r}")
    return values / values.sum()
