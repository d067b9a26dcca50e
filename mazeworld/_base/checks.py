"""Checks of arguments that several modules take."""

import difflib
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np


def whole_number(value: Any, name: str, least: int = 0, most: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    if not least <= int(value) <= most:
        bound = f"at least {least}" if value < least else f"at most {most:,}"
        raise ValueError(f"{name} must be {bound}, not {value}")
    return int(value)


def probability(value: Any, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} is a probability from 0 to 1, not {value!r}")
    return float(value)


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} is True or False, not {value!r}")
    return bool(value)


def one_of(value: Any, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(
            f"unknown {name} {value!r}{did_you_mean(value, choices)} "
            f"Choose from {', '.join(choices)}"
        )
    return value


def did_you_mean(value: Any, choices: Collection[str]) -> str:
    """The end of a sentence about an unknown name: the nearest names, or only a full stop."""
    nearest = difflib.get_close_matches(str(value).lower(), choices, n=2, cutoff=0.5)
    return f"; did you mean {' or '.join(map(repr, nearest))}?" if nearest else "."
