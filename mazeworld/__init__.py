"""Mazes, their Gymnasium environments, and the oracle that knows their true transitions."""

from importlib import import_module
from types import ModuleType

from .catalog import load_maze
from .env import MazeEnv
from .maze import Maze, Pose
from .oracle import sweep
from .registration import register_envs
from .solving import solve
from .universes import Universe, load_universe

__all__ = [
    "Maze",
    "MazeEnv",
    "Pose",
    "Universe",
    "load_maze",
    "load_universe",
    "solve",
    "sweep",
]

register_envs()


def __getattr__(name: str) -> ModuleType:
    if name == "lab":
        return import_module("mazeworld.lab")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
