"""Maps as the mapper keeps them, and how it tells that two are of the same maze."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from measures.checks import Floats

from .geometry import DOOR, HEADINGS, KINDS, UNKNOWN, Cells, Pose

MOST_CHARTS = 64
_MISTAKES = 0.01  # The share of cells in which two maps of one maze may differ.
_CONVINCING, _CLEAR_LEAD = 30.0, 6.0  # In nats.


class Chart(NamedTuple):
    """A map, and the pose in which the agent last stood on it."""

    cells: Cells
    pose: Pose

    @property
    def size(self) -> int:
        return int(np.count_nonzero(self.cells != UNKNOWN))

    def trimmed(self) -> "Chart":
        """Without the rows and columns around it of which nothing is known."""
        rows, columns = (np.flatnonzero((self.cells != UNKNOWN).any(axis)) for axis in (1, 0))
        row, column, heading = self.pose
        cells = self.cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        return Chart(cells.copy(), (row - int(rows[0]), column - int(columns[0]), heading))

    def turned(self, quarters: int) -> "Chart":
        """The same chart, turned anticlockwise."""
        cells, (row, column, heading) = self
        for _ in range(quarters):
            row, column, cells = cells.shape[1] - 1 - column, row, np.rot90(cells)
        return Chart(cells, (row, column, (heading - quarters) % HEADINGS))


class Overlap(NamedTuple):
    """Counts of the cells that two charts both know."""

    same: int
    differing: int
    """A door passes for another kind until it is seen both ways, so it differs from none."""


class Fit(NamedTuple):
    """One way to lay a piece on one of the charts."""

    log_odds: float
    number: int
    chart: Chart
    """That chart, turned to lie as the piece does, and with the piece's pose."""


def overlap(one: Chart, other: Chart) -> Overlap:
    """How two charts compare when their poses are made to coincide."""
    other = other.turned((other.pose[2] - one.pose[2]) % HEADINGS)
    known = np.argwhere(one.cells != UNKNOWN)
    there = known - one.pose[:2] + other.pose[:2]
    inside = ((there >= 0) & (there < other.cells.shape)).all(axis=1)
    ours, theirs = one.cells[tuple(known[inside].T)], other.cells[tuple(there[inside].T)]
    comparable = (theirs != UNKNOWN) & (theirs != DOOR) & (ours != DOOR)
    return Overlap(int((ours == theirs).sum()), int((comparable & (ours != theirs)).sum()))


def recognise(piece: Chart, charts: list[Chart]) -> Fit | None:
    """Where this piece lies on the charts, if that is beyond doubt."""
    fits = _fits(piece, charts)
    if not fits:
        return None
    best = fits[0]
    if best.log_odds < _CONVINCING and overlap(piece, best.chart).same < best.chart.size:
        return None
    # A symmetric maze fits in several ways, and any will do if they all tell the same.
    rivals = [fit.chart for fit in fits[1:] if fit.log_odds > best.log_odds - _CLEAR_LEAD]
    return None if any(overlap(best.chart, rival).differing for rival in rivals) else best


def with_chart(charts: list[Chart], new: Chart) -> list[Chart]:
    """The charts and a new one, unless it adds nothing. Past the limit, the smallest goes."""
    if any(overlap(new, fit.chart).same == new.size for fit in _fits(new, charts)[:1]):
        return charts
    charts = [*charts, new]
    while len(charts) > MOST_CHARTS:
        del charts[int(np.argmin([chart.size for chart in charts]))]
    return charts


def _fits(piece: Chart, charts: list[Chart]) -> list[Fit]:
    """The two best fits to each chart in each rotation, best first."""
    fits = []
    for number, chart in enumerate(charts):
        for quarters in range(HEADINGS):
            cells = chart.turned(quarters).cells
            odds = _log_odds(piece, cells)
            for _ in range(2):
                row, column = divmod(int(odds.argmax()), odds.shape[1])
                placed = Chart(cells, (row, column, piece.pose[2]))
                fits.append(Fit(odds[row, column], number, placed))
                odds[row, column] = -np.inf
    return sorted((fit for fit in fits if fit.log_odds > 0), key=lambda fit: -fit.log_odds)


def _log_odds(piece: Chart, cells: Cells) -> Floats:
    """[row, column]: with the piece's pose here, how much better than chance the cells fit it."""
    kinds = np.arange(DOOR)[:, None, None]
    counts = np.bincount(cells[cells != UNKNOWN], minlength=KINDS)[kinds] + 1
    odds = np.log(np.where(cells == kinds, counts.sum() / counts, _MISTAKES))
    odds *= (cells != UNKNOWN) & (cells != DOOR)
    shape = [fft.next_fast_len(int(n), real=True) for n in np.add(cells.shape, piece.cells.shape)]
    spectrum = fft.rfft2(odds, shape) * fft.rfft2(piece.cells[::-1, ::-1] == kinds, shape)
    top, left = np.subtract(piece.cells.shape, piece.pose[:2]) - 1
    sums = fft.irfft2(spectrum.sum(axis=0), shape)[top:, left:][: len(cells), : cells.shape[1]]
    return np.where(cells == UNKNOWN, -np.inf, sums.round(6))  # Rounded, so that ties stay ties.
