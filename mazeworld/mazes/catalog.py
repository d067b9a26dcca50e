"""Finds the maze that a user asked for."""

import errno
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.checks import did_you_mean
from . import formats
from .generators import GENERATORS, recipe_for
from .maze import Maze

MazeSource = Maze | str | os.PathLike[str] | NDArray[Any] | Sequence[Sequence[Any]]

# The six mazes of the experiments in Gamez (2021).
BUILT_IN = {
    "t": "....R/##.##/##.##/##.##/##^##",
    "line": "##.##/##.##/##.##/##.##/##^##",
    "u": "...../.#.#./.#R#./.###./..^..",
    "square": "#####/#...#/#.^.#/#...#/#####",
    "s": "....R/.####/...../####./>....",
    "x": "...../.#R#./..#../.#.#./..^..",
}

_FILE_SUFFIX = re.compile(r"[^\W_]\.(?:[a-z]{2,5}|TXT|CSV|JSON|MAP|LAY|NPY)$")


def load_maze(source: MazeSource, legend: formats.Legend = None) -> Maze:
    """The maze that `source` stands for.

    That is a built-in name ("t"), a generator's name ("perfect:21x21:seed=3"), a file, the text of
    a maze (rows split by newlines or "/"), an array, a list of rows, or a Maze. `legend` gives
    symbols other meanings, as {"X": "wall", "O": "empty"} or "X=wall,O=empty".
    """
    meanings = formats.read_legend(legend)
    if isinstance(source, Maze):
        return source
    if isinstance(source, os.PathLike):
        return formats.read_file(Path(source), meanings)
    if isinstance(source, list | tuple):
        return formats.read_rows(source, meanings)
    if hasattr(source, "__array__"):
        return formats.read_rows(np.asarray(source), meanings)
    if not isinstance(source, str):
        raise ValueError(
            f"a maze is a name, a path, text, an array or a Maze, not {type(source).__name__}"
        )
    if (name := source.lower()) in BUILT_IN:
        return _built_in(name)
    if recipe := recipe_for(source):
        return recipe.make(recipe.seed or 0)
    if "\n" in source or "\r" in source or not source.strip():
        return formats.read_string(source, meanings)
    if _is_file(source):
        return formats.read_file(Path(source).expanduser(), meanings)
    if _is_one_line_maze(source, "".join(meanings)):
        return formats.read_string(source.replace("/", "\n"), meanings)
    raise _not_found(source)


def lists_mazes(source: object) -> bool:
    """Whether this is a list of mazes, rather than the rows of one."""
    return isinstance(source, list | tuple) and any(map(_is_whole_maze, source))


@cache
def _built_in(name: str) -> Maze:
    return formats.read_rows(BUILT_IN[name].split("/"), {}, name)


def _is_whole_maze(item: object) -> bool:
    if isinstance(item, str):
        is_name = item.lower() in BUILT_IN or recipe_for(item) is not None
        return is_name or bool(re.search(r"/|\n.", item) or _FILE_SUFFIX.search(item))
    if isinstance(item, list | tuple):
        return bool(item) and isinstance(item[0], list | tuple)
    return isinstance(item, Maze | os.PathLike) or getattr(item, "ndim", 0) == 2


def _is_file(source: str) -> bool:
    # Unlike Path's methods, these answer False for text that could be no file's name.
    path = os.path.expanduser(source)  # noqa: PTH111
    return os.path.exists(path) and not os.path.isdir(path)  # noqa: PTH110, PTH112


def _is_one_line_maze(source: str, legend_symbols: str) -> bool:
    """Whether to read a string that names no file as a maze, and not report it as missing."""
    if _FILE_SUFFIX.search(source) or source in (".", ".."):
        return False
    if any(symbol in source for symbol in "#^<>%[{"):
        return True
    rows = source.split("/")
    is_drawn = set(source.lower()) <= set("/,. 012vsargefb" + legend_symbols.lower())
    is_word = source.isalpha() and not legend_symbols
    return is_drawn and not is_word and len(set(map(len, rows))) == 1


def _not_found(source: str) -> Exception:
    if os.path.isdir(source):  # noqa: PTH112
        return IsADirectoryError(errno.EISDIR, "this is a folder, not a maze file", source)
    if re.search(r"[/\\]|\.[A-Za-z]\w*$", source):
        return FileNotFoundError(errno.ENOENT, "no such maze file", source)
    nearest = did_you_mean(source.partition(":")[0], [*BUILT_IN, *GENERATORS])
    return ValueError(
        f"unknown maze {source[:80]!r}{nearest}\nGive a file, a built-in maze "
        f"({', '.join(BUILT_IN)}) or a generator ({', '.join(GENERATORS)}), like rooms:21x31:seed=3"
    )
