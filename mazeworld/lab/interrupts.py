"""Turns Ctrl-C, SIGTERM and SIGHUP into a KeyboardInterrupt, so that `finally` blocks clean up.

A plain signal handler that raises is not enough, for four reasons:

- Python drops an error that is raised in a finalizer, so the signal must be sent again.
- LLVM crashes on an error while numba loads a kernel, so the signal must wait.
- numba wraps an interrupt in a SystemError when a kernel returns.
- A forked child inherits the handler, and would not die of SIGTERM.
"""

import gc
import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])

_KILLS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_DEFAULTS = (signal.SIG_DFL, signal.default_int_handler)
_SECONDS_TO_CLEAN_UP = 2.0

_replaced: dict[int, Any] = {}
"""The handlers that `stopping_cleanly` has replaced at present, by signal."""
_llvm_calls: list[object] = []
"""numba's calls into LLVM that have begun and not ended."""


@contextmanager
def stopping_cleanly(after_kill: Callable[[int], None] = signal.raise_signal) -> Iterator[None]:
    """In this block, a signal to stop raises KeyboardInterrupt. It also serves as a decorator.

    Signals that the program handles or ignores itself are left alone.

    Args:
        after_kill: Called with SIGTERM or SIGHUP after the cleanup, to end the process.
    """
    if _replaced or threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    raised_at, usual_hook = -math.inf, sys.unraisablehook
    retry: threading.Timer | None = None

    def signal_again_soon() -> None:
        nonlocal raised_at, retry
        if retry:
            retry.cancel()
        retry = threading.Timer(0.005, signal.raise_signal, received[:1])
        retry.start()
        raised_at = -math.inf

    def on_signal(number: int, _frame: object) -> None:
        nonlocal raised_at
        received.append(number)
        if time.monotonic() - raised_at < _SECONDS_TO_CLEAN_UP:
            return
        if _llvm_calls:
            signal_again_soon()
        else:
            raised_at = time.monotonic()
            raise KeyboardInterrupt

    def on_dropped_error(dropped: Any) -> None:
        """Python drops an error that is raised in a finalizer or a callback from C."""
        if not received:
            usual_hook(dropped)
        elif isinstance(dropped.exc_value, KeyboardInterrupt):
            signal_again_soon()

    if "numba" in sys.modules:
        watch_llvm_calls()
    try:
        sys.unraisablehook = on_dropped_error
        for number in (signal.SIGINT, *_KILLS):
            if signal.getsignal(number) in _DEFAULTS:
                _replaced[number] = signal.signal(number, on_signal)
        yield
    except Exception as error:
        if not received and not caused_by_interrupt(error):
            raise
        raise KeyboardInterrupt from None
    finally:
        if retry:
            retry.cancel()
        if received:
            gc.collect()  # Objects that were left half made fail in their finalizers; hide that.
        sys.unraisablehook = usual_hook
        _restore_handlers()
        for number in set(received).intersection(_KILLS):
            after_kill(number)
    if received:
        raise KeyboardInterrupt


@cache
def watch_llvm_calls() -> None:
    """Make `stopping_cleanly` wait for LLVM, which crashes on an error while it loads a kernel."""
    from numba.core import event

    class Watcher(event.Listener):
        def on_start(self, call: event.Event) -> None:
            _llvm_calls.append(call)

        def on_end(self, _: event.Event) -> None:
            del _llvm_calls[-1:]

    event.register("numba:llvm_lock", Watcher())


def plain_interrupts(function: _Function) -> _Function:
    """Decorate `function` so that Ctrl-C is never a SystemError. It installs no signal handler."""

    @wraps(function)
    def wrapper(*arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except SystemError as error:
            if caused_by_interrupt(error):
                raise KeyboardInterrupt from None
            raise

    return cast(_Function, wrapper)


def caused_by_interrupt(error: BaseException | None) -> bool:
    """Whether this error comes from Ctrl-C, which compiled code often wraps in another error."""
    seen = set()
    while error is not None and id(error) not in seen:
        if isinstance(error, KeyboardInterrupt):
            return True
        seen.add(id(error))
        error = error.__cause__
    return False


@contextmanager
def interrupts_postponed() -> Iterator[None]:
    """Hold back signals to stop until the block ends: for quick steps that must all happen."""
    received: list[int] = []
    before = {}
    try:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, *_KILLS):
                if signal.getsignal(number) is not None:
                    before[number] = signal.signal(number, lambda got, _: received.append(got))
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for got in received[:1]:
            signal.raise_signal(got)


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


def _restore_handlers() -> None:
    while _replaced:
        number, handler = _replaced.popitem()
        # The user's code may have set a handler of its own meanwhile.
        if getattr(signal.getsignal(number), "__module__", None) == __name__:
            signal.signal(number, handler)


def _mask_kills(how: int, *, in_child: bool = False) -> None:
    kills = _replaced.keys() & _KILLS
    if in_child:
        _restore_handlers()
    signal.pthread_sigmask(how, kills)


if sys.platform != "win32":
    # Kills are blocked during a fork, or one sent to a very new child would be lost.
    os.register_at_fork(
        before=lambda: _mask_kills(signal.SIG_BLOCK),
        after_in_parent=lambda: _mask_kills(signal.SIG_UNBLOCK),
        after_in_child=lambda: _mask_kills(signal.SIG_UNBLOCK, in_child=True),
    )
