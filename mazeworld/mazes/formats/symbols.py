"""What the symbols of each form mean, and how rows of them become a maze."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.checks import one_of
from ..maze import DOOR, EMPTY, HEADING_SYMBOLS, REWARD, WALL, Maze, check_size

Legend = Mapping[Any, str] | str | None
Meanings = dict[str, int]
Locate = Callable[[int, int], str]
"""Says where a (row, column) of symbols stands in the user's file."""

START = 4  # A start is coded as START + its heading.
_UNKNOWN = 255
_LEGEND_WORDS = {
    "wall": WALL,
    "empty": EMPTY,
    "floor": EMPTY,
    "start": START,
    "reward": REWARD,
    "goal": REWARD,
}


def _meanings(wall: str, empty: str, start: str = "", reward: str = "") -> Meanings:
    groups = {WALL: wall, EMPTY: empty, START: start, REWARD: reward}
    return {symbol: code for code, symbols in groups.items() for symbol in symbols}


_ARROWS = {arrow: START + heading for heading, arrow in enumerate(HEADING_SYMBOLS)}
TEXT = _meanings("#", ". ", "sa", "rgefb") | _ARROWS | {"D": DOOR}
TABLE = _meanings("1#", "0.", "sr", "2gfcR") | _ARROWS | {"D": DOOR, "true": WALL, "false": EMPTY}
MOVING_AI = _meanings("@otw", ".gs")
MICROMOUSE = _meanings("o+-|", " ", "s", "g")
PACMAN = _meanings("%", " g1234", "p", ".o")


class Alphabet(dict[str, int]):
    """The code of any symbol. Each spelling is worked out once, then it is a dict look-up."""

    def __init__(self, form: Meanings, legend: Meanings) -> None:
        any_case = {symbol.lower(): code for symbol, code in legend.items()}
        self._sources = (legend, any_case, form)

    def __missing__(self, symbol: str) -> int:
        plain = _plain(symbol)
        codes = (known.get(s) for known in self._sources for s in (plain, plain.lower()))
        self[symbol] = next((code for code in codes if code is not None), _UNKNOWN)
        return self[symbol]

    def knows(self, symbol: str) -> bool:
        return self[symbol] != _UNKNOWN

    def encode(self, rows: Sequence[Sequence[str]], locate: Locate) -> NDArray[np.uint8]:
        """The codes of rows of symbols, which must be known and form a rectangle."""
        check_size(len(rows), max(map(len, rows), default=0))
        coded = [bytes(map(self.__getitem__, row)) for row in rows]
        for row, codes in enumerate(coded):
            if (column := codes.find(_UNKNOWN)) >= 0:
                raise ValueError(_unknown(rows[row][column], locate(row, column)))
        for row, codes in enumerate(coded):
            if len(codes) != len(coded[0]):
                where = locate(row, min(len(codes), len(coded[0])))
                raise ValueError(
                    f"rows differ in length at {where}: this row has {len(codes)} cells, "
                    f"and the first has {len(coded[0])}"
                )
        return np.frombuffer(b"".join(coded), dtype=np.uint8).reshape(len(rows), -1)


def to_maze(codes: NDArray[np.uint8], name: str) -> Maze:
    is_start = codes >= START
    starts = np.column_stack([np.argwhere(is_start), codes[is_start] - START])
    return Maze(np.where(is_start, EMPTY, codes), starts.tolist(), name)


def marks_a_start(row: str, legend: Meanings) -> bool:
    """Whether a line of the text form has a start in it."""
    alphabet = Alphabet(TEXT, legend)
    return any(START <= alphabet[symbol] != _UNKNOWN for symbol in set(row))


def read_legend(legend: Legend) -> Meanings:
    """The meanings in a mapping, or in text such as "X=wall,O=empty"."""
    entries: list[tuple[Any, Any]]
    if legend is None or isinstance(legend, Mapping):
        entries = list((legend or {}).items())
    else:
        entry = r"(,|[^,]+?)\s*=\s*(\w+)\s*(?:,|$)"
        if not isinstance(legend, str) or re.sub(entry, "", legend).strip():
            raise ValueError(f"a legend looks like X=wall,O=empty,A=start,B=reward, not {legend!r}")
        entries = re.findall(entry, legend)
    meanings: Meanings = {}
    for symbol, word in entries:
        plain = " " if str(symbol).strip() == "space" else _plain(str(symbol))
        code = _LEGEND_WORDS[one_of(str(word).lower(), "meaning in the legend:", _LEGEND_WORDS)]
        if meanings.setdefault(plain, code) != code:
            raise ValueError(f"the legend gives {plain!r} two meanings")
    return meanings


def _plain(symbol: str) -> str:
    """A symbol without its padding and quotes, and a whole number in its simplest spelling."""
    plain = symbol.strip(" \t\xa0") if len(symbol) > 1 else symbol.replace("\xa0", " ")
    if len(plain) > 1 and plain[0] == plain[-1] and plain[0] in "'\"":
        plain = plain[1:-1]
    with suppress(ValueError):
        if (number := float(plain.replace(",", "."))).is_integer():
            return str(int(number))
    return plain or " "


def _unknown(symbol: str, where: str) -> str:
    plain = _plain(symbol)[:30]
    if plain == " ":
        return f"blank cell at {where}. Fill it in, or pass a legend such as --legend space=empty"
    example = f"{plain}=wall" if plain.isprintable() else "X=wall"
    return (
        f"unknown symbol {plain!r} at {where}.\nSay what it means (wall, empty, start or reward) "
        f"with a legend: --legend {example!r}, or legend={example!r} in Python"
    )
