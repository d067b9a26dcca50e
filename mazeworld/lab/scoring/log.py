"""Reads a log of predictions from a file, a data frame or arrays, and sorts it by model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._base.tabular import Column, Table, array_column, frame_table, is_frame, read_table
from ..._base.tensors import without_tensors
from ..._base.text import errors_named_for, listed, quoted
from .outcomes import Floats, Forecasts, find_forecasts, refuse_a_rival

Ints = NDArray[np.intp]

MOST_MODELS = 200

_LABEL_NAMES = ("label", "outcome", "target", "y", "y_true", "labels")
_MODEL_NAMES = ("model_name", "model name", "agent", "method", "classifier", "forecaster")
_STEP_NAMES = ("step", "global_step", "epoch", "iteration")
_ID_NAMES = ("id", "example", "example_id", "sample_id", "question", "question_id")


class Rows(NamedTuple):
    """Some forecasts of one model."""

    labels: Ints
    probabilities: Floats
    steps: Floats | None = None
    examples: Ints | None = None
    """The same number wherever the log names the same example."""

    def take(self, rows: Ints | slice) -> "Rows":
        return Rows._make(None if part is None else part[rows] for part in self)


class Log(NamedTuple):
    name: str
    outcomes: list[str]
    models: dict[str, Rows]
    """In order of step, if there are steps."""
    notes: tuple[str, ...]


def read_log(predictions: Any, labels: Any, outcomes: Sequence[Any] | None) -> Log:
    """See `score` for the arguments."""
    is_file = isinstance(predictions, str | PathLike)
    if labels is not None and not is_file:
        return _from_arrays(predictions, labels, outcomes)
    if labels is not None or outcomes is not None:
        raise ValueError("labels and outcomes go with arrays; a table names them in its columns")
    if is_file:
        path = Path(predictions)
        table = read_table(path, lambda names: not set(names).isdisjoint(_LABEL_NAMES))
        with errors_named_for(str(path)):
            return _from_table(table, path.stem)
    if not is_frame(predictions):
        raise ValueError("give a file or a data frame, or else both probabilities and labels")
    with errors_named_for("the data frame"):
        return _from_table(frame_table(predictions), "predictions")


def _from_table(table: Table, name: str) -> Log:
    label, model, step = table.find(*_LABEL_NAMES), _model(table), table.find(*_STEP_NAMES)
    if label is None:
        raise ValueError(f"no column is named label, outcome, target or y; {table.describe()}")
    example = table.find(*_ID_NAMES)
    others = [column for column in table.columns if column not in (label, model, step, example)]
    forecasts = find_forecasts(label, others)
    unread = [column for column in others if column not in forecasts.columns]
    for rival in (column for column in unread if column.key in _LABEL_NAMES):
        refuse_a_rival(label, rival, forecasts.outcomes)
    ignored = listed([column.name for column in unread if column.name])
    notes = (*forecasts.notes, f"Not used: {ignored}.") if ignored else forecasts.notes
    steps = _steps(step) if step else None
    examples = _names(example, "example")[1] if example else None
    rows = Rows(forecasts.labels, forecasts.probabilities, steps, examples)
    names, owners = _names(model, "model") if model else ([name], np.zeros(table.rows, np.intp))
    if len(names) > MOST_MODELS:
        raise ValueError(f"a log may have up to {MOST_MODELS} models, not {len(names):,}")
    order = np.argsort(owners, kind="stable") if steps is None else np.lexsort((steps, owners))
    parts = np.split(order, np.bincount(owners).cumsum()[:-1])
    models = dict(zip(names, map(rows.take, parts), strict=True))
    return Log(name, forecasts.outcomes, models, notes)


def _model(table: Table) -> Column | None:
    """The other names for it may also be those of outcomes, whose columns hold numbers."""
    others = (c for c in table.columns if c.key in _MODEL_NAMES and not c.holds_numbers())
    return table.find("model") or next(others, None)


def _names(column: Column, what: str) -> tuple[list[str], Ints]:
    names, rows = column.labels()
    for absent in ("",) if column.lines is not None else ("", "nan", "<NA>"):
        if absent in names:
            raise column.error(int(np.argmax(rows == names.index(absent))), f"names no {what}")
    return names, rows


def _steps(column: Column) -> Floats:
    steps = column.numbers()
    if not (np.abs(steps) < 1e18).all():
        raise column.error(int(np.argmin(np.abs(steps) < 1e18)), "is no step")
    return steps


def _from_arrays(predictions: Any, labels: Any, outcomes: Sequence[Any] | None) -> Log:
    tables = predictions if isinstance(predictions, Mapping) else {"model": predictions}
    if not 0 < len(tables) <= MOST_MODELS:
        raise ValueError(f"give 1 to {MOST_MODELS} models, not {len(tables):,}")
    happened = np.asanyarray(without_tensors(labels))
    if happened.ndim != 1 or not len(happened):
        raise ValueError(f"labels must have shape (rows,), not {happened.shape}")
    label = array_column("labels", happened)
    found = {}
    for name, table in tables.items():
        source = f"the model {quoted(str(name))}" if len(tables) > 1 else "predictions"
        with errors_named_for(source):
            found[str(name)] = _array_forecasts(
                without_tensors(table), label, len(happened), outcomes
            )
    first, models = next(iter(found.values())), {}
    for name, forecasts in found.items():
        if set(forecasts.outcomes) != set(first.outcomes):
            raise ValueError(
                f"the model {quoted(name)} has the outcomes {listed(forecasts.outcomes)}, and the "
                f"first has {listed(first.outcomes)}"
            )
        order = [forecasts.outcomes.index(outcome) for outcome in first.outcomes]
        models[name] = Rows(first.labels, np.ascontiguousarray(forecasts.probabilities[:, order]))
    return Log("predictions", first.outcomes, models, first.notes)


def _array_forecasts(
    table: Any, label: Column, rows: int, outcomes: Sequence[Any] | None
) -> Forecasts:
    shape = np.shape(table)
    if len(shape) not in (1, 2) or shape[0] != rows or 0 in shape:
        raise ValueError(f"{rows:,} labels need the shape ({rows}, outcomes), not {shape}")
    if is_frame(table) and len(shape) == 2:
        columns = frame_table(table).columns
    else:
        parts = np.asanyarray(table).reshape(rows, -1).T
        columns = [array_column(n, part) for n, part in enumerate(parts, int(len(parts) == 1))]
    if outcomes is not None:
        if np.shape(outcomes) != (len(columns),):
            raise ValueError(f"outcomes must hold a name for each of the {len(columns)} columns")
        columns = [replace(c, name=str(name)) for c, name in zip(columns, outcomes, strict=True)]
    elif not is_frame(table) and not label.holds_numbers():
        raise ValueError("these labels are names, so name the columns too, with outcomes=[...]")
    return find_forecasts(label, columns, all_count=True)
