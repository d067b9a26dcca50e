"""A locked folder of results, and the journal in it that lets interrupted work resume.

Nothing here is particular to a comparison. Describe the work with an `Identity`, and then:

    with locked(path, identity) as folder:
        finish_jobs(work, keys, results.__setitem__, Journal(folder, work, overwrite))
        folder.publish(write_reports)
"""

import hashlib
import json
import secrets
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout

from measures.checks import flag

from ..._base.inputs import note_output, protecting_inputs, writing
from ..interrupts import interrupts_postponed, stopping_cleanly
from ..report import output
from ..report.output import ADVICE
from ..report.progress import Progress
from ..report.result import Report
from .workers import Key, Outcome, Work, outcomes

RUNS_FILE = "runs.jsonl"

_ENDING = b',"check":"%08x"}'
_LENGTH_OF_ENDING = len(_ENDING % 0)


class Identity:
    """Says which work a folder is for. A subclass can also read the work's older formats.

    Args:
        noun: What the work is called in messages. The identity is stored in `<noun>.json`.
        version: The present number of the folder's format.
        values: All that the results depend on. They must be convertible to JSON.
        reports: The names of the files that are written at the end.
        command: The command that repeats the work.
    """

    def __init__(
        self, noun: str, version: int, values: Any, reports: Sequence[str], command: str = ""
    ) -> None:
        self.noun, self.version, self.reports, self.command = noun, version, reports, command
        self.values: dict[str, Any] = json.loads(output.to_json(values))

    def difference(self, stored: dict[str, Any]) -> str | None:
        """The first of the values that differs from the `stored` ones, in words."""
        for name, value in self.values.items():
            if stored.get(name) != value:
                return self.in_words(name, stored.get(name), value)
        return None

    def in_words(self, name: str, before: Any, now: Any) -> str:
        """Says that the value with this `name` was `before`, and is `now` another."""
        return f"its {name} was {before}, not {now}"

    def upgraded(self, stored: dict[str, Any], version: int) -> dict[str, Any]:
        """Values that were `stored` in a format `version`, as they would be stored today."""
        return stored

    def is_outdated(self, stored: dict[str, Any], version: int) -> bool:
        """Whether runs that were stored with these values and this format must be made again."""
        return version < self.version


@contextmanager
def locked(path: output.FolderPath, identity: Identity) -> Iterator["Folder"]:
    """The folder at `path`, which no other process may use until the block ends."""
    lock = FileLock(output.prepare_folder(path, ()) / f".{identity.noun}.lock")
    with stopping_cleanly():
        try:
            with interrupts_postponed(), suppress(Timeout):
                lock.acquire(blocking=False)
            if not lock.is_locked:
                advice = "wait for it, or choose another folder"
                raise ValueError(f"another {identity.noun} is running in {path}; {advice}")
            yield Folder(Path(path), identity)
        finally:
            with interrupts_postponed():
                if lock.is_locked:
                    with suppress(OSError):  # On Windows, releasing it removes it.
                        Path(lock.lock_file).unlink()
                    lock.release()


