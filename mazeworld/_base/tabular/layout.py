"""Infers a file's separator, heading and first data row from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from .cells import date_readers, decimal_mark, is_missing, is_number

HeadingTest = Callable[[list[str]], bool]
"""Says whether a row's cells, in lower case, are the heading that the caller expects."""

# A spreadsheet's #DIV/0! is no comment, and nor is a row that begins with a name such as #2.
_COMMENT = re.compile(
    r"\s*(```|%(?!\d)|//|sep=.$|#[-\d.,;|\s]*$|#(?![A-Z/0]+[!?]|N/A|[^\s#,;].*[,;|\t] ?[\d.]))"
)
# #7,0,0.2 is a row that was commented out, unless rows begin with names.
_COMMENT_AMONG_NAMES = re.compile(rf"(?!\s*#\d+[,;|\t ][-\d.,;|\s]*\d[,;|\s]*$){_COMMENT.pattern}")
HAS_VALUE = re.compile(r"\d|true|false", re.IGNORECASE)
ONE_COLUMN = "\x1f"
"""Stands in for the separator where there is none."""

_SAMPLE_ROWS = 30


class FileLayout(NamedTuple):
    """How a text file lays out its table."""

    separator: str
    names: list[str]
    """One for each column; empty where it has none."""
    first_line: int
    """The line of the first data row, counted from 1."""
    min_cells: int
    """The fewest cells that a row may have. Later columns hold optional remarks."""
    decimal_mark: str
    comment: re.Pattern[str]
    lacks_a_name: bool
    """Whether the heading is one name short, and the first column was taken for row names."""


class _Row(NamedTuple):
    line: int
    cells: list[str]


