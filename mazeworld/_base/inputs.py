"""One rule for every command and result: a job never writes over a file that it reads.

Readers call `note_input`, and writers call `note_output` before the work begins. Whichever comes
second refuses. Outside a `protecting_inputs` block, both do nothing.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from os import PathLike
from pathlib import Path

from measures.atomic import atomic_write

# The job's inputs, and the existing files that it means to replace.
_files: ContextVar[tuple[set[Path], set[Path]] | None] = ContextVar("files", default=None)


@contextmanager
def protecting_inputs(inputs: Iterable[Path] = ()) -> Iterator[None]:
    """Make the block one job, or part of the job that is running. It also serves as a decorator.

    Args:
        inputs: Files that were read earlier, such as those that a result was computed from.
    """
    token = _files.set(_files.get() or (set(), set()))
    try:
        for path in inputs:
            note_input(path)
        yield
    finally:
        _files.reset(token)


def inputs_so_far() -> frozenset[Path]:
    """The files that the job has read. A result keeps them, to protect them when it is saved."""
    return frozenset(files[0] if (files := _files.get()) else ())


def note_input(path: Path) -> None:
    """Record that the job reads this file, and raise ValueError if it also means to replace it."""
    if (files := _files.get()) and path.exists():
        _add(path, files[0], others=files[1])


def note_output(path: Path) -> None:
    """Record that the job will write this file, and raise ValueError if it has read it."""
    if (files := _files.get()) and path.exists():
        _add(path, files[1], others=files[0])


def _add(path: Path, files: set[Path], others: set[Path]) -> None:
    if any(other.exists() and path.samefile(other) for other in others):
        raise ValueError(f"{path} is an input, and saving would replace it; save somewhere else")
    files.add(path.resolve())


def writing(path: str | PathLike[str], *, overwrite: bool = False) -> AbstractContextManager[Path]:
    """Like `measures.atomic.atomic_write`, but refuse to replace an input of the running job."""
    note_output(Path(path))
    return atomic_write(path, overwrite=overwrite)
