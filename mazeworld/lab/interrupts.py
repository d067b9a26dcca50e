"""Makes Ctrl-C a clean stop: once, and in the main process alone."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_TO_CLEAN_UP = 2.0


@contextmanager
def one_interrupt_at_a_time() -> Iterator[None]:
    """An impatient second Ctrl-C does not break into the cleaning up after the first."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    latest = -math.inf

    def interrupt(*_: object) -> None:
        nonlocal latest
        if time.monotonic() - latest > _SECONDS_TO_CLEAN_UP:
            latest = time.monotonic()
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        if latest == -math.inf:
            signal.signal(signal.SIGINT, signal.default_int_handler)


@contextmanager
def deaf_children() -> Iterator[None]:
    """Processes that are started in here never hear Ctrl-C, so their parent can stop them."""
    before = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or before is None:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Children inherit this from birth.
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
