"""The kinds of cell, the headings, and their symbols."""

from collections.abc import Iterable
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
    """A cell, counted from the top left, and a heading: 0 north, 1 east, 2 south, 3 west."""

    row: int
    column: int
    heading: int = NORTH


def text_of(grid: Grid, poses: Iterable[Pose] = ()) -> str:
    """The text form, with an arrow at each of these poses."""
    symbols = np.frombuffer(CELL_SYMBOLS.encode(), dtype=np.uint8)[grid]
    for row, column, heading in poses:
        symbols[row, column] = ord(HEADING_SYMBOLS[heading])
    return b"\n".join(map(bytes, symbols)).decode()
