"""Pieces of HTML from which a result builds its `_repr_html_`. All text in them is escaped.

They set no colours, so they suit light and dark notebooks.
"""

import base64
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from .tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def output_html(*pieces: str) -> str:
    """The pieces as one output, in which a notebook reads no `$` as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(pieces)}</div>'


def text_html(text: str) -> str:
    """A paragraph that keeps its line breaks."""
    return f'<p style="max-width:50em;white-space:pre-wrap">{escape(text)}</p>' if text else ""


def table_html(table: Table) -> str:
    """A table under its title and above its note. The first column is set left."""
    body = "".join(_row(row, "td") for row in table.rows)
    return (
        f'<p style="white-space:pre-wrap"><b>{escape(table.title)}</b></p>'
        '<div style="overflow-x:auto"><table style="margin-left:0;table-layout:auto">'
        f"<thead>{_row(table.headers, 'th')}</thead><tbody>{body}</tbody></table></div>"
        f"{text_html(table.note)}"
    )


def figure_html(figure: "Figure", description: str) -> str:
    """A figure as a picture inside the page. `description` is for those who cannot see it."""
    from .plotting import png_bytes

    return picture_html(png_bytes(figure, dpi=150), description, round(figure.get_figwidth() * 96))


def picture_html(data: bytes, description: str, width: int, kind: str = "png") -> str:
    """The bytes of a picture file, shown at most `width` pixels wide."""
    source = data_address(data, kind)
    return (
        f'<div><img src="{source}" alt="{escape(description)}" width="{width}" '
        'style="max-width:100%;height:auto"></div>'
    )


def data_address(picture: bytes, kind: str = "png") -> str:
    """The bytes of a picture file as an address that a page can hold."""
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"


def _row(cells: Sequence[str], tag: str) -> str:
    sides = ["left"] + ["right"] * len(cells)
    tagged = (
        f'<{tag} style="text-align:{side};white-space:pre;padding:.2em .6em">{escape(cell)}</{tag}>'
        for cell, side in zip(cells, sides, strict=False)
    )
    return f"<tr>{''.join(tagged)}</tr>"
