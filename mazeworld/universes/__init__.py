"""Cid's universes, which are fixed distributions over patterns of bits, and how to load one."""

from os import PathLike
from pathlib import Path

import numpy as np

from ..mazes.catalog import load_maze
from ..mazes.maze import Maze
from ..mazes.rules import maze_world
from .files import read_universe
from .universe import Universe, all_patterns

__all__ = ["Universe", "UniverseSource", "load_universe"]

UniverseSource = Universe | Maze | str | PathLike[str]

GRUMPY_ZERO = 0.135
"""How often Cid sees a 0, Grumpy Cat, in Rose (2013)."""


def load_universe(source: UniverseSource = "grumpy", legend: str | None = None) -> Universe:
    """Load a universe from a name, a maze or a file.

    Args:
        source: "grumpy", "grumpy:P" for another probability of 0, "parity", "bars", "maze:M" or a
            `Maze` for the distribution of its sensor readings, the path of a table of
            probabilities or samples, or a `Universe`.
        legend: What the symbols mean if the source is a maze file. See `load_maze`.

    Returns:
        The universe.

    Example:
        >>> load_universe("parity")
        <Universe 'parity': 4 of 8 patterns>
    """
    if isinstance(source, Universe):
        return source
    if isinstance(source, Maze):
        return _readings(source)
    if not isinstance(source, str | PathLike):
        raise ValueError(
            f"a universe is a name, a path, a Maze or a Universe, not {type(source).__name__}; "
            "for numbers use Universe(probabilities) or Universe.from_samples(samples)"
        )
    if isinstance(source, str):
        kind, colon, detail = source.partition(":")
        match kind.strip().lower(), colon:
            case "grumpy", _:
                return _grumpy(detail if colon else None)
            case "parity", "":
                even = all_patterns(3).sum(axis=1) % 2 == 0
                return Universe(even / even.sum(), "parity")
            case "bars", "":
                return _bars()
            case "maze", ":":
                return _readings(load_maze(detail, legend))
    if not source or not Path(source).exists():
        raise ValueError(
            f"{str(source)!r} is neither a file nor a universe; choose grumpy, grumpy:P, parity, "
            "bars, maze:M (such as maze:t), or a file of probabilities or samples"
        )
    return read_universe(Path(source))


def _grumpy(given: str | None) -> Universe:
    try:
        zero = GRUMPY_ZERO if given is None else float(given)
        return Universe([zero, 1 - zero], "grumpy" if given is None else f"grumpy:{given}")
    except ValueError:
        raise ValueError(f"P in grumpy:P is a probability from 0 to 1, not {given!r}") from None


def _bars() -> Universe:
    grids = all_patterns(9).reshape(-1, 3, 3)
    bars, stripes = ((grids == line).all(axis=(1, 2)) for line in (grids[:, :1], grids[..., :1]))
    return Universe((bars | stripes) / (bars | stripes).sum(), "bars", columns=3)


def _readings(maze: Maze) -> Universe:
    """The sensors S1 to S4 over all reachable poses, at two bits each: 01 wall, 10 reward."""
    world = maze_world(maze)
    readings = np.unravel_index(world.observations[world.reachable], world.sensors)
    counts = np.bincount(np.ravel_multi_index(readings, (4, 4, 4, 4)), minlength=256)
    return Universe(counts / counts.sum(), f"maze:{maze.name}", columns=2)
