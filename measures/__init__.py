"""Measures of intelligence, as mathematics on plain arrays."""

from .area import area_steps, learning_area
from .classifier import hash_order
from .compression import describe, diversity
from .distance import hellinger
from .divergence import kl, s0
from .experience import Eci, EciConstants, eci
from .filtering import BayesFilter, Belief
from .likeliest import accuracy
from .score import Score, across_worlds, reflex_error
from .slope import fluid
from .statistics import Interval, improvement, interval, iqm, iqm_intervals, separated
from .tracker import Tracker, crystallized

__all__ = [
    "BayesFilter",
    "Belief",
    "Eci",
    "EciConstants",
    "Interval",
    "Score",
    "Tracker",
    "accuracy",
    "across_worlds",
    "area_steps",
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
    "iqm_intervals",
    "kl",
    "learning_area",
    "reflex_error",
    "s0",
    "separated",
]
