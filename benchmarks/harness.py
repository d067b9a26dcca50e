"""What the benchmark scripts share. Each has a `measure()` that yields rows, for `report`."""

import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Row(NamedTuple):
    """One measured figure, and its peer's if it has one."""

    job: str
    ours: float
    unit: str
    peer: str = ""
    theirs: float = math.nan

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


def command(arguments: str, repeats: int = 1, *, cold: bool = False) -> tuple[float, float]:
    """The best seconds and the peak megabytes of `mazeworld ...`, run in an empty folder.

    `cold` starts it with an empty numba cache.
    """
    return min(_process(["-m", "mazeworld", *shlex.split(arguments)], cold) for _ in range(repeats))


def python(code: str, *, cold: bool = False) -> tuple[float, float]:
    """The seconds and the peak megabytes of a new Python process that runs this code."""
    return _process(["-c", code], cold)


def _process(arguments: list[str], cold: bool) -> tuple[float, float]:
    # A child starts with its parent's peak memory, so a small process in between does the timing.
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | ({"NUMBA_CACHE_DIR": f"{folder}/cache"} if cold else {})
        words = [sys.executable, "-c", _STOPWATCH, sys.executable, *arguments]
        job = subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)
    if job.returncode:
        raise RuntimeError(f"{shlex.join(arguments)} failed:\n{job.stderr}")
    seconds, kilobytes = map(float, job.stdout.split())
    return seconds, kilobytes / 1024


_STOPWATCH = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def report(rows: Iterable[Row]) -> None:
    """Print rows as a Markdown table, each as soon as it is measured."""
    print("| job | mazeworld | peer | ratio |\n|---|--:|---|--:|")
    for row in rows:
        peer = f"{row.peer}: {short(row.theirs)} {row.unit}" if row.peer else ""
        ratio = f"{short(row.ratio)}×" if row.peer and math.isfinite(row.ratio) else ""
        ours = f"{short(row.ours)} {row.unit}"
        print(f"| {row.job} | {ours} | {peer} | {ratio} |", flush=True)


def short(value: float) -> str:
    """A figure to three significant digits."""
    if math.isinf(value):
        return "∞"
    if value >= 1e6:
        return f"{short(value / 1e6)} M"
    return f"{float(f'{value:.3g}'):,g}"
