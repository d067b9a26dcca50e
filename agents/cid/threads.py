"""Keeps BLAS to one thread while Cid works.

His matrix products are many and small. Threads gain little on them, and on a busy machine they
spend most of their time waiting for each other.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController


@contextmanager
def one_thread() -> Iterator[None]:
    with _controller().limit(limits=1, user_api="blas"):
        yield


@cache
def _controller() -> ThreadpoolController:
    # numba uses SciPy's BLAS, which must be loaded before the controller can find it.
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()
