"""The clone-structured cognitive graph of George et al. (2021), grown by splitting and merging."""

from .agent import Clones

__all__ = ["Clones"]
