"""Compression as a stand-in for Kolmogorov complexity: K/L of Eq. 3 and the factor of Eq. 4."""

import lzma
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .checks import Floats, numbers
from .jit import kernel

Bytes = NDArray[np.uint8]

_SMALLEST_DICTIONARY = 4096


@kernel
def table_bytes(table: Floats) -> Bytes:
    """Each probability as a byte. Twelfths keep 1/2, 1/3, 1/4 and 1/6 off the rounding edges."""
    probabilities, rounded = table.ravel(), np.empty(table.size, dtype=np.uint8)
    for i in range(len(rounded)):
        rounded[i] = np.int32(12 * probabilities[i] + 0.5 + 1e-9)
    return rounded.reshape(table.shape)


def compression_ratio(rounded: bytes) -> float:
    """K/L: the length after raw deflate over the length before, at most 1."""
    return min(len(zlib.compress(rounded, 6, -15)) / len(rounded), 1.0)


def describe(contexts: ArrayLike, truth: ArrayLike) -> bytes:
    """A world's description for `diversity`: each context's values, then its rounded rows.

    `contexts` has shape (contexts, values) and `truth` (contexts, ...). A value takes one byte,
    or more in a world whose values pass 255.
    """
    values, table = np.asarray(contexts), np.array(numbers(truth, "truth"))
    if values.ndim != 2 or values.dtype.kind not in "iu" or len(values) != len(table):
        raise ValueError(f"contexts must be whole numbers with shape ({len(table)}, values)")
    values = values.astype(np.min_scalar_type(values.max()).newbyteorder(">"), order="C")
    rows = table_bytes(table.reshape(len(values), -1))
    return np.hstack([values.view(np.uint8), rows]).tobytes()


def diversity(descriptions: Iterable[bytes]) -> float:
    """K(all descriptions joined) / sum of K(each): 1 for one world, about 1/2 for two copies."""
    ordered = list(descriptions) if isinstance(descriptions, Iterable) else []
    if {type(description) for description in ordered} != {bytes}:
        raise ValueError("descriptions must hold the bytes that `describe` gives for each world")
    ordered.sort()
    if len(ordered) == 1:
        return 1.0
    return _lzma_length(b"".join(ordered)) / sum(map(_lzma_length, ordered))


def _lzma_length(data: bytes) -> int:
    # The dictionary holds the whole input: deflate's 32 KiB window would miss a repeated world.
    size = max(len(data), _SMALLEST_DICTIONARY)
    filters = [{"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": size}]
    return len(lzma.compress(data, format=lzma.FORMAT_RAW, filters=filters))
