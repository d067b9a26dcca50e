"""Gamez's plots: Þc with the polynomial, dot and tangent that give Þf, and the same for Þc*."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from ...._base import palette
from .curves import thinned
from .measurements import Measurements
from .step_axes import add_legend, draw_oracle, finish_step_axes

_POINTS = 2000
_NARROWEST_READABLE_WINDOW = 0.075


def draw_published(row: SubFigure, run: Measurements, centre: int | None) -> None:
    _draw_pair(row, run, centre, ("pc", "pf"), "", "as published")


def draw_corrected(row: SubFigure, run: Measurements, centre: int | None) -> None:
    _draw_pair(row, run, centre, ("pc_star", "pf_star"), "*", "above chance")


def centre_for(run: Measurements, dot: int | None) -> int | None:
    """The index of the red dot. By default it is where Þf has fallen to half its peak, since at
    the peak the tangent would hide the polynomial.
    """
    fitted = np.flatnonzero(~np.isnan(run.pf))
    if dot is None:
        peak = run.peak("pf")
        return None if peak is None else peak + int(np.argmax(run.pf[peak:] <= run.pf[peak] / 2))
    if not len(fitted) or dot > run.step[fitted[-1]]:
        raise ValueError(
            f"the dot must be at least {run.window.half_window} steps before the end of the run, "
            f"which has {run.step[-1]:,}; step {dot} is not"
        )
    return int(fitted[np.searchsorted(run.step[fitted], dot)])


def _draw_pair(
    row: SubFigure,
    run: Measurements,
    centre: int | None,
    keys: tuple[str, str],
    star: str,
    note: str,
) -> None:
    left, right = row.subplots(1, 2, sharex=True)
    prefix = "log₂ " if run.settings.log else ""
    left.set(title=f"Crystallized intelligence, {note}", ylabel=f"{prefix}Þc{star}")
    right.set(title="Fluid intelligence: its slope", ylabel=f"Þf{star} (per step)")
    for axes, key in zip((left, right), keys, strict=True):
        values = getattr(run, key)
        shown = thinned(values, _POINTS)
        axes.plot(run.step[shown], values[shown], linewidth=1.3, label="agent")
        finish_step_axes(axes, run, named=axes is left)
    draw_oracle(left, run, keys[0], "oracle: the ceiling" if star else "oracle (not a ceiling)")
    left.set_ylim(0, 1.08 * left.get_ylim()[1])
    right.axhline(0, color=palette.MUTED, linewidth=0.8)
    if centre is None:
        message = "The run is shorter than half the polynomial's window."
        right.text(0.5, 0.6, message, ha="center", transform=right.transAxes)
    else:
        _draw_fit(left, run, keys[0], centre)
        _zoom_if_narrow(left, run, keys[0], centre)
        slope = getattr(run, keys[1])[centre]
        right.plot(run.step[centre], slope, "o", color=palette.RED, mec="white")
        label = f"{slope:.3g} at step {run.step[centre]:,}"
        right.set_title(label, loc="right", color=palette.RED, fontweight="normal")
    add_legend(row, left)


def _draw_fit(axes: Axes, run: Measurements, key: str, centre: int) -> None:
    fit, step = run.fitted(key, centre), run.step[centre]
    ends = np.maximum(fit.domain, 0)
    tangent = fit(step) + fit.deriv()(step) * (ends - step)
    curve = fit.linspace(domain=ends)
    axes.plot(*curve, color=palette.RED, linewidth=2.6, label="fitted polynomial")
    axes.plot(ends, tangent, color=palette.GREEN, linewidth=1.6, label="tangent: its slope is Þf")
    axes.plot(step, fit(step), "o", color=palette.RED, mec="white", label="centre of the window")


def _zoom_if_narrow(axes: Axes, run: Measurements, key: str, centre: int) -> None:
    """In a long run the window is a speck, so show it enlarged."""
    reach, values = run.window.half_window, getattr(run, key)
    if 2 * reach >= _NARROWEST_READABLE_WINDOW * run.step[-1]:
        return
    near = slice(*np.searchsorted(run.step, run.step[centre] + np.array([-1.5, 1.5]) * reach))
    low = np.median(values[len(values) // 2 :]) < axes.get_ylim()[1] / 2
    inset = axes.inset_axes((0.58, 0.56 if low else 0.17, 0.39, 0.34))
    inset.plot(run.step[near], values[near], linewidth=1.3)
    _draw_fit(inset, run, key, centre)
    inset.set_title("the window, enlarged", fontsize=8, fontweight="normal", pad=3)
    inset.tick_params(labelsize=7)
    inset.locator_params(nbins=4)
