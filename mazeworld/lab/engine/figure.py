"""Gamez's figure: Þc with the polynomial, dot and tangent that give Þf, and the same for Þc*."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from measures.checks import whole_number
from measures.slope import window_polynomial

from ..._base import palette
from ..report.plotting import literal, styled_figure
from .curves import thinned

if TYPE_CHECKING:
    from .result import Result

_POINTS = 2000
_NARROWEST_READABLE_WINDOW = 0.08
_MOST_NAMED_MAZES = 12


def draw_run(result: "Result", dot: int | None) -> Figure:
    centre = _shoulder(result) if dot is None else _nearest_fit(result, whole_number(dot, "dot", 0))
    prefix = "log₂ " if result.settings.log else ""
    with styled_figure(11, 7) as figure:
        figure.suptitle(literal(result.title), x=0.01, ha="left", color=palette.MUTED, wrap=True)
        rows = figure.subplots(2, 2, sharex=True)
        for (left, right), key, star in zip(rows, ("", "_star"), ("", "*"), strict=True):
            pc, pf = getattr(result, f"pc{key}"), getattr(result, f"pf{key}")
            note = ", above chance" if star else ""
            left.set(title=f"Crystallized intelligence{note}", ylabel=f"{prefix}Þc{star}")
            right.set(title=f"Fluid intelligence{note}", ylabel=f"Þf{star} (per step)")
            for axes, values in ((left, pc), (right, pf)):
                shown = thinned(values, _POINTS)
                axes.plot(result.step[shown], values[shown], linewidth=1.3, label="agent")
                _mark_mazes(axes, result, named=axes is rows[0, 0])
            left.axhline(
                getattr(result.oracle, f"pc{key}"), color=palette.INK, linestyle="--", linewidth=1,
                label="oracle: the ceiling" if star else "oracle",
            )  # fmt: skip
            left.set_ylim(0, 1.08 * left.get_ylim()[1])
            right.axhline(0, color=palette.MUTED, linewidth=0.8)
            if centre is None:
                message = "The run is shorter than the polynomial's window."
                right.text(0.5, 0.6, message, ha="center", transform=right.transAxes)
            else:
                _draw_fit(left, result, pc, centre)
                _zoom_if_narrow(left, result, pc, centre)
                right.plot(result.step[centre], pf[centre], "o", color=palette.RED, mec="white")
                label = f"{pf[centre]:.3g} at step {result.step[centre]:,}"
                right.set_title(label, loc="right", color=palette.RED, fontweight="normal")
        figure.legend(
            handles=rows[1, 0].get_legend_handles_labels()[0], loc="outside lower center", ncols=5
        )
        for axes in rows[1]:
            axes.set_xlabel("step")
            axes.xaxis.set_major_formatter("{x:,.0f}" if result.step[-1] < 1e6 else _millions)
            axes.locator_params(axis="x", nbins=6, integer=True)
    return figure


def _millions(step: float, _: int) -> str:
    return f"{step / 1e6:g} M" if step else "0"


def _shoulder(result: "Result") -> int | None:
    """Where Þf has fallen to half its peak. At the peak, the tangent would hide the polynomial."""
    peak = result.peak("pf")
    if peak is None:
        return None
    return peak + int(np.argmax(result.pf[peak:] <= result.pf[peak] / 2))


def _nearest_fit(result: "Result", dot: int) -> int:
    fitted = np.flatnonzero(~np.isnan(result.pf))
    if not len(fitted) or not result.step[fitted[0]] <= dot <= result.step[fitted[-1]]:
        raise ValueError(
            f"the dot must be at least {result.settings.half_window} steps from both ends of the "
            f"run, which has {result.step[-1]:,}; step {dot} is not"
        )
    return int(fitted[np.searchsorted(result.step[fitted], dot)])


def _draw_fit(axes: Axes, result: "Result", values: np.ndarray, centre: int) -> None:
    settings, step = result.settings, result.step[centre]
    fit = window_polynomial(result.step, values, centre, settings.half_window or 0, settings.degree)
    ends = fit.domain
    tangent = fit(step) + fit.deriv()(step) * (ends - step)
    axes.plot(*fit.linspace(), color=palette.RED, linewidth=2.6, label="fitted polynomial")
    axes.plot(ends, tangent, color=palette.GREEN, linewidth=1.6, label="tangent: its slope is Þf")
    axes.plot(step, fit(step), "o", color=palette.RED, mec="white", label="centre of the window")


def _zoom_if_narrow(axes: Axes, result: "Result", values: np.ndarray, centre: int) -> None:
    """In a long run the window is a speck, so show it enlarged."""
    reach = result.settings.half_window or 0
    if 2 * reach >= _NARROWEST_READABLE_WINDOW * result.step[-1]:
        return
    near = slice(*np.searchsorted(result.step, result.step[centre] + np.array([-1.5, 1.5]) * reach))
    low = np.median(values[len(values) // 2 :]) < axes.get_ylim()[1] / 2
    inset = axes.inset_axes((0.55, 0.56 if low else 0.15, 0.42, 0.36))
    inset.plot(result.step[near], values[near], linewidth=1.3)
    _draw_fit(inset, result, values, centre)
    inset.set_title("the window, enlarged", fontsize=8, fontweight="normal", pad=3)
    inset.tick_params(labelsize=7)
    inset.locator_params(nbins=4)


def _mark_mazes(axes: Axes, result: "Result", named: bool) -> None:
    count = len(result.arenas)
    if not 1 < count <= _MOST_NAMED_MAZES:
        return
    for index, arena in enumerate(result.arenas):
        step = index * result.step[-1] / count
        axes.axvline(step, color=palette.MUTED, linewidth=0.7, linestyle=":")
        if named:
            name = arena.name if len(arena.name) <= 20 else f"…{arena.name[-19:]}"
            axes.annotate(
                literal(name), (step, 0), (3, 3), ("data", "axes fraction"), "offset points",
                fontsize=8, color=palette.MUTED, rotation=90 * (len(name) * count > 60),
            )  # fmt: skip
