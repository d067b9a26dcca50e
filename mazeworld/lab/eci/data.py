"""The experiment's examples: MNIST, which is checked and can be downloaded, or small digits."""

import gzip
import hashlib
import logging
import math
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.atomic import scratch_folder
from measures.checks import require

from ..report.output import FolderPath, prepare_folder
from ..report.progress import Progress

CLASSES = 10
KNOWN_CLASSES = 6
"""The hard test trains on the digits below this one, and holds the others out."""
TUNING_EXAMPLES = 100
NOISE_IMAGES = 1000

Images = NDArray[np.float32]
"""Shape (examples, 1, side, side)."""


@dataclass(frozen=True)
class Examples:
    """Images with their labels."""

    images: Images
    labels: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: slice | np.ndarray) -> "Examples":
        return Examples(self.images[which], self.labels[which])


@dataclass(frozen=True)
class EciData:
    """Pixels are standardised by the mean and spread of `train`; `noise` is N(0, 1) as it is."""

    name: str
    target_name: str
    epochs: int
    train: Examples
    known_train: Examples
    """The training set of the hard test."""
    tuning: Examples
    test: Examples
    target: Examples
    noise: Images


def load(folder: FolderPath | None, rng: np.random.Generator) -> EciData:
    """MNIST and Fashion-MNIST from a folder, or without one, the digits and their transposes."""
    if folder is None:
        from sklearn.datasets import load_digits

        digits = load_digits()
        shuffled = Examples(digits.images, digits.target)[rng.permutation(len(digits.target))]
        pool, test = shuffled[: 1000 + TUNING_EXAMPLES], shuffled[1000 + TUNING_EXAMPLES :]
        target = Examples(test.images.swapaxes(1, 2), test.labels)
        # A fifth of the paper's examples for five times its epochs: as many updates.
        name, target_name, size, epochs = "digits", "transposed", 1000, 15
    else:
        arrays: dict[str, np.ndarray] = read_mnist(folder)
        pool, test, target = (
            Examples(arrays[f"{part}_images"], arrays[f"{part}_labels"])
            for part in ("train", "test", "fashion")
        )
        pool = pool[rng.permutation(len(pool))]
        name, target_name, size, epochs = "mnist", "fashion", 5000, 3

    tuning, pool = pool[:TUNING_EXAMPLES], pool[TUNING_EXAMPLES:]
    train, known_train = pool[:size], pool[pool.labels < KNOWN_CLASSES][:size]
    mean, spread = float(train.images.mean()), float(train.images.std())

    def scaled(raw: Examples) -> Examples:
        pixels = raw.images[:, None].astype(np.float32, order="C")
        return Examples((pixels - mean) / spread, raw.labels.astype(np.int64))

    return EciData(
        name,
        target_name,
        epochs,
        train=scaled(train),
        known_train=scaled(known_train),
        tuning=scaled(tuning),
        test=scaled(test),
        target=scaled(target),
        noise=rng.standard_normal((NOISE_IMAGES, 1, *test.images.shape[1:]), dtype=np.float32),
    )


class IdxFile(NamedTuple):
    """A standard file in the IDX format, with its hashes."""

    name: str
    shape: tuple[int, ...]
    packed_md5: str
    md5: str
    """The hash of the unpacked bytes, as copies of a file may differ in their gzip headers."""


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
    """Download the files of MNIST and Fashion-MNIST that a folder does not have yet.

    Args:
        folder: Where they go. By default, the user's cache.
        mirror: The address of a folder that holds `mnist/` and `fashion-mnist/`.
        progress: Called with the number of files done and the number in all.

    Returns:
        The folder, which `run_eci` takes as `data`.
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
