"""Scores predictions that were logged anywhere."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from measures.checks import whole_number

from ...._base.inputs import protecting_inputs
from ...report.output import FolderPath, prepare_folder
from .columns import AmbiguousLogError, ColumnOptions
from .joining import read_files
from .ranking import rank
from .reader import read_log
from .result import SAVED_FILES, Scores

__all__ = ["AmbiguousLogError", "Scores", "score"]


@protecting_inputs()
def score(
    predictions: Any,
    labels: Any = None,
    *,
    outcomes: Sequence[Any] | None = None,
    label_column: str | None = None,
    probability_column: str | Sequence[str] | Mapping[Any, Any] | None = None,
    prediction_column: str | None = None,
    confidence_column: str | None = None,
    seed: int = 0,
    out: FolderPath | None = None,
    overwrite: bool = False,
) -> Scores:
    """Score forecasts against what happened, and rank the models by Brier skill.

    Args:
        predictions: A table file or a data frame, with the columns of docs/reference/logs.md; or a
            list of such files about the same questions, which are then ranked together.
            With `labels`: probabilities of shape (rows, outcomes), or (rows,) for the probability
            of a 1, or a dict of such arrays by the name of the model.
        labels: What happened in each row: the numbers of the outcomes, from 0, or their names.
        outcomes: The names of the arrays' columns, such as a classifier's `classes_`. A data
            frame's columns that are named after the outcomes are matched by name.
        label_column: A table's column of what happened.
        probability_column: Its column of probabilities, as "COLUMN" or "COLUMN=OUTCOME"; a list
            of those; or a dict from columns to outcomes.
        prediction_column: Its column of predicted outcomes.
        confidence_column: Its column with the probability of the predicted outcome.
        seed: Fixes the bootstrap.
        out: A folder to save the result in.
        overwrite: Whether results that are already in `out` may be replaced.

    Returns:
        The models' scores, best first, with the base rates as a baseline and a verdict.

    Raises:
        ValueError: If the log is faulty, or has several readings. The message then proposes one.

    Example:
        >>> result = lab.score({"mine": [0.2, 0.9, 0.6], "flat": [0.5] * 3}, [0, 1, 1])
        >>> result.ranking[0].model
        'mine'
    """
    seed = whole_number(seed, "seed")
    if out is not None:
        prepare_folder(out, SAVED_FILES, overwrite=overwrite)
    asked = probability_column or []
    if isinstance(asked, Mapping):
        asked = [f"{column}={outcome}" for column, outcome in asked.items()]
    several = isinstance(asked, Iterable) and not isinstance(asked, str)
    named = [str(text) for text in (asked if several else [asked])]
    options = ColumnOptions(label_column, named, prediction_column, confidence_column)
    is_list = isinstance(predictions, list | tuple) and labels is outcomes is None
    if is_list and predictions and all(isinstance(file, str | PathLike) for file in predictions):
        log = read_files([Path(file) for file in predictions], options)
    else:
        log = read_log(predictions, labels, outcomes, options)
    result = rank(log, seed)
    if out is not None:
        result.save(out, overwrite=overwrite)
    return result
