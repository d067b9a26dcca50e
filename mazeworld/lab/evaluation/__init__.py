"""Scores models that do not learn while they are measured."""

from .logs import AmbiguousLogError, Scores, score

__all__ = ["AmbiguousLogError", "Scores", "score"]
