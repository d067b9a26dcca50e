"""The ways in which a metric's values in several places, over many seeds, become one figure."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from measures.checks import Floats

_NOTHING = 1e-9


class Basis(NamedTuple):
    """What the values were measured against. The arrays fit theirs: (seeds, places, ...)."""

    room: Floats
    """The match that lies between chance and the oracle."""
    error: Floats
    chance_error: Floats
    reflex_error: Floats
    diversity: float
    skill: str
    """The key of the exam's skill."""


class Terms(NamedTuple):
    """A figure is the weighted sum of each term's interquartile mean over the seeds."""

    table: Floats
    """Shape (seeds, terms, ...)."""
    weights: Floats
    """Shape (terms, ...)."""

    @classmethod
    def of(cls, table: Floats, weights: Floats | float = 1.0) -> "Terms":
        return cls(table, np.broadcast_to(weights, table.shape[1:]))

    def by_seed(self) -> Floats:
        return (self.table * self.weights).sum(axis=1)


class Combination(NamedTuple):
    terms: Callable[[Floats, Basis], Terms]
    in_words: str
    """What is done with the places' figures."""


def _by_room(values: Floats, basis: Basis) -> Terms:
    rooms = basis.room.mean(axis=0)
    total = rooms.sum(axis=0)
    is_idle = (rooms < _NOTHING) & (total >= _NOTHING)
    return Terms.of(np.where(is_idle, 0.0, values), rooms / np.maximum(total, _NOTHING))


def _pooled(error: Floats, divisor: Floats) -> Terms:
    error, divisor = (part.sum(axis=1, keepdims=True) for part in (error, divisor))
    return Terms.of(1 - error / np.where(divisor >= _NOTHING, divisor, np.nan))


_POOLING = "squared errors pooled within each seed"

MEAN = Combination(lambda values, _: Terms.of(values, 1 / values.shape[1]), "their mean")
SUM = Combination(lambda values, _: Terms.of(values), "their sum")
BY_DIVERSITY = Combination(
    lambda values, basis: Terms.of(values, basis.diversity), "their sum, times their diversity"
)
BY_ROOM = Combination(_by_room, "their mean, weighted by how much there is to learn in each")
POOLED_AGAINST_CHANCE = Combination(
    lambda _, basis: _pooled(basis.error, basis.chance_error), _POOLING
)
POOLED_AGAINST_MEMORYLESS = Combination(
    lambda _, basis: _pooled(basis.error, basis.reflex_error), _POOLING
)
