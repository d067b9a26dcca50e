"""Þc and Þf of a classifier as it trains, with one row for each test example."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

import measures

from .data import CLASSES, Examples
from .network import Classifier

EVERY = 10
"""Updates between two measurements: each costs a pass over the whole test set."""
HALF_WINDOW = 10
"""Short, since the steepest learning is over after 30 updates."""


class Curve:
    """Measures a learner when asked. A step is one update, on one batch."""

    def __init__(self, learner: Classifier, test: Examples) -> None:
        self._learner = learner
        self._test = test
        self._truth = np.eye(CLASSES)[self._test.labels]
        self._points = [self.measure()]

    def measure(self) -> dict[str, float]:
        """The learner as it is now."""
        logits = self._learner.logits(self._test.images).astype(np.float64)
        score = measures.crystallized(softmax(logits, axis=1), self._truth)
        return {
            "step": self._learner.updates,
            "accuracy": float(np.mean(logits.argmax(axis=1) == self._test.labels)),
            **{key: getattr(score, key) for key in ("pm", "skill", "pc", "pc_star")},
        }

    def record(self) -> None:
        """Add a point, if one is due."""
        if self._learner.updates % EVERY == 0:
            self._points.append(self.measure())

    def columns(self) -> dict[str, NDArray[np.float64]]:
        """The points so far, with Þf and Þf*."""
        columns = {key: np.array([p[key] for p in self._points]) for key in self._points[0]}
        for slope, series in (("pf", "pc"), ("pf_star", "pc_star")):
            # Before its first update, the network knew what it knows at step 0.
            before = HALF_WINDOW // EVERY
            extended = np.pad(columns[series], (before, 0), mode="edge")
            columns[slope] = measures.fluid(extended, HALF_WINDOW, every=EVERY)[before:]
        return columns
