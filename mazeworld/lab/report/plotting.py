"""The look that all figures share. It starts from matplotlib's defaults, not the user's."""

import io
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike

from measures import Interval

from ..._base import palette
from ..._base.inputs import writing

_STYLE: dict[Any, Any] = {
    "axes.edgecolor": palette.MUTED,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.labelcolor": palette.INK,
    "axes.prop_cycle": cycler(color=palette.SERIES),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "font.family": "DejaVu Sans",
    "grid.color": palette.LINE,
    "grid.linewidth": 0.6,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Embeds real fonts, which journals ask for.
    "text.color": palette.INK,
    "xtick.color": palette.MUTED,
    "ytick.color": palette.MUTED,
}


def _our_style() -> AbstractContextManager[None]:
    return matplotlib.style.context(["default", _STYLE])


class InlineFigure(Figure):
    """A figure that shows itself at the end of a notebook cell, with no magic command.

    matplotlib reads its settings again whenever it draws, so these methods restore our style.
    """

    def draw(self, renderer: Any) -> None:
        with _our_style():
            super().draw(renderer)

    def get_tightbbox(self, *arguments: Any, **options: Any) -> Any:
        with _our_style():
            return super().get_tightbbox(*arguments, **options)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _our_style():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        return png_bytes(self, dpi=96)


@contextmanager
def styled_figure(width: float, height: float) -> Iterator[Figure]:
    """A new figure of this size in inches. What is drawn inside the block gets our look."""
    with _our_style():
        yield InlineFigure(figsize=(width, height), layout="constrained")


def laid_out(figure: Figure) -> Figure:
    """The figure with its layout fixed, so that saving it draws it only once."""
    with _our_style():
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
    return figure


def save_figure(figure: Figure, *paths: Path) -> None:
    """Write or replace a picture at each path, in the format of its suffix."""
    for path in paths:
        with writing(path, overwrite=True) as scratch:
            figure.savefig(scratch, dpi=150)


def png_bytes(figure: Figure, dpi: int) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=dpi)
    return picture.getvalue()


def literal(text: str) -> str:
    """Users' text as a label: matplotlib must not read it as mathematics."""
    return text.replace("$", r"\$")


def draw_band(
    axes: Axes, x: ArrayLike, value: ArrayLike, low: ArrayLike, high: ArrayLike, **line: Any
) -> None:
    """A curve with its confidence band."""
    (curve,) = axes.plot(x, value, **line)
    axes.fill_between(x, low, high, color=curve.get_color(), alpha=0.2, linewidth=0)


def draw_intervals(
    axes: Axes, labels: Sequence[str], intervals: Sequence[Interval], colors: Sequence[str]
) -> None:
    """One bar for each interval, top to bottom, with a tick at its estimate."""
    value, low, high = np.array(intervals, dtype=float).T
    places = np.arange(len(labels))
    axes.barh(places, high - low, left=low, height=0.55, color=colors, alpha=0.65)
    axes.vlines(value, places - 0.34, places + 0.34, color=palette.INK, linewidth=1.6)
    axes.set_yticks(places, [literal(label) for label in labels], color=palette.INK)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.use_sticky_edges = False
    axes.grid(axis="y", visible=False)


def millions(step: float, _position: float = 0) -> str:
    return f"{step / 1e6:g} M" if step else "0"


def format_steps(axes: Axes, last: int) -> None:
    """Write the x axis' ticks in full, or in millions if the steps get that far."""
    axes.xaxis.set_major_formatter("{x:,.0f}" if last < 1e6 else millions)
