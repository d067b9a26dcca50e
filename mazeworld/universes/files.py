"""Reads a universe from a table of probabilities or counts, or from a file of samples."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._base.tabular import Column, read_table
from .._base.tabular.cells import readings
from .._base.text import errors_named_for
from .universe import Universe, check_width

MOST_BYTES = 100_000_000

_COUNT_HEADING = re.compile(r"counts?|weights?|freq.*")
_WEIGHT_HEADING = re.compile(rf"p|p\(.*\)|p_universe|prob.*|chances?|{_COUNT_HEADING.pattern}")
_PATTERN_HEADING = re.compile(r"patterns?|states?|bits")
_REMARK_HEADING = re.compile(r"(note|comment|remark|name|label|description)s?")
_BITS_IN_WORDS = {"", "yes", "no", "y", "n", "on", "off"}


def read_universe(path: Path) -> Universe:
    """The universe in a text file. docs/reference/cid.md describes the forms."""
    table = read_table(path, lambda names: any(map(_WEIGHT_HEADING.fullmatch, names)), MOST_BYTES)
    with errors_named_for(str(path)):
        columns, weights = _split_columns(table.columns)
        patterns, bits = _patterns(columns)
        if weights is None:
            if len(table.columns) == 1 and not table.index:
                _refuse_ambiguous_zero(columns[0])
            return Universe(np.bincount(patterns, minlength=2**bits) / table.rows, path.stem)
        repeats = np.setdiff1d(np.arange(table.rows), np.unique(patterns, return_index=True)[1])
        if len(repeats):
            place, pattern = weights.place(repeats[0]), f"{patterns[repeats[0]]:0{bits}b}"
            raise ValueError(f"{place}: the pattern {pattern} is listed more than once")
        return Universe(np.bincount(patterns, _probabilities(weights), 2**bits), path.stem)


def _refuse_ambiguous_zero(samples: Column) -> None:
    if not samples.name and samples.place(0) == "line 1" and samples.cells()[0].strip() == "0":
        raise samples.error(
            0,
            "is ambiguous: it may be a sample, or the column number that pandas writes; put a "
            "heading, such as bit, above the sample or in place of that number",
        )


def _split_columns(columns: list[Column]) -> tuple[list[Column], Column | None]:
    """The columns of bits, and that of the probabilities or counts unless the rows are samples."""
    weights = next((column for column in columns if _WEIGHT_HEADING.fullmatch(column.key)), None)
    others = [column for column in columns if column is not weights and not _is_remark(column)]
    if weights is None and len(others) > 1:
        last = others[-1].numbers()
        if ((last > 0) & (last < 1)).any() or re.fullmatch("'?[01]{2,}", others[0].labels()[0][0]):
            weights = others.pop()
    named = [column for column in columns if _PATTERN_HEADING.fullmatch(column.key)]
    if not others:
        raise ValueError("it holds no patterns; write rows such as 011,0.25 or samples such as 011")
    return [column for column in named if column in others] or others, weights


def _is_remark(column: Column) -> bool:
    """Whether a column is free text to ignore. Words such as "yes" are refused later instead."""
    if column.holds_numbers():
        return False
    words = {cell.lower() for cell in column.labels()[0]}
    return bool(_REMARK_HEADING.fullmatch(column.key) or words - _BITS_IN_WORDS)


def _patterns(columns: list[Column]) -> tuple[NDArray[np.intp], int]:
    """The number of each row's pattern, and how many bits a pattern has."""
    patterns, bits = np.zeros(1, np.intp), 0
    for column in columns:
        cells, rows = column.labels()
        texts = list(map(_bits, cells))
        for label, text in enumerate(texts):
            if not text:
                raise column.error(int(np.argmax(rows == label)), "is not made of 0 and 1")
            if len(text) != len(texts[0]):
                raise column.error(
                    int(np.argmax(rows == label)),
                    f"has length {len(text)}, and the first pattern has {len(texts[0])}; if a "
                    "spreadsheet dropped leading zeros, give each bit its own column",
                )
        check_width(bits := bits + len(texts[0]))
        patterns = patterns << len(texts[0]) | np.array([int(text, 2) for text in texts])[rows]
    return patterns, bits


def _bits(cell: str) -> str:
    if re.fullmatch("'?[01]+", cell):
        return cell.removeprefix("'")
    return next((f"{value:z.0f}" for value in readings(cell).values() if value in (0, 1)), "")


def _probabilities(column: Column) -> NDArray[np.float64]:
    weights = column.numbers()
    if not (weights >= 0).all():
        raise column.error(int(np.argmin(weights >= 0)), "is not a probability or a count")
    if not _COUNT_HEADING.fullmatch(column.key):
        if weights.max() > 1:
            fault = "is no probability; head a column of counts 'count'"
            raise column.error(int(weights.argmax()), fault)
        return weights
    for row, cell in enumerate(column.cells()):
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell.strip()):
            raise column.error(row, "is ambiguous; write counts as plain whole numbers")
    if not weights.any():
        raise ValueError("the counts are all 0")
    return weights / weights.sum()
