"""The mapper's knowledge as arrays, and back."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from measures.checks import Floats

from ..interface import checked_array
from .beam import CHECKS, MISREADINGS, SLIPS, TALLIES, TRIES
from .charts import Chart
from .geometry import HEADINGS, KINDS, UNKNOWN
from .rhythm import LONGEST_PERIOD

_MOST_TALLIED = 1e6


class Knowledge(NamedTuple):
    """All that outlasts an episode."""

    charts: list[Chart]
    tallies: Floats
    """Of slips and misreadings; see `beam.rates`."""
    period: int
    """The doors', or 0 if it is not known."""

    def arrays(self) -> dict[str, np.ndarray]:
        cells = [chart.cells.ravel() for chart in self.charts]
        frames = [(*chart.cells.shape, *chart.pose) for chart in self.charts]
        return {
            "cells": np.concatenate([np.zeros(0, dtype=np.int8), *cells]),
            "frames": np.array(frames, dtype=np.int64).reshape(-1, 5),
            "tallies": self.tallies.copy(),
            "period": np.array([self.period], dtype=np.int64),
        }


def no_knowledge() -> Knowledge:
    return Knowledge([], np.zeros(TALLIES), 0)


def knowledge_in(saved: Mapping[str, np.ndarray]) -> Knowledge:
    """What `Knowledge.arrays` gave, once it is known to be sound."""
    like = no_knowledge().arrays()
    frames = checked_array(saved["frames"], like["frames"], saved["frames"].size // 5)
    sides, poses = frames[:, :2], frames[:, 2:]
    if (poses < 0).any() or (poses[:, :2] >= sides).any() or (poses[:, 2] >= HEADINGS).any():
        raise ValueError("it stands outside one of its maps")
    sizes = [rows * columns for rows, columns in sides.tolist()]
    cells = checked_array(saved["cells"], like["cells"], sum(sizes))
    if ((cells < UNKNOWN) | (cells >= KINDS)).any():
        raise ValueError("its maps hold cells of no known kind")
    pieces = np.split(cells.copy(), np.cumsum(sizes, dtype=np.int64))
    charts = [
        Chart(piece.reshape(rows, columns), (row, column, heading))
        for piece, (rows, columns, row, column, heading) in zip(
            pieces, frames.tolist(), strict=False
        )
    ]

    tallies = checked_array(saved["tallies"], like["tallies"], TALLIES)
    errors, chances = tallies[[SLIPS, MISREADINGS]], tallies[[TRIES, CHECKS]]
    if not ((errors >= 0) & (errors <= chances + 1e-6) & (chances < _MOST_TALLIED)).all():
        raise ValueError("its tallies of slips and misreadings are impossible")
    (period,) = checked_array(saved["period"], like["period"], 1).tolist()
    if not 0 <= period <= LONGEST_PERIOD:
        raise ValueError(f"its doors' period is not from 0 to {LONGEST_PERIOD}")
    return Knowledge(charts, tallies.copy(), period)
