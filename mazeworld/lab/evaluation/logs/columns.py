"""Chooses the columns of a log. One with several readings is refused, and the best is proposed.

Only column names and options decide how a log is read. The values in the cells can raise a doubt
about that reading, and they choose which reading the refusal proposes.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...._base.tabular import Column, DataTable
from ...._base.text import listed, quoted
from .outcomes import (
    LogForecasts,
    LogReading,
    column_set,
    distinct,
    indices_of,
    is_whole,
    labels_in,
    numbers_or_nan,
    outcome_numbers,
    outcomes_by_name,
    read_forecasts,
)

LABEL_NAMES = ("label", "outcome", "target", "y", "y_true", "labels")

_LIKE_A_LABEL = re.compile("tru|actual|obs|gold|outcome|result|label|target|^y$")
_MAX_TRIED = 8
_NEGLIGIBLE = 0.005


class ColumnOptions(NamedTuple):
    """The columns that the user names. Each probability is COLUMN or COLUMN=OUTCOME."""

    label: str | None
    probability: list[str]
    prediction: str | None
    confidence: str | None


class AmbiguousLogError(ValueError):
    """A log that may be read in several ways. `options` give the reading that fits best."""

    def __init__(self, cause: str, options: ColumnOptions) -> None:
        super().__init__(cause, options)
        self.cause, self.options = cause, options

    def __str__(self) -> str:
        named = (f"{k}_column={v!r}" for k, v in self.options._asdict().items() if v)
        return f"{self.cause}. If this reading is right, pass {', '.join(named)}"


def choose_columns(
    table: DataTable, options: ColumnOptions, reserved: Sequence[Column | None]
) -> tuple[LogReading, LogForecasts, str]:
    """The best reading that agrees with the options, its forecasts, and any doubt about it.

    `reserved` are the columns of models, steps and ids, unless an outcome has such a name.
    """
    named = dict(_split(table, text) for text in options.probability)
    names = options.label, options.prediction, options.confidence
    label, prediction, confidence = (_find(table, name) if name else None for name in names)
    taken = [column for column in (*named, prediction, confidence) if column]
    if named and confidence:
        raise ValueError("name the columns of probabilities or that of a confidence, not both")
    if twice := [c for c in taken if [label, *taken].count(c) > 1]:
        raise ValueError(f"the column {twice[0].name!r} is named for two uses")
    free = [column for column in table.columns if column.name and column not in taken]
    spare = [column for column in free if column not in reserved]

    def read(label: Column) -> tuple[LogReading, LogForecasts, str]:
        others = [column for column in spare if column is not label]
        candidates = [] if named or confidence else [c for c in free if c is not label]
        found = column_set(distinct(label), candidates)
        given = LogReading(label, named or found, prediction, confidence)
        reading, doubt = _complete(given, others)
        forecasts = read_forecasts(reading)
        unused = [column for column in others if column not in reading.columns]
        rivals = [] if options.label else [c for c in unused if _may_be_the_label(c, forecasts)]
        if rivals:
            doubt = f"both {quoted(label.name)} and {quoted(rivals[0].name)} may hold what happened"
        return reading, forecasts, doubt or (_doubt_about_a_set(reading, unused) if found else "")

    usual = (c for name in LABEL_NAMES if (c := table.find(name)) and c not in taken)
    label = label or next(usual, None)
    tried = [read(label)] if label else []
    no_label = f"no column is named label, outcome, target or y; {table.describe()}"
    doubt = tried[0][2] if tried else no_label
    if doubt and not options.label:
        others = [c for c in spare if c is not label and _has_few_values(c, len(table.columns))]
        for column in sorted(others, key=lambda c: not _LIKE_A_LABEL.search(c.key))[:_MAX_TRIED]:
            with suppress(ValueError):
                other = read(column)
                if _LIKE_A_LABEL.search(column.key) or _is_forecast(*other[:2]):
                    tried = [min([*tried, other], key=lambda each: _proposal_order(*each[:2]))]
    if not tried:
        raise ValueError(f"{doubt}; name it with --label (label_column= in Python)")
    return *tried[0][:2], doubt


def _complete(reading: LogReading, spare: list[Column]) -> tuple[LogReading, str]:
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
        hard = (
            c for c in spare if _has_few_values(c, 2) and -1 not in indices_of(distinct(c), texts)
        )
        if found := prediction or max(hard, key=lambda c: "pred" in c.key, default=None):
            sure = LogReading(label, {}, found, columns[0])
            # No threshold on a confidence gives the predictions.
            as_labels = LogReading(found, {columns[0]: texts[-1]})
            is_confidence = confidence or not _labels_are_predictions(read_forecasts(as_labels))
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
    guesses = [{column: text} for column in columns for text in distinct(label)[:2]]
    return reading._replace(probabilities=_best_guess(label, guesses)), doubt


def _by_order(label: Column, texts: list[str], columns: list[Column]) -> dict[Column, str]:
    """A guess at the outcomes of neighbouring columns that sum to 1."""
    totals = np.cumsum([0, *(np.nanmean(numbers_or_nan(column)) for column in columns)])
    start, end = np.unravel_index(np.abs(totals - totals[:, None] - 1).argmin(), (len(totals),) * 2)
    run = columns[start:end]
    orders = [[str(first + n) for n in range(len(run))] for first in (0, 1)]
    if len(run) == len(texts):
        rows = outcome_numbers(label, texts)
        means = [np.bincount(rows, numbers_or_nan(column)) / np.bincount(rows) for column in run]
        orders += [texts, [texts[mean.argmax()] for mean in means]]
    if not (orders := [order for order in orders if -1 not in indices_of(texts, order)]):
        # This raises an error that names a label with no column, if there is one.
        outcome_numbers(label, outcomes_by_name(label, columns))
        orders = [[column.name for column in run]]
    return _best_guess(label, [dict(zip(run, order, strict=True)) for order in orders])


def _best_guess(label: Column, guesses: list[dict[Column, str]]) -> dict[Column, str]:
    return min(guesses, key=lambda guess: _error_if_readable(LogReading(label, guess)))


def _doubt_about_a_set(reading: LogReading, unused: list[Column]) -> str:
    """Why the columns that are named after the outcomes may not be all of the probabilities."""
    rivals = list(column_set(distinct(reading.label), [c for c in unused if _is_probability(c)]))
    if not any(map(_is_probability, reading.probabilities)):
        rivals += [column for column in unused if _is_probability(column)]
    if rivals:
        return f"{quoted(rivals[0].name)} may hold the probabilities too"
    for column in unused:
        low, high = numbers_or_nan(column).min(), numbers_or_nan(column).max()
        is_setting = 0 < low == high or column.key == "seed"  # Such as a learning rate.
        if 0 <= low <= high < _NEGLIGIBLE and not is_setting:
            return f"{quoted(column.name)} may be an outcome that never happened"
    return ""


def _may_be_the_label(column: Column, forecasts: LogForecasts) -> bool:
    """Whether the column differs from the labels and holds outcomes, but not the predicted ones."""
    outcomes, labels, probabilities = forecasts
    if not _has_few_values(column, len(outcomes) + 1):
        return False
    texts, rows = labels_in(column)
    if len(distinct(column)) <= len(outcomes) and _labels_are_predictions(forecasts):
        # The labels may be predictions, and then the truth may have other words for the outcomes.
        return len(np.unique(rows * len(outcomes) + labels)) > min(len(texts), len(set(labels)))
    numbers = np.array(indices_of(texts, outcomes))[rows]
    known = numbers >= 0
    is_alike = known.mean() > 0.9 or -1 not in indices_of(distinct(column), outcomes)
    as_labels = LogForecasts(outcomes, numbers[known], probabilities[known])
    is_predicted = _labels_are_predictions(as_labels)
    return bool(is_alike and (numbers != labels)[known].any() and not is_predicted)


def _labels_are_predictions(forecasts: LogForecasts) -> bool:
    """Whether each label is the likeliest outcome or, of two, the one that a threshold picks."""
    outcomes, labels, table = forecasts
    if len(outcomes) == 2 and len(np.unique(labels)) == 2:
        return bool(table[labels == 0, 1].max() <= table[labels == 1, 1].min())
    return bool((table[np.arange(len(labels)), labels] >= table.max(axis=1) - 1e-9).all())


def _is_forecast(reading: LogReading, forecasts: LogForecasts) -> bool:
    """Whether the forecasts beat the labels' base rates, without simply giving the labels."""
    rates = np.bincount(forecasts.labels) / len(forecasts.labels)
    beats_rates = _error_if_readable(reading) < -float(rates @ rates)
    return beats_rates and not _labels_are_predictions(forecasts)


def _proposal_order(reading: LogReading, forecasts: LogForecasts) -> tuple[bool, bool, bool, float]:
    """Orders proposals: by how much the label looks like a prediction, and then by their error."""
    name, error = reading.label.key, _error_if_readable(reading)
    return "pred" in name, _labels_are_predictions(forecasts), not _LIKE_A_LABEL.search(name), error


def _error_if_readable(reading: LogReading) -> float:
    """The mean squared error, less 1."""
    with suppress(ValueError):
        _, labels, table = read_forecasts(reading)
        errors = np.square(table).sum(axis=1) - 2 * table[np.arange(len(labels)), labels]
        return round(errors.mean(), 9)
    return np.inf


def _has_few_values(column: Column, most: int) -> bool:
    if np.mean(numbers_or_nan(column) % 1 > 0) >= 0.1:
        return False
    return len(labels_in(column)[0]) <= 3 * most and 1 < len(distinct(column)) <= most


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
