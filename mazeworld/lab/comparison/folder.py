"""A comparison's folder: whose it is, and which of the files in it are ours."""

import hashlib
import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from ..._base.inputs import note_output
from ..interrupts import interrupts_postponed, stopping_cleanly
from ..report import output
from .design import Design
from .identity import difference, from_format_1, identity_of

FORMAT = 3
DESIGN_FILE, RUNS_FILE = "comparison.json", "runs.jsonl"

_FORMATS = range(1, FORMAT + 1)
_LOCK_FILE = ".comparison.lock"
_REPORTS = (
    *("summary.json", "summary.csv", "runs.csv", "curves.csv", "report.html"),
    *("curves.png", "curves.pdf", "intervals.png", "intervals.pdf"),
)


@contextmanager
def locked(path: output.FolderPath, design: Design) -> Iterator["Folder"]:
    """The folder, for this comparison alone until the block ends."""
    lock = FileLock(output.prepare_folder(path, ()) / _LOCK_FILE)
    with stopping_cleanly():
        try:
            with interrupts_postponed():
                _take(lock, path)
            yield Folder(Path(path), design)
        finally:
            with interrupts_postponed():
                _remove(lock)


def _take(lock: BaseFileLock, path: output.FolderPath) -> None:
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ValueError(
            f"another comparison is running in {path}; wait for it, or choose another folder"
        ) from None


def _remove(lock: BaseFileLock) -> None:
    if lock.is_locked:
        with suppress(OSError):  # On Windows, releasing it removes it.
            Path(lock.lock_file).unlink()
        lock.release()


class Folder:
    """`comparison.json` says what is compared, and has digests of the reports that we wrote."""

    def __init__(self, path: Path, design: Design) -> None:
        self.path, self._design, self._identity = path, design, identity_of(design)
        self._reports = (*_REPORTS, "held_out.csv") if design.held_out else _REPORTS
        self._names = (RUNS_FILE, *self._reports, DESIGN_FILE)
        self._record: dict[str, Any] = {}
        for name in self._names:
            note_output(path / name)

    @property
    def token(self) -> str:
        """Tells this comparison's runs from those of any other."""
        return self._record["token"]

    @property
    def holds_results(self) -> bool:
        return any((self.path / name).exists() for name in self._names)

    def check_empty(self) -> None:
        output.prepare_folder(self.path, self._names)

    def open(self) -> None:
        """Go on with the comparison that is here, or begin one if there is none."""
        if not (self.path / DESIGN_FILE).exists():
            self.check_empty()
            self.begin()
            return
        record = self._stored()
        if found := self._difference(record):
            raise ValueError(f"{self.path} holds another comparison: {found}; {output.ADVICE}")
        if _is_outdated(record):
            self._set_aside(record["format"])
            self.begin()
            return
        self._record = record | {"format": FORMAT}
        self._check_ours()

    def begin(self) -> None:
        """Take the folder over from whatever it holds."""
        self._clear()
        self._record = {
            "format": FORMAT,
            "design": self._identity,
            "command": self._design.command,
            "versions": output.versions(),
            "token": secrets.token_hex(8),
            "files": {},
        }
        output.write_json(self.path / DESIGN_FILE, self._record)

    def publish(self, write: Callable[[Path], None]) -> None:
        """Move in the reports that `write` puts into a scratch folder."""
        with output.saving(self.path, self._reports, overwrite=True) as scratch:
            write(scratch)
            self._check_ours()
            self._note(scratch)

    def replace(self, write: Callable[[Path], None]) -> None:
        """The same, over any files of these names. Another comparison's runs go too."""
        try:
            record = self._stored()
            is_this_one = not (_is_outdated(record) or self._difference(record))
        except (ValueError, FileNotFoundError):
            is_this_one = False
        with output.saving(self.path, self._reports, overwrite=True) as scratch:
            write(scratch)
            if is_this_one:
                self._record = record | {"format": FORMAT}
                self._note(scratch)
            else:
                self._clear()

    def _note(self, scratch: Path) -> None:
        """The old digests are kept too, as a kill may leave some of the old files in place."""
        files = self._record["files"]
        for name in self._reports:
            paths = (folder / name for folder in (self.path, scratch))
            files[name] = [_digest(path) for path in paths if path.is_file()]
        output.write_json(self.path / DESIGN_FILE, self._record)

    def _check_ours(self) -> None:
        for name in self._reports:
            if (self.path / name).exists() and not self._is_ours(name, self._record):
                raise FileExistsError(
                    f"{self.path / name} is not as this comparison wrote it, and would be "
                    "replaced; move or rename it, and the same command resumes"
                )

    def _is_ours(self, name: str, record: dict[str, Any]) -> bool:
        path = self.path / name
        return path.is_file() and _digest(path) in record.get("files", {}).get(name, ())

    def _clear(self) -> None:
        try:
            is_stale = self._is_ours("held_out.csv", self._stored())
        except (ValueError, FileNotFoundError):
            is_stale = False
        if is_stale:
            note_output(self.path / "held_out.csv")
        for name in ("held_out.csv", *self._names) if is_stale else self._names:
            (self.path / name).unlink(missing_ok=True)

    def _set_aside(self, version: int) -> None:
        """Keep the files of an earlier format under other names."""
        paths = [self.path / name for name in self._names if (self.path / name).exists()]
        aside = {path: path.with_stem(f"{path.stem}.format-{version}") for path in paths}
        for target in filter(Path.exists, aside.values()):
            raise FileExistsError(f"{target} is in the way of the old results; move or rename it")
        for path, target in aside.items():
            path.rename(target)

    def _difference(self, record: dict[str, Any]) -> str | None:
        stored = record["design"]
        if record["format"] == 1:
            stored = from_format_1(stored, self._identity, self._design.places)
        return difference(stored, self._identity)

    def _stored(self) -> dict[str, Any]:
        path = self.path / DESIGN_FILE
        try:
            record = json.loads(path.read_bytes())
            if (version := record["format"]) in _FORMATS:
                for name in ("agents", "mazes"):
                    dict(record["design"][name])
            if version in _FORMATS[1:]:
                record |= {"token": str(record["token"]), "files": dict(record["files"])}
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{path} is damaged; {output.ADVICE}") from None
        if version not in _FORMATS:
            raise ValueError(f"{path} has format {version}, and this mazeworld reads 1 to {FORMAT}")
        return record


def _is_outdated(record: dict[str, Any]) -> bool:
    """Whether its runs have other numbers than they would today, and so must be made again."""
    return record["format"] < (2 if record["design"].get("exam") == "table" else FORMAT)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
