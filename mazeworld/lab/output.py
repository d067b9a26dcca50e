"""Result folders, and the CSV and JSON files that go into them."""

import csv
import json
import math
import os
import platform
import tempfile
from collections.abc import Callable, Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..atomic import writing

FolderPath = str | os.PathLike[str]

_ROWS_AT_ONCE = 50_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def prepare_folder(folder: FolderPath, names: Iterable[str], *, overwrite: bool = False) -> Path:
    """Make sure that files with these names can be saved. Call it before the work, not after."""
    folder = Path(folder)
    if folder.is_file():
        raise NotADirectoryError(f"{folder} is a file; results need a folder")
    taken = [name for name in names if (folder / name).exists()]
    if taken and not overwrite:
        raise FileExistsError(
            f"{folder} already holds results ({taken[0]}); choose another folder, "
            "or pass --overwrite (in Python, overwrite=True)"
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"?")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from None
    return folder


def to_json(value: Any, indent: int | None = 2) -> str:
    """Strict JSON: NumPy values become plain ones, and NaN and infinity become null."""
    return json.dumps(_plain(value), indent=indent, allow_nan=False)


def write_json(path: Path, value: Any) -> None:
    """Write or replace a JSON file."""
    with writing(path, overwrite=True) as scratch:
        scratch.write_text(to_json(value) + "\n", encoding="utf-8")


def write_csv(
    path: Path, columns: Mapping[str, ArrayLike], progress: Callable[[int, int], None] | None = None
) -> None:
    """Write or replace a CSV file. NaN is an empty cell, and no text can act as a formula."""
    arrays = [np.asarray(column) for column in columns.values()]
    with (
        writing(path, overwrite=True) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        for start in range(0, len(arrays[0]), _ROWS_AT_ONCE):
            cells = [_cells(array[start : start + _ROWS_AT_ONCE]) for array in arrays]
            writer.writerows(zip(*cells, strict=True))
            if progress:
                progress(start + len(cells[0]), len(arrays[0]))


def versions(*more: str) -> dict[str, str]:
    """The versions of Python and of the packages that a result depends on."""
    packages = ("mazeworld", "gymnasium", "numba", "numpy", "scipy", *more)
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


def _cells(column: np.ndarray) -> list[Any]:
    if column.dtype.kind == "f":
        return np.where(np.isnan(column), "", column.astype(object)).tolist()
    if column.dtype.kind == "U":
        return [f"'{t}" if t.startswith(_FORMULA_STARTS) else t for t in column.tolist()]
    return column.tolist()


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value
