"""What the commands print. Results go to standard output; all else goes to standard error."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..report.output import Progress, to_json
from ..report.tables import Table

_SECONDS_BEFORE_A_BAR = 0.7


def note(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(value: Any) -> None:
    print(to_json(value))


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(Table(title, headers, list(rows)))


@contextmanager
def progress_bar(description: str) -> Iterator[Progress]:
    """A progress callback. Its bar shows on a terminal, once the work has proved to be long."""
    from rich.console import Console
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    bar = Bar(console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task(description)
    began = time.monotonic()

    def update(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if done < total and time.monotonic() - began > _SECONDS_BEFORE_A_BAR:
            bar.start()

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()


def announce_compiling() -> None:
    """Say so, once, if numba has to compile because its cache is cold."""
    from numba.core import event

    class Notice(event.Listener):
        given = False

        def on_start(self, _: event.Event) -> None:
            if not self.given:
                note("Compiling kernels. Where a cache can be written, only the first run waits.")
            self.given = True

        def on_end(self, _: event.Event) -> None:
            pass

    event.register("numba:compile", Notice())
