"""What the commands print. Results go to standard output; all else goes to standard error."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..output import to_json

Progress = Callable[[int, int], None]
"""Called with the work done so far and the work in all."""

_SECONDS_BEFORE_A_BAR = 0.7


def note(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(value: Any) -> None:
    print(to_json(value))


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A table whose first column is set left and the others right. Cells are never cut short."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column, header in enumerate(headers):
        table.add_column(header, justify="right" if column else "left", no_wrap=True)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False, width=10_000)
    console.print(title, style="bold", end="\n\n")
    console.print(table, end="")
    console.print()


def number(value: float, digits: int = 2) -> str:
    """A figure for a table; a dash where there is none."""
    return "-" if math.isnan(value) else f"{value:z,.{digits}f}"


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
                note("Compiling kernels. They are cached, so only the first run waits for this.")
            self.given = True

        def on_end(self, _: event.Event) -> None:
            pass

    event.register("numba:compile", Notice())
