"""The file in which an agent is saved: NumPy's .npz with a JSON header, and no pickles."""

import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from measures.atomic import atomic_write

FORMATS = {"maze agent": 2, "Cid": 1}
"""The format that is written, for each kind. A later one only adds to what can be stored."""
FilePath = str | os.PathLike[str]


def write_archive(
    path: FilePath,
    kind: str,
    settings: Mapping[str, Any],
    arrays: Mapping[str, np.ndarray],
    *,
    overwrite: bool = False,
) -> None:
    """Save atomically: a failure leaves whatever was at `path` as it was."""
    header = json.dumps({"format": FORMATS[kind], "kind": kind, "settings": settings})
    contents: dict[str, Any] = {"header": np.array(header), **arrays}
    with atomic_write(path, overwrite=overwrite) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **contents)


def read_archive(path: FilePath, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The settings and the arrays that `write_archive` saved."""
    with Path(path).open("rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = json.loads(str(arrays.pop("header")))
            version, found, settings = header["format"], header["kind"], header["settings"]
        except _DAMAGE:
            raise ValueError(f"{path} is damaged, or is not a saved {kind}") from None
    if found != kind:
        raise ValueError(f"{path} holds a saved {found}, not a saved {kind}")
    if version not in range(1, FORMATS[kind] + 1):
        raise ValueError(
            f"{path} has format {version}, and this mazeworld reads up to format {FORMATS[kind]}"
        )
    return settings, arrays


# RuntimeError covers what zipfile raises for flags and methods that a damaged header names.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)
