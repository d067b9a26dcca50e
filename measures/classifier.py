"""A name from the manual of version 0.1, whose K/L depended on the order of a classifier's rows."""

import warnings
from collections.abc import Sized

import numpy as np
from numpy.typing import NDArray


def hash_order(inputs: Sized) -> NDArray[np.intp]:
    """Deprecated. Every order of the examples has the same score, so they keep theirs."""
    message = "hash_order is no longer needed: no score depends on the order of the rows"
    warnings.warn(message, DeprecationWarning, stacklevel=2)
    return np.arange(len(inputs))
