"""A progress bar of one plain line, which terminals and notebooks both redraw in place."""

import sys
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any

Progress = Callable[[int, int], None]
"""Called with the work done so far and the work in all."""

_SECONDS_BEFORE_A_BAR = 0.7
_LAYOUT = "{desc} {percentage:3.0f}% |{bar:30}| {remaining} left"


class ProgressBar:
    """A `Progress` that shows once the work has proved to be long, and clears itself at the end."""

    def __init__(self, description: str) -> None:
        self._description, self._began = description, time.monotonic()
        self._bar: Any = None

    def __call__(self, done: int, total: int) -> None:
        if done >= total:
            self.close()
        elif self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._began > _SECONDS_BEFORE_A_BAR:
            # A notebook paints standard error red.
            stream = sys.stdout if "ipykernel" in type(sys.stdout).__module__ else sys.stderr
            self._bar = _tqdm()(
                desc=self._description, total=total, initial=done, file=stream, leave=False,
                bar_format=_LAYOUT, mininterval=0.25, miniters=1, smoothing=0, position=0,
            )  # fmt: skip

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def progress_callback(progress: Progress | bool | None, description: str) -> Progress | None:
    """What a `progress` argument stands for: True is a bar."""
    if progress is True:
        return ProgressBar(description)
    if progress and not callable(progress):
        raise ValueError(f"progress is True, or a function of (done, total), not {progress!r}")
    return progress or None


@cache
def _tqdm() -> Any:
    """tqdm without its monitor thread, and without a semaphore that a kill would leak."""
    from tqdm import tqdm

    kind: Any = type("Bar", (tqdm,), {"monitor_interval": 0})
    kind.set_lock(threading.RLock())
    return kind
