"""Parses a POMDP file in the format of Cassandra's pomdp-solve."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from measures.checks import Floats, Ints, did_you_mean

from ..._base.text import counted, quoted
from .entries import ANY, SparseTable, check_size

MAX_LABELS = 1_000_000
SUM_TOLERANCE = 1e-4

_KEYWORD = re.compile(
    r"(?<!\S)(discount|values|states|actions|observations|start(?:\s+(?:in|ex)clude)?|[TOR])\s*:",
    re.IGNORECASE,
)
_ANY_KEYWORD = re.compile(r"\n[ \t]*([^\W\d][\w -]{0,40}):")


class Statement(NamedTuple):
    """A keyword, the text between its colon and the next keyword, and the line where it starts."""

    keyword: str
    """In lower case."""
    text: str
    line: int

    def error(self, fault: str, line: int | None = None) -> ValueError:
        """Make an error with the message `fault`, at `line` or else the statement's first line."""
        return ValueError(f"line {line or self.line}: {fault}")

    def lines_of_last_words(self, count: int) -> Ints:
        """The line number of each of the statement's last `count` words."""
        if "\n" not in self.text.rstrip():
            return np.full(count, self.line)
        widths = [len(line.split()) for line in self.text.split("\n")]
        return np.repeat(self.line + np.arange(len(widths)), widths)[sum(widths) - count :]

    def numbers(self, words: list[str], count: int, *, chances: bool) -> list[float]:
        """Parse its last `words` as `count` numbers, which with `chances` are probabilities."""
        values: list[float] = []
        least, most = (0, 1 + SUM_TOLERANCE) if chances else (-1e38, 1e38)
        for word in words:
            try:
                value = float(word)
            except ValueError:
                value = math.nan
            if not least <= value <= most:
                kind = "a probability" if chances else "a number of usual size"
                line = self.lines_of_last_words(len(words))[len(values)]
                raise self.error(f"{quoted(word)} is not {kind}", line)
            values.append(value)
        if len(values) != count:
            raise self.error(f"this needs {counted(count, 'number')}, and has {len(values):,}")
        return values


def _checked(statement: Statement) -> Statement:
    """Refuse a line in it that begins with a keyword that the format does not have."""
    for found in _ANY_KEYWORD.finditer(statement.text):
        before = statement.text[: found.start()]
        if before.rstrip()[-1:] not in ("", ":"):  # Otherwise it is a name, on the next line.
            word, line = quoted(found[1].strip() + ":"), statement.line + before.count("\n") + 1
            raise statement.error(f"{word} is no keyword of a POMDP file", line)
    return statement


def statements(text: str) -> Iterator[Statement]:
    """Split a file's `text` into statements, ignoring comments."""
    text = re.sub(r"#.*|```.*", "", text)
    keyword, start, line = "", 0, 1
    for match in _KEYWORD.finditer(text):
        body = text[start : match.start()]
        ending = body.rstrip()
        # In "T: R : s", R is the name of an action.
        if keyword in ("t", "o", "r") and ending[-1:] in ("", ":"):
            continue
        if keyword:
            yield _checked(Statement(keyword, body, line))
        elif ending:
            break
        line += text.count("\n", start, match.end())
        keyword, start = " ".join(match[1].lower().split()), match.end()
    if keyword:
        yield _checked(Statement(keyword, text[start:], line))
    elif words := text.split(maxsplit=1):
        line = text.count("\n", 0, text.index(words[0])) + 1
        raise ValueError(f"line {line}: a POMDP file does not begin with {quoted(words[0])}")


_KINDS = ("states", "actions", "observations")
_AXES = {
    "t": ("actions", "states", "states"),
    "o": ("actions", "states", "observations"),
    "r": ("actions", "states", "states", "observations"),
}


@dataclass
class PomdpFile:
    """The parsed contents of a file."""

    labels: dict[str, dict[str, int]] = field(default_factory=dict)
    """For the states, the actions and the observations: each name's number."""
    tables: dict[str, SparseTable] = field(default_factory=dict)
    """Under the keys t, o and r."""
    start: Floats = field(default_factory=lambda: np.zeros(0))
    discount: float | None = None
    costs: bool = False


