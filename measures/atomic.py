"""Atomic file writes: a file is either complete or absent, and no temporary files remain."""

import errno
import os
import platform
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from .checks import flag

# One folder holds all of a user's unfinished writes, so finding them needs no listing of results.
_UNFINISHED = ".partial-mazeworld" + ("" if sys.platform == "win32" else f"-{os.getuid()}")
_LOCK = ".writer"
_HOST = f"{platform.node()}\n".encode()
_SECONDS_IN_A_DAY = 86_400


@contextmanager
def atomic_write(path: str | os.PathLike[str], *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a temporary path to write to, and move that file to `path` if the block succeeds.

    Args:
        path: The destination. Missing folders are created. The temporary file has the same name.
        overwrite: Whether to replace an existing file. Otherwise that raises FileExistsError.
    """
    path = Path(path)
    if not flag(overwrite, "overwrite") and path.exists():
        raise FileExistsError(f"{path} already exists; choose another name, or ask to overwrite")
    if path.parent.is_file():
        raise NotADirectoryError(errno.ENOTDIR, "this is a file, not a folder", str(path.parent))
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with scratch_folder(path.parent) as scratch:
            yield scratch / path.name
            (scratch / path.name).replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


@contextmanager
def scratch_folder(folder: Path) -> Iterator[Path]:
    """Yield a new hidden folder inside `folder`, and delete it when the block ends.

    Folders left by killed processes are deleted first; a lock shows which ones are still in use. We
    avoid `tempfile` because on Windows it retries almost for ever in a read-only folder.
    """
    scratch = folder / _UNFINISHED / secrets.token_hex(6)
    with suppress(OSError):
        for other in list(scratch.parent.iterdir()):
            with suppress(OSError):
                _remove_if_abandoned(other)
    try:
        _make(scratch)
        with (scratch / _LOCK).open("xb", buffering=0) as lock:
            with suppress(OSError):  # Where nothing can be locked, nothing is ever cleared.
                _lock(lock)
            lock.write(_HOST)
            yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):  # Another writer is still at work.
            scratch.parent.rmdir()


def _make(scratch: Path) -> None:
    """Create the folder, retrying because another writer may remove the shared parent."""
    for _ in range(100):
        with suppress(FileNotFoundError, FileExistsError):
            return scratch.mkdir(parents=True)
    return scratch.mkdir(parents=True)


def _remove_if_abandoned(scratch: Path) -> None:
    """Raise OSError if the folder's writer is still running, or if no writer made it."""
    path = scratch / _LOCK
    with path.open("r+b") as lock:
        # A network drive may not show another machine's locks, so its writers get a day.
        if lock.read() != _HOST and time.time() - path.stat().st_mtime < _SECONDS_IN_A_DAY:
            return
        _lock(lock)
    path.unlink()
    shutil.rmtree(scratch)


def _lock(lock: IO[bytes]) -> None:
    """Lock the file until it is closed. Windows needs no lock: it cannot delete an open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
