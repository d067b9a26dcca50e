"""Finds the cells of a maze in a sheet, among titles, margins, and row and column numbers."""

import re
from collections.abc import Sequence
from itertools import takewhile
from string import ascii_lowercase
from typing import NamedTuple

from ..maze import HEADING_SYMBOLS, WALL
from .symbols import Alphabet, plain_symbol

_LABEL = re.compile(r"[^\W\d_]{3}|[^\W\d_][ _]?\d")
_MOST_TITLES = 5


class Sheet(NamedTuple):
    """Rows of fields, the line of each row in the file, and the columns cut off on the left."""

    rows: list[list[str]]
    lines: list[int]
    left: int = 0

    @classmethod
    def of(cls, rows: list[list[str]], first_line: int) -> "Sheet":
        """Empty lines are left out, but not rows of blank fields."""
        kept = [i for i, row in enumerate(rows) if len(row) > 1 or _is_filled(row)]
        return cls([rows[i] for i in kept], [first_line + i for i in kept])

    def pick(self, rows: Sequence[int]) -> "Sheet":
        return Sheet([self.rows[i] for i in rows], [self.lines[i] for i in rows], self.left)

    def below(self, row: int) -> "Sheet":
        return self.pick(range(row + 1, len(self.rows)))

    def between(self, left: int, right: int | None = None) -> "Sheet":
        return Sheet([row[left:right] for row in self.rows], self.lines, self.left + left)

    def locate(self, row: int, column: int) -> str:
        return f"line {self.lines[row]}, column {self.left + column + 1}"


def trimmed_to_cells(sheet: Sheet, alphabet: Alphabet) -> Sheet:
    filled = [i for i, row in enumerate(sheet.rows) if _is_filled(row)]
    if not filled:
        raise ValueError("the maze is empty")
    titles = list(
        takewhile(lambda i: _is_title(sheet.rows[i], alphabet), filled[:-1][:_MOST_TITLES])
    )
    heading = sheet.rows[titles[-1]] if titles else []
    body = sheet.below(max(titles, default=-1))
    sheet = _without_margins(body, alphabet)
    named = _filled_span(heading)[1] if heading else 0
    if 1 < sheet.left + len(sheet.rows[0]) < named <= min(map(len, body.rows)):
        sheet = body.between(sheet.left, named)  # A column with a name is no margin.
    names = [bool(name.strip()) for name in heading[sheet.left :][: len(sheet.rows[0])]]
    corner_is_blank = len(names) > 2 and not names[0] and all(names[1:])
    return _without_numbers(sheet, alphabet, has_index=corner_is_blank)


def _without_margins(sheet: Sheet, alphabet: Alphabet) -> Sheet:
    """Drop blank rows and columns, unless they may be floor."""
    filled = [i for i, row in enumerate(sheet.rows) if _is_filled(row)]
    spans = [_filled_span(sheet.rows[i]) for i in filled]
    left, right = min(first for first, _ in spans), max(last for _, last in spans)
    inside = sheet.pick(filled).between(left, right)
    body = inside.rows[1:] if _counts_up(inside.rows[0][1:]) else inside.rows
    if not alphabet.knows(" ") or all(all(map(str.strip, row)) for row in body):
        return inside

    edges = {
        "first row": inside.rows[0] if filled[0] else [],
        "last row": inside.rows[-1] if filled[-1] < len(sheet.rows) - 1 else [],
        "first column": [row[0] for row in inside.rows] if left else [],
        "last column": [row[-1] for row in inside.rows if len(sheet.rows[filled[0]]) > right],
    }
    for name, edge in edges.items():
        if any(alphabet[field] != WALL for field in edge):
            raise ValueError(
                f"blank cells are floor here, so the blank {name} may be floor, or may be stray.\n"
                "If it is stray, delete its separators; if it is floor, put '.' in one of its cells"
            )
    return sheet.pick(range(filled[0], filled[-1] + 1)).between(left, right)


def _without_numbers(sheet: Sheet, alphabet: Alphabet, has_index: bool) -> Sheet:
    """Drop the row and column numbers that pandas, R and spreadsheets put around a table."""
    if len(sheet.rows) < 2:
        return sheet
    top, below = sheet.rows[0], sheet.below(0)
    if _counts_up([plain_symbol(row[0]) for row in below.rows]):
        has_corner = not top[0].strip() or bool(_LABEL.search(top[0]))
        if has_corner and len(top) > 2 and _counts_up(list(map(plain_symbol, top[1:]))):
            return below.between(1)
        if _counts_up(top) and len(below.rows) > 1 and len(top) == len(below.rows[0]) - 1:
            return below.between(1)
    if not top[0].strip() and not alphabet.knows(" ") and all(map(str.strip, top[1:])):
        raise ValueError(
            f"blank cell at {sheet.locate(0, 0)}, as if the first row and column were labels.\n"
            "If they are, delete them; if not, fill it in"
        )
    if _are_numbers(top, below.rows, alphabet, "row"):
        sheet = below
    side, beside = [row[0] for row in sheet.rows], sheet.between(1)
    if (has_index and _counts_up(side)) or _are_numbers(side, beside.rows, alphabet, "column"):
        return beside
    return sheet


def _are_numbers(line: list[str], others: list[list[str]], alphabet: Alphabet, what: str) -> bool:
    """Whether the first row or column numbers the others. Refuses one that could be either."""
    shortest = 2 if line[0].strip() == "0" else 3
    if len(line) < shortest or not _counts_up(line) or not any(others):
        return False
    symbols = {field.strip() for row in others for field in set(row)}
    is_spelt_otherwise = not any(map(str.isdigit, symbols)) and any(
        len(symbol) > 1 or symbol == "#" for symbol in symbols
    )
    if is_spelt_otherwise or not all(map(alphabet.knows, line)):
        return True
    if symbols & set(HEADING_SYMBOLS):  # As `Maze.save` writes it, and that adds no numbers.
        return False
    first = line[0].strip()
    raise ValueError(
        f"the first {what} ({', '.join(line[:4])}) may be cells, or may number the others.\n"
        "If it numbers them, delete it (in pandas, save with header=False, index=False); "
        f"if it is cells, write its {first} as {first}.0"
    )


def _counts_up(fields: list[str]) -> bool:
    """Whether these are 0, 1, 2, ..., or 1, 2, 3, ..., or a, b, c, ..."""
    plain = [field.strip().lower() for field in fields]
    numbers = list(map(str, range(len(plain) + 1)))
    return bool(plain) and plain in (numbers[:-1], numbers[1:], list(ascii_lowercase[: len(plain)]))


def _is_title(row: list[str], alphabet: Alphabet) -> bool:
    """Whether this is a title or the names of the columns, and not a row with a mistake in it."""
    filled = [field for field in row if field.strip()]
    return bool(_LABEL.search(" ".join(filled))) and not any(map(alphabet.knows, filled))


def _is_filled(row: list[str]) -> bool:
    return any(map(str.strip, row))


def _filled_span(row: list[str]) -> tuple[int, int]:
    """The slice of a row that is left without the blank fields at its ends."""
    first = next(i for i, field in enumerate(row) if field.strip())
    return first, len(row) - next(i for i, field in enumerate(reversed(row)) if field.strip())
