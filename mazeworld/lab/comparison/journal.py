"""Keeps each finished run in the output folder, so that a broken comparison can resume."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ..report import output
from .design import Design
from .trial import Key, Outcome, Trial, attempt

FORMAT = 1
DESIGN_FILE, RUNS_FILE = "comparison.json", "runs.jsonl"
_ADVICE = "choose another folder, or pass --overwrite (in Python, overwrite=True)"


class Journal:
    """`comparison.json` says what is compared, and `runs.jsonl` has a line for each run."""

    def __init__(
        self, folder: output.FolderPath, design: Design, reports: tuple[str, ...], overwrite: bool
    ) -> None:
        resumes = (Path(folder) / DESIGN_FILE).exists() and not overwrite
        names = (DESIGN_FILE, RUNS_FILE, *reports)
        self.folder = output.prepare_folder(folder, names, overwrite=overwrite or resumes)
        self._runs, self._design = self.folder / RUNS_FILE, design
        identity = json.loads(output.to_json(design.identity()))
        if resumes:
            self._check(identity)
        else:
            for name in names:
                (self.folder / name).unlink(missing_ok=True)
            record = {"format": FORMAT, "design": identity, "command": design.command}
            output.write_json(self.folder / DESIGN_FILE, record | {"versions": output.versions()})

    def finished(self) -> Iterator[tuple[Key, dict[str, Any]]]:
        """The runs kept so far, of agents that still give the same numbers."""
        checked = set()
        for key, figures in self._lines():
            if key[0] not in checked:
                self._check_agent(key, figures)
                checked.add(key[0])
            yield key, figures

    def _check_agent(self, key: Key, kept: dict[str, Any]) -> None:
        """Repeat one run. No digest sees all that an agent depends on, but its numbers do."""

        def repeat() -> Outcome:
            return attempt([Trial.of(self._design, key)])[0][1]

        # An agent that differs from itself uses randomness of its own, and may go on.
        if not _alike(again := repeat(), kept) and _alike(again, repeat()):
            label = list(self._design.agents)[key[0]]
            raise ValueError(
                f"{self.folder} holds another comparison: {label} no longer gives the numbers "
                f"that were kept of it; {_ADVICE}"
            )

    def _lines(self) -> Iterator[tuple[Key, dict[str, Any]]]:
        """A line that a kill cut short is left out, so that its run is made again."""
        if not self._runs.exists():
            return
        with self._runs.open("rb") as lines:
            for line in lines:
                try:
                    figures = json.loads(line)
                    agent, group, seed = figures.pop("run")
                    whole = all(
                        i in range(n)
                        for i, n in zip((agent, group, seed), self._design.shape, strict=True)
                    )
                except (ValueError, KeyError, TypeError, AttributeError):
                    continue
                if whole:
                    yield (agent, group, seed), figures

    def keep(self, key: Key, figures: dict[str, Any]) -> None:
        # The line break goes first, so that a line that was cut short spoils no other.
        line = "\n" + output.to_json({"run": key} | figures, indent=None)
        try:
            with self._runs.open("a", encoding="utf-8") as file:
                file.write(line if file.tell() else line[1:])
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self._runs)) from None

    def _check(self, identity: dict[str, Any]) -> None:
        path = self.folder / DESIGN_FILE
        try:
            record = json.loads(path.read_bytes())
            version, kept = record["format"], dict(record["design"])
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{path} is damaged; {_ADVICE}") from None
        if version != FORMAT:
            raise ValueError(f"{path} has format {version}, and this mazeworld reads {FORMAT}")
        for name, now in identity.items():
            if (before := kept.get(name)) != now:
                difference = _difference(name, before, now)
                raise ValueError(f"{self.folder} holds another comparison: {difference}; {_ADVICE}")


def _alike(one: Outcome, other: Outcome) -> bool:
    """By figures that do not depend on the build of zlib."""
    if isinstance(one, str) or isinstance(other, str):
        return one == other
    first, second = (np.array([*run["curve_skill"], run["reward"]], float) for run in (one, other))
    return first.shape == second.shape and np.allclose(first, second, atol=1e-4, equal_nan=True)


def _difference(name: str, before: Any, now: Any) -> str:
    if name in ("agents", "mazes", "held_out") and isinstance(before, list):
        for old, new in zip(before, now, strict=False):
            if old != new and old[:1] == new[:1]:
                return f"{new[0]} has changed since"
        return f"its {name.replace('_', '-')} differ"
    return "its seeds differ" if name == "seeds" else f"its {name} was {before}, not {now}"
