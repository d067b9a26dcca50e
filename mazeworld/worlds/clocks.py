"""Finds the columns of a series that tell the time."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.tabular import Column, Table

Floats = NDArray[np.float64]

DAY = 86_400
UNSURE = "number"
"""The format of numbers that may be dates of a kind that we do not know, as 202405 is a week."""
ADVICE = (
    "name the time's columns with --time and their form with --time-format, such as %d/%m/%y, "
    "or give --time none if the rows are in order, oldest first"
)
_DATE_NAME = "date|datetime|timestamp"
_ROW_NAME = "index|idx|id|row"
TIME_NAME = re.compile(
    rf"({_DATE_NAME}|{_ROW_NAME}|(wall[ _]?)?time|t|period|year|month|week|day|decimal[ _]date"
    r"|(global_|time_?)?step|epoch|episode|iteration)(\s*[(\[].*|_(s|ms|sec))?"
)
_LIKE_A_TIME = re.compile(r"\d:\d\d|\d[-/]\d|\d\.\d+\.\d|(?<![\d.,])(19|20)\d\d(?![\d.,])")
_PARTS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PACKED = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}


class Clock(NamedTuple):
    columns: Sequence[Column] = ()
    readings: Mapping[str, Floats] = {}
    """Each row's time under each format that may be meant, or under "" if there is no doubt.
    Empty if the columns are not understood.
    """
    kind: str = "calendar"
    """One of "calendar" (seconds since 1970), "number" (another unit) and "rows" (row numbers)."""
    fault: str = ""
    """Which cell kept the columns from being understood, if one did."""


def find_clocks(table: Table, sensors: Sequence[Column]) -> list[Clock]:
    """All columns but `sensors` that look like a time or number the rows, with the best first."""
    free = [column for column in (*table.columns, *table.index) if column not in sensors]
    clocks = [_dates(free), _date_parts(free, _leading(table))]
    free = [column for column in free if not any(column in clock.columns for clock in clocks)]
    clocks += [_other_clock(table, column) for column in free]

    def rank(clock: Clock) -> tuple[bool, bool, bool]:
        # Row numbers may count a newest-first file, so they never excuse a time that is unread.
        is_read = bool(clock.readings or clock.fault)
        return clock.kind == "rows", not is_read, clock.kind != "calendar"

    return sorted((clock for clock in clocks if clock.columns), key=rank)


def named_clock(columns: list[Column], time_format: str | None) -> Clock:
    """The clock in these columns. `time_format` describes their cells, joined by spaces."""
    first = columns[0]
    if time_format in ("number", "unix"):
        if len(columns) > 1:
            raise ValueError(f"--time-format {time_format} is for one column")
        return Clock(
            columns, {"": first.numbers()}, "calendar" if time_format == "unix" else "number"
        )
    if time_format:
        rows = zip(*(_texts(column) for column in columns), strict=True)
        joined = replace(first, content="\n".join(map(" ".join, rows)))
        return Clock(columns, {"": joined.times(time_format)[time_format]})
    if len(columns) == 1 and first.holds_numbers():
        return _numeric(first)
    for clock in (_dates(columns), _date_parts(columns, first)):
        if clock.readings and len(clock.columns) == len(columns):
            return clock
    raise first.error(0, f"is not understood as a time; {ADVICE}")


def _texts(column: Column) -> list[str]:
    """A frame may hold the year 2024 as 2024.0."""
    return [re.sub(r"^(\d+)\.0$", r"\1", cell.strip()) for cell in column.cells()]


def _leading(table: Table) -> Column | None:
    """The first of several columns, where people put the time. An array has no such column."""
    first = table.columns[0]
    is_array = first.lines is None and not table.index and not first.name
    return first if len(table.columns) > 1 and not is_array else None


def _runs_one_way(times: Floats) -> bool:
    steps = np.diff(times)
    return bool(steps.any() and ((steps >= 0).all() or (steps <= 0).all()))


def _dates(columns: list[Column]) -> Clock:
    """The first column of dates, with the time of day from another if it stands there."""
    found: dict[Column, dict[str, Floats]] = {}
    of_day: dict[Column, Floats] = {}
    for column in columns:
        try:
            readings = column.times()
        except ValueError as fault:
            if not found:
                return Clock([column], fault=str(fault))
            continue
        if readings and np.nanmax(np.abs(first := next(iter(readings.values())))) < DAY:
            of_day[column] = first
        elif readings:
            found[column] = readings
    if not found:
        usable = [Clock([c], {"": t}, "number") for c, t in of_day.items() if _runs_one_way(t)]
        return usable[0] if usable else Clock(list(of_day))
    dated, readings = next(iter(found.items()))
    of_day |= {
        c: 3600 * c.numbers().clip(-1e7, 1e7)
        for c in columns
        if c.key == "hour" and c.holds_numbers()
    }
    if not of_day or any((days % DAY).any() for days in readings.values()):
        return Clock([dated], readings)
    hour, seconds = next(iter(of_day.items()))
    return Clock([dated, hour], {form: days + seconds for form, days in readings.items()})


def _date_parts(columns: list[Column], leading: Column | None) -> Clock:
    """A column of years, with others for the quarter, the month, the day and so on."""
    named = {column.key: column for column in reversed(columns) if column.key in _PARTS}
    year = named.get("year", leading)
    if year is None or year not in columns or not year.holds_numbers():
        return Clock()
    try:
        years = year.numbers()
    except ValueError:
        return Clock()
    are_years = ((years >= 1600) & (years <= 2200) & (years % 1 == 0)).all()
    if "year" not in named and not (are_years and _runs_one_way(years)):
        return Clock()
    if named.keys() <= {"year"} and not np.diff(years).all():
        named = _unnamed_parts(columns[columns.index(year) :]) or named
    named["year"] = year
    parts = {key: _part(column) for key, column in named.items()}
    used = [named[key] for key in _PARTS if key in named]
    for key, values in parts.items():
        if np.isinf(values).any():
            fault = named[key].error(int(np.isinf(values).argmax()), "is no part of a date")
            return Clock(used, fault=str(fault))
    month = parts.get("month", 3 * parts.get("quarter", np.ones(1)) - 2)
    months = 12 * (years - 1970) + month - 1
    if (years % 1).any() or not (np.abs(months) < 1e6).all():
        return Clock(used, {"": years}, "number")
    if "week" in parts and "day" not in parts:  # A year has 52 weeks, or 53 if the rows say so.
        long_years = np.unique(years[parts["week"] == 53])
        weeks = 52 * years + np.searchsorted(long_years, years) + parts["week"]
        return Clock(used, {"": weeks}, "number")
    seconds = months.astype(np.int64).astype("M8[M]").astype("M8[s]").astype(np.float64)
    seconds += (parts.get("day", 1) - 1) * DAY
    for key, unit in (("hour", 3600), ("minute", 60), ("second", 1)):
        seconds += parts.get(key, 0) * unit
    return Clock(used, {"": seconds})


def _unnamed_parts(columns: list[Column]) -> dict[str, Column]:
    """The month, day and hour after a year, if they take all their values and order the rows."""
    parts, packed = {}, columns[0].numbers()
    ranges = {"month": range(1, 13), "day": range(1, 32), "hour": range(24)}
    for (key, values), column in zip(ranges.items(), columns[1:], strict=False):
        if {text.lstrip("0") or "0" for text in _texts(column)} != set(map(str, values)):
            break
        parts[key], packed = column, 100 * packed + column.numbers()
        if np.diff(packed).all() and _runs_one_way(packed):
            return parts
    return {}


def _part(column: Column) -> Floats:
    if column.holds_numbers():
        values = column.numbers()
    else:
        texts, rows = column.labels()
        names = ("q1", "q2", "q3", "q4") if column.key == "quarter" else _MONTHS
        numbers = {name: number for number, name in enumerate(names, 1)}
        values = np.array([numbers.get(text[:3].lower(), np.inf) for text in texts], float)[rows]
    return np.where(np.abs(values) > 1e7, np.inf, values)


def _other_clock(table: Table, column: Column) -> Clock:
    """What a column is, if it holds no dates that we know."""
    named = TIME_NAME.fullmatch(column.key)
    labels_rows = column in table.index or re.fullmatch(_ROW_NAME, column.key)
    if not column.holds_numbers():
        cells = column.first_filled()
        like_times = 2 * len(set(filter(_LIKE_A_TIME.search, cells))) > len(set(cells)) > 1
        return Clock([column] if like_times or (cells and named and not labels_rows) else [])
    if not (labels_rows or column is _leading(table) or column.name):
        return Clock()
    try:
        times = column.numbers()
    except ValueError:  # If it is a sensor, its fault is named when it is read.
        return Clock([column] if named and not labels_rows else [])
    steps = np.diff(times[~np.isnan(times)])
    if not steps.any():
        return Clock([column] if named else [], {}, "rows")
    if named and not labels_rows:
        # TensorBoard's wall time pauses with the training, and an epoch may hold many rows.
        groups_rows = column.key in ("epoch", "episode", "iteration") and not steps.all()
        if column.key.startswith("wall") or groups_rows:
            return Clock([column])
        if re.fullmatch(_DATE_NAME, column.key) or _runs_one_way(times[~np.isnan(times)]):
            return _numeric(column)
        # One that starts again is an unread time. Any other t may be a temperature.
        return Clock([column] if max(np.mean(steps >= 0), np.mean(steps <= 0)) > 0.8 else [])
    if not (steps.all() and _runs_one_way(times)):
        return Clock([column] if named else [], {}, "rows")
    is_long = len(steps) > 8  # A few values of a sensor may run one way by chance.
    if labels_rows or (column is _leading(table) and (is_long or not column.name)):
        if (clock := _numeric(column)).kind == "calendar":
            return clock
        ticks = steps / np.median(steps)  # Unlike a rising sensor, it moves in whole steps.
        if labels_rows or (np.allclose(ticks, ticks.round()) and np.mean(ticks < 1.5) > 0.7):
            # A frame that was turned round keeps its old row numbers, which then fall.
            is_turned = column in table.index and not named and steps[0] < 0
            return Clock([column], {} if is_turned else {"": times}, "rows")
        return Clock([column] if is_long else [])
    return Clock([column] if is_long and (steps == 1).all() else [], {}, "rows")


def _numeric(column: Column) -> Clock:
    """Numbers as packed dates (2024013123), as Unix times, or in a unit of their own."""
    times = column.numbers()
    least, most = np.nanmin(times), np.nanmax(times)
    if "step" in column.key:
        return Clock([column], {"": times}, "number")
    digits = len(f"{least:.0f}")
    if digits in _PACKED and (19 if digits > 8 else 10) <= least // 10 ** (digits - 2) <= 21:
        with suppress(ValueError):
            return named_clock([column], _PACKED[digits])
    # Ten digits that begin with 19 or 20 may still be packed hours, counted from 1 to 24.
    for unit in (1, 1e3, 1e6, 1e9):
        if least / unit > 1e8 and most / unit < (1.9e9 if digits == 10 else 4e9):
            return Clock([column], {"": times / unit})
    may_be_packed = digits > (4 if re.search("date|day|week|month|period", column.key) else 9)
    return Clock([column], {UNSURE if may_be_packed else "": times}, "number")
