"""A recorded series, from a file, an array or a data frame."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.tabular import Column, Table, array_column, frame_table, is_frame, read_table
from .._base.tensors import without_tensors
from .._base.text import errors_named_for, listed, quoted
from .clocks import TIME_NAME, Clock, find_clock
from .spacing import arrange, spread_out

MOST_UNASKED_COLUMNS = 16


class Series(NamedTuple):
    name: str
    columns: tuple[str, ...]
    """Their names. A column that has none is named by its number, counted from 0."""
    values: NDArray[np.float64]
    """Shape (rows, columns), oldest first. Missing cells and missing rows are NaN."""


def read_series(source: Any, columns: str | int | Sequence[str | int] | None = None) -> Series:
    """The series in a table file, an array (rows,) or (rows, columns), or a data frame or series.

    `columns` are names, in any letter case, or numbers from 0. By default they are all columns of
    numbers but for those that tell the time or number the rows. Such columns, and a frame's index,
    put the rows in order and show which rows of a regular series are missing. An array is taken
    as it stands. No gap is filled in, and rows with no value are cut from both ends.
    """
    wanted = [] if columns is None else [str(column) for column in np.ravel(columns).tolist()]
    if isinstance(source, str | PathLike):
        keys = {name.strip().casefold() for name in wanted if not name.isdecimal()}
        name, where = Path(source).stem, str(source)
        table = read_table(
            Path(source), lambda names: any(n in keys or TIME_NAME.fullmatch(n) for n in names)
        )
    else:
        name = where = "series"
    with errors_named_for(where):
        if is_frame(source):
            table = frame_table(source)
        elif not isinstance(source, str | PathLike):
            table = _array_table(source)
        chosen = list(dict.fromkeys(_find(table, column) for column in wanted))
        clock = find_clock(table, chosen)
        chosen = chosen or _plain_choice(table, clock)
        values = _values(table, chosen, clock)
    if is_frame(source) and len(chosen) == 1:
        name = chosen[0].name or name
    return Series(name, tuple(_label(table, column) for column in chosen), values)


def _array_table(source: Any) -> Table:
    array = np.asanyarray(without_tensors(source))
    if array.ndim not in (1, 2) or not array.size:
        raise ValueError(
            "give a file, a data frame, or an array of shape (rows,) or (rows, columns), "
            f"not {type(source).__name__} of shape {array.shape}"
        )
    array = array.reshape(len(array), -1)
    return Table([array_column(None, column) for column in array.T], len(array))


def _label(table: Table, column: Column) -> str:
    return column.name or str(table.columns.index(column))


def _find(table: Table, name: str) -> Column:
    if name and (column := table.find(name)):
        return column
    if name.isdecimal() and int(name) < len(table.columns):
        return table.columns[int(name)]
    choices = [_label(table, column) for column in table.columns if column.holds_numbers()]
    raise ValueError(f"there is no column {quoted(name)}; choose from {listed(choices) or 'none'}")


def _plain_choice(table: Table, clock: Clock) -> list[Column]:
    chosen = [c for c in table.columns if c not in clock.columns and c.holds_numbers()]
    if not chosen:
        raise ValueError(f"no column holds numbers other than times; {table.describe()}")
    if len(chosen) > MOST_UNASKED_COLUMNS:
        choices = listed([_label(table, column) for column in chosen], 30)
        raise ValueError(f"there are {len(chosen):,} columns of numbers; choose from {choices}")
    return chosen


def _values(table: Table, chosen: list[Column], clock: Clock) -> NDArray[np.float64]:
    values = np.column_stack([column.numbers() for column in chosen])
    for column, numbers in zip(chosen, values.T, strict=True):
        if np.isnan(numbers).all():
            raise ValueError(f"the column {quoted(_label(table, column))} holds no numbers")
    first = table.columns[0]
    if isinstance(first.content, str) and first.content.lower().endswith(("\ntotal", "\nsum")):
        raise first.error(table.rows - 1, "is no part of a series; delete this row")
    if clock.readings:
        order, missing = arrange(clock)
        values = spread_out(values[order], missing)
    # Without times, an empty row is a gap, unless one follows every row.
    elif len(set(table.empty_rows)) < table.rows - 1:
        values = np.insert(values, np.array(table.empty_rows, np.intp), np.nan, axis=0)
    filled = np.flatnonzero(~np.isnan(values).all(axis=1))
    return values[filled[0] : filled[-1] + 1]
