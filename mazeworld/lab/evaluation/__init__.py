"""Scores models that do not learn while they are measured."""
