"""Cid, the Boltzmann machine of Rose (2013)."""

from .learner import Cid, Schedule

__all__ = ["Cid", "Schedule"]
