"""The exact Bayes filter of a finite world: what can be known from a history, and no more."""

from .bayes import BayesFilter, Belief

__all__ = ["BayesFilter", "Belief"]
