"""Writing a file so that it is either whole or not there, and leaving nothing else behind."""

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

from .inputs import note_output

# One folder holds all of a user's unfinished writes, so finding them needs no listing of results.
_UNFINISHED = ".partial-mazeworld" + ("" if sys.platform == "win32" else f"-{os.getuid()}")
_LOCK = ".writer"
_HOST = f"{platform.node()}\n".encode()
_SECONDS_IN_A_DAY = 86_400


@contextmanager
def writing(path: str | os.PathLike[str], *, overwrite: bool = False) -> Iterator[Path]:
    """Give a scratch path with the same name, and move it to `path` if the block succeeds."""
    path = Path(path)
    note_output(path)
    if path.exists() and not overwrite:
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
    """A hidden folder inside `folder` that lasts for the block. Those of killed writers go first.

    `tempfile` will not do: on Windows it retries almost for ever where it may not write.
    """
    scratch = folder / _UNFINISHED / secrets.token_hex(6)
    for other in _unfinished_in(folder):
        with suppress(OSError):
            _remove_if_abandoned(other)
    try:
        _make(scratch)
        with (scratch / _LOCK).open("xb", buffering=0) as lock:
            with suppress(OSError):  # Where nothing can be locked, nothing is ever cleared.
                _hold(lock)
            lock.write(_HOST)
            yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        with suppress(OSError):  # Another writer is still at work.
            scratch.parent.rmdir()


def _unfinished_in(folder: Path) -> list[Path]:
    try:
        return list((folder / _UNFINISHED).iterdir())
    except OSError:
        return []


def _make(scratch: Path) -> None:
    """A writer that finishes may remove the shared parent just as this one makes it."""
    for _ in range(100):
        with suppress(FileNotFoundError, FileExistsError):
            return scratch.mkdir(parents=True)
    return scratch.mkdir(parents=True)


def _remove_if_abandoned(scratch: Path) -> None:
    """Raises OSError if the writer lives, or if this is no writer's folder."""
    path = scratch / _LOCK
    with path.open("r+b") as lock:
        # A network drive may not show another machine's locks, so its writers get a day.
        if lock.read() != _HOST and time.time() - path.stat().st_mtime < _SECONDS_IN_A_DAY:
            return
        _hold(lock)
    path.unlink()
    shutil.rmtree(scratch)


def _hold(lock: IO[bytes]) -> None:
    """Until it is closed or the process dies. On Windows an open file cannot be deleted anyway."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
