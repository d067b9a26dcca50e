"""Counts on edges, turned into the probabilities that a filter reads."""

from typing import NamedTuple

import numpy as np

from measures.checks import Floats, Ints

from .experience import GOING, UNKNOWN, Record

MOST_CONFUSABLE = 512
"""With more symbols than this, sensors are taken at their word."""


class Wiring(NamedTuple):
    """Clones in the order of their homes, and edges in the order of their rows."""

    homes: Ints
    landing: Floats
    """How likely each clone is when nothing else is known."""
    rows: Ints
    targets: Ints
    counts: Floats


class Model(NamedTuple):
    """A graph as probabilities. Row `clone * actions + action` follows an edge, or *escapes*."""

    actions: int
    homes: Ints
    first_clone: Ints
    """Of each symbol, and one past the last."""
    first_edge: Ints
    """Of each row, and one past the last."""
    targets: Ints
    chances: Floats
    escapes: Floats
    landing: Floats
    """Where an escape leads."""
    confusion: Floats
    """[symbol, home]: the chance of that symbol from a clone of that home. Empty without noise."""


def model_of(record: Record, wiring: Wiring, novelty: float, noise: Floats) -> Model:
    homes, landing, rows, targets, counts = wiring
    totals = np.bincount(rows, counts, len(homes) * record.spec.actions) + novelty
    return Model(
        actions=record.spec.actions,
        homes=homes,
        first_clone=np.searchsorted(homes, np.arange(len(record.meanings) + 1)),
        first_edge=np.searchsorted(rows, np.arange(len(totals) + 1)),
        targets=targets,
        chances=counts / totals[rows],
        escapes=novelty / totals,
        landing=landing,
        confusion=_confusion(record, noise),
    )


def _confusion(record: Record, noise: Floats) -> Floats:
    meanings = record.meanings
    if not noise.any() or len(meanings) > MOST_CONFUSABLE:
        return np.zeros((0, 0))
    kinds = meanings[:, -1]
    chances = (kinds[:, None] == kinds).astype(np.float64)
    for sensor in range(len(noise)):
        readings, others = meanings[:, sensor], max(record.spec.sensors[sensor] - 1, 1)
        right = readings[:, None] == readings
        chances *= np.where(right, 1 - noise[sensor], noise[sensor] / others)
    chances[:2, :2] = np.eye(2)
    chances[UNKNOWN, kinds == GOING] = 1  # A reading that was never met is a misreading.
    return chances
