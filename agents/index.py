"""Numbers contexts in the order in which they are met, so that tables grow only as needed.

It is a hash table in a plain array: unlike numba's own, that can be copied, pickled and saved, and
it needs no compiling when it is first used from Python.
"""

import numpy as np

from measures.jit import kernel

from .interface import Ints
from .keys import NOTHING

_KEY, _SLOT = 0, 1
_SCRAMBLE = 0x1E3779B97F4A7C15


class Index:
    """Keys, which are not negative, and their slots. The table's last line holds the count."""

    def __init__(self, keys: Ints | None = None) -> None:
        self.table = _empty_table(0)
        if keys is not None:
            self.table = _empty_table(len(keys))
            _add_all(self.table, keys)

    @classmethod
    def restored(cls, keys: np.ndarray, possible: int) -> "Index":
        """From saved keys, which are checked against the number of possible contexts."""
        if keys.dtype != np.int64 or keys.ndim != 1:
            raise ValueError("its contexts are not a list of whole numbers")
        if keys.min(initial=0) < 0 or int(keys.max(initial=0)) >= 2 * possible:
            raise ValueError("its contexts do not fit its settings")
        return cls(keys)

    def __len__(self) -> int:
        return int(self.table[-1, _SLOT])

    @property
    def keys(self) -> Ints:
        """The keys in the order of their slots."""
        used = self.table[self.table[:, _KEY] != NOTHING]
        return used[np.argsort(used[:, _SLOT]), _KEY]

    def reserve(self, more: int) -> None:
        """Make room for `more` keys. Kernels cannot, so call this before one adds any."""
        size = len(self) + more
        if 2 * size >= len(self.table):
            keys, self.table = self.keys, _empty_table(size)
            _add_all(self.table, keys)


def with_lines(array: np.ndarray, lines: int) -> np.ndarray:
    """`array` if it has that many lines, or else a copy with zeros added, and room to spare."""
    if len(array) >= lines:
        return array
    grown = np.zeros((max(lines, len(array) * 3 // 2), *array.shape[1:]), dtype=array.dtype)
    grown[: len(array)] = array
    return grown


@kernel(inline="always")
def _place(table: Ints, key: int) -> int:
    mask = len(table) - 2
    place = (key * _SCRAMBLE >> 32) & mask
    while (table[place, _KEY] != key) & (table[place, _KEY] != NOTHING):
        place = (place + 1) & mask
    return place


@kernel(inline="always")
def find(table: Ints, key: int) -> int:
    """The key's slot, or NOTHING."""
    return table[_place(table, key), _SLOT]


@kernel(inline="always")
def add(table: Ints, key: int) -> int:
    """The key's slot, which is the next free one if the key is new."""
    place = _place(table, key)
    if table[place, _KEY] == NOTHING:
        table[place, _KEY], table[place, _SLOT] = key, table[-1, _SLOT]
        table[-1, _SLOT] += 1
    return table[place, _SLOT]


@kernel(inline="always")
def slots_used(table: Ints) -> int:
    return table[-1, _SLOT]


@kernel
def _add_all(table: Ints, keys: Ints) -> None:
    for key in keys:
        add(table, key)


def _empty_table(size: int) -> Ints:
    table = np.full(((4 << size.bit_length()) + 1, 2), NOTHING, dtype=np.int64)
    table[-1, _SLOT] = 0
    return table