class Folder:
    """A folder of results. Its manifest holds the identity, and digests of the reports we wrote.

    Attributes:
        names: The names of all the files that the work may write.
        manifest: What `<noun>.json` holds, once the folder is opened or begun.
    """

    def __init__(self, path: Path, identity: Identity) -> None:
        self.path, self.identity = path, identity
        self._manifest_path = path / f"{identity.noun}.json"
        self.names = (RUNS_FILE, *identity.reports, self._manifest_path.name)
        self.manifest: dict[str, Any] = {}
        for name in self.names:
            note_output(path / name)

    def existing(self) -> list[Path]:
        """Those of the work's files that are there."""
        return [self.path / name for name in self.names if (self.path / name).exists()]

    def open(self) -> None:
        """Go on with the work that is stored here, or begin if there is none."""
        if not self._manifest_path.exists():
            output.prepare_folder(self.path, self.names)
            return self.begin()
        stored, difference = self._stored()
        if difference:
            raise self.mismatch(difference)
        if self.identity.is_outdated(stored["design"], stored["format"]):
            self._set_aside(stored["format"])
            return self.begin()
        self.manifest = stored | {"format": self.identity.version}
        return self._check_reports_are_ours()

    def begin(self) -> None:
        """Remove earlier results, and write a new manifest."""
        self._clear()
        self.manifest = {
            "format": self.identity.version,
            "design": self.identity.values,
            "command": self.identity.command,
            "versions": output.versions(),
            "token": secrets.token_hex(8),  # Tells this journal's lines from any other's.
            "files": {},
        }
        output.write_json(self._manifest_path, self.manifest)

    def publish(self, write: Callable[[Path], None]) -> None:
        """Move in the reports that `write` puts into a scratch folder."""
        with output.saving(self.path, self.identity.reports, overwrite=True) as scratch:
            write(scratch)
            self._check_reports_are_ours()
            self._note_digests(scratch)

    def replace(self, write: Callable[[Path], None]) -> None:
        """The same, over any files with these names. The journal of other work is removed."""
        with suppress(ValueError, FileNotFoundError):
            stored, difference = self._stored()
            if not (difference or self.identity.is_outdated(stored["design"], stored["format"])):
                self.manifest = stored | {"format": self.identity.version}
        with output.saving(self.path, self.identity.reports, overwrite=True) as scratch:
            write(scratch)
            if self.manifest:
                self._note_digests(scratch)
            else:
                self._clear()

    def mismatch(self, difference: str) -> ValueError:
        """The error for a folder that holds other work."""
        return ValueError(f"{self.path} holds another {self.identity.noun}: {difference}; {ADVICE}")

    def _note_digests(self, scratch: Path) -> None:
        """The old digests are kept too, as a kill may leave some of the old files in place."""
        for name in self.identity.reports:
            paths = (folder / name for folder in (self.path, scratch))
            self.manifest["files"][name] = [_digest(path) for path in paths if path.is_file()]
        output.write_json(self._manifest_path, self.manifest)

    def _check_reports_are_ours(self) -> None:
        for path in self.existing():
            if path.name in self.identity.reports and not _is_ours(path, self.manifest):
                raise FileExistsError(
                    f"{path} is not as this {self.identity.noun} wrote it, and would be "
                    "replaced; move or rename it, and the same command resumes"
                )

    def _clear(self) -> None:
        """Also removes the reports that earlier work wrote under other names."""
        paths = self.existing()
        with suppress(ValueError, FileNotFoundError):
            stored, _ = self._stored()
            paths = [path for path in self.path.iterdir() if _is_ours(path, stored)] + paths
        for path in paths:
            note_output(path)
        for path in paths:
            path.unlink(missing_ok=True)

    def _set_aside(self, version: int) -> None:
        """Keep the files of an earlier format under other names."""
        aside = {path: path.with_stem(f"{path.stem}.format-{version}") for path in self.existing()}
        for target in filter(Path.exists, aside.values()):
            raise FileExistsError(f"{target} is in the way of the old results; move or rename it")
        for path, target in aside.items():
            path.rename(target)

    def _stored(self) -> tuple[dict[str, Any], str | None]:
        """The stored manifest, and how its identity differs from ours."""
        path, identity = self._manifest_path, self.identity
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored["format"]) in range(1, identity.version + 1):
                values = identity.upgraded(dict(stored["design"]), version)
                stored["files"] = dict(stored.get("files", {}))
                if not identity.is_outdated(stored["design"], version):
                    stored["token"] = str(stored["token"])
                return stored, identity.difference(values)
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{path} is damaged; {ADVICE}") from None
        raise ValueError(
            f"{path} has format {version}, and this mazeworld reads 1 to {identity.version}"
        )


class FolderReport(Report):
    """A result that is saved in a locked folder, with a page `report.html` among its files.

    A subclass gives `_identity` and `_page`, beside what any `Report` gives.
    """

    _identity: Identity

    def _page(self) -> str:
        """The text of `report.html`. Import the module that draws inside this method."""
        raise NotImplementedError

    def save(self, folder: output.FolderPath, *, overwrite: bool = False) -> Path:
        """Write the summary, the CSV files, the figures and the HTML report.

        Args:
            folder: Where the files go. It is made if it does not exist.
            overwrite: Whether results that are already in the folder may be replaced.

        Returns:
            The folder.
        """
        with protecting_inputs(self.inputs), locked(folder, self._identity) as home:
            output.prepare_folder(folder, home.names, overwrite=overwrite)
            home.replace(self._write_files)
        return Path(folder)

    def _write_files(self, scratch: Path) -> None:
        super()._write_files(scratch)
        with output.drawing("report.html"), writing(scratch / "report.html") as path:
            path.write_text(self._page(), encoding="utf-8")


