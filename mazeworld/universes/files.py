"""Reads a universe from a table of probabilities or counts, or from a file of samples."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from .universe import Universe

MOST_BYTES = 100_000_000

_COUNT_HEADING = re.compile(r"counts?|weights?|freq.*")
_WEIGHT_HEADING = re.compile(rf"p|p\(.*\)|p_universe|prob.*|chances?|{_COUNT_HEADING.pattern}")
_PATTERN_HEADING = re.compile(r"patterns?|states?|bits")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A)|```")  # But not a spreadsheet's #DIV/0!
_WORDS = {"false": 0.0, "true": 1.0}


class _Row(NamedTuple):
    line: str
    cells: list[str]
    times: int


class _RowError(ValueError):
    def __init__(self, row: _Row, fault: str) -> None:
        super().__init__(fault)
        self.line = row.line


def read_universe(path: Path) -> Universe:
    """The universe in a text file. docs/cid.md describes the forms."""
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(
            f"{path} is over the limit of {MOST_BYTES // 10**6} MB; give counts instead"
        )
    try:
        # Equal lines are parsed once, so a million samples cost little more than reading them.
        return Universe(_probabilities(Counter(_lines(path))), path.stem)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as CSV in UTF-8") from None
    except _RowError as error:
        number = next((n for n, line in enumerate(_lines(path), 1) if line == error.line), "?")
        raise ValueError(f"{path}, line {number}: {error}") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig") as file:
        yield from file


def _probabilities(lines: Counter[str]) -> dict[str, float]:
    names, rows = _split_heading(lines)
    # A first column with no name holds the row numbers of pandas or R; one with no cells, a margin.
    while names[:1] == [""] or (rows[0].cells[1:] and not any(row.cells[0] for row in rows)):
        names, rows = names[1:], [row._replace(cells=row.cells[1:] or [""]) for row in rows]
    for column, name in enumerate(names):
        if _WEIGHT_HEADING.fullmatch(name):
            counts = bool(_COUNT_HEADING.fullmatch(name))
            others = [i for i in range(len(names)) if i != column]
            bits = [i for i in others if _PATTERN_HEADING.fullmatch(names[i])] or others
            table = _table([_pick(row, [*bits, column], len(names)) for row in rows], counts)
            return _shares(table) if counts else table
    if any(map(_belongs_to_a_table, rows)):
        return _table(rows, counts=False)
    samples = Counter[str]()
    for pattern, row in _patterns(rows, slice(None)):
        samples[pattern] += row.times
    return _shares(samples)


def _shares(counts: Mapping[str, float]) -> dict[str, float]:
    total = sum(counts.values())
    if not total:
        raise ValueError("the counts are all 0")
    return {pattern: count / total for pattern, count in counts.items()}


def _split_heading(lines: Counter[str]) -> tuple[list[str], list[_Row]]:
    """The names of the columns, if they have any, and the rows below all titles and headings."""
    rows = [_Row(line, cells, times) for line, times in lines.items() if (cells := _cells(line))]
    start = next((i for i, row in enumerate(rows) if _is_data(row.cells)), None)
    if start is None:
        raise ValueError("it holds no patterns; write rows such as 011,0.25 or samples such as 011")
    above, rows = rows[:start], rows[start:]
    headings = [row.cells for row in above if len(row.cells) == len(rows[0].cells)]
    # A title can be as wide as the table by chance, and a row of units can follow the names.
    known = [cells for cells in headings if any(map(_WEIGHT_HEADING.fullmatch, cells))]
    wider = [row for row in above[-1:] if len(row.cells) == len(rows[0].cells) + 1]
    unfilled = [row.cells for row in wider if _WEIGHT_HEADING.fullmatch(row.cells[-1])]
    return (known or unfilled or headings or [[]])[-1], rows


def _is_data(cells: list[str]) -> bool:
    """Mistyped data counts too, so that it is named and never skipped as a heading."""
    filled = [cell for cell in cells if cell]
    if len(filled) == 1 and sum(map(filled[0].count, "01")) > len(filled[0]) / 2:
        return True
    first, *rest = (_number(cell) is not None for cell in filled)
    return first or (bool(rest) and all(rest) and (_number(filled[1]) or 0) <= 1)


def _cells(line: str) -> list[str]:
    line = line.strip(" \n")
    if _COMMENT.match(line):
        return []
    separator = next((mark for mark in ";\t|," if mark in line), " ")
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells = [cell.strip().lstrip("'").lower() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _pick(row: _Row, columns: list[int], width: int) -> _Row:
    if not max(columns) < len(row.cells) <= width:
        raise _RowError(row, f"this row fills {len(row.cells)} of the heading's {width} columns")
    return row._replace(cells=[row.cells[column] for column in columns])


def _number(cell: str) -> float | None:
    try:
        value = float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        return _WORDS.get(cell)
    return value / 100 if cell.endswith("%") else value


def _belongs_to_a_table(row: _Row) -> bool:
    first, last = row.cells[0], _number(row.cells[-1]) or 0
    return 0 < last < 1 or (len(row.cells) > 1 and bool(re.fullmatch("[01]{2,}", first)))


def _table(rows: list[_Row], counts: bool) -> dict[str, float]:
    weights: dict[str, float] = {}
    for pattern, row in _patterns(rows, slice(-1)):
        cell = row.cells[-1]
        weight, shown = _number(cell), repr(cell[:20])
        if weight is None or not 0 <= weight < math.inf:
            raise _RowError(row, f"{shown} is not a probability or a count")
        if weight > 1 and not counts:
            raise _RowError(row, f"{shown} is no probability; head a column of counts 'count'")
        if counts and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell):
            raise _RowError(row, f"{shown} is ambiguous; write counts as plain whole numbers")
        if pattern in weights or row.times > 1:
            raise _RowError(row, f"the pattern {pattern[:20]} is listed more than once")
        weights[pattern] = weight
    return weights


def _patterns(rows: list[_Row], columns: slice) -> Iterator[tuple[str, _Row]]:
    """Each row with the bits in these columns, which must be equally many in all rows."""
    length = 0
    for row in rows:
        pattern = "".join(_bits(row, cell) for cell in row.cells[columns])
        length = length or len(pattern)
        if not pattern:
            raise _RowError(row, "a row of a table is a pattern and a number, such as 011,0.25")
        if len(pattern) != length:
            raise _RowError(
                row,
                f"this pattern has length {len(pattern)}, and the first has {length}; if a "
                "spreadsheet dropped leading zeros, give each bit its own column",
            )
        yield pattern, row


def _bits(row: _Row, cell: str) -> str:
    if re.fullmatch("[01]+", cell):
        return cell
    if (value := _number(cell)) in (0, 1):
        return f"{value:z.0f}"
    raise _RowError(row, f"{cell[:20]!r} is not made of 0 and 1" if cell else "a cell is empty")
