"""Mazes whose cells are the entries of a table: CSV, JSON lists and arrays."""

import csv
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..maze import check_size
from .drawings import Lines, without_title
from .letters import as_lake, encode_letters
from .sheets import Sheet, trimmed_to_cells
from .symbols import START, TABLE, TEXT, Alphabet, Locate, Meanings

_INNER_LIST = re.compile(r"\[([^\[\]]*)\]")
_AROUND_THE_ROWS = re.compile(r"[^\[\]]*\[[\s,]*\][\s,;)]*")


def read_table(lines: Lines, separator: str, legend: Meanings) -> NDArray[np.uint8]:
    """Read CSV. A separator of " " stands for any run of white space."""
    if separator == " ":
        lines = without_title(lines, Alphabet(TABLE, legend))
        fields = [row.split() for row in lines.rows]
    else:
        try:
            trimmed = (row.rstrip(" ") for row in lines.rows)
            reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True)
            fields = list(reader)
        except csv.Error as error:
            line = lines.first + reader.line_num - 1
            raise ValueError(f"the table is damaged at line {line}: {error}") from None
    sheet = trimmed_to_cells(Sheet.of(fields, lines.first), _alphabet(fields[-50:], legend))
    return _encode(sheet.rows, legend, sheet.locate)


def read_lists(text: str, legend: Meanings) -> NDArray[np.uint8]:
    """Read a list of lists as JSON, Python or NumPy prints it."""
    found = list(_INNER_LIST.finditer(text))
    if not _AROUND_THE_ROWS.fullmatch(_INNER_LIST.sub("", text)):
        raise ValueError(
            "the brackets do not make one list of rows, such as [[1, 1], [0, 2]]; "
            "the file may be cut short, or hold comments or several mazes"
        )
    inner = [match[1].strip().removesuffix(",").replace("\n", " ") for match in found]
    rows = [row.split(",") if "," in row else row.split() for row in inner]

    def locate(row: int, column: int) -> str:
        ends = accumulate(len(entry) + 1 for entry in found[row][1].split(",")[: column + 1])
        entry = found[row][1][: max(ends) - 1].rstrip() if "," in inner[row] else ""
        line = text.count("\n", 0, found[row].start()) + entry.count("\n") + 1
        return f"line {line}, column {column + 1} of row {row + 1}"

    # In D4RL's source a bare R is the name of the start; a reward would be quoted.
    entries = {entry.strip() for row in rows for entry in set(row)}
    alphabet = _alphabet(rows[-50:], legend)
    if "R" in entries and alphabet.form is TABLE and not any(map(alphabet.is_start, entries)):
        legend = legend if alphabet.is_in_legend("R") else legend | {"R": START}
    return _encode(rows, legend, locate)


def read_array(array: Any, legend: Meanings) -> NDArray[np.uint8]:
    """Read a NumPy array, or a list of lists, of numbers or symbols."""
    locate: Locate = "row {0}, column {1} (counting from 0)".format
    if isinstance(array, np.ndarray):
        if array.ndim != 2 or array.dtype.kind not in "biufUSO":
            raise ValueError(
                f"a maze is a 2-D array of numbers or symbols, not {array.dtype} "
                f"with shape {array.shape}"
            )
        check_size(*array.shape)
        if array.dtype.kind in "biuf":
            return _read_numbers(array, Alphabet(TABLE, legend), locate)
        if array.dtype.kind == "S":
            array = np.strings.decode(array, "utf-8", "replace")
        array = array.tolist()
    if not all(isinstance(row, list | tuple | np.ndarray) and np.iterable(row) for row in array):
        raise ValueError("a maze is a list of rows, such as [[1, 1], [0, 2]] or ['##', '^R']")
    rows = [list(map(str, row)) for row in array]
    return _encode(rows, legend, locate)


def _read_numbers(array: NDArray[Any], alphabet: Alphabet, locate: Locate) -> NDArray[np.uint8]:
    values = np.unique(array)

    def locate_value(_: int, index: int) -> str:
        holds_it = np.searchsorted(values, array) == index
        return locate(*divmod(int(holds_it.argmax()), array.shape[1]))

    # More distinct values than a legend could name are sure to hold an unknown one.
    symbols = [str(value + 0) for value in values[:10_000].tolist()]
    return alphabet.encode([symbols], locate_value)[0].take(np.searchsorted(values, array))


def _alphabet(sample: Sequence[Sequence[str]], legend: Meanings) -> Alphabet:
    """A table whose walls are '#' is the text form, set out in cells."""
    symbols = {symbol.strip(" '\"") for row in sample for symbol in set(row)}
    return Alphabet(TEXT if "#" in symbols and not symbols & {"0", "1"} else TABLE, legend)


def _encode(rows: list[list[str]], legend: Meanings, locate: Locate) -> NDArray[np.uint8]:
    return encode_letters(rows, as_lake(rows, _alphabet(rows[-50:], legend)), locate)
