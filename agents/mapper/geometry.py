"""The rules of movement and sensing, and the constants that the mapper's modules share."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.checks import Floats, Ints

Cells = NDArray[np.int8]
"""A map: each cell's kind, in the maze's own numbers, or UNKNOWN."""
Indices = NDArray[np.uint32]
Pose = tuple[int, int, int]
"""(row, column, heading). The headings go clockwise from the top of the map."""

UNKNOWN, DOOR = -1, 3
KINDS, READINGS, SENSORS, HEADINGS = 4, 3, 4, 4
FRONT, UNDERNEATH = 1, 3
ACTIONS = 3
LEFT, RIGHT, JUMP = range(ACTIONS)
OPEN, SHUT = range(2)


class MazeRules(NamedTuple):
    """The tables of `mazeworld.mazes.rules.Geometry`, where each is described."""

    looks: Ints
    steps: Ints
    turns: Ints
    shown: Ints
    blocks: NDArray[np.bool_]


def confusion_matrix(noise: float) -> Floats:
    """Return P(reading | true reading) for one sensor with this `noise`, shape (3, 3)."""
    return np.where(np.eye(READINGS, dtype=np.bool_), 1 - noise, noise / (READINGS - 1))


def is_floor(cells: Cells, rules: MazeRules) -> NDArray[np.bool_]:
    """Return a mask of the known `cells` on which `rules` let an agent stand."""
    return (cells != UNKNOWN) & ~rules.blocks[rules.shown[OPEN]][cells]
