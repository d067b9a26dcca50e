"""A classifier as a predictor: one row for each test example, with its label as the truth."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike, NDArray


def hash_order(inputs: ArrayLike) -> NDArray[np.intp]:
    """The indices that put examples (examples, ...) in the order of a hash of their values.

    Complexity depends on the order of the rows: a test set that is sorted by label compresses far
    better than a shuffled one. This order depends on the inputs alone, not on how they were
    stored. Equal inputs keep their order.
    """
    try:
        values = np.asarray(inputs)
        if values.ndim == 0 or values.size == 0 or values.dtype.kind not in "biufSU":
            raise ValueError(f"it has shape {values.shape} and type {values.dtype}")
    except ValueError as error:
        raise ValueError(f"inputs must be an array of numbers or texts: {error}") from None
    digests = [hashlib.sha256(_canonical(example)).digest() for example in values]
    return np.argsort(np.array(digests), kind="stable")


def _canonical(example: np.ndarray) -> bytes:
    if example.dtype.kind in "SU":
        return repr(example.tolist()).encode()
    return (example.astype(np.float64) + 0.0).astype("<f8").tobytes()  # Adding 0 turns -0 into 0.
