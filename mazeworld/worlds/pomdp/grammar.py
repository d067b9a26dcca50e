"""What the statements of a POMDP file mean. The format is that of Cassandra's pomdp-solve."""

import math
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..._base.checks import did_you_mean
from ..._base.text import quoted
from .entries import ANY, Entries, check_size
from .statements import Statement, statements

MOST_LABELS = 1_000_000
SUM_TOLERANCE = 1e-4

_KINDS = ("states", "actions", "observations")
_AXES = {
    "t": ("actions", "states", "states"),
    "o": ("actions", "states", "observations"),
    "r": ("actions", "states", "states", "observations"),
}


@dataclass
class Model:
    """All that a file says."""

    labels: dict[str, dict[str, int]] = field(default_factory=dict)
    """For the states, the actions and the observations: each name's number."""
    tables: dict[str, Entries] = field(default_factory=dict)
    """Under the keys t, o and r."""
    start: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))
    discount: float | None = None
    costs: bool = False


def parse(text: str) -> Model:
    model = Model()
    headings: dict[str, Statement] = {}
    for statement in statements(text):
        if statement.keyword in _AXES:
            if not model.tables:
                _declare(model, headings, f"line {statement.line}: above this line there is")
            _write(model, statement)
            continue
        key = statement.keyword.split()[0]
        if key in headings:
            raise statement.error(f"'{key}:' is already on line {headings[key].line}")
        if model.tables:
            raise statement.error(f"'{key}:' must come before all T:, O: and R:")
        headings[key] = statement
    if not model.tables:
        _declare(model, headings, "there is")
    return model


def _declare(model: Model, headings: dict[str, Statement], where: str) -> None:
    """Take in all that stands above the tables."""
    for kind in _KINDS:
        if kind not in headings:
            raise ValueError(f"{where} no '{kind}:', which a POMDP needs")
        model.labels[kind] = _labels(headings[kind])
    states, actions, observations = (len(model.labels[kind]) for kind in _KINDS)
    try:
        check_size(actions * states, "these states and actions")
        if actions * states**2 * observations >= 2**63:
            raise ValueError("there are too many states and observations")
    except ValueError as fault:
        raise headings["states"].error(str(fault)) from None
    for key, axes in _AXES.items():
        model.tables[key] = Entries(key.upper(), tuple(len(model.labels[kind]) for kind in axes))
    if discount := headings.get("discount"):
        (model.discount,) = discount.numbers(discount.text.split(), 1, chances=True)
    if values := headings.get("values"):
        word = values.text.strip().lower().removesuffix("s")
        if word not in ("reward", "cost"):
            raise values.error(f"values are 'reward' or 'cost', not {quoted(values.text.strip())}")
        model.costs = word == "cost"
    model.start = _start(model, headings.get("start", Statement("start", "uniform", 0)))


def _labels(statement: Statement) -> dict[str, int]:
    for line, text in enumerate(statement.text.split("\n"), statement.line):
        if ":" in text or "*" in text.split():
            raise statement.error(f"{quoted(text.strip())} is no list of names", line)
    words = statement.text.split()
    counted = len(words) == 1 and words[0].isdecimal()
    count = float(words[0]) if counted else len(words)
    if not 0 < count <= MOST_LABELS:
        raise statement.error(
            f"there may be 1 to {MOST_LABELS:,} {statement.keyword}, not {count:,.0f}"
        )
    names = list(map(str, range(int(count)))) if counted else words
    numbers = {name: number for number, name in enumerate(names)}
    if len(numbers) < len(names):
        raise statement.error(f"{quoted(Counter(names).most_common(1)[0][0])} is named twice")
    return numbers


def _index(model: Model, kind: str, word: str, statement: Statement) -> int:
    numbers = model.labels[kind]
    if word in numbers:
        return numbers[word]
    if word == "*":
        return ANY
    if word.isdecimal() and float(word) < len(numbers):
        return int(float(word))
    hint = f", which are 0 to {len(numbers) - 1}"
    if not word.isdecimal():
        hint = did_you_mean(word[:40], list(numbers)[:2000]).removesuffix(".")
    raise statement.error(f"{quoted(word)} is not one of the {kind}{hint}")


def _start(model: Model, statement: Statement) -> NDArray[np.float64]:
    names, words = model.labels["states"], statement.text.split()
    one_state = len(words) == 1 and (words[0] in names or len(names) > 1)
    are_states = one_state or any(word[0].isalpha() for word in words[:1])
    if statement.keyword == "start" and statement.text.strip().lower() == "uniform":
        chances = np.ones(len(names))
    elif statement.keyword == "start" and not are_states:
        chances = np.array(statement.numbers(words, len(names), chances=True))
        if abs(chances.sum() - 1) > SUM_TOLERANCE + 1e-12:
            raise statement.error(f"the start probabilities sum to {chances.sum():.6g}, not 1")
    else:
        named = [_index(model, "states", word, statement) for word in words]
        chosen = np.isin(np.arange(len(names)), named) | (ANY in named)
        chances = (~chosen if statement.keyword == "start exclude" else chosen).astype(float)
        if not chances.any():
            raise statement.error("this leaves no state to start in")
    return chances / chances.sum()


def _write(model: Model, statement: Statement) -> None:
    """Take in a T:, O: or R:, which is one entry, a row or a matrix."""
    axes, table = _AXES[statement.keyword], model.tables[statement.keyword]
    *names, tail = statement.text.split(":")
    if len(names) == len(axes) and len(tail.split()) == 1:  # POMDPFiles.jl writes one more colon.
        tail = f"{names.pop()} {tail}"
    last, *words = tail.split() or [""]
    names.append(last)
    if not len(axes) - 2 <= len(names) <= len(axes):
        raise statement.error(
            f"{table.name}: takes {len(axes) - 2} to {len(axes)} names with colons between them, "
            f"and {quoted(' '.join(statement.text.split()))} has {len(names)}"
        )
    index = [
        _index(model, kind, name.strip(), statement)
        for kind, name in zip(axes, names, strict=False)
    ]
    chances, block = table.name != "R", table.shape[len(index) :]
    if not block:
        table.add(index, statement.numbers(words, 1, chances=chances)[0], statement.line)
        return
    whole, word = index + [ANY] * len(block), words[0].lower() if len(words) == 1 else ""
    if word == "uniform" and chances:
        table.add(whole, 1 / block[-1], statement.line)
        return
    table.add(whole, 0.0, statement.line)
    lines = np.array(statement.line)
    if word == "identity" and chances and block == (block[0], block[0]):
        table.add_block(index, [np.arange(block[0])] * 2, np.ones(block[0]), lines)
    elif word == "reset" and table.name == "T" and len(block) == 1:
        (starts,) = model.start.nonzero()
        table.add_block(index, [starts], model.start[starts], lines)
    else:
        values = np.array(statement.numbers(words, math.prod(block), chances=chances))
        (filled,) = values.nonzero()
        lines = statement.lines_of_last_words(len(words))[filled]
        table.add_block(index, np.unravel_index(filled, block), values[filled], lines)
