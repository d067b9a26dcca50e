"""Mazes in pictures: each cell is read as the name of its colour, and those as any symbols."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageOps

from ..._base import palette
from ..maze import check_size
from .pixel_grids import BLACK, GREY, WHITE, Colors, find_cells, outline
from .symbols import PICTURE, Alphabet, Meanings, ask_for_legend

MAX_PIXELS = 8192 * 8192

_FORMATS = ("PNG", "GIF", "BMP", "JPEG", "WEBP", "TIFF", "PPM")
_HUES = {
    "red": 0,
    "orange": 30,
    "yellow": 60,
    "green": 120,
    "cyan": 180,
    "blue": 230,
    "purple": 300,
}
_NAMES = np.array(["black", "white", "grey", *_HUES], dtype=object)
_LEAST_CHROMA = 70
_MOST_FLAT_COLORS = 16


def read_picture(path: Path, legend: Meanings) -> NDArray[np.uint8]:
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
    cells = find_cells(colors, dark, is_flat=picture.getcolors(_MOST_FLAT_COLORS) is not None)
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


def _colors(picture: Image.Image) -> tuple[Colors, NDArray[np.bool_]]:
    """For each pixel, its place in `_NAMES`, and whether it is nearest to black."""
    red, green, blue = (np.asarray(band) for band in picture.split())
    light = np.maximum(np.maximum(red, green), blue)
    is_plain = light - np.minimum(np.minimum(red, green), blue) < _LEAST_CHROMA
    levels = np.arange(256)
    shades = np.select([levels < 90, levels > 180], [BLACK, WHITE], GREY).astype(np.uint8)
    turn = np.abs(levels[:, None] * 360 / 256 - list(_HUES.values()))
    hues = (GREY + 1 + np.minimum(turn, 360 - turn).argmin(axis=1)).astype(np.uint8)
    hue = np.asarray(picture.convert("HSV").getchannel("H"))
    return np.where(is_plain, shades[light], hues[hue]), is_plain & (light < 128)


def _may_have_white_walls(cells: Colors) -> bool:
    """Whether the edge is white, but for the two ends of one black route, and black just inside."""
    if min(cells.shape) < 4 or np.mean(outline(cells[1:-1, 1:-1]) == BLACK) <= 0.6:
        return False
    from scipy import ndimage

    gaps = np.count_nonzero(outline(cells) == BLACK)
    return bool(gaps == 0 or (gaps <= 2 and ndimage.label(cells != WHITE)[1] == 1))
