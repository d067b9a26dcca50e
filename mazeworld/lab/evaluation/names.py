"""What the names of a log's columns say about the outcomes that they are for."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ..._base.tabular import Column
from .outcomes import YES_AND_NO, as_bit, distinct, is_whole, key, numbers_or_nan, places

Affixes = tuple[str, str]

_PARTS = re.compile(r"\d+|[A-Z]?[^\W\d_A-Z]+|[A-Z]+|.")
_PROBABILITY = re.compile(r"(y|pred(icted|iction)?|pr?|prob(s|as?|ability)?|score|forecast|[\W_])*")


def by_affixes(texts: Sequence[str], columns: Sequence[Column]) -> dict[Affixes, dict[Column, str]]:
    """The columns with one of the texts in their name, grouped by what comes before and after it.

    The largest group comes first. `p_rain` is in the group ("p_", ""), with the value "rain".
    """
    keys = set(map(key, texts))
    keys |= set(YES_AND_NO) if keys <= {"0", "1"} else set()
    groups: dict[Affixes, dict[Column, str]] = defaultdict(dict)
    for column in columns:
        name = column.name
        for start, end in combinations([0, *(part.end() for part in _PARTS.finditer(name))], 2):
            if key(middle := name[start:end]) in keys and middle == middle.strip():
                groups[name[:start].casefold(), name[end:].casefold()][column] = middle
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def column_set(texts: Sequence[str], columns: Sequence[Column]) -> dict[Column, str]:
    """Columns that are named alike, one for each label and for any outcome that never happened.

    Of several such sets, as of logits and probabilities, it is the first that sums to 1.
    """
    sets, columns = [], [column for column in columns if column.holds_numbers()]
    for affixes, seen in by_affixes(texts, columns).items():
        if len(seen) < len(texts) or -1 in places(texts, list(seen.values())):
            continue
        found, total = dict(seen), sum(map(numbers_or_nan, seen), np.zeros(1))
        for column in columns:
            if column not in seen and (name := _middle(column.name, affixes)):
                more = total + (values := numbers_or_nan(column))
                is_needed = np.abs(more - 1).mean() < np.abs(total - 1).mean() - 1e-12
                # A name such as p_snow, or a number among numbers, marks even a tiny outcome.
                is_alike = any(affixes) or all(map(is_whole, [name, *seen.values()]))
                fits = values.min() >= -1e-6 and np.mean(more > 1.05) < 0.05
                if fits and (is_needed or (is_alike and values.mean() < 0.005)):
                    found[column], total = name, more
        # Features such as x0 and x1 are no set.
        misses = np.mean(np.abs(total - 1) > 0.1)
        if len(found) > 1 and (misses < 0.1 or _PROBABILITY.fullmatch("".join(affixes))):
            sets.append((misses, {column: found[column] for column in columns if column in found}))
    return min(sets, key=lambda pair: pair[0])[1] if sets else {}


def outcomes_by_name(
    label: Column, columns: Sequence[Column], *, is_probability: bool = False
) -> list[str]:
    """The outcome that each column's name gives it, or "".

    One column alone must be named like `p_rain`, or like `p` for a 1. If the user says that it
    `is_probability`, it is for a 1 under any name that does not mention a 0.
    """
    groups = by_affixes(distinct(label), columns)
    if len(columns) > 1:
        return [_middle(column.name, next(iter(groups))) if groups else "" for column in columns]
    (column,) = columns
    for affixes, found in groups.items():
        # pandas calls any unnamed column 0.
        if _PROBABILITY.fullmatch("".join(affixes)) and column.name != "0":
            return [found[column]]
    bits = {as_bit(text): text for text in distinct(label)[:2]}
    is_binary = set(bits) <= {"0", "1"} or set(bits) == {"-1", "1"}
    is_for_one = is_probability or _PROBABILITY.fullmatch(column.key) or column.key == "1"
    mentions_zero = column.name == "0" or any(
        as_bit(found[column]) != "1" for found in groups.values()
    )
    return [bits.get("1", "1") if is_binary and is_for_one and not mentions_zero else ""]


def _middle(name: str, affixes: Affixes) -> str:
    """A name without these affixes, or "" if it does not have them."""
    match = re.fullmatch("{}(.+){}".format(*map(re.escape, affixes)), name, re.IGNORECASE)
    return match[1] if match else ""
