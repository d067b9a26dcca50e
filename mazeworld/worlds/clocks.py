"""Finds the columns of a series that tell the time."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.tabular import Column, Table

Floats = NDArray[np.float64]

DAY = 86_400
_COUNTER = (
    r"date|datetime|time|timestamp|t|index|idx|id|row|period|year|month|week|day|decimal[ _]date"
    r"|(global_|time_?)?step|epoch|episode|iteration"
)
_WALL_TIME = re.compile(r"wall[ _]?time")
TIME_NAME = re.compile(rf"({_COUNTER})(\s*[(\[].*|_(s|ms|sec))?")
_PARTS = ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


class Clock(NamedTuple):
    columns: Sequence[Column] = ()
    """All that tell the time or number the rows, and so are no sensors. The first is the best."""
    readings: Sequence[Floats] = ()
    """Each row's time, for each way in which the dates can be read."""
    calendar: bool = False
    """Whether the times are seconds since 1970, and not in some unit of their own."""


def find_clock(table: Table, sensors: Sequence[Column]) -> Clock:
    """The best that the columns other than `sensors` say about when each row was taken."""
    free = [column for column in (*table.columns, *table.index) if column not in sensors]
    clocks = [_dates(free), _date_parts(free), *(_counter(table, column) for column in free)]
    clocks.sort(key=lambda clock: not clock.readings)
    columns = [column for clock in clocks for column in clock.columns]
    return clocks[0]._replace(columns=columns)


def _dates(columns: list[Column]) -> Clock:
    """The first column of dates, with the time of day from another if it stands there."""
    found = {column: readings for column in columns if (readings := column.times())}
    of_day = [column for column in found if np.nanmax(np.abs(found[column][0]), initial=0) < DAY]
    dated = [column for column in found if column not in of_day]
    if not dated:
        rising = [c for c in of_day if (np.diff(found[c][0]) > 0).all()]
        return Clock([*rising, *of_day], found[rising[0]] if rising else ())
    readings = found[dated[0]]
    if of_day and not (readings[0] % DAY).any():
        readings = [days + found[of_day[0]][0] for days in readings]
    elif hour := next((c for c in columns if c.key == "hour" and c.holds_numbers()), None):
        readings = [t if (t % DAY).any() else t + 3600 * _part(hour) for t in readings]
        of_day.append(hour)
    return Clock([*dated, *of_day], readings, calendar=True)


def _date_parts(columns: list[Column]) -> Clock:
    """A column of years, with others for the quarter, the month, the day and so on."""
    named = {column.key: column for column in reversed(columns) if column.key in _PARTS}
    if "year" not in named or not named["year"].holds_numbers():
        return Clock()
    parts = {key: _part(column) for key, column in named.items()}
    used = [named[key] for key in _PARTS if key in named]
    month = parts.get("month", 3 * parts.get("quarter", np.ones(1)) - 2)
    months = 12 * (parts["year"] - 1970) + month - 1
    if (parts["year"] % 1).any() or not (np.abs(months) < 1e6).all():
        return Clock(used, [parts["year"]])
    if "week" in parts and "day" not in parts:  # A year has 52 weeks, or 53 if the rows say so.
        long_years = np.unique(parts["year"][parts["week"] == 53])
        weeks = 52 * parts["year"] + np.searchsorted(long_years, parts["year"]) + parts["week"]
        return Clock(used, [weeks])
    seconds = _month_starts(months) + (parts.get("day", 1) - 1) * DAY
    for key, unit in (("hour", 3600), ("minute", 60), ("second", 1)):
        seconds = seconds + parts.get(key, 0) * unit
    return Clock(used, [seconds], calendar=True)


def _part(column: Column) -> Floats:
    if column.holds_numbers():
        values = column.numbers()
        if (huge := np.abs(values) > 1e7).any():
            raise column.error(int(huge.argmax()), "is too large for a part of a date")
        return values
    texts, rows = column.labels()
    names = ("q1", "q2", "q3", "q4") if column.key == "quarter" else _MONTHS
    numbers = {name: number for number, name in enumerate(names, 1)}
    return np.array([numbers.get(text[:3].lower(), 1) for text in texts], np.float64)[rows]


def _month_starts(months: Floats) -> Floats:
    return months.astype(np.int64).astype("M8[M]").astype("M8[s]").astype(np.float64)


def _counter(table: Table, column: Column) -> Clock:
    """Numbers that are named like a time, or that label the rows, if they run one way."""
    if _WALL_TIME.fullmatch(column.key):  # TensorBoard's. A pause in training is no gap.
        return Clock([column])
    headless = column.lines is not None and not any(c.name for c in table.columns)
    leads = headless and column is table.columns[0] and len(table.columns) > 1
    named = TIME_NAME.fullmatch(column.key)
    if not (named or leads or column in table.index) or not column.holds_numbers():
        return Clock()
    times = column.numbers()
    steps = np.diff(times[~np.isnan(times)])
    if not len(steps):
        return Clock([column] if named else [])
    is_date = column.key in ("date", "datetime", "timestamp")
    if (is_date or column.key in ("month", "day")) and (dates := _packed_dates(times)):
        return Clock([column], dates, calendar=True)
    if leads:  # Unlike a rising sensor, it moves in whole multiples of its usual step.
        ticks = steps / np.median(steps) if steps.all() and np.median(steps) else np.zeros(1)
        even = np.allclose(ticks, np.maximum(ticks.round(), 1)) and np.mean(ticks < 1.5) > 0.8
        return Clock([column], [times]) if even else Clock()
    # A column named t or time may also be a temperature or a duration.
    one_way = max(np.mean(steps >= 0), np.mean(steps <= 0)) if named and steps.any() else 0
    groups_rows = column.key in ("epoch", "episode", "iteration") and not steps.all()
    if is_date or (steps > 0).all() or (one_way == 1 and not groups_rows):
        return Clock([column], [times])
    # One that starts again, as days of the month do, is no sensor and no guide to the order.
    return Clock([column] if one_way > 0.8 else [])


def _packed_dates(numbers: Floats) -> list[Floats]:
    """The seconds of dates written as 20240131 or 202401, if these are such."""
    days = numbers if numbers.max() > 1e6 else 100 * numbers + 1
    year, month, day = days // 10_000, days // 100 % 100, days % 100
    fits = (year > 1000) & (year < 3000) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    if not fits.all():
        return []
    return [_month_starts(12 * (year - 1970) + month - 1) + (day - 1) * DAY]
