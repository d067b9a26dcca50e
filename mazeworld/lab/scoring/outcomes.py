"""Finds a log's columns of probabilities, and matches its labels to them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._base.tabular import Column
from ..._base.tabular.numbers import is_missing, readings
from ..._base.text import listed, quoted

Floats = NDArray[np.float64]

_AFFIX = r"(?:p|pr|probs?|proba|probability|pred|class)"
_AFFIXED = re.compile(
    rf"{_AFFIX}(?:[_ .:=]+(.+)|(\d+)|[(\[](.+)[)\]])|(.+)[_ .]{_AFFIX}", re.IGNORECASE
)
_CHANCE_OF_ONE = re.compile(r"(y_?)?(p|probs?|proba|probability|pred|prediction|forecast|score)")
_PREDICTED = re.compile(r"(y_?)?pred(iction|icted)?([_ ](label|class))?")
_YES_AND_NO = (("no", "yes"), ("n", "y"), ("neg", "pos"), ("negative", "positive"))
_BOOKKEEPING = re.compile(r"seed|fold|run|epoch|lr|loss|weight|correct|confidence|accuracy|pred.*")
_MOST_NAMED = 4


class Forecasts(NamedTuple):
    outcomes: list[str]
    labels: NDArray[np.intp]
    """For each row, the place in `outcomes` of what happened."""
    probabilities: Floats
    """Shape (rows, outcomes). Each row sums to 1."""
    columns: list[Column]
    """Those that were read."""
    notes: tuple[str, ...] = ()


def find_forecasts(label: Column, columns: list[Column], *, all_count: bool = False) -> Forecasts:
    """The forecasts of `label` among `columns`. With `all_count`, none of those is a bystander."""
    texts, rows = label.labels()
    names = _outcome_names(columns, texts)
    places = _places(texts, list(names.values()))
    for number, text in enumerate(texts):
        if is_missing(text) and (places[number] < 0 or not text):
            raise label.error(int(np.argmax(rows == number)), "is no outcome; every row needs one")
    matched = [list(names)[place] for place in set(places) - {-1}]
    chances = {column: _chances(column) for column in (names if all_count else matched)}
    chances |= _unseen_outcomes(names, chances, _is_numbered([names[c] for c in matched]))
    if single := _chance_of_one(texts, columns, names, chances, all_count):
        ones = np.array([_key(text) == "1" for text in texts], np.intp)
        return _from_one_column(ones[rows], single, columns)

    used = [column for column in names if column in chances]
    outcomes, notes = [names[column] for column in used], []
    places = _places(texts, outcomes)
    if not matched and not _is_numbered(outcomes) and (meant := _meanings(texts, outcomes)):
        places = [outcomes.index(meant[_key(text)]) for text in texts]
        pairs = [f"{number} is {quoted(name)}" for number, name in meant.items()]
        more = ", and so on" if pairs[_MOST_NAMED:] else ""
        notes = [f"Of the labels, {', '.join(pairs[:_MOST_NAMED])}{more}."]
    if -1 in places:
        raise label.error(
            int(np.argmax(rows == places.index(-1))),
            "has no column of probabilities named after it; the other columns are "
            + (listed([column.name for column in columns]) or "none"),
        )
    if len(used) < 2:
        raise ValueError(f"forecasts need two outcomes or more, and these have {listed(outcomes)}")
    table = _rescaled(np.column_stack([chances[column] for column in used]), used)
    return Forecasts(outcomes, np.array(places)[rows], table, used, tuple(notes))


def _key(text: str) -> str:
    """What is left of a label without its spelling: 1, 1.0 and True are one label."""
    value = readings(text)["."]
    if value is not None and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _places(texts: Sequence[str], names: Sequence[str]) -> list[int]:
    """Where each text is among the names, or -1. Its very spelling is looked for first."""
    exact = {name: place for place, name in enumerate(names)}
    loose = {_key(name): place for place, name in enumerate(names)}
    return [exact.get(text, loose.get(_key(text), -1)) for text in texts]


def _outcome_names(columns: list[Column], labels: list[str]) -> dict[Column, str]:
    """The outcome that each column may stand for: its name, or that without an affix like p_."""
    plain = {column: column.name for column in columns if column.name}
    matches = {column: _AFFIXED.fullmatch(column.name) for column in columns}
    affixed = {column: match[match.lastindex or 0] for column, match in matches.items() if match}
    names = min(plain, affixed, key=lambda names: _places(labels, list(names.values())).count(-1))
    if tuple(sorted(map(_key, affixed.values()))) in _YES_AND_NO:
        names = affixed if names is plain and _is_numbered(labels) else names
    if twice := [name for name in set(names.values()) if list(names.values()).count(name) > 1]:
        raise ValueError(f"several columns are named after {listed(sorted(twice))}")
    return names


def _is_numbered(names: list[str]) -> bool:
    return bool(names) and all(_key(name).lstrip("-").isdecimal() for name in names)


def _chances(column: Column) -> Floats:
    values = column.numbers()
    if not (fits := (values >= -1e-6) & (values <= 1 + 1e-6)).all():
        raise column.error(int(fits.argmin()), "is not a probability from 0 to 1")
    return values.clip(0, 1)


def _unseen_outcomes(
    names: dict[Column, str], known: dict[Column, Floats], numbered: bool
) -> dict[Column, Floats]:
    """Columns for outcomes that never happened: those that bring the rows' sums nearer to 1."""
    found, total = {}, sum(known.values(), np.zeros(1))
    for column, name in names.items():
        if column in known or _BOOKKEEPING.fullmatch(name.lower()) or not column.holds_numbers():
            continue
        alike = name != column.name or (numbered and _is_numbered([name]))
        try:
            chances = _chances(column)
        except ValueError:
            if alike and known:
                raise
            continue
        nearer = np.abs(total + chances - 1).mean() <= np.abs(total - 1).mean()
        if alike or (nearer and not numbered and np.mean(total + chances > 1.05) < 0.05):
            found[column], total = chances, total + chances
    return found


