"""Fits a table into a terminal, however long the labels of its rows."""

import re
import textwrap
from collections.abc import Iterator
from itertools import zip_longest

from ..._base.text import tail
from ..report.tables import Table

WIDTH = 100

_GAP = 2
_LEAST_FOR_LABELS = 28
_MOST_FOR_A_HEADER = WIDTH - _LEAST_FOR_LABELS - _GAP
_RANK = re.compile(r"[\d ]{4}  ")


def fits(table: Table) -> bool:
    return sum(_widths(table)) <= WIDTH + _GAP


def narrowed(table: Table) -> Iterator[Table]:
    """The table with its labels folded, and in several parts if its columns still do not fit."""
    table = table._replace(headers=[tail(header, _MOST_FOR_A_HEADER) for header in table.headers])
    labels, *widths = _widths(table)
    room = WIDTH + _GAP - min(labels, _LEAST_FOR_LABELS)
    parts: list[list[int]] = [[]]
    for index, width in enumerate(widths):
        if parts[-1] and sum(widths[i] for i in parts[-1]) + width > room:
            parts.append([])
        parts[-1].append(index)
    for part in parts:
        left = WIDTH - sum(widths[i] for i in part)
        rows = []
        for label, *cells in table.rows:
            first, *more = _folded(label, left)
            rows += [
                [first, *(cells[i] for i in part)],
                *([line] + [""] * len(part) for line in more),
            ]
        title = table.title if part is parts[0] else f"{table.title}, continued"
        headers = [table.headers[0], *(table.headers[i + 1] for i in part)]
        note = table.note if part is parts[-1] else ""
        yield Table(textwrap.fill(title, WIDTH), headers, rows, note)


def _widths(table: Table) -> list[int]:
    columns = zip_longest(table.headers, *table.rows, fillvalue="")
    return [max(map(len, column)) + _GAP for column in columns]


def _folded(label: str, width: int) -> list[str]:
    """Lines that end, where they can, after a comma, a colon or a slash."""
    indent = " " * (8 if _RANK.match(label) else 2)
    lines = []
    while len(label) > width:
        cut = max(label.rfind(mark, len(indent), width) for mark in ",:/ ") + 1 or width
        lines.append(label[:cut])
        label = indent + label[cut:]
    return [*lines, label]
