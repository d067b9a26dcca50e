"""Cuts a POMDP file into statements, and reads their numbers."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._base.text import counted, quoted

_KEYWORD = re.compile(
    r"(?<!\S)(discount|values|states|actions|observations|start(?:\s+(?:in|ex)clude)?|[TOR])\s*:",
    re.IGNORECASE,
)
_ANY_KEYWORD = re.compile(r"\n[ \t]*([^\W\d][\w -]{0,40}):")


class Statement(NamedTuple):
    """A keyword, and all between its colon and the next keyword."""

    keyword: str
    """In lower case."""
    text: str
    line: int

    def error(self, fault: str, line: int | None = None) -> ValueError:
        return ValueError(f"line {line or self.line}: {fault}")

    def lines_of_last_words(self, count: int) -> NDArray[np.int64]:
        if "\n" not in self.text.rstrip():
            return np.full(count, self.line)
        widths = [len(line.split()) for line in self.text.split("\n")]
        return np.repeat(self.line + np.arange(len(widths)), widths)[sum(widths) - count :]

    def numbers(self, words: list[str], count: int, *, chances: bool) -> list[float]:
        """The statement's last words, which must be this many numbers, or probabilities."""
        values: list[float] = []
        least, most = (0, 1 + 1e-4) if chances else (-1e38, 1e38)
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
