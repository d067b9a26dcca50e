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
from .layout import HAS_VALUE, FileLayout, HeadingTest, find_layout, split, without_comments
from .table import Column, DataTable, assemble

MAX_BYTES = 2_000_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 10_000

_MAX_LINE_LENGTH = 1_000_000
_FIRST_LINES, _MAX_FIRST_LINES = 200, 20_000
_CELLS_PER_BATCH = 4096  # So few that they stay in the processor's cache.


def read_table(
    path: Path, recognise: HeadingTest = lambda names: False, most_bytes: int = MAX_BYTES
) -> DataTable:
    """Read the table in a text file, skipping titles, comments and empty columns.

    Errors from this function name the file. Later errors from its columns name only the line.

    Args:
        path: The file.
        recognise: Says whether a row's cells, in lower case, are the heading. It settles doubtful
            cases, such as names that are numbers.
        most_bytes: The largest file to accept.
    """
    with reading_text(path, most_bytes) as file:
        first = list(_first_lines(file))
        try:
            layout = find_layout(first, recognise)
        except csv.Error as error:
            raise ValueError(f"this is no table ({error})") from None
        if len(layout.names) > MAX_COLUMNS:
            raise ValueError(f"a table may have up to {MAX_COLUMNS:,} columns")
        return _read_rows(chain(first[layout.first_line - 1 :], file), layout)


def _first_lines(file: TextIO) -> Iterator[str]:
    """Yield enough lines to show the layout, even if many missing values come first."""
    with_values = 0
    for number in range(1, _MAX_FIRST_LINES + 1):
        if len(line := file.readline(_MAX_LINE_LENGTH)) == _MAX_LINE_LENGTH:
            raise ValueError(f"line {number}: it is over {_MAX_LINE_LENGTH:,} characters long")
        if not line:
            return
        yield line
        with_values += bool(HAS_VALUE.search(line))
        if with_values == _FIRST_LINES:
            return


def _read_rows(lines: Iterable[str], layout: FileLayout) -> DataTable:
    width, line = len(layout.names), layout.first_line
    reader = split(without_comments(lines, layout.comment), layout.separator)
    pieces: list[list[str]] = [[] for _ in range(width)]
    starts, empty_rows = array("q"), array("q")
    waiting: list[str] = []
    batch_size = max(_CELLS_PER_BATCH, 64 * width)
    try:
        for cells in reader:
            if (cells and cells[0]) or any(map(str.strip, cells)):
                if reader.line_num + layout.first_line > line + 1 or cells[-1][-1:] == "\n":
                    cells = _on_one_line(cells, layout, line)
                waiting += cells if len(cells) == width else _padded(cells, layout, line)
                starts.append(line)
            elif len(cells) > 1 or width == 1:
                empty_rows.append(len(starts))
            line = reader.line_num + layout.first_line
            if len(waiting) >= batch_size:
                _flush(waiting, pieces)
                if len(starts) > MAX_ROWS:
                    raise ValueError(f"a table may have up to {MAX_ROWS:,} rows")
    except csv.Error as error:
        raise ValueError(f"line {line}: a quote is left open, or worse ({error})") from None
    _flush(waiting, pieces)
    points_may_group = layout.separator == ";" or layout.decimal_mark == ","
    columns = []
    for name in layout.names:
        text = "\n".join(pieces.pop(0))
        if name or text.strip():
            name = " ".join(name.split())
            lines_of = np.frombuffer(starts, np.int64)
            columns.append(Column(name, text, lines_of, layout.decimal_mark, points_may_group))
    return replace(assemble(columns, len(starts), empty_rows), lacks_a_name=layout.lacks_a_name)


def _flush(cells: list[str], pieces: list[list[str]]) -> None:
    """Move whole rows of cells to the ends of their columns."""
    for column, piece in enumerate(pieces if cells else ()):
        piece.append("\n".join(cells[column :: len(pieces)]))
    cells.clear()


def _on_one_line(cells: list[str], layout: FileLayout, line: int) -> list[str]:
    """Replace line breaks in quoted cells. A cell that holds whole rows has an unclosed quote."""
    for cell in cells:
        later_lines = filter(None, cell.split("\n")[1:])
        if any(text.count(layout.separator) >= len(layout.names) - 1 for text in later_lines):
            raise ValueError(f"line {line}: the quote before {quoted(cell)} is not closed")
    return [cell.replace("\n", " ") for cell in cells]


def _padded(cells: list[str], layout: FileLayout, line: int) -> list[str]:
    width = len(layout.names)
    if len(cells) < layout.min_cells or any(map(str.strip, cells[width:])):
        raise ValueError(
            f"line {line}: {quoted(layout.separator.join(cells))} has "
            f"{counted(len(cells), 'cell')}, and the table has {width} columns"
        )
    return (cells + [""] * width)[:width]
