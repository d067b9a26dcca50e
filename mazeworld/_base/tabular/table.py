"""A table's columns, and the table in a data frame."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..text import listed, quoted
from .column import Column

# What pandas and R call the row numbers of a file once they have read it.
_UNNAMED = re.compile(r"unnamed: \d+|\.\.\.1|rownames")


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: int
    index: Sequence[Column] = ()
    """What only labels the rows: a frame's index, or a headed file's first column with no name."""
    empty_rows: Sequence[int] = ()
    """For each row of empty cells that was left out, the number of rows before it."""
    lacks_a_name: bool = False
    """Whether the heading is one name short, and the first column was taken for row names."""

    def find(self, *names: str) -> Column | None:
        """The column with the first of these names that there is. Letter case only settles ties."""
        for name in names:
            found = [c for c in (*self.columns, *self.index) if c.key == name.strip().casefold()]
            found = [column for column in found if column.name == name] or found
            if len(found) > 1:
                raise ValueError(f"{len(found)} columns are named {quoted(name)}")
            if found:
                return found[0]
        return None

    def describe(self) -> str:
        """The end of a message about a column that is not there."""
        names = [column.name for column in self.columns if column.name]
        return f"the columns are {listed(names)}" if names else "the columns have no names"


def assemble(columns: list[Column], rows: int, empty_rows: Sequence[int] = ()) -> Table:
    """A table of these columns, with those that label the rows set apart."""
    start = 0
    if any(column.name for column in columns):
        while start < len(columns) - 1 and _UNNAMED.fullmatch(columns[start].key or "rownames"):
            start += 1
    return Table(columns[start:], rows, columns[:start], empty_rows)


def is_frame(source: Any) -> bool:
    """Whether this is a data frame or a series, such as those of pandas."""
    return hasattr(source, "to_numpy") and (hasattr(source, "columns") or hasattr(source, "name"))


def frame_table(frame: Any) -> Table:
    """The table in a data frame or a series."""
    if not len(frame):
        raise ValueError("it has no rows")
    if not hasattr(frame, "columns"):
        parts = [frame]
    elif hasattr(frame, "items"):
        parts = [part for _, part in frame.items()]
    else:
        parts = [frame[name] for name in frame.columns]
    table = assemble([array_column(part.name, part) for part in parts], len(frame))
    levels = range(getattr(getattr(frame, "index", None), "nlevels", 0))
    index = [frame.index.get_level_values(level) for level in levels]
    return replace(table, index=[*table.index, *(array_column(i.name, i) for i in index)])


def array_column(name: Any, values: Any) -> Column:
    """The column in anything that NumPy can make an array of. Masked cells are missing."""
    name = "" if name is None else str(name).strip()
    if getattr(getattr(values, "dtype", None), "tz", None):
        values = values.to_numpy("M8[us]")  # In UTC, and not as one object for each row.
    array = np.asarray(values)
    if array.dtype.kind == "m":
        array = array + np.datetime64(0, "s")
    if np.ma.is_masked(values):
        array = np.where(
            values.mask, np.nan, array if array.dtype.kind in "biuf" else array.astype(object)
        )
    if array.dtype.kind in "biufM":
        return Column(name, array)
    return Column(name, "\n".join(str(cell).replace("\n", " ") for cell in array.tolist()))
