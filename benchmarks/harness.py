"""What the benchmark scripts share. Each has a `measure()` that yields rows, for `report`."""

import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Row(NamedTuple):
    """One measured figure. With a peer, `target` is for the ratio; without, for our figure."""

    job: str
    ours: float
    unit: str
    peer: str = ""
    theirs: float = math.nan
    target: float = math.nan

    @property
    def is_rate(self) -> bool:
        return self.unit.endswith("/s")

    @property
    def ratio(self) -> float:
        """How many times faster we are than the peer."""
        return self.ours / self.theirs if self.is_rate else self.theirs / self.ours


def best_seconds(*jobs: Callable[[], object], repeats: int = 5) -> list[float]:
    """The best time of each job after a warm-up. Jobs take turns, so noise hits them alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats + 1):
        for job, taken in zip(jobs, times, strict=True):
            began = time.perf_counter()
            job()
            taken.append(time.perf_counter() - began)
    return [min(taken[1:]) for taken in times]


def report(rows: Iterable[Row]) -> None:
    """Print rows as a Markdown table, each as soon as it is measured."""
    print("| job | mazeworld | peer | ratio | target |\n|---|--:|---|--:|---|")
    for row in rows:
        peer = f"{row.peer}: {short(row.theirs)} {row.unit}" if row.peer else ""
        ratio = f"{short(row.ratio)}×" if row.peer else ""
        ours = f"{short(row.ours)} {row.unit}"
        print(f"| {row.job} | {ours} | {peer} | {ratio} | {_verdict(row)} |", flush=True)


def short(value: float) -> str:
    """A figure to three significant digits."""
    if value >= 1e6:
        return f"{short(value / 1e6)} M"
    return f"{float(f'{value:.3g}'):,g}"


def _verdict(row: Row) -> str:
    if math.isnan(row.target):
        return ""
    if row.peer:
        wanted, met = f"{short(row.target)}×", row.ratio >= row.target
    elif row.is_rate:
        wanted, met = f"{short(row.target)} {row.unit}", row.ours >= row.target
    else:
        wanted, met = f"under {short(row.target)} {row.unit}", row.ours < row.target
    return f"{wanted}: {'met' if met else 'missed'}"
