"""Scripts of actions, as users write them."""

from collections.abc import Sequence

import numpy as np

from ...mazes.rules import ACTION_LETTERS


def parse_actions(actions: str | Sequence[int]) -> list[int]:
    """A script as numbers. In text, an action is L, R or J, or a digit; the rest is spacing."""
    if not isinstance(actions, str):
        return np.ravel(actions).tolist()
    numbers = {letter: n for n, letter in enumerate(ACTION_LETTERS)} | {
        f"{n}": n for n in range(10)
    }
    for place, symbol in enumerate(actions, start=1):
        if symbol.upper() not in numbers and not symbol.isspace() and symbol != ",":
            raise ValueError(
                f"unknown action {symbol!r} at place {place} of the script; "
                "use L (left), R (right), J (jump), or digits"
            )
    return [numbers[symbol] for symbol in actions.upper() if symbol in numbers]
