"""Finished maps, and how to find out whether two of them show the same maze."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from measures.checks import Floats

from .geometry import DOOR, HEADINGS, KINDS, UNKNOWN, Cells, Pose

MAX_MAPS = 64
_MISMATCH_RATE = 0.01  # The share of cells in which two maps of one maze may differ.
_MIN_LOG_ODDS, _MIN_LEAD = 30.0, 6.0  # In nats.


class GridMap(NamedTuple):
    """A map's cells, and the agent's last pose on it."""

    cells: Cells
    pose: Pose

    @property
    def size(self) -> int:
        """The number of known cells."""
        return int(np.count_nonzero(self.cells != UNKNOWN))

    def trimmed(self) -> "GridMap":
        """Return the map without its border of unknown rows and columns."""
        rows, columns = (np.flatnonzero((self.cells != UNKNOWN).any(axis)) for axis in (1, 0))
        row, column, heading = self.pose
        cells = self.cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        return GridMap(cells.copy(), (row - int(rows[0]), column - int(columns[0]), heading))

    def turned(self, quarters: int) -> "GridMap":
        """Return the map rotated anticlockwise by `quarters` quarter turns."""
        cells, (row, column, heading) = self
        for _ in range(quarters):
            row, column, cells = cells.shape[1] - 1 - column, row, np.rot90(cells)
        return GridMap(cells, (row, column, (heading - quarters) % HEADINGS))


class Overlap(NamedTuple):
    """Counts of the cells that are known on both of two maps."""

    same: int
    differing: int
    """Doors are left out, because a door looks like another kind until it is seen in both states.
    """


class Alignment(NamedTuple):
    """One way to place a partial map on the stored map with index `number`."""

    log_odds: float
    number: int
    grid: GridMap
    """The stored map, rotated to match the partial map and given its pose."""


def overlap(one: GridMap, other: GridMap) -> Overlap:
    """Compare the maps `one` and `other`, aligned so that their poses coincide."""
    other = other.turned((other.pose[2] - one.pose[2]) % HEADINGS)
    known = np.argwhere(one.cells != UNKNOWN)
    there = known - one.pose[:2] + other.pose[:2]
    inside = ((there >= 0) & (there < other.cells.shape)).all(axis=1)
    ours, theirs = one.cells[tuple(known[inside].T)], other.cells[tuple(there[inside].T)]
    comparable = (theirs != UNKNOWN) & (theirs != DOOR) & (ours != DOOR)
    return Overlap(int((ours == theirs).sum()), int((comparable & (ours != theirs)).sum()))


def best_alignment(piece: GridMap, maps: list[GridMap]) -> Alignment | None:
    """Return where the partial map `piece` lies on one of `maps`, or None if that is unclear."""
    matches = _alignments(piece, maps)
    if not matches:
        return None
    best = matches[0]
    if best.log_odds < _MIN_LOG_ODDS and overlap(piece, best.grid).same < best.grid.size:
        return None
    # A symmetric maze has several alignments. Any of them will do if they all agree.
    rivals = [match.grid for match in matches[1:] if match.log_odds > best.log_odds - _MIN_LEAD]
    return None if any(overlap(best.grid, rival).differing for rival in rivals) else best


def with_map(maps: list[GridMap], new: GridMap) -> list[GridMap]:
    """Return `maps` with `new` added, unless one contains it. Past the limit, drop the smallest."""
    if any(overlap(new, match.grid).same == new.size for match in _alignments(new, maps)[:1]):
        return maps
    maps = [*maps, new]
    while len(maps) > MAX_MAPS:
        del maps[int(np.argmin([grid.size for grid in maps]))]
    return maps


def _alignments(piece: GridMap, maps: list[GridMap]) -> list[Alignment]:
    """Return the two best alignments with each map in each rotation, best first."""
    matches = []
    for number, grid in enumerate(maps):
        for quarters in range(HEADINGS):
            cells = grid.turned(quarters).cells
            odds = _log_odds(piece, cells)
            for _ in range(2):
                row, column = divmod(int(odds.argmax()), odds.shape[1])
                placed = GridMap(cells, (row, column, piece.pose[2]))
                matches.append(Alignment(odds[row, column], number, placed))
                odds[row, column] = -np.inf
    return sorted((m for m in matches if m.log_odds > 0), key=lambda m: -m.log_odds)


def _log_odds(piece: GridMap, cells: Cells) -> Floats:
    """Return the log odds of a match for each position of the piece's pose, shaped like `cells`."""
    kinds = np.arange(DOOR)[:, None, None]
    counts = np.bincount(cells[cells != UNKNOWN], minlength=KINDS)[kinds] + 1
    odds = np.log(np.where(cells == kinds, counts.sum() / counts, _MISMATCH_RATE))
    odds *= (cells != UNKNOWN) & (cells != DOOR)
    shape = [fft.next_fast_len(int(n), real=True) for n in np.add(cells.shape, piece.cells.shape)]
    spectrum = fft.rfft2(odds, shape) * fft.rfft2(piece.cells[::-1, ::-1] == kinds, shape)
    top, left = np.subtract(piece.cells.shape, piece.pose[:2]) - 1
    sums = fft.irfft2(spectrum.sum(axis=0), shape)[top:, left:][: len(cells), : cells.shape[1]]
    return np.where(cells == UNKNOWN, -np.inf, sums.round(6))  # Rounded, so that ties stay ties.