class Journal:
    """Keeps each finished job as a line of `runs.jsonl`.

    Args:
        folder: A locked folder. The journal opens it.
        work: The jobs.
        overwrite: Whether to replace what the folder holds. That happens only once every agent
            has finished a job, so a mistyped agent loses nothing.
    """

    def __init__(self, folder: Folder, work: Work, overwrite: bool) -> None:
        self._folder, self._work, self._path = folder, work, folder.path / RUNS_FILE
        self._waiting: list[tuple[Key, dict[str, Any]]] = []
        self._untried: set[int] = set()
        if flag(overwrite, "overwrite") and folder.existing():
            self._untried = set(range(len(work.labels)))
        else:
            folder.open()

    def finished(self) -> Iterator[tuple[Key, dict[str, Any]]]:
        """The runs kept so far, once each agent has shown that it still gives their numbers."""
        if self._untried:
            return
        samples = set(self._work.samples([key for key, _ in self._lines()]))
        for key, record in self._lines():
            if key in samples:
                self._check_agent(key, record)
            if self._work.is_complete(record):
                yield key, record

    def keep(self, key: Key, outcome: Outcome) -> None:
        """Store the outcome of a job, unless it failed."""
        if isinstance(outcome, str):
            if key[0] in self._untried:
                raise self._refusal(outcome)
            return
        self._waiting.append((key, outcome))
        if self._untried == {key[0]}:
            self._folder.begin()
        self._untried.discard(key[0])
        while self._waiting and not self._untried:
            self._write(*self._waiting.pop(0))

    def forget(self, agent: int) -> None:
        """Remove an agent's runs, once all are finished, so that they are not trusted later."""
        if self._path.exists():
            lines = self._path.read_bytes().splitlines()
            others = (line for line in lines if not line.startswith(b'{"run":[%d,' % agent))
            with writing(self._path, overwrite=True) as scratch:
                scratch.write_bytes(b"\n".join(others))

    def _write(self, key: Key, record: dict[str, Any]) -> None:
        body = orjson.dumps({"run": key} | record, option=orjson.OPT_SERIALIZE_NUMPY)[:-1]
        try:
            with self._path.open("ab") as file:
                # The line break goes first, so that a line that was cut short spoils no other.
                file.write((b"\n" if file.tell() else b"") + self._signed(body))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from None

    def _signed(self, body: bytes) -> bytes:
        token = self._folder.manifest["token"].encode()
        return body + _ENDING % zlib.crc32(token + body)

    def _lines(self) -> Iterator[tuple[Key, dict[str, Any]]]:
        """A line that was cut short, edited or brought from elsewhere is left out."""
        if not self._path.exists():
            return
        with self._path.open("rb") as lines:
            for line in map(bytes.strip, lines):
                if line == self._signed(line[:-_LENGTH_OF_ENDING]):
                    record = orjson.loads(line)
                    del record["check"]
                    yield tuple(record.pop("run")), record

    def _check_agent(self, key: Key, kept: dict[str, Any]) -> None:
        """Repeat one run. No digest sees all that an agent depends on, but its numbers do."""
        again = self._work.job(key)()
        if isinstance(again, str):
            raise self._refusal(again)
        if not self._work.agree(again, kept):
            raise self._folder.mismatch(
                f"{self._work.labels[key[0]]} no longer gives the numbers that were kept of it, so "
                "it has changed or its seed does not fix it"
            )

    def _refusal(self, failure: str) -> ValueError:
        return ValueError(f"{failure}; the results in {self._folder.path} are left as they were")


def finish_jobs(
    work: Work,
    keys: list[Key],
    add: Callable[[Key, Outcome], None],
    journal: Journal | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> None:
    """Get the outcome of every job, from the journal or by doing the job.

    Args:
        work: The jobs.
        keys: Their keys, in the order in which to begin them.
        add: Called with each job's key and outcome.
        journal: Where finished jobs are kept, if anywhere.
        workers: The most worker processes to use. By default, one for each core.
        scheduler: The address of a Dask scheduler.
        progress: Called with the number of jobs that are done, and the number in all.
    """
    missing = dict.fromkeys(keys)
    for key, record in journal.finished() if journal else ():
        missing.pop(key, None)
        add(key, record)
    with closing(outcomes(work, list(missing), workers, scheduler)) as finishing:
        for done, (key, outcome) in enumerate(finishing, start=len(keys) - len(missing) + 1):
            if journal:
                journal.keep(key, outcome)
            add(key, outcome)
            if progress:
                progress(done, len(keys))


def _is_ours(path: Path, manifest: dict[str, Any]) -> bool:
    digests = manifest["files"].get(path.name)
    return bool(digests) and path.is_file() and _digest(path) in digests


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
