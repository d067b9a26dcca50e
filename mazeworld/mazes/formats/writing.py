"""Saves a maze so that it reads back the same."""

import json
from os import PathLike
from pathlib import Path

from ..._base.atomic import writing
from ..maze import CELL_SYMBOLS, REWARD, Maze
from .reading import FORMAT


def write_file(maze: Maze, path: str | PathLike[str], *, overwrite: bool = False) -> None:
    suffix = Path(path).suffix.lower()
    if suffix == ".npy":
        raise ValueError("an array cannot hold the start; save the maze as .txt, .csv or .json")
    if suffix == ".json":
        document = {"format": FORMAT, "grid": maze.text([]).split("\n"), "starts": maze.starts}
        text = json.dumps(document, indent=2)
    else:
        _check_that_arrows_hide_nothing(maze)
        text = str(maze)
        if suffix == ".csv":
            digits = text.translate(str.maketrans(CELL_SYMBOLS, "012D"))
            text = "\n".join(",".join(row) + "," * (len(row) == 1) for row in digits.split("\n"))
    with writing(path, overwrite=overwrite) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def _check_that_arrows_hide_nothing(maze: Maze) -> None:
    taken = set()
    for row, column, _ in maze.starts:
        if (row, column) in taken or maze.grid[row, column] == REWARD:
            other = "another start" if (row, column) in taken else "a reward"
            raise ValueError(
                f"the start at {(row, column)} shares its cell with {other}, which one symbol "
                "cannot show; move it, or save the maze as .json"
            )
        taken.add((row, column))
