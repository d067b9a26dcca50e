"""Scores predictions that were logged anywhere."""

from collections.abc import Sequence
from typing import Any

from ..._base.checks import whole_number
from ..._base.inputs import protecting_inputs
from ..report.output import FolderPath, prepare_folder
from .log import read_log
from .ranking import rank
from .result import SAVED_FILES, Scores

__all__ = ["Scores", "score"]


@protecting_inputs()
def score(
    predictions: Any,
    labels: Any = None,
    *,
    outcomes: Sequence[Any] | None = None,
    seed: int = 0,
    out: FolderPath | None = None,
    overwrite: bool = False,
) -> Scores:
    """Score forecasts against what happened, and rank the models by Brier skill.

    Args:
        predictions: A table file or a data frame, with the columns that docs/score.md lists.
            With `labels`: probabilities of shape (rows, outcomes), or (rows,) for the chance of a
            1, or a dict of such arrays by the name of the model.
        labels: What happened in each row: the numbers of the outcomes, from 0, or their names.
        outcomes: The names of the arrays' columns, such as a classifier's `classes_`.
        seed: Fixes the bootstrap.
        out: A folder to save the result in.
        overwrite: Whether results that are already in `out` may be replaced.
    """
    seed = whole_number(seed, "seed")
    if out is not None:
        prepare_folder(out, SAVED_FILES, overwrite=overwrite)
    log = read_log(predictions, labels, outcomes)
    result = rank(log, seed)
    if out is not None:
        result.save(out, overwrite=overwrite)
    return result
