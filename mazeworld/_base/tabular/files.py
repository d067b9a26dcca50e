"""Reads the table in a text file."""

import csv
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TextIO

import numpy as np

from ..text import counted, quoted, reading_text
from .column import Column
from .layout import VALUE_SIGN, Layout, Recogniser, find_layout, split, without_comments
from .table import Table, assemble

MOST_BYTES = 2_000_000_000
MOST_ROWS = 20_000_000
MOST_COLUMNS = 10_000

_LONGEST_LINE = 1_000_000
_FIRST_LINES, _MOST_FIRST_LINES = 200, 20_000
_CELLS_AT_ONCE = 4096  # So few that they stay in the processor's cache.


def read_table(
    path: Path, recognise: Recogniser = lambda names: False, most_bytes: int = MOST_BYTES
) -> Table:
    """The table in a file, below any titles. Columns that hold nothing at all are left out.

    `recognise` picks the heading where that is in doubt, as when names are numbers. Errors here
    name the file; those of the columns name only the line.
    """
    with reading_text(path, most_bytes) as file:
        first = list(_first_lines(file))
        try:
            layout = find_layout(first, recognise)
        except csv.Error as error:
            raise ValueError(f"this is no table ({error})") from None
        if len(layout.names) > MOST_COLUMNS:
            raise ValueError(f"a table may have up to {MOST_COLUMNS:,} columns")
        return _read_rows(chain(first[layout.first_line - 1 :], file), layout)


def _first_lines(file: TextIO) -> Iterator[str]:
    """Enough to show the layout, even where a long run of missing values comes first."""
    with_values = 0
    for number in range(1, _MOST_FIRST_LINES + 1):
        if len(line := file.readline(_LONGEST_LINE)) == _LONGEST_LINE:
            raise ValueError(f"line {number}: it is over {_LONGEST_LINE:,} characters long")
        if not line:
            return
        yield line
        with_values += bool(VALUE_SIGN.search(line))
        if with_values == _FIRST_LINES:
            return


def _read_rows(lines: Iterable[str], layout: Layout) -> Table:
    width, line = len(layout.names), layout.first_line
    reader = split(without_comments(lines, layout.comment), layout.separator)
    pieces: list[list[str]] = [[] for _ in range(width)]
    starts, empty_rows = array("q"), array("q")
    waiting: list[str] = []
    at_once = max(_CELLS_AT_ONCE, 64 * width)
    try:
        for cells in reader:
            if (cells and cells[0]) or any(map(str.strip, cells)):
                if reader.line_num + layout.first_line > line + 1 or cells[-1][-1:] == "\n":
                    cells = _on_one_line(cells, layout, line)
                waiting += cells if len(cells) == width else _fitted(cells, layout, line)
                starts.append(line)
            elif len(cells) > 1 or width == 1:
                empty_rows.append(len(starts))
            line = reader.line_num + layout.first_line
            if len(waiting) >= at_once:
                _move(waiting, pieces)
                if len(starts) > MOST_ROWS:
                    raise ValueError(f"a table may have up to {MOST_ROWS:,} rows")
    except csv.Error as error:
        raise ValueError(f"line {line}: a quote is left open, or worse ({error})") from None
    _move(waiting, pieces)
    points_may_group = layout.separator == ";" or layout.decimal_mark == ","
    columns = []
    for name in layout.names:
        text = "\n".join(pieces.pop(0))
        if name or text.strip():
            name = " ".join(name.split())
            lines_of = np.frombuffer(starts, np.int64)
            columns.append(Column(name, text, lines_of, layout.decimal_mark, points_may_group))
    return replace(assemble(columns, len(starts), empty_rows), lacks_a_name=layout.lacks_a_name)


def _move(cells: list[str], pieces: list[list[str]]) -> None:
    """Move whole rows of cells to the ends of their columns."""
    for column, piece in enumerate(pieces if cells else ()):
        piece.append("\n".join(cells[column :: len(pieces)]))
    cells.clear()


def _on_one_line(cells: list[str], layout: Layout, line: int) -> list[str]:
    """A quoted cell may hold line breaks, but one that holds whole rows has lost its quote."""
    for cell in cells:
        later_lines = cell.split("\n")[1:]
        if any(
            text.count(layout.separator) >= len(layout.names) - 1 for text in later_lines if text
        ):
            raise ValueError(f"line {line}: the quote before {quoted(cell)} is not closed")
    return [cell.replace("\n", " ") for cell in cells]


def _fitted(cells: list[str], layout: Layout, line: int) -> list[str]:
    width = len(layout.names)
    if len(cells) < layout.least_cells or any(map(str.strip, cells[width:])):
        raise ValueError(
            f"line {line}: {quoted(layout.separator.join(cells))} has "
            f"{counted(len(cells), 'cell')}, and the table has {width} columns"
        )
    return (cells + [""] * width)[:width]
