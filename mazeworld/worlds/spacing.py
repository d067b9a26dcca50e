"""Puts the rows of a series in order of time, and counts those that are missing between them."""

import numpy as np
from numpy.typing import NDArray

from .clocks import ADVICE, DAY, UNSURE, Clock, Floats

Ints = NDArray[np.intp]

_MOST_MISSING_FOR_A_ROW = 10
_CENTURY = 36_525 * DAY
_LONGEST_HOLIDAY = 2  # In working days, as from Good Friday to Easter Monday.


def arrange(clock: Clock) -> tuple[Ints, Ints]:
    """The rows from oldest to newest, and how many are missing after each but the last."""
    column, found = clock.columns[0], []
    on_calendar = clock.kind == "calendar"
    for form, times in clock.readings.items():
        if np.isnan(times).any():
            raise column.error(int(np.isnan(times).argmax()), "is no time; every row needs one")
        times = _in_their_centuries(times) if on_calendar else times
        rows = np.arange(len(times))
        rows = rows[::-1] if np.sign(np.diff(times)).sum() < 0 else rows
        times = _without_clock_changes(times[rows]) if on_calendar else times[rows]
        if "%y" in form and len(clock.readings) == 1 and (np.diff(times) < 0).any():
            # So 21-03-01 may well begin with its year, and Mar-01 end with its day.
            raise column.error(0, f"has no clear year, and the rows are out of order; {ADVICE}")
        order = np.argsort(times, kind="stable")
        order, times = rows[order], times[order]
        repeats = np.flatnonzero(np.diff(times) == 0)
        if len(repeats) > len(times) / 10:
            raise column.error(
                int(order[repeats[0] : repeats[0] + 2].max()),
                "is repeated, as are many other times; keep the rows of one series, or name all "
                'of the time\'s columns, as in --time year --time day --time-format "%Y %j", or '
                "give --time none if the rows are in order, oldest first",
            )
        missing = _missing(_calendar_steps(times) if on_calendar else np.diff(times))
        if form == UNSURE and missing.any():
            raise column.error(
                0, "may be a date or a count, which have other gaps; give --time-format, such as "
                "%y%m%d, %Y%j or number",
            )  # fmt: skip
        found.append((order, missing))
    if any(not np.array_equal(np.hstack(other), np.hstack(found[0])) for other in found[1:]):
        options = " or ".join(f"--time-format {form.replace(' ', '/')}" for form in clock.readings)
        raise column.error(0, f"may have its day or its month first; give {options}")
    return found[0]


def spread_out(values: Floats, missing: Ints) -> Floats:
    """With rows of NaN for the missing ones; one for each gap, if they would swamp the rest."""
    if missing.sum() > _MOST_MISSING_FOR_A_ROW * len(values):
        missing = np.minimum(missing, 1)
    places = np.cumsum(np.append(0, missing + 1))
    spread = np.full((places[-1] + 1, values.shape[1]), np.nan)
    spread[places] = values
    return spread


def _without_clock_changes(seconds: Floats) -> Floats:
    """Local times go through one hour twice when the clocks go back, and are still in order."""
    steps, same_hour = np.diff(seconds), np.diff(seconds // 3600) == 0
    goes_back = (steps <= -1800) & same_hour & np.roll(same_hour, 1)
    moved = seconds + 3600 * np.append(0, goes_back.cumsum())
    return moved if (np.diff(moved) >= 0).all() else seconds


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
