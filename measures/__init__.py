"""Measures of intelligence, as mathematics on plain arrays."""

from .distance import hellinger
from .statistics import Interval, improvement, interval, iqm

__all__ = [
    "Interval",
    "hellinger",
    "improvement",
    "interval",
    "iqm",
]
