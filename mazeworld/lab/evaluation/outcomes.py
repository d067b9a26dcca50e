"""Turns the chosen columns of a log into forecasts, by matching the labels to their outcomes."""

import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..._base.tabular import Column
from ..._base.tabular.cells import is_missing, readings
from ..._base.text import listed

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
T = TypeVar("T")

# Where there are just two outcomes, these words stand for 0 and 1.
YES_AND_NO = {"no": "0", "neg": "0", "negative": "0", "yes": "1", "pos": "1", "positive": "1"}


def _once(read: Callable[[Column], T]) -> Callable[[Column], T]:
    """Parse a column once, however many readings of the log are tried."""
    known: WeakKeyDictionary[Column, T] = WeakKeyDictionary()
    return lambda c: known[c] if c in known else known.setdefault(c, read(c))


labels_in, numbers_in = _once(Column.labels), _once(Column.numbers)


class Reading(NamedTuple):
    """One way to read a log. It needs probabilities, or a prediction with its confidence."""

    label: Column
    probabilities: dict[Column, str]
    """The outcome of each column. If there is one column, the other outcome gets the rest."""
    prediction: Column | None = None
    confidence: Column | None = None
    """The probability of the prediction."""

    @property
    def columns(self) -> list[Column]:
        return [c for c in (self.label, *self.probabilities, self.prediction, self.confidence) if c]


class Forecasts(NamedTuple):
    outcomes: list[str]
    labels: Ints
    """For each row, the place in `outcomes` of what happened."""
    probabilities: Floats
    """Shape (rows, outcomes). Each row sums to 1."""


def read_forecasts(reading: Reading) -> Forecasts:
    """The forecasts in these columns. A ValueError names the first cell that does not fit."""
    label, named, prediction, confidence = reading
    outcomes = list(named.values())
    if len(set(outcomes)) < len(outcomes):
        raise ValueError(f"several columns stand for one outcome, among {listed(outcomes)}")
    if len(named) > 1:
        labels = outcome_numbers(label, outcomes)
        table = np.column_stack([probabilities_in(column) for column in named])
        return Forecasts(outcomes, labels, _rescaled(table, list(named)))
    if prediction and confidence:
        outcomes = sorted(
            {*distinct(label)} if distinct(label)[1:] else {*distinct(label), *distinct(prediction)}
        )
        if len(outcomes) != 2:
            raise ValueError(
                f"a confidence needs two outcomes, not {len(outcomes):,}; "
                "log the probability of each"
            )
        sure = probabilities_in(confidence)
        chance = np.where(outcome_numbers(prediction, outcomes), sure, 1 - sure)
    else:
        others = (text for text in distinct(label) if as_bit(text) != as_bit(outcomes[0]))
        outcomes.insert(0, next(others, "0" if outcomes == ["1"] else f"not {outcomes[0]}"))
        chance = probabilities_in(*named)
    return Forecasts(
        outcomes, outcome_numbers(label, outcomes), np.column_stack([1 - chance, chance])
    )


def key(text: str) -> str:
    """What is left of a label without its spelling: 1, 1.0, True and LABEL_1 are one label."""
    value = readings(text.removeprefix("LABEL_"))["."]
    if value is not None and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def distinct(column: Column) -> list[str]:
    """The different labels in a column, the most common first."""
    texts, rows = labels_in(column)
    found: dict[str, str] = {}
    for text in (texts[number] for number in np.argsort(-np.bincount(rows), kind="stable")):
        if not is_missing(text) or text == "none":
            found.setdefault(key(text), key(text) if is_whole(text) else text)
    return list(found.values())


def is_whole(text: str) -> bool:
    return key(text).removeprefix("-").isdecimal()


def places(texts: Sequence[str], outcomes: Sequence[str]) -> list[int]:
    """Where each text is among the outcomes, or -1. Its exact spelling is looked for first."""
    loosen = as_bit if sorted(map(as_bit, outcomes)) == ["0", "1"] else key
    exact = {name: place for place, name in enumerate(outcomes)}
    loose = {loosen(name): place for place, name in enumerate(outcomes)}
    return [exact.get(text, loose.get(loosen(text), -1)) for text in texts]


def outcome_numbers(column: Column, outcomes: Sequence[str]) -> Ints:
    """For each row, the place of its cell among the outcomes."""
    texts, rows = labels_in(column)
    numbers = np.array(places(texts, outcomes))[rows]
    if numbers[row := int(numbers.argmin())] >= 0:
        return numbers
    if is_missing(texts[rows[row]]):
        raise column.error(row, "is no outcome; every row needs one")
    raise column.error(
        row, f"has no column of probabilities; there are forecasts only of {listed(list(outcomes))}"
    )


def probabilities_in(column: Column) -> Floats:
    values = numbers_in(column)
    if not (fits := (values >= -1e-6) & (values <= 1 + 1e-6)).all():
        raise column.error(int(fits.argmin()), "is not a probability from 0 to 1")
    return values.clip(0, 1)


@_once
def numbers_or_nan(column: Column) -> Floats:
    """A column's numbers, with NaN for faulty cells. A column of text gives just one NaN."""
    with suppress(ValueError):
        return numbers_in(column)
    cells = column.cells() if column.holds_numbers() else [""]
    values = np.array([readings(cell.replace(",", "."))["."] for cell in cells], float)
    return np.where(np.isinf(values), np.nan, values)


def as_bit(text: str) -> str:
    """A label's key, with yes and no as 1 and 0."""
    return YES_AND_NO.get(key(text), key(text))


def _rescaled(table: Floats, columns: list[Column]) -> Floats:
    """Rows may miss 1 by as much as rounding each probability to two decimals or three can."""
    sums = table @ np.ones(len(columns))
    doubtful = np.flatnonzero(np.abs(sums - 1) > 0.0101)
    rows, excess = table[doubtful], sums[doubtful] - 1
    rounding = np.zeros(len(rows))
    for unit in (0.0001, 0.001, 0.01):
        rounding[(np.abs(rows / unit - np.round(rows / unit)) < 1e-3).all(axis=1)] = unit / 2
    # Only what is above 0 can have been rounded up.
    allowed = rounding * np.where(excess > 0, (rows > 0).sum(axis=1), len(columns)) + 1e-6
    if len(wrong := doubtful[(np.abs(excess) > allowed) | (excess == -1)]):
        raise ValueError(
            f"{columns[0].place(wrong[0])}: the probabilities sum to {sums[wrong[0]]:.4g}, not 1, "
            f"in the columns {listed([column.name for column in columns])}"
        )
    table /= sums[:, None]
    return table
