"""The file in which an agent is saved: NumPy's .npz with a JSON header, and no pickles."""

import io
import json
import os
import secrets
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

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
    path, packed = Path(path), io.BytesIO()
    if path.exists() and not overwrite:
        raise FileExistsError(f"{path} already exists; choose another name, or ask to overwrite")
    np.savez_compressed(packed, **contents)  # So the scratch file lives for one write alone.
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".partial-{zlib.crc32(os.fsencode(path.name)):08x}-"
    scratch = path.with_name(prefix + secrets.token_hex(4))
    try:
        for killed_save in path.parent.glob(f"{prefix}*"):
            killed_save.unlink(missing_ok=True)
        scratch.write_bytes(packed.getbuffer())
        scratch.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        scratch.unlink(missing_ok=True)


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
