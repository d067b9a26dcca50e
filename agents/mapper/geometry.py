"""What the mapper knows before its first step, and the words that its parts share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.checks import Floats, Ints

Cells = NDArray[np.int8]
"""A map: each cell's kind, in the maze's own numbers, or UNKNOWN."""
Pose = tuple[int, int, int]
"""(row, column, heading). The headings go clockwise from the top of the map."""

UNKNOWN, DOOR = -1, 3
KINDS, READINGS, SENSORS, HEADINGS = 4, 3, 4, 4
FRONT, UNDERNEATH = 1, 3
ACTIONS = 3
LEFT, RIGHT, JUMP = range(ACTIONS)
OPEN, SHUT = range(2)


class Geometry(NamedTuple):
    """The tables of `mazeworld.mazes.rules.Geometry`, where each is described."""

    looks: Ints
    steps: Ints
    turns: Ints
    shown: Ints
    blocks: NDArray[np.bool_]


def misreadings(noise: float) -> Floats:
    """[true reading, reading]: the chance of each reading of a sensor."""
    return np.where(np.eye(READINGS, dtype=np.bool_), 1 - noise, noise / (READINGS - 1))


def is_floor(cells: Cells, geometry: Geometry) -> NDArray[np.bool_]:
    """The known cells on which an agent can stand."""
    return (cells != UNKNOWN) & ~geometry.blocks[geometry.shown[OPEN]][cells]
