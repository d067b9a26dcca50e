"""The standard MNIST and Fashion-MNIST files: checking, reading and downloading them."""

import gzip
import hashlib
import logging
import math
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.atomic import scratch_folder
from measures.checks import require

from ..report.output import FolderPath, prepare_folder
from ..report.progress import Progress


class IdxFile(NamedTuple):
    """An array of bytes in the IDX format, known by its hashes."""

    name: str
    shape: tuple[int, ...]
    packed_md5: str
    md5: str
    """Of the unpacked bytes: honest copies of a file differ in their gzip headers."""


FILES = {
    "train_images": IdxFile(
        "mnist/train-images-idx3-ubyte.gz",
        (60_000, 28, 28),
        "f68b3c2dcbeaaa9fbdd348bbdeb94873",
        "6bbc9ace898e44ae57da46a324031adb",
    ),
    "train_labels": IdxFile(
        "mnist/train-labels-idx1-ubyte.gz",
        (60_000,),
        "d53e105ee54ea40749a09fcbcd1e9432",
        "a25bea736e30d166cdddb491f175f624",
    ),
    "test_images": IdxFile(
        "mnist/t10k-images-idx3-ubyte.gz",
        (10_000, 28, 28),
        "9fb629c4189551a2d022fa330f9573f3",
        "2646ac647ad5339dbf082846283269ea",
    ),
    "test_labels": IdxFile(
        "mnist/t10k-labels-idx1-ubyte.gz",
        (10_000,),
        "ec29112dd5afa0611ce80d1b7f02629c",
        "27ae3e4e09519cfbb04c329615203637",
    ),
    "fashion_images": IdxFile(
        "fashion-mnist/t10k-images-idx3-ubyte.gz",
        (10_000, 28, 28),
        "bef4ecab320f06d8554ea6380940ec79",
        "8181f5470baa50b63fa0f6fddb340f0a",
    ),
    "fashion_labels": IdxFile(
        "fashion-mnist/t10k-labels-idx1-ubyte.gz",
        (10_000,),
        "bb300cfdad3c16e7a12a480ee83cd310",
        "15d484375f8d13e6eb1aabb0c3f46965",
    ),
}

SITES = {
    "mnist": "https://ossci-datasets.s3.amazonaws.com/mnist",
    "fashion-mnist": "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
}


def read_mnist(folder: FolderPath) -> dict[str, NDArray[np.uint8]]:
    """The array in each of `FILES`. A file may be unpacked, if its name has lost the `.gz`."""
    return {key: _read(Path(folder), file) for key, file in FILES.items()}


def download_mnist(
    folder: FolderPath | None = None, mirror: str | None = None, progress: Progress | None = None
) -> Path:
    """Fetch the files that `folder` lacks, by default into the user's cache, and return it.

    A `mirror` is the address of a folder that holds `mnist/` and `fashion-mnist/`.
    """
    require("pooch", "pooch")
    import pooch

    folder = Path(pooch.os_cache("mazeworld") if folder is None else folder)
    missing = [file for file in FILES.values() if not _find(folder, file)]
    for done, file in enumerate(missing, 1):
        dataset, name = file.name.split("/")
        url = f"{mirror.rstrip('/')}/{file.name}" if mirror else f"{SITES[dataset]}/{name}"
        _fetch(url, file.packed_md5, prepare_folder(folder / dataset, []) / name)
        if progress:
            progress(done, len(missing))
    return folder


def _fetch(url: str, md5: str, path: Path) -> None:
    import pooch

    if not url.startswith(("http://", "https://")):
        raise ValueError(f"a mirror's address must start with http:// or https://, unlike {url}")
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        with scratch_folder(path.parent) as scratch:
            Path(pooch.retrieve(url, f"md5:{md5}", path.name, scratch)).replace(path)
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP {status}" if status else error.strerror or type(error).__name__
        raise OSError(f"could not download {url} ({cause}); try again, or try --mirror") from None
    except ValueError:
        raise ValueError(f"{url} is not the standard file: its MD5 is not {md5}") from None
    finally:
        logger.setLevel(level)


def _find(folder: Path, file: IdxFile) -> Path | None:
    packed = folder / file.name
    return next((path for path in (packed, packed.with_suffix("")) if path.exists()), None)


def _read(folder: Path, file: IdxFile) -> NDArray[np.uint8]:
    path = _find(folder, file)
    if path is None:
        raise FileNotFoundError(
            f"{folder / file.name} is missing; give the folder that holds mnist/ and "
            "fashion-mnist/, or add --download"
        )
    header = 4 + 4 * len(file.shape)
    size = header + math.prod(file.shape)
    fix = "replace it, or delete it and add --download"
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            content = stream.read(size + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"{path} is cut short or damaged ({error}); {fix}") from None
    if hashlib.md5(content, usedforsecurity=False).hexdigest() != file.md5:
        fault = "it is too short" if len(content) < size else "its content differs"
        raise ValueError(f"{path} is not the standard {file.name}: {fault}; {fix}")
    return np.frombuffer(content, np.uint8, offset=header).reshape(file.shape)
