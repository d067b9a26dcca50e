"""How the kernels of `measures` and `agents` are compiled and cached."""

import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba
from numba.extending import is_jitted


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit` with a disk cache that stays right. Define callees before their callers.

    numba names a cache entry after the function and watches only that function's file. Putting a
    stamp of the callees' sources into the name makes a change in another file count as well.
    """
    if function is None:
        return partial(kernel, **options)
    used: list[Any] = [function.__globals__.get(name) for name in function.__code__.co_names]
    callees: list[Any] = [value for value in used if is_jitted(value)]
    names = [function.__module__, *(callee.__qualname__ for callee in callees)]
    source = Path(function.__code__.co_filename).read_bytes()
    function.__qualname__ += f"_{zlib.crc32(source + ' '.join(names).encode()):08x}"
    options = {"error_model": "numpy", "nogil": True, **options}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # Nowhere to write a cache: compile in each process instead.
        return numba.njit(function, **options)


lean_kernel = partial(kernel, _nrt=False)
"""For a kernel that makes no array. It counts no references, which is most of the cost of a call
that passes many arrays.
"""
