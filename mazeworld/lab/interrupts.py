"""Makes Ctrl-C and a polite kill a clean stop, wherever the work happens to be."""

import _signal
import _thread
import math
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_SECONDS_TO_CLEAN_UP = 2.0
_SECONDS_BETWEEN_TRIES = 0.002
_CALLED_FROM_C = ("llvmlite.", "namedtuple_", "ctypes")
_watching = False


@contextmanager
def stopping_cleanly(after_kill: Callable[[int], None] = signal.raise_signal) -> Iterator[None]:
    """In here a signal to stop raises KeyboardInterrupt, once, and comes out as nothing else.

    After the cleaning up, `after_kill` ends the process as the kill would have. Signals that the
    program handles or ignores itself are left to it. This also serves as a decorator.
    """
    global _watching
    if _watching or not _in_main_thread():
        yield
        return
    stop = _Stop(sys.unraisablehook)
    usual = (signal.SIG_DFL, signal.default_int_handler)
    try:
        _watching, sys.unraisablehook = True, stop.on_dropped_error
        with _handled_by(stop.on_signal, lambda handler: handler in usual):
            try:
                yield
            finally:
                stop.stop_trying()
    except Exception as error:
        if stop.number or caused_by_interrupt(error):
            raise KeyboardInterrupt from None
        raise
    finally:
        _watching, sys.unraisablehook = False, stop.usual_hook
        if stop.number and stop.number != signal.SIGINT:
            after_kill(stop.number)
    if stop.is_owed:
        raise KeyboardInterrupt


def caused_by_interrupt(error: BaseException | None) -> bool:
    """Whether this is Ctrl-C in disguise: compiled code often wraps it in an error of its own."""
    seen = set()
    while error is not None and id(error) not in seen:
        if isinstance(error, KeyboardInterrupt):
            return True
        seen.add(id(error))
        error = error.__cause__
    return False


@contextmanager
def interrupts_postponed() -> Iterator[None]:
    """For a few quick steps that must all happen, or none."""
    heard: list[int] = []
    try:
        with _handled_by(lambda number, _: heard.append(number), lambda old: old is not None):
            yield
    finally:
        for number in heard[:1]:
            signal.raise_signal(number)


@contextmanager
def ctrl_c_hidden_from_new_processes() -> Iterator[None]:
    """A terminal sends Ctrl-C to the workers too, but it is for their parent to stop them."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # Starting later, it would unblock the signal.
    with interrupts_postponed():
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


class _Stop:
    """A request to stop, which is tried again until it can be raised safely."""

    def __init__(self, usual_hook: Callable[[Any], object]) -> None:
        self.usual_hook = usual_hook
        self.number, self.is_owed = 0, False
        self._raised_at, self._is_over = -math.inf, False
        self._retrying: threading.Thread | None = None

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        if self.number in (0, signal.SIGINT):
            self.number = number
        if time.monotonic() - self._raised_at < _SECONDS_TO_CLEAN_UP:
            return
        if self._is_over or not _can_raise_in(frame):
            self._try_again()
            return
        self.is_owed, self._raised_at = False, time.monotonic()
        raise KeyboardInterrupt

    def on_dropped_error(self, dropped: Any) -> None:
        """Python drops what is raised in a finalizer or a callback from C."""
        if self.number and isinstance(dropped.exc_value, KeyboardInterrupt):
            self._raised_at = -math.inf
            self._try_again()
        else:
            self.usual_hook(dropped)

    def stop_trying(self) -> None:
        self._is_over = True
        if self._retrying:
            self._retrying.join()

    def _try_again(self) -> None:
        self.is_owed = True
        if not self._retrying and not self._is_over:
            self._retrying = threading.Thread(target=self._repeat_signal, daemon=True)
            self._retrying.start()

    def _repeat_signal(self) -> None:
        while not self._is_over:
            time.sleep(_SECONDS_BETWEEN_TRIES)
            if self.is_owed:
                _thread.interrupt_main(signal.Signals(self.number))


def _can_raise_in(innermost: FrameType | None) -> bool:
    """numba calls Python as it enters and leaves a kernel, and garbles or crashes on an error
    there. Its compiler's passes, which take long, are safe to leave, except in mid-import.
    """
    in_numba = importing = False
    for frame, _ in traceback.walk_stack(innermost):
        module = str(frame.f_globals.get("__name__"))
        if module.startswith(_CALLED_FROM_C) or frame.f_code is _Stop.on_dropped_error.__code__:
            return False
        if module == "numba.core.compiler_machinery":
            return not importing
        in_numba |= module.startswith("numba.")
        importing |= module.startswith("importlib")
    return not in_numba


@contextmanager
def _handled_by(handler: Callable[..., None], replaces: Callable[[Any], bool]) -> Iterator[None]:
    """`signal` wraps these two calls in enum look-ups that would cost as much as a run's step."""
    before = {number: _signal.getsignal(number) for number in _SIGNALS if _in_main_thread()}
    before = {number: old for number, old in before.items() if replaces(old)}
    try:
        for number in before:
            _signal.signal(number, handler)
        yield
    finally:
        for number, old in before.items():
            if _signal.getsignal(number) is handler:  # Otherwise the user's code has set its own.
                _signal.signal(number, old)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
