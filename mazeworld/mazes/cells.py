"""The kinds of cell, the headings, and their symbols."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Grid = NDArray[np.int8]

EMPTY, WALL, REWARD, DOOR = 0, 1, 2, 3
NORTH, EAST, SOUTH, WEST = 0, 1, 2, 3
CELL_SYMBOLS = ".#RD"
HEADING_SYMBOLS = "^>v<"
FORWARD = ((-1, 0), (0, 1), (1, 0), (0, -1))
"""For each heading, the change of (row, column) that one jump makes."""


class Pose(NamedTuple):
    """A cell and a heading.

    Attributes:
        row: Counted from 0 at the top.
        column: Counted from 0 at the left.
        heading: 0 north, 1 east, 2 south or 3 west.
    """

    row: int
    column: int
    heading: int = NORTH
