"""Numbers as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset(
    ["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "-", "--", "?", "."]
)
_TRUTHS = {"false": 0.0, "true": 1.0}
_CURRENCY = re.compile(r"^([-+]?)[$€£¥₹₩] ?| ?[$€£¥₹₩]$")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:[,\s'\u2019]\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:[.\s'\u2019]\d{3})+(?:,\d*)?"),
}


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_number(cell: str) -> bool:
    return any(reading is not None for reading in readings(cell).values())


def readings(cell: str) -> dict[str, float | None]:
    """What a cell is worth with each decimal mark; None where it is then no number."""
    cell = (
        unicodedata.normalize("NFKC", cell).strip().removeprefix("'").replace("\u2212", "-").lower()
    )
    if cell in _TRUTHS or cell in MISSING:
        return dict.fromkeys(".,", _TRUTHS.get(cell))
    return {mark: _read(cell, mark) for mark in ".,"}


def decimal_mark(cells: Iterable[str]) -> str:
    """The mark of the first cell that can be read in only one way, or nothing."""
    for cell in cells:
        marks = [mark for mark, value in readings(cell).items() if value is not None]
        if len(marks) == 1:
            return marks[0]
    return ""


def number(cell: str, mark: str) -> float:
    """A cell's number, or NaN if it is missing. `mark` settles cells such as 1,234, if known."""
    found = readings(cell)
    values = {value for value in found.values() if value is not None}
    if len(values) == 2 and not mark:
        raise ValueError(
            f"is ambiguous: it may be {min(values, key=abs):g} or {max(values, key=abs):g}; "
            "write numbers with no thousands separator, or with another number of decimals"
        )
    if len(values) == 2:
        return found[mark] or 0.0
    if not values and not is_missing(cell):
        raise ValueError("is not a number")
    return values.pop() if values else math.nan


def _read(cell: str, mark: str) -> float | None:
    digits = _CURRENCY.sub(r"\1", cell).removesuffix("%").rstrip()
    if _GROUPED[mark].fullmatch(digits):
        digits = re.sub(rf"[^-\d{mark}]", "", digits)
    if mark == "," and "." in digits:
        return None
    try:
        value = float(digits.replace(mark, "."))
    except ValueError:
        return None
    return None if math.isnan(value) else value / (100 if cell.endswith("%") else 1)