def split(lines: Iterable[str], separator: str) -> Any:
    """Make a CSV reader of `lines`. A `separator` of " " stands for any run of spaces."""
    if separator == " ":
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_layout(lines: list[str], recognise: HeadingTest) -> FileLayout:
    """Infer the layout from a file's first `lines`. `recognise` is as in `read_table`."""
    comment = _COMMENT if _rows_begin_with_values(lines) else _COMMENT_AMONG_NAMES
    separator = _separator([line for line in lines if line.strip() and not comment.match(line)])
    rows, comments = _rows(lines, separator, comment)
    # Titles stand at the top, so the last rows show best what a row looks like.
    with_values = (row.cells for row in reversed(rows) if any(map(_is_value, row.cells)))
    body = list(islice(with_values, _SAMPLE_ROWS))[::-1]
    if not body:
        raise ValueError("it holds no rows of numbers")
    body = body[len(body) // 2 :]
    width = max(Counter(map(len, body)).items(), key=lambda pair: pair[::-1])[0]
    value_columns = [i for i in range(width) if _mostly_values([c[i] for c in body if i < len(c)])]
    heading, start = _heading(rows, value_columns, width, recognise)
    if start == len(rows):
        raise ValueError("it holds no rows below its heading")
    if not heading and separator != " ":
        if _numbers_the_columns(rows[start:], width):
            heading, start = rows[start].cells, start + 1
        else:  # As NumPy writes a heading.
            above = [row.cells for row in comments if row.line == rows[start].line - 1]
            heading = above[0] if above and len(above[0]) == width > 1 else []
    # R gives its row names no heading; anyone else leaves out that of the last column.
    row_names = {cells[0] for cells in body if len(cells) == width}
    lacks_a_name = (
        len(heading) == width - 1 > 0
        and len(row_names) == len(body)
        and value_columns[-1:] == [width - 1]
        and not any(re.fullmatch(r"-?\d*[.,]\d+", name) for name in row_names)
    )
    heading = ["", *heading] if lacks_a_name else heading
    names = heading + [""] * (width - len(heading))
    mark = decimal_mark(cell for row in rows[start:][:_SAMPLE_ROWS] for cell in row.cells)
    min_cells = max(value_columns, default=0) + 1
    return FileLayout(separator, names, rows[start].line, min_cells, mark, comment, lacks_a_name)


def _rows_begin_with_values(lines: list[str]) -> bool:
    rows = [line for line in lines if HAS_VALUE.search(line) and not _COMMENT.match(line)]
    firsts = [re.split(r"[,;|\s]", row.strip())[0].strip('"') for row in rows[-_SAMPLE_ROWS:]]
    return _mostly_values(firsts[len(firsts) // 2 :])


@lru_cache(maxsize=4096)
def _is_value(cell: str) -> bool:
    return is_number(cell) or bool(date_readers(cell))


def _mostly_values(cells: list[str]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return bool(filled) and 2 * sum(map(_is_value, filled)) >= len(filled)


def _separator(lines: list[str]) -> str:
    last = [line for line in lines if HAS_VALUE.search(line)][-_SAMPLE_ROWS:]
    last = last[len(last) // 2 :]
    if _is_one_column_with_commas(lines):
        return ONE_COLUMN

    def cells(separator: str) -> list[list[str]]:
        return [next(split([line], separator)) for line in last]

    def splits(separator: str) -> bool:
        return 2 * sum(len(row) > 1 for row in cells(separator)) >= max(len(last), 1)

    def numbers(separator: str) -> int:
        return sum(is_number(cell) for row in cells(separator) for cell in row)

    if candidates := list(filter(splits, "\t;|,")):
        return max(candidates, key=numbers)
    return " " if splits(" ") else ONE_COLUMN


def _is_one_column_with_commas(lines: list[str]) -> bool:
    """Whether lines such as 12,5 are one number each. No line of text may hold a comma."""
    numeric = [line.strip() for line in lines if re.fullmatch(r"\s*-?\d+(,\d+)?\s*", line)]
    pairs = [line for line in numeric if "," in line]
    if len(pairs) != sum("," in line for line in lines) or 2 * len(numeric) < len(lines):
        return False
    are_not_bits = bool(re.search("[2-9]", "".join(pairs)))
    if are_not_bits and len(pairs) == len(numeric):
        raise ValueError(
            f"{pairs[0][:40]!r} is ambiguous: it may be two cells, or one with a decimal comma; "
            "name both columns in a heading, or use decimal points"
        )
    return are_not_bits


def _rows(
    lines: list[str], separator: str, comment: re.Pattern[str]
) -> tuple[list[_Row], list[_Row]]:
    """The rows that hold anything, and the comments."""
    rows, comments = [], []
    for number, line in enumerate(lines, 1):
        if comment.match(line):
            cells: list[str] = next(split([line.lstrip("# ")], separator), [])
            comments.append(_Row(number, [cell.strip() for cell in cells]))
    reader, line_number = split(without_comments(lines, comment), separator), 1
    for cells in reader:
        if any(cells := [cell.strip() for cell in cells]):
            rows.append(_Row(line_number, cells))
        line_number = reader.line_num + 1
    return rows, comments


def without_comments(lines: Iterable[str], comment: re.Pattern[str]) -> Iterable[str]:
    """Blank those `lines` that match `comment`, which keeps the line numbers right."""
    return ("\n" if line[0] in "#%/` " and comment.match(line) else line for line in lines)


def _heading(
    rows: list[_Row], value_columns: list[int], width: int, recognise: HeadingTest
) -> tuple[list[str], int]:
    """The names of the columns, if they have any, and the index of the first row below them."""

    def filled_cells(row: _Row) -> list[str]:
        cells = [row.cells[i] for i in value_columns if i < len(row.cells)]
        return [cell for cell in cells if not is_missing(cell)]

    def is_data(row: _Row) -> bool:
        filled = filled_cells(row)
        return bool(filled) and len(row.cells) > value_columns[-1] and all(map(_is_value, filled))

    def is_damaged(row: _Row) -> bool:
        """Whether this is a data row with a typo. It must be reported, not skipped as a title."""
        filled = filled_cells(row)
        digits = [cell for cell in filled if 2 * sum(map(str.isdigit, cell)) > len(cell)]
        if not filled:  # Only dashes are a row of units.
            return not set(row.cells) <= {"", "-"}
        if len(filled) == 1 and len(value_columns) > 1 and not digits:
            return False
        return 2 * len({*digits, *filter(_is_value, filled)}) >= len(set(filled))

    if _opens_with_a_title(rows, width):
        heading, start = _heading(rows[1:], value_columns, width, recognise)
        return heading, start + 1
    first_data = next((i for i, row in enumerate(rows) if is_data(row)), len(rows) - 1)
    # Names may be numbers, but right below a full row of names, numbers are data.
    follows = first_data and rows[first_data - 1].line == rows[first_data].line - 1
    above = rows[first_data - 1].cells if follows else []
    headed = len(above) >= width > 1 and all(above[1:width])
    for i in reversed(range(first_data + (not headed))):
        names = rows[i].cells
        if len(names) < width - 1:
            continue
        has_names = sum(map(bool, names)) >= min(2, len(value_columns))
        is_expected = has_names and recognise([name.casefold() for name in names])
        if is_expected or _is_pandas_heading(names, rows[i + 1 :], value_columns):
            below = range(i + 1, first_data)
            return names, next((j for j in below if is_damaged(rows[j])), max(first_data, i + 1))
    start = first_data
    while start and is_damaged(rows[start - 1]):
        start -= 1
    # A title can be as wide as the table by chance, and a row of units can follow the names.
    wide = [row.cells for row in rows[:start] if len(row.cells) >= max(width - 1, min(width, 2))]
    return max(reversed(wide), key=lambda names: _plain_names(names, width), default=[]), start


def _opens_with_a_title(rows: list[_Row], width: int) -> bool:
    """Whether there is a line such as "Sales, 2024", then a blank one, and then only names."""
    return (
        len(rows) > 2
        and rows[1].line > rows[0].line + 1
        and not _is_value(rows[0].cells[0])
        and _is_value(rows[0].cells[-1])
        and len(rows[1].cells) == width
        and not any(_is_value(cell) or is_missing(cell) for cell in rows[1].cells)
    )


def _plain_names(cells: list[str], width: int) -> int:
    return sum(not re.fullmatch(r"-?|\(.*\)|\[.*\]", cell) for cell in cells[:width])


def _counts_from_zero(cells: list[str]) -> bool:
    return bool(cells) and cells == [str(i) for i in range(len(cells))]


def _is_pandas_heading(cells: list[str], below: list[_Row], value_columns: list[int]) -> bool:
    """Whether this is the name of an index, or none, and then the numbers of the columns."""
    return (
        _counts_from_zero(cells[1:])
        and not _is_value(cells[0])
        and 0 in value_columns
        and bool(below)
        and all(row.cells[0] for row in below)
    )


def _numbers_the_columns(rows: list[_Row], width: int) -> bool:
    """Whether the first row is 0,1,... as pandas heads columns that have no names."""
    first, *below = rows
    if not below or len(first.cells) != width or not _counts_from_zero(first.cells):
        return False
    columns = list(zip(*(row.cells for row in below), strict=False))
    if any(all(not cell.lstrip("-").isdigit() for cell in column) for column in columns):
        return True
    if width > 2 and all(set(column) <= {"0", "1"} for column in columns):
        return True
    if width == 1 and all(re.fullmatch("[01]{2,}", cell) for cell in columns[0]):
        return True
    # One more 0 among others is of little weight. As the only one, it would be a new value.
    if width == 1 and "0" in columns[0]:
        return False
    raise ValueError(
        f"line {first.line}: {', '.join(first.cells[:5])} is ambiguous: it may be a row, or the "
        "column numbers that pandas writes; put a heading of names, such as "
        f"{'a,b' if width > 1 else 'value'}, above a row or in place of those numbers"
    )
