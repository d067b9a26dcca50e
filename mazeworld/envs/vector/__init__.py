"""The native vector environment. Importing it loads numba."""

from .env import MazeVectorEnv

__all__ = ["MazeVectorEnv"]
