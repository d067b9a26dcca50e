"""Users' scores as tables (runs, tasks): lists, masked arrays and data frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .checks import Floats, numbers


def masked_scores(scores: ArrayLike) -> tuple[Floats, np.ndarray]:
    """The scores with shape (runs, ...), and which of them are masked."""
    try:
        masked = np.ma.asarray(scores, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"scores is not an array of numbers: {error}") from None
    table, mask = numbers(masked.filled(0), "scores"), np.ma.getmaskarray(masked)
    if mask.all():
        raise ValueError("all of the scores are masked")
    return table, mask


def whole_runs(scores: ArrayLike) -> Floats:
    """The scores without the runs that are masked."""
    table, mask = masked_scores(scores)
    mask = mask.reshape(len(table), -1)
    for run in np.flatnonzero(mask.any(axis=1) & ~mask.all(axis=1))[:1]:
        raise ValueError(
            f"run {run} is masked in some tasks only; mask whole runs, or take one task at a time"
        )
    return table[~mask[:, 0]]


def as_table(table: Floats) -> Floats:
    if table.ndim not in (1, 2):
        raise ValueError(f"scores must have shape (runs,) or (runs, tasks), not {table.shape}")
    if np.isnan(table).any():
        raise ValueError("the scores hold NaN")
    return table.reshape(len(table), -1)


def matched_tables(samples: Sequence[Any]) -> list[Floats]:
    """Tables of the same tasks. Data frames' columns are matched by name, to the first frame's."""
    tables, wanted = [], None
    for sample in samples:
        table = as_table(whole_runs(sample))
        if hasattr(sample, "columns"):
            names = list(sample.columns)
            wanted = wanted or names
            if names != wanted:
                if set(names) != set(wanted) or not len(set(names)) == len(names) == len(wanted):
                    raise ValueError(
                        f"the scores cover the tasks {wanted} and {names}; they must agree"
                    )
                table = table[:, [names.index(name) for name in wanted]]
        tables.append(table)
        if table.shape[1] != tables[0].shape[1]:
            raise ValueError(
                f"the scores cover {tables[0].shape[1]} and {table.shape[1]} tasks; they must agree"
            )
    return tables
