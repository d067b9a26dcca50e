"""Reads mazes from pictures: it finds the grid of cells, and treats colour names as symbols."""

import warnings
from itertools import product
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageOps

from ..._base import palette
from ..maze import check_size
from .symbols import PICTURE, Alphabet, Codes, Meanings, ask_for_legend

Colors = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Centers = tuple[Indices, Indices]
"""The pixel rows and the pixel columns that run through the middles of the cells."""

BLACK, WHITE, GREY = 0, 1, 2

_SMALLEST_BLURRED_CELL = 5
_SMALL_PICTURE = 64
_TOLERANCES = (1 / 12, 1 / 6)  # How far an edge may be off, in cells. A close fit is sought first.

MAX_PIXELS = 8192 * 8192

_FORMATS = ("PNG", "GIF", "BMP", "JPEG", "WEBP", "TIFF", "PPM")
_NAMES = np.array(
    ["black", "white", "grey", "red", "orange", "yellow", "green", "cyan", "blue", "purple"], object
)
_HUES = (0, 30, 60, 120, 180, 230, 300)  # In degrees, for the names from "red" on.
_LEAST_CHROMA = 70
_MOST_FLAT_COLORS = 16


def read_picture(path: Path, legend: Meanings) -> Codes:
    """Read a picture in which black is wall and white is floor, unless the legend differs."""
    picture = _open(path)
    corner = np.asarray(picture.crop((0, 0, 1, 1)), dtype=int)
    if np.abs(corner - ImageColor.getrgb(palette.WALL)).max() <= 6:
        raise ValueError(
            "mazeworld drew this picture to be looked at, and cannot read a maze back from it.\n"
            "Save the maze itself as .txt, .csv or .json"
        )
    colors, dark = _colors(picture)
    if colors.min() == colors.max():
        raise ValueError(f"the picture is all {_NAMES[colors[0, 0]]}; draw black walls on white")
    cells = _find_cells(colors, dark, is_flat=picture.getcolors(_MOST_FLAT_COLORS) is not None)
    check_size(*cells.shape)
    alphabet = Alphabet(PICTURE, legend)
    if not alphabet.is_in_legend("white") and _may_have_white_walls(cells):
        raise ValueError(
            "white runs around this maze, so it may be the walls, the floor or a margin.\n"
            f"Crop a margin off, or else {ask_for_legend(PICTURE)}"
        )
    locate = "row {0}, column {1} of the picture's cells (counting from 0)".format
    return alphabet.encode(_NAMES[cells].tolist(), locate)


def _open(path: Path) -> Image.Image:
    """The picture in RGB, the right way up, on white paper."""
    too_large = ValueError(f"a picture may have up to {MAX_PIXELS:,} pixels, such as 8192 x 8192")
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            picture = Image.open(file, formats=_FORMATS)
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            layer = (ImageOps.exif_transpose(picture) or picture).convert("RGBA")
        except Image.DecompressionBombError:
            raise too_large from None
        except (OSError, SyntaxError, ValueError):
            raise ValueError("this is no picture, or it is damaged or cut short") from None
    paper = Image.new("RGB", layer.size, "white")
    paper.paste(layer, mask=layer)
    return paper


def _colors(picture: Image.Image) -> tuple[Colors, Mask]:
    """For each pixel, its index in `_NAMES`, and whether it is nearest to black."""
    red, green, blue = (np.asarray(band) for band in picture.split())
    light = np.maximum(np.maximum(red, green), blue)
    is_plain = light - np.minimum(np.minimum(red, green), blue) < _LEAST_CHROMA
    levels = np.arange(256)
    shades = np.select([levels < 90, levels > 180], [BLACK, WHITE], GREY).astype(np.uint8)
    turn = np.abs(levels[:, None] * 360 / 256 - _HUES)
    hues = (GREY + 1 + np.minimum(turn, 360 - turn).argmin(axis=1)).astype(np.uint8)
    hue = np.asarray(picture.convert("HSV").getchannel("H"))
    return np.where(is_plain, shades[light], hues[hue]), is_plain & (light < 128)


def _may_have_white_walls(cells: Colors) -> bool:
    """Whether the edge is white, but for the two ends of one black route, and black just inside."""
    if min(cells.shape) < 4 or np.mean(_outline(cells[1:-1, 1:-1]) == BLACK) <= 0.6:
        return False
    from scipy import ndimage

    gaps = np.count_nonzero(_outline(cells) == BLACK)
    return bool(gaps == 0 or (gaps <= 2 and ndimage.label(cells != WHITE)[1] == 1))


def _find_cells(colors: Colors, dark: Mask, *, is_flat: bool) -> Colors:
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


def _outline(cells: np.ndarray) -> np.ndarray:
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
    if not len(rows) or _outline(drawn).any():
        return None
    box = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    return box if _outline(drawn[box]).mean() > 0.75 and not dark[box].all() else None


def _edges(pixels: np.ndarray) -> list[Indices]:
    """For rows and then columns: the two ends, and each place where something changes."""
    return [
        np.flatnonzero(np.r_[True, (lines[1:] != lines[:-1]).any(axis=1), True])
        for lines in (pixels, pixels.T)
    ]


def _between_thin_walls(dark: Mask) -> Centers | None:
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


def _blurred_squares(pixels: np.ndarray) -> Centers | None:
    """The largest squares whose sides are near every edge, as after scaling or compression."""
    (height, width), (down, across) = pixels.shape, _edges(pixels)
    for tolerance, count in product(_TOLERANCES, range(2, width // _SMALLEST_BLURRED_CELL + 1)):
        rows = _middles(down, round(count * height / width), tolerance)
        columns = _middles(across, count, tolerance)
        if rows is None or columns is None:
            continue
        # Lines much thinner than a square lie near its sides too, but are missed in its middle.
        sampled, whole = np.mean(pixels[np.ix_(rows, columns)] == 0), np.mean(pixels == 0)
        if abs(sampled - whole) < 0.2 * min(whole, 1 - whole):
            return rows, columns
    return None


def _middles(edges: Indices, count: int, tolerance: float) -> Indices | None:
    """The middles of `count` equal parts, if every edge is near the end of one."""
    pitch = edges[-1] / max(count, 1)
    if np.abs(edges - np.round(edges / pitch) * pitch).max() > max(1, pitch * tolerance):
        return None
    return np.arange(pitch / 2, edges[-1], pitch).astype(np.intp)


def _misses_no_mark(colors: Colors, grid: Centers) -> bool:
    """Whether each colour that covers a twentieth of a cell is seen in the middle of one."""
    cells = colors[np.ix_(*grid)]
    missed = set(range(GREY + 1, int(colors.max()) + 1)) - set(np.unique(cells).tolist())
    return all(np.mean(colors == color) * cells.size < 0.05 for color in missed)
