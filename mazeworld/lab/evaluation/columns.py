"""Chooses the columns of a log. One with several readings is refused, and the best is proposed.

Names and options settle a reading. The values only raise doubts and shape the proposal.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ..._base.tabular import Column, DataTable
from ..._base.text import listed, quoted
from .names import column_set, outcomes_by_name
from .outcomes import (
    Forecasts,
    Reading,
    distinct,
    is_whole,
    labels_in,
    numbers_or_nan,
    outcome_numbers,
    places,
    read_forecasts,
)

LABEL_NAMES = ("label", "outcome", "target", "y", "y_true", "labels")

_LIKE_A_LABEL = re.compile("tru|actual|obs|gold|outcome|result|label|target|^y$")
_MOST_TRIED = 8
_NEXT_TO_NOTHING = 0.005


class Options(NamedTuple):
    """The columns that the user names. Each probability is COLUMN or COLUMN=OUTCOME."""

    label: str | None
    probability: list[str]
    prediction: str | None
    confidence: str | None


class AmbiguousLogError(ValueError):
    """A log that may be read in several ways. `options` give the reading that fits best."""

    def __init__(self, cause: str, options: Options) -> None:
        super().__init__(cause, options)
        self.cause, self.options = cause, options

    def __str__(self) -> str:
        named = (f"{k}_column={v!r}" for k, v in self.options._asdict().items() if v)
        return f"{self.cause}. If this reading is right, pass {', '.join(named)}"


def choose_columns(
    table: DataTable, options: Options, reserved: Sequence[Column | None]
) -> tuple[Reading, Forecasts, str]:
    """The best reading that agrees with the options, its forecasts, and any doubt about it.

    `reserved` are the columns of models, steps and ids, unless an outcome has such a name.
    """
    named = dict(_split(table, text) for text in options.probability)
    label, prediction, confidence = (
        _find(table, name) if name else None for name in (options.label, *options[2:])
    )
    taken = [column for column in (*named, prediction, confidence) if column]
    if label in taken or (named and confidence):
        raise ValueError("a column has one use, and a confidence cannot go with probabilities")
    free = [column for column in table.columns if column.name and column not in taken]
    spare = [column for column in free if column not in reserved]

    def read(label: Column) -> tuple[Reading, Forecasts, str]:
        others = [column for column in spare if column is not label]
        found = (
            {}
            if named or confidence
            else column_set(distinct(label), [c for c in free if c is not label])
        )
        reading, doubt = _complete(Reading(label, named or found, prediction, confidence), others)
        forecasts = read_forecasts(reading)
        unused = [column for column in others if column not in reading.columns]
        rivals = [] if options.label else [c for c in unused if _may_be_the_label(c, forecasts)]
        if rivals:
            doubt = f"both {quoted(label.name)} and {quoted(rivals[0].name)} may hold what happened"
        return reading, forecasts, doubt or (_doubt_about_a_set(reading, unused) if found else "")

    label = label or next(
        (c for name in LABEL_NAMES if (c := table.find(name)) and c not in taken), None
    )
    tried = [read(label)] if label else []
    doubt = (
        tried[0][2]
        if label
        else f"no column is named label, outcome, target or y; {table.describe()}"
    )
    if doubt and not options.label:
        others = [c for c in spare if c is not label and _has_few_values(c, len(table.columns))]
        for column in sorted(others, key=lambda c: not _LIKE_A_LABEL.search(c.key))[:_MOST_TRIED]:
            with suppress(ValueError):
                other = read(column)
                if _LIKE_A_LABEL.search(column.key) or _is_forecast(*other[:2]):
                    tried = [min([*tried, other], key=lambda each: _misfit(*each[:2]))]
    if not tried:
        raise ValueError(f"{doubt}; name it with --label (label_column= in Python)")
    return *tried[0][:2], doubt


def _complete(reading: Reading, spare: list[Column]) -> tuple[Reading, str]:
    """Fill in what a reading lacks from the spare columns. Where that takes a guess, say why."""
    label, named, prediction, confidence = reading
    texts = sorted(distinct(label), key=lambda text: (len(text) * is_whole(text), text))
    columns = [confidence] if confidence else [*named] or [c for c in spare if _is_probability(c)]
    # A column with the usual name counts even if its cells are faulty, or all 0 and 1.
    columns = columns or [c for c in spare if c.key in ("p", "1")]
    if not columns:
        raise ValueError("no column holds fractions from 0 to 1; name any with --probability")
    by_name = outcomes_by_name(label, columns, is_probability=bool(named))
    outcomes = [named.get(c) or name for c, name in zip(columns, by_name, strict=True)]
    if named and all(outcomes):
        return reading._replace(probabilities=dict(zip(columns, outcomes, strict=True))), ""

    doubt = f"the names do not say which outcome goes with {listed([c.name for c in columns], 6)}"
    if len(columns) > 1 and (len(texts) > 2 or len(named) > 1):
        return reading._replace(probabilities=_by_order(label, texts, columns)), doubt
    if len(columns) == 1 and outcomes[0]:
        doubt = ""
    if not named and len(columns) == 1 and numbers_or_nan(columns[0]).min() >= 0.5:
        hard = (c for c in spare if _has_few_values(c, 2) and -1 not in places(distinct(c), texts))
        if found := prediction or max(hard, key=lambda c: "pred" in c.key, default=None):
            sure = Reading(label, {}, found, columns[0])
            # No threshold on a confidence gives the predictions.
            is_confidence = confidence or not _follows(
                read_forecasts(Reading(found, {columns[0]: texts[-1]}))
            )
            is_named = confidence or not doubt or columns[0].key == "confidence"
            if (prediction or "pred" in found.key) and is_confidence and is_named:
                return sure, ""
            return sure, f"{quoted(columns[0].name)} may be the confidence in {quoted(found.name)}"
        if columns[0].key != "p" or len(spare) > 1:
            doubt = f"{quoted(columns[0].name)} is never under 0.5, so it may be a confidence"
    if confidence:
        if not prediction:
            raise ValueError("a confidence needs --prediction too (prediction_column= in Python)")
        return reading, ""
    if not doubt:
        return reading._replace(probabilities={columns[0]: outcomes[0]}), ""
    guesses = [
        reading._replace(probabilities={c: text}) for c in columns for text in distinct(label)[:2]
    ]
    return min(guesses, key=_error_if_readable), doubt


def _by_order(label: Column, texts: list[str], columns: list[Column]) -> dict[Column, str]:
    """A guess at the outcomes of neighbouring columns that sum to 1."""
    totals = np.cumsum([0, *(np.nanmean(numbers_or_nan(column)) for column in columns)])
    start, end = np.unravel_index(np.abs(totals - totals[:, None] - 1).argmin(), (len(totals),) * 2)
    run = columns[start:end]
    orders = [[str(first + n) for n in range(len(run))] for first in (0, 1)]
    if len(run) == len(texts):
        rows = outcome_numbers(label, texts)
        orders += [
            texts,
            [
                texts[(np.bincount(rows, numbers_or_nan(c)) / np.bincount(rows)).argmax()]
                for c in run
            ],
        ]
    if not (orders := [order for order in orders if -1 not in places(texts, order)]):
        outcome_numbers(
            label, outcomes_by_name(label, columns)
        )  # Names a label that lacks a column.
    guesses = [dict(zip(run, order, strict=True)) for order in orders or [[c.name for c in run]]]
    return min(guesses, key=lambda guess: _error_if_readable(Reading(label, guess)))


def _doubt_about_a_set(reading: Reading, unused: list[Column]) -> str:
    """Why the columns that are named after the outcomes may not be all of the probabilities."""
    rivals = list(column_set(distinct(reading.label), [c for c in unused if _is_probability(c)]))
    if not any(map(_is_probability, reading.probabilities)):
        rivals += [column for column in unused if _is_probability(column)]
    if rivals:
        return f"{quoted(rivals[0].name)} may hold the probabilities too"
    for column in unused:
        low, high = numbers_or_nan(column).min(), numbers_or_nan(column).max()
        # A setting, such as a learning rate, is constant.
        if (
            0 <= low <= high < _NEXT_TO_NOTHING
            and (low < high or not high)
            and column.key != "seed"
        ):
            return f"{quoted(column.name)} may be an outcome that never happened"
    return ""


def _may_be_the_label(column: Column, forecasts: Forecasts) -> bool:
    """Whether the column differs from the labels and holds outcomes, but not the predicted ones."""
    outcomes, labels, probabilities = forecasts
    if not _has_few_values(column, len(outcomes) + 1):
        return False
    texts, rows = labels_in(column)
    if len(distinct(column)) <= len(outcomes) and _follows(forecasts):
        # The labels may be predictions, and then the truth may have other words for the outcomes.
        return len(np.unique(rows * len(outcomes) + labels)) > min(len(texts), len(set(labels)))
    numbers = np.array(places(texts, outcomes))[rows]
    known = numbers >= 0
    is_alike = known.mean() > 0.9 or -1 not in places(distinct(column), outcomes)
    is_predicted = _follows(Forecasts(outcomes, numbers[known], probabilities[known]))
    return bool(is_alike and (numbers != labels)[known].any() and not is_predicted)


def _follows(forecasts: Forecasts) -> bool:
    """Whether each label is the likeliest outcome or, of two, the one that a threshold picks."""
    outcomes, labels, table = forecasts
    if len(outcomes) == 2 and len(np.unique(labels)) == 2:
        return bool(table[labels == 0, 1].max() <= table[labels == 1, 1].min())
    return bool((table[np.arange(len(labels)), labels] >= table.max(axis=1) - 1e-9).all())


def _is_forecast(reading: Reading, forecasts: Forecasts) -> bool:
    """Whether the forecasts beat the labels' base rates, without simply giving the labels."""
    rates = np.bincount(forecasts.labels) / len(forecasts.labels)
    return _error_if_readable(reading) < -float(rates @ rates) and not _follows(forecasts)


