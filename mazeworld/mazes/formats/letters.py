"""Letters that mean one thing in one person's maze, and another thing in the next person's."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..maze import EMPTY, REWARD
from .symbols import FROZEN_LAKE, START, TABLE, Alphabet, Locate, ask_for_legend, plain_symbol

Rows = Sequence[Sequence[str]]

_OTHER_MEANINGS = {"E": "empty", "F": "floor", "B": "a block"}


def as_lake(rows: Rows, alphabet: Alphabet) -> Alphabet:
    """FrozenLake's alphabet, in which F is floor, if the rows are drawn in it; else `alphabet`."""
    counts = Counter(plain_symbol(symbol).upper() for row in rows[:50] for symbol in row[:50])
    letters = {symbol for symbol in counts if not alphabet.is_in_legend(symbol)} - {" "}
    is_finish_line = counts["F"] <= 1 and not counts["G"] and not counts["H"]
    if "F" in letters and letters <= set("SFHG") and not is_finish_line:
        return Alphabet(FROZEN_LAKE, alphabet.legend)
    return alphabet


def encode_letters(rows: Rows, alphabet: Alphabet, locate: Locate) -> NDArray[np.uint8]:
    """The codes of the rows, unless the maze itself casts doubt on what a letter means."""
    codes = alphabet.encode(rows, locate)
    marked = np.argwhere(codes >= REWARD).tolist()
    marks: Counter[str] = Counter()
    for symbol, count in Counter(rows[row][column] for row, column in marked).items():
        marks[plain_symbol(symbol)] += count
    rewards = {symbol.upper() for symbol in marks if alphabet[symbol] == REWARD}
    has_floor, has_start = (codes == EMPTY).any(), codes.max() >= START

    for symbol, count in marks.items():
        letter, other = symbol.upper(), ""
        if letter in _OTHER_MEANINGS and count > 1 and (len(rewards) > 1 or not has_floor):
            other = f"a reward, or {_OTHER_MEANINGS[letter]}"
        if symbol == "R" and alphabet.form is TABLE and "G" in rewards and not has_start:
            other = "a reward, or D4RL's start"
        if letter == "D" and count == 1 and not rewards and marks.keys() & set("SsAa"):
            other = "a door, or the destination"
        if other and not alphabet.is_in_legend(symbol):
            raise ValueError(
                f"{symbol!r} may be {other} in this maze.\nTo say which, {ask_for_legend([symbol])}"
            )
    return codes
