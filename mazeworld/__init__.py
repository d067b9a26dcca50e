"""Mazes, their Gymnasium environments, and the oracle that knows their true transitions."""

from importlib import import_module
from types import ModuleType

from .catalog import load_maze
from .maze import Maze, Pose

__all__ = [
    "Maze",
    "Pose",
    "load_maze",
]


def __getattr__(name: str) -> ModuleType:
    if name == "lab":
        return import_module("mazeworld.lab")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
