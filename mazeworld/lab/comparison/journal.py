"""Keeps each finished run in `runs.jsonl`, so that a broken comparison can resume."""

import zlib
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import orjson

from ..engine.results.metrics import METRICS
from ..report.output import ADVICE
from .design import Design
from .folder import RUNS_FILE, Folder
from .trial import REFUSED, Figures, Key, Outcome, Trial, attempt

_ENDING = b',"check":"%08x"}'
_LENGTH_OF_ENDING = len(_ENDING % 0)
_SAME_NUMBER = 1e-4


class Journal:
    """With `overwrite`, what the folder holds stays until each agent has finished a run."""

    def __init__(self, folder: Folder, design: Design, overwrite: bool) -> None:
        self._folder, self._design, self._path = folder, design, folder.path / RUNS_FILE
        self._file: BinaryIO | None = None
        self._waiting: list[tuple[Key, Figures]] = []
        self._unproven: set[int] = set()
        if overwrite and folder.holds_results:
            self._unproven = set(range(len(design.agents)))
        else:
            folder.open()

    def finished(self) -> Iterator[tuple[Key, Figures]]:
        """The runs kept so far, once each agent has shown that it still gives their numbers."""
        checked = set()
        for key, figures in () if self._unproven else self._lines():
            if key[0] not in checked:
                self._check_agent(key, figures)
                checked.add(key[0])
            # A run from before a metric was declared is made again.
            if METRICS.keys() <= figures.keys():
                yield key, figures

    def keep(self, key: Key, outcome: Outcome) -> None:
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
        again = self._repeated(key)
        for name in (again.keys() & kept.keys()) - {REFUSED, "steps_to_skill"}:
            one, other = (np.array(run[name], dtype=np.float64) for run in (again, kept))
            if one.shape != other.shape or not np.allclose(one, other, 0, _SAME_NUMBER, True):
                # The first seed's runs check for unfairness, which would explain the difference.
                for group in range(len(self._design.groups)):
                    self._repeated((key[0], group, 0))
                raise ValueError(
                    f"{self._folder.path} holds another comparison: "
                    f"{list(self._design.agents)[key[0]]} no longer gives the numbers that were "
                    f"kept of it, so it has changed or its seed does not fix it; {ADVICE}"
                )

    def _repeated(self, key: Key) -> Figures:
        ((_, outcome),) = attempt([Trial.of(self._design, key)])
        if isinstance(outcome, str):
            raise self._refusal(outcome)
        return outcome

    def _refusal(self, failure: str) -> ValueError:
        return ValueError(f"{failure}; the results in {self._folder.path} are left as they were")
