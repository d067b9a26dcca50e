"""Mazes drawn with a character for each cell: text, Pacman, Moving AI and micromouse."""

import re
import textwrap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..maze import EMPTY, WALL, check_size
from .symbols import MICROMOUSE, MOVING_AI, PACMAN, Alphabet, Locate, Meanings

MOVING_AI_SIZE = re.compile(r"\s*(height|width)\s+(\d{1,9})\s*", re.IGNORECASE)
MICROMOUSE_POSTS = re.compile(r"\s*[o+](?:---|   )[o+]", re.IGNORECASE)
_PROSE = re.compile(r"\s*(?:[#%;/=-]+ *)?[^\W_](?:[^#%|]|#\d)*")
_WORD = re.compile(r"[^\W\d_]{3,}")


class Lines(NamedTuple):
    """Some lines of a file, and the number of the first."""

    rows: list[str]
    first: int = 1

    def after(self, count: int) -> "Lines":
        """The lines that follow the first `count`, without blank ones above and below."""
        filled = [i for i in range(count, len(self.rows)) if self.rows[i].strip()]
        if not filled:
            return Lines([], self.first)
        return Lines(self.rows[filled[0] : filled[-1] + 1], self.first + filled[0])

    def locator(self, indent: int = 0, stride: int = 1) -> Locate:
        return lambda row, column: f"line {self.first + row}, column {indent + column * stride + 1}"


def read_text(lines: Lines, alphabet: Alphabet) -> NDArray[np.uint8]:
    lines = _without_title(lines, alphabet)
    rows = [row.rstrip() for row in lines.rows]
    check_size(len(rows), (max(map(len, rows)) + 1) // 2)
    flush = textwrap.dedent("\n".join(rows)).split("\n")
    indent = len(rows[0]) - len(flush[0])
    symbols = set("".join(flush))
    floor_is_drawn = any(alphabet[symbol] == EMPTY for symbol in symbols - {" "})

    gaps_are_blank = " " in symbols and not any(row[1::2].strip(" ") for row in flush)
    if gaps_are_blank and (floor_is_drawn or (len(rows) > 1 and max(map(len, flush)) >= 5)):
        cells = [row[::2] for row in flush]
        return alphabet.encode(
            cells if floor_is_drawn else _padded(cells), lines.locator(indent, 2)
        )
    if floor_is_drawn and " " not in symbols and not _spaces_square_it(lines.rows, flush):
        return alphabet.encode(flush, lines.locator(indent))
    # Floor is a space. Spaces past every other symbol count only if they square off an open edge.
    width = max(map(len, rows))
    walled_in = all(len(row) == width and alphabet[row[-1]] == WALL for row in rows)
    if not walled_in and len(set(map(len, lines.rows))) == 1:
        rows = lines.rows
    return alphabet.encode(_padded(rows), lines.locator())


def read_pacman(lines: Lines, legend: Meanings) -> NDArray[np.uint8]:
    alphabet = Alphabet(PACMAN, legend)
    lines = _without_title(lines, alphabet)
    return alphabet.encode(_padded([row.rstrip() for row in lines.rows]), lines.locator())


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
    lines = _without_title(lines, alphabet)
    rows = textwrap.dedent("\n".join(row.rstrip() for row in lines.rows)).split("\n")
    locate = lines.locator(len(lines.rows[0].rstrip()) - len(rows[0]))
    drawn = alphabet.encode(_padded(rows), locate)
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
    return expected[:, ::2]


def _padded(rows: list[str]) -> list[str]:
    width = max(map(len, rows))
    check_size(len(rows), (width + 1) // 2)
    return [row.ljust(width) for row in rows]


def _spaces_square_it(rows: list[str], stripped: list[str]) -> bool:
    """Whether rows that differ in length are equal once their spaces are counted."""
    return len(set(map(len, rows))) == 1 < len(set(map(len, stripped)))


def _without_title(lines: Lines, alphabet: Alphabet) -> Lines:
    """Drop words above the maze. A line that could be a mistyped row stays, to be reported."""
    for _ in range(5):
        rest = lines.after(1)
        if not rest.rows or not _is_title(lines.rows[0], rest.rows[0], alphabet):
            break
        lines = rest
    return lines


def _is_title(line: str, next_line: str, alphabet: Alphabet) -> bool:
    words = [word for word in _WORD.findall(line[:200]) if len(set(word.lower())) >= 3]
    if not words or not _PROSE.fullmatch(line[:200]):
        return False
    if line.lstrip()[0].isalnum() and any(word.istitle() for word in words):
        return True
    strange = sum(not alphabet.knows(letter) for letter in "".join(words))
    return strange >= 2 and len(line.rstrip()) != len(next_line.rstrip())
