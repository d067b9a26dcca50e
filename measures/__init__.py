"""Measures of intelligence, as mathematics on plain arrays."""

from .classifier import hash_order
from .distance import hellinger
from .experience import Eci, EciConstants, eci
from .statistics import Interval, improvement, interval, iqm

__all__ = [
    "Eci",
    "EciConstants",
    "Interval",
    "eci",
    "hash_order",
    "hellinger",
    "improvement",
    "interval",
    "iqm",
]
