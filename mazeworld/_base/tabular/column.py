"""One column of a table, read as whatever its user needs: numbers, labels or times."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice

import numpy as np
import orjson
from numpy.typing import NDArray

from ..text import quoted
from .dates import DateReader, date_reader, date_readers
from .numbers import decimal_mark, is_missing, is_number, number, readings

Floats = NDArray[np.float64]

_CELLS_LOOKED_AT = 50


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    """Empty if the column has no heading."""
    content: str | np.ndarray
    """An array of numbers or dates, or text with a cell on each line, which takes little room."""
    lines: NDArray[np.int64] | None = None
    """For a file, the line on which each row starts."""
    decimal_mark: str = ""
    """The mark that numbers elsewhere in the table prove, if any."""
    points_may_group: bool = False
    """Whether the file is of a kind in which 1.234 may mean 1234."""

    @property
    def key(self) -> str:
        """The name to match against."""
        return self.name.casefold()

    def cells(self) -> list[str]:
        if isinstance(self.content, str):
            return self.content.split("\n")
        return self.content.astype(str).tolist()

    def place(self, row: int) -> str:
        return f"row {row}" if self.lines is None else f"line {self.lines[row]}"

    def error(self, row: int, fault: str) -> ValueError:
        """An error that names a cell's place and content. `fault` goes on from there."""
        cell, column = self.cells()[row].strip(), f" in column {quoted(self.name)}"
        what = quoted(cell) if cell else "an empty cell"
        return ValueError(f"{self.place(row)}: {what}{column if self.name else ''} {fault}")

    def holds_numbers(self) -> bool:
        """Whether at least half of the first filled cells are numbers."""
        if not isinstance(self.content, str):
            return self.content.dtype.kind != "M" and not np.isnan(self.content).all()
        first = self.first_filled()
        return bool(first) and 2 * sum(map(is_number, first)) >= len(first)

    def numbers(self) -> Floats:
        """Finite numbers, with NaN for missing cells."""
        if isinstance(self.content, str):
            values = self._parse(self.content)
        elif self.content.dtype.kind == "M":
            raise self.error(0, "is not a number")
        else:
            values = self.content.astype(np.float64)
        if np.isinf(values).any():
            raise self.error(int(np.isinf(values).argmax()), "is not a finite number")
        return values

    def labels(self) -> tuple[list[str], NDArray[np.intp]]:
        """The distinct texts, in order of first appearance, and each row's place among them."""
        cells = self.cells()
        places: dict[str, int] = {}
        place_of = {
            cell: places.setdefault(unicodedata.normalize("NFC", cell.strip()), len(places))
            for cell in dict.fromkeys(cells)
        }
        return list(places), np.fromiter(map(place_of.__getitem__, cells), np.intp, len(cells))

    def times(self, time_format: str | None = None) -> dict[str, Floats]:
        """Seconds since 1970, with NaN for missing cells, for each format that fits all cells.

        Dates such as 01/02/2024 may give two arrays, and a column of other things gives none.
        If `time_format` is given, no other is tried.
        """
        if time_format:
            readers = {time_format: date_reader(time_format)}
        elif not isinstance(self.content, str):
            if self.content.dtype.kind != "M":
                return {}
            moments = self.content.astype("M8[us]")
            return {"": (moments - np.datetime64(0, "us")) / np.timedelta64(1, "s")}
        else:
            first = self.first_filled()
            dated = [found for c in first if not is_number(c) and (found := date_readers(c))]
            if 2 * len(dated) <= len(first):
                return {}
            readers = dated[0]
        cells = self.cells()
        read = {form: _times_until_a_fault(reader, cells) for form, reader in readers.items()}
        if (furthest := max(map(len, read.values()))) < len(cells):
            like = f"of the form {time_format}" if time_format else "like the others"
            raise self.error(furthest, f"is not a date {like}")
        return {form: np.array(times) for form, times in read.items() if len(times) == furthest}

    def without(self, missing: Sequence[str]) -> "Column":
        """This column with these values made missing. -999 stands for -999.0 too."""
        numbers = {readings(text)["."] for text in missing} - {None}
        if not missing or (not isinstance(self.content, str) and self.content.dtype.kind == "M"):
            return self
        cells, texts = self.cells(), {text.strip().casefold() for text in missing}
        gone = {
            cell
            for cell in set(cells)
            if cell.strip().casefold() in texts or numbers.intersection(readings(cell).values())
        }
        if isinstance(self.content, str):
            return replace(self, content="\n".join("" if c in gone else c for c in cells))
        return replace(self, content=np.where(np.isin(cells, list(gone)), np.nan, self.content))

    def first_filled(self) -> list[str]:
        """The first cells that are not missing."""
        filled = (cell for cell in self.cells() if not is_missing(cell))
        return list(islice(filled, _CELLS_LOOKED_AT))

    def _parse(self, text: str) -> Floats:
        mark = "."
        if "," in text or (self.points_may_group and "." in text):
            mark = decimal_mark(text.split("\n")) or self.decimal_mark
        if mark == "," and "." not in text:
            text, mark = text.replace(",", "."), "."
        if mark == "." and not any(character in text for character in ',"[{'):
            with suppress(orjson.JSONDecodeError):  # Its parser is thrice as fast as `float`.
                listed = orjson.loads("[" + text.replace("\n", ",") + "]")
                return np.array(listed or [math.nan], np.float64)
        values, read = [], cache(partial(number, mark=mark))
        try:
            for cell in text.split("\n"):
                try:
                    values.append(float(cell) if mark == "." else read(cell))
                except ValueError:
                    values.append(read(cell))
        except ValueError as fault:
            raise self.error(len(values), str(fault)) from None
        return np.array(values)


def _times_until_a_fault(reader: DateReader, cells: list[str]) -> list[float]:
    times = []
    for cell in cells:
        try:
            times.append(reader(cell))
        except (ValueError, re.error):  # The latter, for a format that has a field twice.
            if not is_missing(cell):
                break
            times.append(math.nan)
    return times
