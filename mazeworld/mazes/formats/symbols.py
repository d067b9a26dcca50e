"""What the symbols of each form mean, and how rows of them become a maze."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from measures.checks import one_of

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
    "door": DOOR,
}


def _meanings(wall: str, empty: str, start: str = "", reward: str = "") -> Meanings:
    groups = {WALL: wall, EMPTY: empty, START: start, REWARD: reward}
    return {symbol: code for code, symbols in groups.items() for symbol in symbols}


_ARROWS = {arrow: START + heading for heading, arrow in enumerate(HEADING_SYMBOLS)}
TEXT = _meanings("#", ". ", "sa", "rgefb") | _ARROWS | {"d": DOOR}
TABLE = _meanings("1#", "0.", "sr", "2gfcR") | _ARROWS | {"d": DOOR, "true": WALL, "false": EMPTY}
MOVING_AI = _meanings("@otw", ".gs")
MICROMOUSE = _meanings("o+-|", " ", "s", "g")
PACMAN = _meanings("%", " g1234", "p", ".o")
FROZEN_LAKE = _meanings("h", "f", "s", "g")
PICTURE = {"black": WALL, "white": EMPTY}
# Minigrid writes a thing's letter and then its colour's, and the agent's arrow twice.
_MINIGRID_THINGS = _meanings("w", "f", "", "g")
MINIGRID = (
    {" ": EMPTY, "__": EMPTY}
    | {thing + color: code for thing, code in _MINIGRID_THINGS.items() for color in "rgbpy"}
    | {arrow * 2: code for arrow, code in _ARROWS.items()}
)
_BEYOND_DOUBT = {"#", " ", ".", *_ARROWS, *PICTURE, *MINIGRID}
_MOST_IN_A_LEGEND = 10


class Alphabet(dict[str, int]):
    """The code of any symbol. Each spelling is worked out once, then it is a dict look-up."""

    def __init__(self, form: Meanings, legend: Meanings) -> None:
        any_case = {symbol.lower(): code for symbol, code in legend.items()}
        self._sources = (legend, any_case, form)
        self.form, self.legend = form, legend

    def __missing__(self, symbol: str) -> int:
        plain = plain_symbol(symbol)
        codes = (known.get(s) for known in self._sources for s in (plain, plain.lower()))
        self[symbol] = next((code for code in codes if code is not None), _UNKNOWN)
        return self[symbol]

    def knows(self, symbol: str) -> bool:
        return self[symbol] != _UNKNOWN

    def is_start(self, symbol: str) -> bool:
        return START <= self[symbol] != _UNKNOWN

    def is_in_legend(self, symbol: str) -> bool:
        return plain_symbol(symbol).lower() in self._sources[1]

    def encode(self, rows: Sequence[Sequence[str]], locate: Locate) -> NDArray[np.uint8]:
        """The codes of rows of symbols, which must be known and form a rectangle."""
        check_size(len(rows), max(map(len, rows), default=0))
        coded = [bytes(map(self.__getitem__, row)) for row in rows]
        for row, codes in enumerate(coded):
            if (column := codes.find(_UNKNOWN)) >= 0:
                plain = plain_symbol(rows[row][column])[:30]
                what = "blank cell" if plain == " " else f"unknown symbol {plain!r}"
                raise ValueError(f"{what} at {locate(row, column)}.\n{self._advice(rows)}")
        for row, codes in enumerate(coded):
            if len(codes) != len(coded[0]):
                where = locate(row, min(len(codes), len(coded[0])))
                raise ValueError(
                    f"rows differ in length at {where}: this row has {len(codes)} cells, "
                    f"and the first has {len(coded[0])}"
                )
        return np.frombuffer(b"".join(coded), dtype=np.uint8).reshape(len(rows), -1)

    def _advice(self, rows: Sequence[Sequence[str]]) -> str:
        """Ask about every symbol in doubt: where one is foreign, the others may be so too."""
        used = {plain_symbol(symbol) for symbol in set().union(*rows)}
        unknown = {symbol for symbol in used if not self.knows(symbol)}
        asked = {s for s in used if s.lower() not in _BEYOND_DOUBT and not self.is_in_legend(s)}
        if len(unknown) > _MOST_IN_A_LEGEND or not all(map(_fits_a_legend, unknown)):
            return "Each cell must be one symbol, and the file must hold nothing but the maze"
        if unknown == {" "} or len(asked) > _MOST_IN_A_LEGEND:
            asked = set()
        return f"If that is no mistake, {ask_for_legend(asked | unknown)}"


def ask_for_legend(symbols: Iterable[str]) -> str:
    """The end of a message. It proposes no meaning, since a wrong one gives a wrong maze."""
    entries = ",".join(f"{'space' if s == ' ' else s}=?" for s in sorted(symbols))
    return (
        f"pass --legend {entries!r} (legend= in Python) "
        "with wall, empty, start, reward or door for each '?'"
    )


def _fits_a_legend(symbol: str) -> bool:
    return symbol.isprintable() and bool(re.fullmatch(r".|[\w.+-]{2,12}", symbol))


def to_maze(codes: NDArray[np.uint8], name: str) -> Maze:
    is_start = codes >= START
    starts = np.column_stack([np.argwhere(is_start), codes[is_start] - START])
    return Maze(np.where(is_start, EMPTY, codes), starts.tolist(), name)


def marks_a_start(row: str, legend: Meanings) -> bool:
    """Whether a line of the text form has a start in it."""
    return any(map(Alphabet(TEXT, legend).is_start, set(row)))


def read_legend(legend: Legend) -> Meanings:
    """The meanings in a mapping, or in text such as "X=wall,O=empty"."""
    entries: list[tuple[Any, Any]]
    if legend is None or isinstance(legend, Mapping):
        entries = list((legend or {}).items())
    else:
        entry = r"(,|[^,]+?)\s*=\s*(\w+|\?)\s*(?:,|$)"
        if not isinstance(legend, str) or re.sub(entry, "", legend).strip():
            raise ValueError(f"a legend looks like X=wall,O=empty,A=start,B=reward, not {legend!r}")
        entries = re.findall(entry, legend)
    meanings: Meanings = {}
    for symbol, word in entries:
        plain = " " if str(symbol).strip() == "space" else plain_symbol(str(symbol))
        if word == "?":
            raise ValueError(f"in the legend, put what {plain!r} means in place of the '?'")
        code = _LEGEND_WORDS[one_of(str(word).lower(), "meaning in the legend:", _LEGEND_WORDS)]
        if meanings.setdefault(plain, code) != code:
            raise ValueError(f"the legend gives {plain!r} two meanings")
    return meanings


def plain_symbol(symbol: str) -> str:
    """A symbol without its padding and quotes, and a whole number in its simplest spelling."""
    plain = symbol.strip(" \t\xa0") if len(symbol) > 1 else symbol.replace("\xa0", " ")
    if len(plain) > 1 and plain[0] == plain[-1] and plain[0] in "'\"":
        plain = plain[1:-1]
    with suppress(ValueError):
        if (number := float(plain.replace(",", "."))).is_integer():
            return str(int(number))
    return plain or " "
