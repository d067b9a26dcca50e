"""Saves a maze so that it reads back the same."""

import json
from os import PathLike
from pathlib import Path

from .._base.inputs import writing
from .cells import CELL_SYMBOLS, DOOR, REWARD, Grid, Pose, text_of

FORMAT, FORMAT_WITH_DOORS = 1, 2
PICTURE_SUFFIXES = (
    ".png",
    ".gif",
    ".bmp",
    ".jpg",
    ".jpeg",
    ".webp",
    ".tif",
    ".tiff",
    ".pbm",
    ".pgm",
    ".ppm",
)


def write_file(
    grid: Grid, starts: tuple[Pose, ...], path: str | PathLike[str], *, overwrite: bool = False
) -> None:
    suffix = Path(path).suffix.lower()
    if suffix == ".npy":
        raise ValueError("an array cannot hold the start; save the maze as .txt, .csv or .json")
    if suffix in PICTURE_SUFFIXES:
        raise ValueError(
            "save the maze as .txt, .csv or .json; `mazeworld show --out` draws a picture of it"
        )
    if suffix == ".json":
        text = json_of(grid, starts)
    else:
        _check_that_arrows_hide_nothing(grid, starts)
        text = text_of(grid, starts)
        if suffix == ".csv":
            digits = text.translate(str.maketrans(CELL_SYMBOLS, "012D"))
            text = "\n".join(",".join(row) + "," * (len(row) == 1) for row in digits.split("\n"))
    with writing(path, overwrite=overwrite) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def json_of(grid: Grid, starts: tuple[Pose, ...]) -> str:
    number = FORMAT_WITH_DOORS if (grid == DOOR).any() else FORMAT
    document = {"format": number, "grid": text_of(grid).split("\n"), "starts": starts}
    return json.dumps(document, indent=2)


def _check_that_arrows_hide_nothing(grid: Grid, starts: tuple[Pose, ...]) -> None:
    taken = set()
    for row, column, _ in starts:
        if (row, column) in taken or grid[row, column] in (REWARD, DOOR):
            hidden = "a door" if grid[row, column] == DOOR else "a reward"
            other = "another start" if (row, column) in taken else hidden
            raise ValueError(
                f"the start at {(row, column)} shares its cell with {other}, which one symbol "
                "cannot show; move it, or save the maze as .json"
            )
        taken.add((row, column))
