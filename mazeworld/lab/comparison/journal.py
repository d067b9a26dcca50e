"""Keeps each finished run in `runs.jsonl`, so that a broken comparison can resume."""

import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, Protocol

import orjson

from ..._base.inputs import writing
from ..report.output import ADVICE
from .folder import RUNS_FILE, Folder
from .workers import Key, Work

_ENDING = b',"check":"%08x"}'
_LENGTH_OF_ENDING = len(_ENDING % 0)

Figures = dict[str, Any]


class ResumableWork(Work, Protocol):
    """Jobs whose outcome is a dict that JSON can hold, or the message of a failure."""

    labels: list[str]
    """The agents' names."""

    def is_whole(self, figures: Figures) -> bool:
        """Whether a stored outcome has all that is needed of it now."""


class Journal:
    """With `overwrite`, what the folder holds stays until each agent has finished a run."""

    def __init__(self, folder: Folder, work: ResumableWork, overwrite: bool) -> None:
        self._folder, self._work, self._path = folder, work, folder.path / RUNS_FILE
        self._file: BinaryIO | None = None
        self._waiting: list[tuple[Key, Figures]] = []
        self._unproven: set[int] = set()
        if overwrite and folder.holds_results:
            self._unproven = set(range(len(work.labels)))
        else:
            folder.open()

    def finished(self) -> Iterator[tuple[Key, Figures]]:
        """The runs kept so far, once each agent has shown that it still gives their numbers."""
        if self._unproven:
            return
        samples = set(self._work.samples([key for key, _ in self._lines()]))
        for key, figures in self._lines():
            if key in samples:
                self._check_agent(key, figures)
            if self._work.is_whole(figures):
                yield key, figures

    def keep(self, key: Key, outcome: Figures | str) -> None:
        if isinstance(outcome, str):
            if key[0] in self._unproven:
                raise self._refusal(outcome)
            return
        self._waiting.append((key, outcome))
        if self._unproven == {key[0]}:
            self._folder.begin()
        self._unproven.discard(key[0])
        while self._waiting and not self._unproven:
            self._write(*self._waiting.pop(0))

    def forget(self, agent: int) -> None:
        """Remove an agent's runs, once all are finished, so that they are not trusted later."""
        self.close()
        if self._path.exists():
            lines = self._path.read_bytes().splitlines()
            others = (line for line in lines if not line.startswith(b'{"run":[%d,' % agent))
            with writing(self._path, overwrite=True) as scratch:
                scratch.write_bytes(b"\n".join(others))

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _write(self, key: Key, figures: Figures) -> None:
        body = orjson.dumps({"run": key} | figures, option=orjson.OPT_SERIALIZE_NUMPY)[:-1]
        try:
            self._file = self._file or self._path.open("ab", buffering=0)
            # The line break goes first, so that a line that was cut short spoils no other.
            self._file.write((b"\n" if self._file.tell() else b"") + self._signed(body))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._path)) from None

    def _signed(self, body: bytes) -> bytes:
        return body + _ENDING % zlib.crc32(body, zlib.crc32(self._folder.token.encode()))

    def _lines(self) -> Iterator[tuple[Key, Figures]]:
        """A line that was cut short, edited or brought from elsewhere is left out."""
        if not self._path.exists():
            return
        with self._path.open("rb") as lines:
            for line in map(bytes.strip, lines):
                if line == self._signed(line[:-_LENGTH_OF_ENDING]):
                    figures = orjson.loads(line)
                    del figures["check"]
                    yield tuple(figures.pop("run")), figures

    def _check_agent(self, key: Key, kept: Figures) -> None:
        """Repeat one run. No digest sees all that an agent depends on, but its numbers do."""
        again = self._work.job(key)()
        if isinstance(again, str):
            raise self._refusal(again)
        if not self._work.agree(again, kept):
            raise ValueError(
                f"{self._folder.path} holds another comparison: {self._work.labels[key[0]]} no "
                "longer gives the numbers that were kept of it, so it has changed or its seed "
                f"does not fix it; {ADVICE}"
            )

    def _refusal(self, failure: str) -> ValueError:
        return ValueError(f"{failure}; the results in {self._folder.path} are left as they were")
