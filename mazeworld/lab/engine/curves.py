"""A run's measurements over time."""

from dataclasses import dataclass, fields
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

import measures
from measures import Score

Floats = NDArray[np.float64]

MAX_POINTS = 50_000_000


@dataclass(frozen=True, eq=False)
class Curves:
    """Arrays with a point for each measured step, from step 0, before any learning."""

    step: NDArray[np.int64]
    pm: Floats
    skill: Floats
    pc: Floats
    pc_star: Floats
    pf: Floats
    pf_star: Floats
    reward: Floats
    """The total so far."""

    def columns(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(Curves)}

    def peak(self, name: str) -> int | None:
        """The index at which `pf` or `pf_star` is highest, or None if the window never fits."""
        values = getattr(self, name)
        highest = np.fmax.reduce(values)
        return None if np.isnan(highest) else int(np.argmax(values == highest))


class Recorder(Protocol):
    """Where a run puts what it measures."""

    def expect(self, points: int) -> None:
        """About this many more points are coming."""

    def record(self, steps: np.ndarray, score: Score, rewards: Floats, trail: np.ndarray) -> None:
        """Take the points of a block, and the trail of all its steps."""


class FullRecord:
    """Keeps every point."""

    def __init__(self) -> None:
        self._lines = np.empty((5, 0))
        self._points = 0

    def expect(self, points: int) -> None:
        # One more is kept free for a last step that falls between two measurements.
        needed = self._points + points + 1
        check_points(needed - 2)
        if needed > self._lines.shape[1]:
            kept = self._lines[:, : self._points]
            self._lines = np.empty((5, max(needed, 2 * self._points)))
            self._lines[:, : self._points] = kept

    def record(self, steps: np.ndarray, score: Score, rewards: Floats, trail: np.ndarray) -> None:
        self._points = self._write(self._lines, score, rewards, len(steps))

    def curves(
        self, every: int, half_window: int, degree: int, last: tuple[int, Score, float]
    ) -> Curves:
        """The curves up to the `last` (step, score, reward), which need not be a measured step."""
        steps = np.arange(0, self._points * every, every)
        lines = self._lines[:, : self._points]
        pf, pf_star = (measures.fluid(line, half_window, degree, every) for line in lines[2:4])
        if steps[-1] != last[0]:
            lines = self._lines[:, : self._points + 1].copy()
            self._write(lines, last[1], last[2], 1)
            steps = np.append(steps, last[0])
            pf, pf_star = np.append(pf, np.nan), np.append(pf_star, np.nan)
        pm, skill, pc, pc_star, reward = lines
        return Curves(steps, pm, skill, pc, pc_star, pf, pf_star, reward)

    def _write(self, lines: Floats, score: Score, rewards: Floats | float, points: int) -> int:
        stop = self._points + points
        values = (score.pm, score.skill, score.pc, score.pc_star, rewards)
        for line, value in zip(lines, values, strict=True):
            line[self._points : stop] = value
        return stop


def check_points(points: int) -> None:
    if points > MAX_POINTS:
        raise ValueError(
            f"that makes {points:,} measurements in one run, and the limit is {MAX_POINTS:,}; "
            "raise `every`, the steps between measurements"
        )


def thinned(values: Floats, points: int) -> NDArray[np.intp]:
    """Indices that draw the same picture with few points: each stretch's highest and lowest."""
    stretch = len(values) // points
    if stretch < 4:
        return np.arange(len(values))
    starts = np.arange(0, len(values) - stretch + 1, stretch)
    stretches = values[: len(starts) * stretch].reshape(-1, stretch)
    extremes = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    # NaN wins both searches, so the first stretch, where Þf begins, is kept whole.
    return np.unique(np.concatenate([np.arange(stretch), *extremes, [len(values) - 1]]))
