"""Reads mazes drawn as text: our own form, Pacman, Minigrid, Moving AI and micromouse."""

import re
import textwrap
from typing import NamedTuple

import numpy as np

from ..cells import EMPTY, WALL
from ..maze import check_size
from . import symbols
from .symbols import START, Alphabet, Codes, Locate, Meanings, detect_frozen_lake, encode_letters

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

    def locator(self, indent: int = 0) -> Locate:
        """A function that names a cell's line and column, if `indent` characters were removed."""
        return lambda row, column: f"line {self.first + row}, column {indent + column + 1}"


def read_text(whole: Lines, alphabet: Alphabet) -> Codes:
    """Read lines with one character for each cell, which may have spaces between them."""
    lines = without_title(whole.after(0), alphabet)
    check_size(len(lines.rows), (max(len(row.rstrip()) for row in lines.rows) + 1) // 2)
    flush, locate = _flush_left(lines)
    used = set("".join(flush))
    alphabet = detect_frozen_lake(flush, alphabet)
    floor_is_drawn = any(alphabet[symbol] == EMPTY for symbol in used - {" "})

    gaps_are_blank = " " in used and not any(row[1::2].strip(" ") for row in flush)
    # Where floor is a space, an open room has blank columns too; a spaced-out wall settles it.
    if gaps_are_blank and (floor_is_drawn or any(_SPACED_WALL.search(row) for row in flush)):
        cells = [row[::2] for row in flush]
        cells = cells if floor_is_drawn else _padded(cells)
        return encode_letters(cells, alphabet, lambda row, column: locate(row, 2 * column))
    # Spaces are floor too if the rows have equal lengths only when their spaces are counted.
    is_padded = len(set(map(len, lines.rows))) == 1 < len(set(map(len, flush)))
    if floor_is_drawn and " " not in used and not is_padded:
        return encode_letters(flush, alphabet, locate)
    lines = _with_floor_at_the_edges(lines, whole, alphabet)
    return encode_letters(_padded(lines.rows), alphabet, lines.locator())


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


def _padded(rows: list[str]) -> list[str]:
    width = max(map(len, rows))
    check_size(len(rows), (width + 1) // 2)
    return [row.ljust(width) for row in rows]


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


MOVING_AI_SIZE = re.compile(r"\s*(height|width)\s+(\d{1,9})\s*", re.IGNORECASE)
MICROMOUSE_POSTS = re.compile(r"\s*[o+](?:---|   )[o+]", re.IGNORECASE)
MINIGRID_WALL = re.compile(r"\s*(?:WG){3,}\s*", re.IGNORECASE)


def read_pacman(lines: Lines, legend: Meanings) -> Codes:
    """As in the game, the first row sets the width, and what stands beyond it is ignored."""
    alphabet = Alphabet(symbols.PACMAN, legend)
    rows, locate = _flush_left(without_title(lines, alphabet))
    width = len(rows[0])
    if 2 * sum(len(row) > width for row in rows) > len(rows):
        raise ValueError(
            f"the first row sets a Pacman layout's width, but it ends at {locate(0, width - 1)} "
            "and most other rows are longer"
        )
    return alphabet.encode(_padded([row[:width] for row in rows]), locate)


def read_minigrid(lines: Lines, legend: Meanings) -> Codes:
    """What Minigrid's `pprint_grid` prints: two characters for each cell."""
    top = next(i for i, row in enumerate(lines.rows) if MINIGRID_WALL.fullmatch(row))
    rows, locate = _flush_left(lines.after(top))
    cells = [re.findall("..?", row) for row in rows]
    alphabet = Alphabet(symbols.MINIGRID, legend)
    return alphabet.encode(cells, lambda r, c: f"{locate(r, 2 * c)} of this Minigrid grid")


def read_moving_ai(lines: Lines, legend: Meanings) -> Codes:
    """Read a Moving AI benchmark map, whose header gives its height and width."""
    header = [row.strip().lower() for row in lines.rows[:20]]
    header = header[: header.index("map") + 1] if "map" in header else []
    size = {match[1]: int(match[2]) for match in map(MOVING_AI_SIZE.fullmatch, header) if match}
    if len(size) < 2:
        raise ValueError("a Moving AI map begins with the lines 'height H', 'width W' and 'map'")
    check_size(size["height"], size["width"])
    lines = lines.after(len(header))
    rows = [row.rstrip() for row in lines.rows]
    codes = Alphabet(symbols.MOVING_AI, legend).encode(rows, lines.locator())
    if codes.shape != (size["height"], size["width"]):
        raise ValueError(
            f"the header says height {size['height']} and width {size['width']}, "
            f"but the map has {codes.shape[0]} rows of {codes.shape[1]} cells"
        )
    return codes


def read_micromouse(lines: Lines, legend: Meanings) -> Codes:
    """Posts stand four characters and two lines apart, so every other character is a cell."""
    alphabet = Alphabet(symbols.MICROMOUSE, legend)
    lines = without_title(lines, alphabet)
    rows, locate = _flush_left(lines)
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
    codes = expected[:, ::2]
    if codes.max() < START and min(codes.shape) > 1 and codes[-2, 1] == EMPTY:
        codes[-2, 1] = START  # The contest's rules put the start in the south-west corner.
    return codes


def _flush_left(lines: Lines) -> tuple[list[str], Locate]:
    """The rows without their common indentation and their trailing spaces."""
    rows = textwrap.dedent("\n".join(row.rstrip() for row in lines.rows)).split("\n")
    return rows, lines.locator(len(lines.rows[0].rstrip()) - len(rows[0]))
