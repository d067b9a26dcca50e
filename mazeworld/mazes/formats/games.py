"""The text forms of other programs: Pacman, Minigrid, Moving AI and micromouse."""

import re
import textwrap

import numpy as np
from numpy.typing import NDArray

from ..maze import EMPTY, WALL, check_size
from .drawings import Lines, padded, without_title
from .symbols import MICROMOUSE, MINIGRID, MOVING_AI, PACMAN, START, Alphabet, Locate, Meanings

MOVING_AI_SIZE = re.compile(r"\s*(height|width)\s+(\d{1,9})\s*", re.IGNORECASE)
MICROMOUSE_POSTS = re.compile(r"\s*[o+](?:---|   )[o+]", re.IGNORECASE)
MINIGRID_WALL = re.compile(r"\s*(?:WG){3,}\s*", re.IGNORECASE)


def read_pacman(lines: Lines, legend: Meanings) -> NDArray[np.uint8]:
    """As in the game, the first row sets the width, and what stands beyond it is ignored."""
    alphabet = Alphabet(PACMAN, legend)
    rows, locate = _flush_left(without_title(lines, alphabet))
    width = len(rows[0])
    if 2 * sum(len(row) > width for row in rows) > len(rows):
        raise ValueError(
            f"the first row sets a Pacman layout's width, but it ends at {locate(0, width - 1)} "
            "and most other rows are longer"
        )
    return alphabet.encode(padded([row[:width] for row in rows]), locate)


def read_minigrid(lines: Lines, legend: Meanings) -> NDArray[np.uint8]:
    """What Minigrid's `pprint_grid` prints: two characters for each cell."""
    top = next(i for i, row in enumerate(lines.rows) if MINIGRID_WALL.fullmatch(row))
    rows, locate = _flush_left(lines.after(top))
    cells = [re.findall("..?", row) for row in rows]
    return Alphabet(MINIGRID, legend).encode(
        cells, lambda row, column: f"{locate(row, 2 * column)} of this Minigrid grid"
    )


def read_moving_ai(lines: Lines, legend: Meanings) -> NDArray[np.uint8]:
    header = [row.strip().lower() for row in lines.rows[:20]]
    header = header[: header.index("map") + 1] if "map" in header else []
    size = {match[1]: int(match[2]) for match in map(MOVING_AI_SIZE.fullmatch, header) if match}
    if len(size) < 2:
        raise ValueError("a Moving AI map begins with the lines 'height H', 'width W' and 'map'")
    check_size(size["height"], size["width"])
    lines = lines.after(len(header))
    rows = [row.rstrip() for row in lines.rows]
    codes = Alphabet(MOVING_AI, legend).encode(rows, lines.locator())
    if codes.shape != (size["height"], size["width"]):
        raise ValueError(
            f"the header says height {size['height']} and width {size['width']}, "
            f"but the map has {codes.shape[0]} rows of {codes.shape[1]} cells"
        )
    return codes


def read_micromouse(lines: Lines, legend: Meanings) -> NDArray[np.uint8]:
    """Posts stand four characters and two lines apart, so every other character is a cell."""
    alphabet = Alphabet(MICROMOUSE, legend)
    lines = without_title(lines, alphabet)
    rows, locate = _flush_left(lines)
    drawn = alphabet.encode(padded(rows), locate)
    if len(drawn) % 2 == 0 or drawn.shape[1] % 4 != 1 or len(rows[-1]) != drawn.shape[1]:
        raise ValueError(
            "a micromouse maze ends with a full row of posts, and no line is longer than that; "
            f"this one is cut short or uneven at line {lines.first + len(rows) - 1}"
        )
    expected = np.full_like(drawn, EMPTY)
    expected[:, ::2] = drawn[:, ::2]
    expected[::2, 1::2] = drawn[::2, 2::4].repeat(2, axis=1)
    if (drawn != expected).any():
        raise ValueError(
            f"the micromouse maze is out of line at {locate(*np.argwhere(drawn != expected)[0])}: "
            "between posts stand '---' or three spaces, and S or G in the middle of a cell"
        )
    expected[::2, ::4] = WALL
    codes = expected[:, ::2]
    if codes.max() < START and min(codes.shape) > 1 and codes[-2, 1] == EMPTY:
        codes[-2, 1] = START  # The contest's rules put the start in the south-west corner.
    return codes


def _flush_left(lines: Lines) -> tuple[list[str], Locate]:
    """The rows without their common indentation and their trailing spaces."""
    rows = textwrap.dedent("\n".join(row.rstrip() for row in lines.rows)).split("\n")
    return rows, lines.locator(len(lines.rows[0].rstrip()) - len(rows[0]))
