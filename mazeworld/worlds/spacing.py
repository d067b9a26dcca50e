"""Puts the rows of a series in order of time, and counts those that are missing between them."""

import numpy as np
from numpy.typing import NDArray

from .clocks import DAY, Clock, Floats

Ints = NDArray[np.intp]

_MOST_MISSING_FOR_A_ROW = 10
_CENTURY = 36_525 * DAY
_LONGEST_HOLIDAY = 2  # In working days, as from Good Friday to Easter Monday.


def arrange(clock: Clock) -> tuple[Ints, Ints]:
    """The rows from oldest to newest, and how many are missing after each but the last."""
    column, found = clock.columns[0], []
    for times in clock.readings:
        if np.isnan(times).any():
            raise column.error(int(np.isnan(times).argmax()), "is no time; every row needs one")
        times = _in_their_centuries(times) if clock.calendar else times
        rows = np.arange(len(times))
        rows = rows[::-1] if np.sign(np.diff(times)).sum() < 0 else rows
        order = rows[np.argsort(times[rows], kind="stable")]
        repeats = np.flatnonzero(np.diff(times[order]) == 0)
        # A few repeats are ordinary, as when clocks go back.
        if len(repeats) > len(times) / 10:
            raise column.error(
                int(order[repeats[0] : repeats[0] + 2].max()),
                "is repeated, as are many other times; keep the rows of one series, or delete "
                "this column if the rows are one series in order",
            )
        steps = _calendar_steps(times[order]) if clock.calendar else np.diff(times[order])
        found.append((order, _missing(steps), np.ptp(steps) / steps.mean() if len(steps) else 0))
    # Of day-first and month-first, the wrong reading leaps about.
    found.sort(key=lambda reading: reading[2])
    order, missing, unevenness = found[0]
    for other_order, other_missing, other_unevenness in found[1:]:
        differs = (order != other_order).any() or (missing != other_missing).any()
        if differs and other_unevenness <= 2 * unevenness:
            raise column.error(0, "may have its day or its month first; write dates as 2024-01-31")
    return order, missing


def spread_out(values: Floats, missing: Ints) -> Floats:
    """With rows of NaN for the missing ones; one for each gap, if they would swamp the rest."""
    if missing.sum() > _MOST_MISSING_FOR_A_ROW * len(values):
        missing = np.minimum(missing, 1)
    places = np.cumsum(np.append(0, missing + 1))
    spread = np.full((places[-1] + 1, values.shape[1]), np.nan)
    spread[places] = values
    return spread


def _in_their_centuries(seconds: Floats) -> Floats:
    """Years of two digits are read as 1969 to 2068, so rows that pass from 68 to 69 leap."""
    if seconds.min() < -366 * DAY or np.ptp(seconds) > _CENTURY:
        return seconds
    return np.unwrap(seconds, 0.98 * _CENTURY, period=_CENTURY)


def _calendar_steps(seconds: Floats) -> Floats:
    """From each time to the next: in months or in working days, if the series keeps to those."""
    steps = np.diff(seconds)
    if not steps.any() or steps[steps > 0].min() < 0.9 * DAY:
        return steps
    # In UTC, a local midnight can lie on the evening before.
    days = (
        np.round((seconds - seconds[0]) / DAY + seconds[0] // DAY).astype(np.int64).astype("M8[D]")
    )
    if steps[steps > 0].min() > 25 * DAY and np.median(steps) > 29 * DAY:
        return np.round(steps / (365.25 / 12 * DAY))
    worked = np.isin(np.arange(7), (days.astype(np.int64) + 3) % 7)
    if worked.sum() in (5, 6) and days[-1] - days[0] >= 14:
        working_days = np.busday_count(days[:-1], days[1:], weekmask=worked.tolist())
        # What rests at weekends rests on holidays too, so no row is missing there.
        spans_a_holiday = (working_days > 1) & (working_days <= 1 + _LONGEST_HOLIDAY)
        return np.where(spans_a_holiday, 1.0, working_days)
    return steps


def _missing(steps: Floats) -> Ints:
    """None, unless nearly all steps are whole multiples of the usual one."""
    if not steps.any():
        return np.zeros(len(steps), np.intp)
    shortest = np.quantile(steps[steps > 0], 0.25, method="lower")
    ticks = np.minimum(steps / np.median(steps[(steps > 0) & (steps < 1.5 * shortest)]), 1e9)
    regular = np.mean(np.abs(ticks - ticks.round()) < 0.15) >= 0.9
    return np.maximum(ticks.round() - 1, 0).astype(np.intp) * regular
