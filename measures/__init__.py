"""Measures of intelligence, as mathematics on plain arrays."""

from .classifier import hash_order
from .compression import describe, diversity
from .distance import hellinger
from .divergence import kl, s0
from .experience import Eci, EciConstants, eci
from .likeliest import accuracy
from .score import Score, across_worlds
from .slope import fluid
from .statistics import Interval, improvement, interval, iqm, separated
from .tracker import Tracker, crystallized

__all__ = [
    "Eci",
    "EciConstants",
    "Interval",
    "Score",
    "Tracker",
    "accuracy",
    "across_worlds",
    "crystallized",
    "describe",
    "diversity",
    "eci",
    "fluid",
    "hash_order",
    "hellinger",
    "improvement",
    "interval",
    "iqm",
    "kl",
    "s0",
    "separated",
]
