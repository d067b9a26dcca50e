"""Cid's results in words and numbers."""

import math
from collections.abc import Callable

from measures import Interval

from ..report.tables import Table
from .cohort import Cohort

_DAYS_LISTED = 10


def days_table(result: Cohort) -> Table:
    run, seeds = result.runs[0], len(result.runs)
    stride = math.ceil(run.day / _DAYS_LISTED)
    days = sorted({1, run.day, *range(0, run.day, stride)})
    columns = {
        "day": [str(day) for day in days],
        "KL, nats": [_with_interval(kl, _rounded) for kl in result.estimates("kl", days)],
        "S0": [_rounded(s0.value) for s0 in result.estimates("s0", days)],
        "match, 1 - H": [f"{match.value:.4f}" for match in result.estimates("match", days)],
        "counter's KL": [_rounded(kl.value) for kl in result.estimates("counter_kl", days)],
    }
    source = "exact expectations" if run.exact else f"{run.looks:,} looks a day"
    title = (
        f"Cid in {result.universe.name}: {' + '.join(map(str, run.brain.layers))} units, {source}"
    )
    if seeds > 1:
        title += f"\nInterquartile mean of {seeds} seeds [95% interval]"
    return Table(title, list(columns), list(zip(*columns.values(), strict=True)))


def verdict(result: Cohort) -> str:
    runs, lines = result.runs, []
    if result.universe.bits == 1:
        truth, dreamt = result.universe.probabilities[0], result.p_brain[0]
        lines.append(f"P(0) is {truth:.5f} in the universe and {dreamt:.5f} in Cid's dreams.")
    lines.append(f"Enlightenment, when KL falls below {runs[0].threshold:g} and stays there:")
    for who, name in (("Cid", "kl"), ("frequency counter", "counter_kl")):
        day, reached = result.enlightenment(name), result.curves(name)[:, -1] < runs[0].threshold
        when = f"day {_with_interval(day, _day)}" if math.isfinite(day.value) else "not reached"
        tally = f" ({reached.sum()} of {len(runs)} seeds got there)" if len(runs) > 1 else ""
        lines.append(f"  {who}: {when}{tally}")
    return "\n".join(lines)


def _with_interval(estimate: Interval, show: Callable[[float], str]) -> str:
    value, low, high = map(show, estimate)
    return value if math.isnan(estimate.low) else f"{value} [{low}, {high}]"


def _rounded(value: float) -> str:
    return f"{value:#.3g}".removesuffix(".")


def _day(value: float) -> str:
    return f"{round(value, 1):g}" if math.isfinite(value) else "never"
