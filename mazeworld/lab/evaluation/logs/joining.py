"""Joins the logs of several files into one, if they answer the same questions."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...._base.text import listed, quoted
from .columns import ColumnOptions
from .outcomes import indices_of
from .ranking import checkpoints
from .reader import MAX_MODELS, LogRows, PredictionLog, read_log


def read_files(paths: Sequence[Path], options: ColumnOptions) -> PredictionLog:
    """Read several logs as one. Where models share a name, their files are added to it.

    Args:
        paths: The files. One with no column of models is one model, named after the file.
        options: The columns that the user names, which apply to every file.

    Raises:
        ValueError: If a file is faulty, or is not about the same questions as the first.
    """
    if len(paths) > MAX_MODELS:
        raise ValueError(f"up to {MAX_MODELS} files can be ranked together, not {len(paths):,}")
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("a file is given twice")
    logs = [read_log(path, None, None, options) for path in paths]
    first, uses = logs[0], Counter(name for log in logs for name in log.models)
    if uses.total() > MAX_MODELS:
        raise ValueError(f"the files may have up to {MAX_MODELS} models, not {uses.total():,}")
    models, asked = {}, _questions(next(iter(first.models.values())))
    for path, log in zip(paths, logs, strict=True):
        refusal = f"{path} is not about the same questions as {paths[0]}"
        if difference := _difference(log, first):
            raise ValueError(f"{refusal}: {difference}")
        for name, rows in _numbered_like(first, log).items():
            if not np.array_equal(_questions(rows), asked):
                raise ValueError(f"{refusal}: {quoted(name)} has other rows, or other labels")
            with_file = str(path) if name == log.name else f"{name} ({path})"
            models[name if uses[name] == 1 else with_file] = rows
    notes = dict.fromkeys(note for log in logs for note in log.notes)
    return first._replace(name=f"{len(logs)} logs", models=models, notes=tuple(notes))


def _difference(log: PredictionLog, first: PredictionLog) -> str:
    """How the outcomes, the ids or the columns of two logs differ, or an empty string."""
    if sorted(indices_of(log.outcomes, first.outcomes)) != list(range(len(first.outcomes))):
        return f"its outcomes are {listed(log.outcomes, 6)}, not {listed(first.outcomes, 6)}"
    if ids := sorted({*log.ids} - {*first.ids}) or sorted({*first.ids} - {*log.ids}):
        return f"only one of them has the id {quoted(ids[0])}"
    has_steps = {rows.steps is not None for each in (log, first) for rows in each.models.values()}
    return "only one of them has steps" if len(has_steps) > 1 else ""


def _numbered_like(first: PredictionLog, log: PredictionLog) -> dict[str, LogRows]:
    """The models of `log`, with outcomes and examples numbered as they are in `first`."""
    outcomes = np.array(indices_of(log.outcomes, first.outcomes))
    numbers = {name: number for number, name in enumerate(first.ids)}
    examples = np.array([numbers[name] for name in log.ids])
    return {
        name: rows._replace(
            labels=outcomes[rows.labels],
            probabilities=rows.probabilities[:, outcomes.argsort()],
            examples=examples[rows.examples] if log.ids else None,
        )
        for name, rows in log.models.items()
    }


def _questions(rows: LogRows) -> np.ndarray:
    """What a model is ranked on: its labels in order, or its distinct pairs of id and label."""
    rows = rows.take(points[-1]) if (points := checkpoints(rows)) else rows
    if rows.examples is None:
        return rows.labels
    return np.unique(rows.examples * rows.probabilities.shape[1] + rows.labels)
