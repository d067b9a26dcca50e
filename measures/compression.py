"""The diversity of several worlds, from how well they compress together: Eq. 4 of Gamez (2021)."""

import lzma
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .checks import Floats, numbers
from .jit import kernel
from .matching import level_of

_SMALLEST_DICTIONARY = 4096


@kernel
def _levels(probabilities: Floats) -> NDArray[np.uint8]:
    levels = np.empty(len(probabilities), dtype=np.uint8)
    for i in range(len(levels)):
        levels[i] = level_of(probabilities[i])
    return levels


def describe(contexts: ArrayLike, truth: ArrayLike) -> bytes:
    """Encode a world's true table as bytes, for `diversity`.

    Args:
        contexts: Whole numbers, with shape (contexts, values).
        truth: The true probabilities, with shape (contexts, ...).

    Returns:
        For each context, its values and then its probabilities rounded to 13 levels. Each takes one
        byte, but values take more if any is above 255.
    """
    values, table = np.asarray(contexts), np.array(numbers(truth, "truth"))
    if values.ndim != 2 or values.dtype.kind not in "iu" or len(values) != len(table):
        raise ValueError(f"contexts must be whole numbers with shape ({len(table)}, values)")
    values = values.astype(np.min_scalar_type(values.max()).newbyteorder(">"), order="C")
    rows = _levels(table.ravel()).reshape(len(values), -1)
    return np.hstack([values.view(np.uint8), rows]).tobytes()


def diversity(descriptions: Iterable[bytes]) -> float:
    """How much several worlds differ, with LZMA's compressed length as K.

    Args:
        descriptions: The result of `describe` for each world, in any order.

    Returns:
        K(all joined) / the sum of K(each): 1 for one world, and about 1/2 for two copies.
    """
    ordered = list(descriptions) if isinstance(descriptions, Iterable) else []
    if {type(description) for description in ordered} != {bytes}:
        raise ValueError("descriptions must hold the bytes that `describe` gives for each world")
    ordered.sort()
    if len(ordered) == 1:
        return 1.0
    return _lzma_length(b"".join(ordered)) / sum(map(_lzma_length, ordered))


def _lzma_length(data: bytes) -> int:
    # The dictionary holds the whole input, so that no repeated world is missed.
    size = max(len(data), _SMALLEST_DICTIONARY)
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": size}]
    return len(lzma.compress(data, format=lzma.FORMAT_RAW, filters=filters))
