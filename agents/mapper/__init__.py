"""An agent that draws a map of a maze, and finds itself on it."""

from .agent import Mapper

__all__ = ["Mapper"]