def parse(text: str) -> PomdpFile:
    """Parse a file's `text`. A mistake raises a ValueError that names the line."""
    parsed = PomdpFile()
    headings: dict[str, Statement] = {}
    for statement in statements(text):
        if statement.keyword in _AXES:
            if not parsed.tables:
                _declare(parsed, headings, f"line {statement.line}: above this line there is")
            _add_entries(parsed, statement)
            continue
        key = statement.keyword.split()[0]
        if key in headings:
            raise statement.error(f"'{key}:' is already on line {headings[key].line}")
        if parsed.tables:
            raise statement.error(f"'{key}:' must come before all T:, O: and R:")
        headings[key] = statement
    if not parsed.tables:
        _declare(parsed, headings, "there is")
    return parsed


def _declare(parsed: PomdpFile, headings: dict[str, Statement], where: str) -> None:
    """Read the declarations that come before the tables."""
    for kind in _KINDS:
        if kind not in headings:
            raise ValueError(f"{where} no '{kind}:', which a POMDP needs")
        parsed.labels[kind] = _labels(headings[kind])
    states, actions, observations = (len(parsed.labels[kind]) for kind in _KINDS)
    try:
        check_size(actions * states, "these states and actions")
        if actions * states**2 * observations >= 2**63:
            raise ValueError("there are too many states and observations")
    except ValueError as fault:
        raise headings["states"].error(str(fault)) from None
    for key, axes in _AXES.items():
        shape = tuple(len(parsed.labels[kind]) for kind in axes)
        parsed.tables[key] = SparseTable(key.upper(), shape)
    if discount := headings.get("discount"):
        (parsed.discount,) = discount.numbers(discount.text.split(), 1, chances=True)
    if values := headings.get("values"):
        word = values.text.strip().lower().removesuffix("s")
        if word not in ("reward", "cost"):
            raise values.error(f"values are 'reward' or 'cost', not {quoted(values.text.strip())}")
        parsed.costs = word == "cost"
    parsed.start = _start(parsed, headings.get("start", Statement("start", "uniform", 0)))


def _labels(statement: Statement) -> dict[str, int]:
    for line, text in enumerate(statement.text.split("\n"), statement.line):
        if ":" in text or "*" in text.split():
            raise statement.error(f"{quoted(text.strip())} is no list of names", line)
    words = statement.text.split()
    is_count = len(words) == 1 and words[0].isdecimal()
    count = float(words[0]) if is_count else len(words)
    if not 0 < count <= MAX_LABELS:
        raise statement.error(
            f"there may be 1 to {MAX_LABELS:,} {statement.keyword}, not {count:,.0f}"
        )
    names = list(map(str, range(int(count)))) if is_count else words
    numbers = {name: number for number, name in enumerate(names)}
    if len(numbers) < len(names):
        raise statement.error(f"{quoted(Counter(names).most_common(1)[0][0])} is named twice")
    return numbers


def _index(parsed: PomdpFile, kind: str, word: str, statement: Statement) -> int:
    numbers = parsed.labels[kind]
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


def _start(parsed: PomdpFile, statement: Statement) -> Floats:
    names, words = parsed.labels["states"], statement.text.split()
    one_state = len(words) == 1 and (words[0] in names or len(names) > 1)
    are_states = one_state or any(word[0].isalpha() for word in words[:1])
    if statement.keyword == "start" and statement.text.strip().lower() == "uniform":
        chances = np.ones(len(names))
    elif statement.keyword == "start" and not are_states:
        chances = np.array(statement.numbers(words, len(names), chances=True))
        if abs(chances.sum() - 1) > SUM_TOLERANCE + 1e-12:
            raise statement.error(f"the start probabilities sum to {chances.sum():.6g}, not 1")
    else:
        named = [_index(parsed, "states", word, statement) for word in words]
        chosen = np.isin(np.arange(len(names)), named) | (ANY in named)
        chances = (~chosen if statement.keyword == "start exclude" else chosen).astype(float)
        if not chances.any():
            raise statement.error("this leaves no state to start in")
    return chances / chances.sum()


def _add_entries(parsed: PomdpFile, statement: Statement) -> None:
    """Read a T:, O: or R: statement, which sets one entry, a row or a matrix."""
    axes, table = _AXES[statement.keyword], parsed.tables[statement.keyword]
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
    named = zip(axes, names, strict=False)
    index = [_index(parsed, kind, name.strip(), statement) for kind, name in named]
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
        (starts,) = parsed.start.nonzero()
        table.add_block(index, [starts], parsed.start[starts], lines)
    else:
        values = np.array(statement.numbers(words, math.prod(block), chances=chances))
        (filled,) = values.nonzero()
        lines = statement.lines_of_last_words(len(words))[filled]
        table.add_block(index, np.unravel_index(filled, block), values[filled], lines)