def _chance_of_one(
    labels: list[str],
    columns: list[Column],
    names: dict[Column, str],
    chances: dict[Column, Floats],
    all_count: bool,
) -> Column | None:
    """Where the labels are 0 and 1, one column may serve for both."""
    if not set(map(_key, labels)) <= {"0", "1"} or "0" in map(_key, names.values()):
        return None
    if all_count:
        return columns[0] if len(columns) == 1 else None
    ones = [column for column in chances if _key(names[column]) == "1"]
    found = ones or [column for column in columns if _CHANCE_OF_ONE.fullmatch(column.key)]
    # Beside a probability, a prediction is the likelier label.
    sure = [column for column in columns if column.key in ("confidence", "conf")]
    found = [column for column in found if "pred" not in column.key] or (found and sure) or found
    whole = len(chances) > 1 and np.allclose(sum(chances.values()), 1, atol=0.02)
    return found[0] if len(found) == 1 and not whole else None


def _from_one_column(labels: NDArray[np.intp], single: Column, columns: list[Column]) -> Forecasts:
    """It is the chance of a 1, unless it says how sure another column's prediction is."""
    chance, used, note = _chances(single), [single], f"{quoted(single.name)} is the chance of a 1."
    others = (c for c in columns if c is not single and _PREDICTED.fullmatch(c.key))
    predicted = next((c for c in others if set(map(_key, c.labels()[0])) <= {"0", "1"}), None)
    if predicted and _is_confidence(single, chance, ones := predicted.numbers() == 1):
        chance, used = np.where(ones, chance, 1 - chance), [single, predicted]
        note = f"{quoted(single.name)} is the chance of the outcome in {quoted(predicted.name)}."
    notes = (note,) if len(columns) > 1 else ()
    return Forecasts(["0", "1"], labels, np.column_stack([1 - chance, chance]), used, notes)


def _is_confidence(column: Column, chance: Floats, ones: NDArray[np.bool_]) -> bool:
    """It is then never under a half, and no threshold on it gives the predictions."""
    overlaps = chance[~ones].max(initial=0) > chance[ones].min(initial=1)
    return bool(chance.min() >= 0.5 and (overlaps or column.key.startswith("conf")))


def _meanings(labels: list[str], outcomes: list[str]) -> dict[str, str]:
    """The outcome for each label, where labels only number the columns and that is certain."""
    keys, by_key = set(map(_key, labels)), {_key(name): name for name in outcomes}
    for no, yes in _YES_AND_NO:
        if keys <= {"0", "1"} and len(outcomes) == 2 and set(by_key) == {no, yes}:
            return {"0": by_key[no], "1": by_key[yes]}
    if any(text.lower() in ("true", "false") for text in labels):
        return {}
    ways = [{str(n): name for n, name in enumerate(outcomes, first)} for first in (0, 1)]
    ways = [way for way in ways if keys <= set(way)]
    return ways[0] if len(ways) == 1 else {}


def refuse_a_rival(label: Column, rival: Column, outcomes: list[str]) -> None:
    """Of two columns with the same outcomes in other rows, one may hold the predictions."""
    (texts, rows), (rival_texts, rival_rows) = label.labels(), rival.labels()
    if len(rival_texts) > len(texts) + len(outcomes):
        return
    known = [*outcomes, *texts]
    places = np.array(_places(rival_texts, known))[rival_rows]
    differs = places != np.array(_places(texts, known))[rows]
    if np.mean(places >= 0) > 0.5 and differs.any():
        raise ValueError(
            f"both {quoted(label.name)} and {quoted(rival.name)} may hold what happened, and "
            f"they differ in {label.place(int(differs.argmax()))}; rename the other one"
        )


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
