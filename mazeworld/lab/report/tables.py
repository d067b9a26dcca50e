"""Tables of text, for the terminal and for reports."""

import io
import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

from .symbols import printable


class Table(NamedTuple):
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def __str__(self) -> str:
        """The first column is set left and the others right. Cells are never cut short."""
        from rich import box, table
        from rich.console import Console

        grid = table.Table(
            box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1)
        )
        for column, header in enumerate(self.headers):
            grid.add_column(header, justify="right" if column else "left", no_wrap=True)
        for row in self.rows:
            grid.add_row(*row)
        text = io.StringIO()
        Console(
            file=text,
            markup=False,
            emoji=False,
            color_system=None,
            width=10_000,
            force_jupyter=False,
        ).print(grid)
        lines = [line.rstrip() for line in text.getvalue().splitlines()]
        note = textwrap.wrap(self.note, max(80, len(lines[1])))
        return printable("\n".join([self.title, "", *lines, *([""] if note else []), *note, ""]))


def number(value: float, digits: int = 2) -> str:
    """A figure for a table; a dash where there is none."""
    return "-" if math.isnan(value) else f"{value:z,.{digits}f}"
