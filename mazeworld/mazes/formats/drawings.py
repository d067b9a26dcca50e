"""Mazes drawn as text, with a character for each cell."""

import re
import textwrap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..maze import EMPTY, WALL, check_size
from .letters import as_lake, encode_letters
from .symbols import Alphabet, Locate

_PROSE = re.compile(r"\s*(?:[#%;/=-]+ *)?[^\W_](?:[^#%|]|#\d)*")
_SPACED_WALL = re.compile(r"(\S) \1 \1")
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


def read_text(whole: Lines, alphabet: Alphabet) -> NDArray[np.uint8]:
    lines = without_title(whole.after(0), alphabet)
    rows = [row.rstrip() for row in lines.rows]
    check_size(len(rows), (max(map(len, rows)) + 1) // 2)
    flush = textwrap.dedent("\n".join(rows)).split("\n")
    indent = len(rows[0]) - len(flush[0])
    symbols = set("".join(flush))
    alphabet = as_lake(flush, alphabet)
    floor_is_drawn = any(alphabet[symbol] == EMPTY for symbol in symbols - {" "})

    gaps_are_blank = " " in symbols and not any(row[1::2].strip(" ") for row in flush)
    # Where floor is a space, an open room has blank columns too; a spaced-out wall settles it.
    if gaps_are_blank and (floor_is_drawn or any(_SPACED_WALL.search(row) for row in flush)):
        cells = [row[::2] for row in flush]
        cells = cells if floor_is_drawn else padded(cells)
        return encode_letters(cells, alphabet, lines.locator(indent, 2))
    if floor_is_drawn and " " not in symbols and not _spaces_square_it(lines.rows, flush):
        return encode_letters(flush, alphabet, lines.locator(indent))
    lines = _with_floor_at_the_edges(lines, whole, alphabet)
    return encode_letters(padded(lines.rows), alphabet, lines.locator())


def _with_floor_at_the_edges(lines: Lines, whole: Lines, alphabet: Alphabet) -> Lines:
    """Where floor is a space, blank rows and columns at the edges may be floor if they fit a
    perfect rectangle and no solid wall shuts them out. Leading spaces always count.
    """
    rows = [row.rstrip() for row in lines.rows]
    width, drawn = len(lines.rows[0]), max(map(len, rows))
    if any(len(row) != width for row in lines.rows):
        return Lines(rows, lines.first)

    def is_open(edge: str) -> bool:
        return any(alphabet[symbol] != WALL for symbol in edge)

    top = lines.first - whole.first
    bottom = top + len(rows)
    while top and whole.rows[top - 1] == " " * width and is_open(rows[0].ljust(drawn)):
        top -= 1
    while whole.rows[bottom : bottom + 1] == [" " * width] and is_open(rows[-1].ljust(drawn)):
        bottom += 1
    if not is_open("".join(row[drawn - 1] for row in lines.rows)):
        width = drawn
    if (width > drawn or bottom - top > len(rows)) and " " not in alphabet.legend:
        edge = "right" if width > drawn else "top" if top < lines.first - whole.first else "bottom"
        raise ValueError(
            f"the spaces along the open {edge} edge of this maze may be floor, or may be stray.\n"
            "If they are stray, delete them; if they are floor, write one of the outermost as '.'"
        )
    return Lines([row[:width] for row in whole.rows[top:bottom]], whole.first + top)


def padded(rows: list[str]) -> list[str]:
    width = max(map(len, rows))
    check_size(len(rows), (width + 1) // 2)
    return [row.ljust(width) for row in rows]


def _spaces_square_it(rows: list[str], stripped: list[str]) -> bool:
    """Whether rows that differ in length are equal once their spaces are counted."""
    return len(set(map(len, rows))) == 1 < len(set(map(len, stripped)))


def without_title(lines: Lines, alphabet: Alphabet) -> Lines:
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
    letters = "".join(words)
    if 2 * sum(alphabet[letter] in (WALL, EMPTY) for letter in letters) > len(letters):
        return False
    if line.lstrip()[0].isalnum() and any(word.istitle() for word in words):
        return True
    is_strange = sum(not alphabet.knows(letter) for letter in letters) >= 2
    is_one_word = line.strip() == letters and len(letters) > 3  # "base" is all starts and rewards.
    return (is_strange or is_one_word) and len(line.rstrip()) != len(next_line.rstrip())
