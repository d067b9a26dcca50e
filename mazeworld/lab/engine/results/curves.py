"""A run's measurements over time."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import measures
from measures import Score

Floats = NDArray[np.float64]

SCORE_CURVES = ("pm", "skill", "pc", "pc_star", "brier_skill", "memory_gain")
_COLUMNS = ("step", *SCORE_CURVES[:4], "pf", "pf_star", "reward", *SCORE_CURVES[4:])


class Window(NamedTuple):
    """How Þf is fitted to a curve."""

    half_window: int
    degree: int
    spacing: int
    """The steps between points. Only the last may be nearer to the one before."""
    beginnings: tuple[tuple[int, Score[float]], ...]
    """The step at which each of the run's agents began, and its score then."""


@dataclass(frozen=True, eq=False)
class Curves:
    """Arrays with a point for each measured step, from step 0, before any learning."""

    step: NDArray[np.int64]
    pm: Floats
    skill: Floats
    pc: Floats
    pc_star: Floats
    brier_skill: Floats
    memory_gain: Floats
    reward: Floats
    """The total so far."""
    window: Window = field(repr=False)

    @cached_property
    def pf(self) -> Floats:
        return self._slopes("pc")

    @cached_property
    def pf_star(self) -> Floats:
        return self._slopes("pc_star")

    def columns(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in _COLUMNS}

    def peak(self, name: str) -> int | None:
        """The index at which `pf` or `pf_star` is highest, or None if the window never fits."""
        values = getattr(self, name)
        highest = np.fmax.reduce(values)
        return None if np.isnan(highest) else int(np.argmax(values == highest))

    def fitted(self, name: str, centre: int) -> np.polynomial.Polynomial:
        """The polynomial through `pc` or `pc_star` whose slope is Þf at this index."""
        half_window, degree, spacing, _ = self.window
        points = half_window // spacing
        first, _, before = next(s for s in self._stretches(name) if s[0] <= centre < s[1])
        values = getattr(self, name)[max(centre - points, first) : centre + points + 1]
        values = np.concatenate([np.full(2 * points + 1 - len(values), before), values])
        steps = self.step[centre] + spacing * np.arange(-points, points + 1)
        return np.polynomial.Polynomial.fit(steps, values, degree)

    def _slopes(self, name: str) -> Floats:
        """No window spans a change of agent. Before an agent began, it knew what it knew then."""
        values, fit = getattr(self, name), self.window[:3]
        points = self.window.half_window // self.window.spacing
        parts = []
        for first, stop, before in self._stretches(name):
            extended = np.concatenate([np.full(points, before), values[first:stop]])
            parts.append(measures.fluid(extended, *fit)[points:])
        parts.append(np.full(len(values) - sum(map(len, parts)), np.nan))
        return parts[0] if len(parts[0]) == len(values) else np.concatenate(parts)

    def _stretches(self, name: str) -> list[tuple[int, int, float]]:
        """Each agent's evenly spaced points, and the value before them, or NaN if it is unknown."""
        _, _, spacing, beginnings = self.window
        even = len(self.step) - bool(len(self.step) and self.step[-1] % spacing)
        cuts = np.searchsorted(self.step[:even], [step for step, _ in beginnings[1:]], "right")
        bounds = [0, *cuts.tolist(), even]
        return [
            (first, stop, getattr(score, name) if self.step[first] <= began + spacing else np.nan)
            for (began, score), first, stop in zip(beginnings, bounds, bounds[1:], strict=False)
            if first < stop
        ]


def thinned(values: Floats, points: int) -> NDArray[np.intp]:
    """Indices that draw the same picture with few points: each stretch's highest and lowest."""
    stretch = len(values) // points
    if stretch < 4:
        return np.arange(len(values))
    starts = np.arange(0, len(values) - stretch + 1, stretch)
    stretches = values[: len(starts) * stretch].reshape(-1, stretch)
    extremes = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate([[0], *extremes, [len(values) - 1]]))