def _misfit(reading: Reading, forecasts: Forecasts) -> tuple[bool, bool, bool, float]:
    """Orders proposals: by how much the label looks like a prediction, and then by their error."""
    name = reading.label.key
    return (
        "pred" in name,
        _follows(forecasts),
        not _LIKE_A_LABEL.search(name),
        _error_if_readable(reading),
    )


def _error_if_readable(reading: Reading) -> float:
    """The mean squared error, less 1."""
    with suppress(ValueError):
        _, labels, table = read_forecasts(reading)
        return round(
            np.mean(np.square(table).sum(axis=1) - 2 * table[np.arange(len(labels)), labels]), 9
        )
    return np.inf


def _has_few_values(column: Column, most: int) -> bool:
    fractions = float(np.mean(numbers_or_nan(column) % 1 > 0))
    return (
        fractions < 0.1
        and len(labels_in(column)[0]) <= 3 * most
        and 1 < len(distinct(column)) <= most
    )


def _is_probability(column: Column) -> bool:
    """Whether it has fractions from 0 to 1. A few faulty cells do not change that."""
    values = numbers_or_nan(column)
    return bool((values % 1 > 0).any() and np.mean((values < 0) | (values > 1)) < 0.05)


def _find(table: DataTable, name: str) -> Column:
    if column := table.find(str(name)):
        return column
    raise ValueError(f"no column is named {quoted(str(name))}; {table.describe()}")


def _split(table: DataTable, text: str) -> tuple[Column, str]:
    """COLUMN[=OUTCOME]. Both may have an equals sign of their own."""
    parts = text.split("=")
    end = next((n for n in range(len(parts), 0, -1) if table.find("=".join(parts[:n]))), 1)
    return _find(table, "=".join(parts[:end])), "=".join(parts[end:]).strip()
