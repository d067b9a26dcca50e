"""Training Cid in a universe, and measuring how close he comes to Enlightenment."""

from .result import CidResult, train_cid
from .training import CidTraining

__all__ = ["CidResult", "CidTraining", "train_cid"]
