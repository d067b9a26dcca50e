"""The exact Bayes filter of a finite world, which gives the best possible forecasts."""

from .bayes import BayesFilter
from .inputs import Belief

__all__ = ["BayesFilter", "Belief"]
