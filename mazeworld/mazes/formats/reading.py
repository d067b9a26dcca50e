"""Settles which form a maze is in, from its content, and hands it to that form's reader."""

import json
import re
from collections import Counter
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.inputs import note_input
from ..maze import Maze
from ..saving import FORMAT, FORMAT_WITH_DOORS, PICTURE_SUFFIXES
from . import drawings, games, pictures, tables
from .symbols import TABLE, TEXT, Alphabet, Meanings, to_maze

MAX_FILE_BYTES = 256 * 2**20


def read_file(path: Path, legend: Meanings) -> Maze:
    """The maze in a file. Errors name the file."""
    note_input(path)
    try:
        if path.suffix.lower() == ".npy":
            return read_rows(_load_array(path), legend, path.stem)
        if path.suffix.lower() in PICTURE_SUFFIXES:
            return to_maze(pictures.read_picture(path, legend), path.stem)
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise ValueError(f"a maze file may have up to {MAX_FILE_BYTES >> 20} MiB")
        return read_string(data.decode("utf-8-sig"), legend, path.stem)
    except UnicodeDecodeError:
        raise ValueError(
            f"{path} is not UTF-8 text. Save text and spreadsheets as UTF-8 text or CSV, "
            "and pictures as .png"
        ) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_string(text: str, legend: Meanings, name: str = "maze") -> Maze:
    """The maze in the content of a file."""
    text = text.removeprefix("\ufeff").replace("\r\r\n", "\n").replace("\r\n", "\n")
    text = text.replace("\r", "\n")
    if "[" not in legend and re.search(r"\[\s*\[", text[:2000]) and text.lstrip()[0] != "{":
        return to_maze(tables.read_lists(text, legend), name)
    if (opening := text.lstrip()[:1]) in ("{", "[") and opening not in legend:
        return _read_json(text, legend, name)
    return to_maze(_read_lines(text.split("\n"), legend), name)


def read_rows(rows: Any, legend: Meanings, name: str = "maze") -> Maze:
    """The maze in an array, a list of lists, or a list of lines."""
    if np.iterable(rows) and all(isinstance(row, str) for row in rows):
        return to_maze(_read_lines([row.rstrip("\r\n") for row in rows], legend), name)
    return to_maze(tables.read_array(rows, legend), name)


def _read_lines(rows: list[str], legend: Meanings) -> NDArray[np.uint8]:
    whole = drawings.Lines(rows)
    lines = whole.after(0)
    if not lines.rows:
        raise ValueError("the maze is empty")
    head = lines.rows[:20]
    if any(map(games.MOVING_AI_SIZE.fullmatch, head)):
        return games.read_moving_ai(lines, legend)
    if any(games.MICROMOUSE_POSTS.match(row) and "---" in row for row in head):
        return games.read_micromouse(lines, legend)
    if any(map(games.MINIGRID_WALL.fullmatch, head[:6])):
        return games.read_minigrid(lines, legend)

    # The last rows show the form best, since titles stand at the top.
    body = drawings.without_title(lines, Alphabet(TEXT, legend))
    tail = [row.strip()[:1000] for row in body.rows[-50:] if row.strip()]
    for separator in "\t;,":
        if separator not in legend and 2 * sum(separator in row for row in tail) >= len(tail):
            return tables.read_table(lines, separator, legend)
    counts = Counter("".join(tail))
    if counts["%"] > counts["#"]:
        return games.read_pacman(lines, legend)
    if counts["#"] < counts["0"] + counts["1"]:
        if re.search(r"\s|\d\.\d", tail[-1]):
            return tables.read_table(lines, " ", legend)
        return drawings.read_text(whole, Alphabet(TABLE, legend))
    return drawings.read_text(whole, Alphabet(TEXT, legend))


def _read_json(text: str, legend: Meanings, name: str) -> Maze:
    """A list of lines, or an object that holds the grid, as `Maze.save` writes."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"the JSON is damaged: {error}") from None
    if isinstance(document, list):
        return read_rows(document, legend, name)
    if document.get("format", FORMAT) not in (FORMAT, FORMAT_WITH_DOORS):
        raise ValueError(
            f"this version of mazeworld reads formats {FORMAT} and {FORMAT_WITH_DOORS}, "
            f"not {document['format']!r}"
        )
    if not isinstance(document.get("grid"), list) or document.keys() - {"format", "grid", "starts"}:
        raise ValueError(
            'a JSON maze is a list of rows, or an object with those as "grid" and optional '
            f'"starts"; this one has the keys {list(document)[:8]}'
        )
    maze = read_rows(document["grid"], legend, name)
    return Maze(maze.grid, document["starts"], name) if "starts" in document else maze


def _load_array(path: Path) -> NDArray[Any]:
    try:  # Mapped, so that a wrong size is refused before it is read. This never unpickles.
        return np.lib.format.open_memmap(path, mode="r")
    except (ValueError, SyntaxError, TokenError, TypeError, OverflowError) as error:
        reason = str(error).partition("\n")[0]
        reason = "its header is damaged" if isinstance(error, SyntaxError | TokenError) else reason
        raise ValueError(f"not a whole .npy array of numbers or text ({reason})") from None
