"""How the kernels of `mazeworld` are compiled and cached."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Any:
    """`numba.njit` with a disk cache.

    The cache watches only the kernel's own file, so a kernel's callees must be in that file, and
    values from other files must be arguments.
    """
    try:
        return numba.njit(function, cache=True, error_model="numpy")
    except RuntimeError:  # Nowhere to write a cache: compile in each process instead.
        return numba.njit(function, error_model="numpy")
