"""Finds the grid of cells in a picture's pixels."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

Colors = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Places = NDArray[np.intp]
Grid = tuple[Places, Places]
"""The pixel rows and the pixel columns that run through the middles of the cells."""

BLACK, WHITE, GREY = 0, 1, 2

_SMALLEST_BLURRED_CELL = 5
_SMALL_PICTURE = 64
_SLACKS = (1 / 12, 1 / 6)  # How far an edge may be off, in cells. A close fit is sought first.


def find_cells(colors: Colors, dark: Mask, *, is_flat: bool) -> Colors:
    """The colour of each cell. `is_flat` says that the picture has few colours, and so no blur."""
    if box := _inside_margin(colors, dark):
        cells = _cells(colors[box], dark[box], is_flat)
        # A margin that is one cell wide may be part of the maze.
        pitch = colors[box].shape[0] / len(cells)
        margins = np.subtract(colors.shape, colors[box].shape) / 2
        if np.abs(margins - pitch).max() > pitch / 5:
            return cells
        return np.pad(cells, 1, constant_values=WHITE)
    return _cells(colors, dark, is_flat)


def outline(cells: np.ndarray) -> np.ndarray:
    return np.concatenate([cells[0], cells[-1], cells[1:-1, 0], cells[1:-1, -1]])


def _cells(colors: Colors, dark: Mask, is_flat: bool) -> Colors:
    sharp = np.where(colors > GREY, colors, ~dark)
    edges = _edges(colors if is_flat else sharp)
    runs = np.concatenate([np.diff(each) for each in edges])
    side = int(np.gcd.reduce(runs))
    is_small = is_flat and max(colors.shape) <= _SMALL_PICTURE

    grid = _between_thin_walls(dark)
    is_fine = (is_small or side > 1) and runs.min() < _SMALLEST_BLURRED_CELL
    if not grid and side < _SMALLEST_BLURRED_CELL and not is_fine:
        grid = _blurred_squares(sharp) or _blurred_squares(dark)
    if not grid and side > 1:
        return colors[side // 2 :: side, side // 2 :: side]
    if grid and _misses_no_mark(colors, grid):
        return colors[np.ix_(*grid)]
    if not grid and (is_small or (is_flat and runs.min() == 1)):
        return colors
    raise ValueError(
        "no grid of cells fits this picture.\nCrop it to the maze, without axes or text, "
        "and draw every cell as a square of one colour"
    )


def _inside_margin(colors: Colors, dark: Mask) -> tuple[slice, slice] | None:
    """The part within a white margin, if a wall runs around that part."""
    drawn = dark | (colors > GREY)
    rows, columns = (np.flatnonzero(drawn.any(axis=axis)) for axis in (1, 0))
    if not len(rows) or outline(drawn).any():
        return None
    box = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    return box if outline(drawn[box]).mean() > 0.75 and not dark[box].all() else None


def _edges(pixels: np.ndarray) -> list[Places]:
    """For rows and then columns: the two ends, and each place where something changes."""
    return [
        np.flatnonzero(np.r_[True, (lines[1:] != lines[:-1]).any(axis=1), True])
        for lines in (pixels, pixels.T)
    ]


def _between_thin_walls(dark: Mask) -> Grid | None:
    """Walls drawn as lines between wide cells. Each line becomes a row or column of cells."""
    edges = _edges(dark)
    runs = [np.diff(each) for each in edges]
    if any(len(each) < 5 or len(each) % 2 == 0 for each in runs):
        return None
    thin, wide = (np.concatenate([each[first::2] for each in runs]) for first in (0, 1))
    if max(np.ptp(thin), np.ptp(wide)) > 1 or wide.min() <= thin.max() + 1:
        return None
    if wide.min() < 4 * thin.max() and not (wide % thin[0]).any():
        return None  # Passages that are two or three cells wide.
    rows, columns = ((each[:-1] + each[1:]) // 2 for each in edges)
    if dark[rows[::2]].all() and dark[:, columns[::2]].all():
        return rows[1::2], columns[1::2]  # No line has a gap, so this is squared paper.
    return rows, columns


def _blurred_squares(pixels: np.ndarray) -> Grid | None:
    """The largest squares whose sides are near every edge, as after scaling or compression."""
    (height, width), (down, across) = pixels.shape, _edges(pixels)
    for slack, count in product(_SLACKS, range(2, width // _SMALLEST_BLURRED_CELL + 1)):
        rows = _middles(down, round(count * height / width), slack)
        columns = _middles(across, count, slack)
        if rows is None or columns is None:
            continue
        # Lines much thinner than a square lie near its sides too, but are missed in its middle.
        sampled, whole = np.mean(pixels[np.ix_(rows, columns)] == 0), np.mean(pixels == 0)
        if abs(sampled - whole) < 0.2 * min(whole, 1 - whole):
            return rows, columns
    return None


def _middles(edges: Places, count: int, slack: float) -> Places | None:
    """The middles of `count` equal parts, if every edge is near the end of one."""
    pitch = edges[-1] / max(count, 1)
    if np.abs(edges - np.round(edges / pitch) * pitch).max() > max(1, pitch * slack):
        return None
    return np.arange(pitch / 2, edges[-1], pitch).astype(np.intp)


def _misses_no_mark(colors: Colors, grid: Grid) -> bool:
    """Whether each colour that covers a twentieth of a cell is seen in the middle of one."""
    cells = colors[np.ix_(*grid)]
    missed = set(range(GREY + 1, int(colors.max()) + 1)) - set(np.unique(cells).tolist())
    return all(np.mean(colors == color) * cells.size < 0.05 for color in missed)
