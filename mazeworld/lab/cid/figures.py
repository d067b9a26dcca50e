"""The pictures of a `CidResult`."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from measures import kl

from ..._base import palette
from ...universes import Universe
from ..report.plotting import REFERENCE, draw_band, literal, step_axis, styled_figure
from .training import CID, COUNTER, OFF, ON, UNIT_KEY, UNIVERSE, CidRuns, inverse

_MAX_DAYS_DRAWN = 200
_MAX_PATTERNS_DRAWN = 24


def progress(result: CidRuns) -> Figure:
    """KL and S0 day by day, for Cid and for the frequency counter."""
    first, seeds = result.runs[0], len(result.runs)
    days = np.unique(np.linspace(0, first.day, _MAX_DAYS_DRAWN).round().astype(int)).tolist()
    with styled_figure(9, 3.8) as figure:
        left, right = figure.subplots(1, 2)
        for name, label, color in (
            ("kl", "Cid, exact" if first.exact else "Cid", CID),
            ("counter_kl", "frequency counter", COUNTER),
        ):
            band = np.array(result.estimates(name, days)).T
            # A log axis has no place for 0 or infinity.
            band[(band < 1e-300) | np.isinf(band)] = np.nan
            draw_band(left, days, *band, color=color, label=label)
            draw_band(right, days, *inverse(band), color=color)
        left.axhline(first.threshold, label=f"Enlightenment: KL < {first.threshold:g}", **REFERENCE)
        right.axhline(1 / first.threshold, **REFERENCE)
        left.set(title=f"KL in {_name(result)}", ylabel="nats")
        right.set(title="S0 = 1 / KL", ylabel="1 / nats")
        for axes in (left, right):
            axes.set(yscale="log", xlim=(0, first.day))
            step_axis(axes, first.day, "day")
        note = f"Interquartile mean of {seeds} seeds, with its 95% interval" if seeds > 1 else None
        figure.legend(loc="outside lower center", ncols=3, title=note, title_fontsize=9)
    return figure


def path(result: CidRuns) -> Figure:
    """Rose's chart of KL over P_B(0), with the first seed's days on it."""
    truth, history = result.universe.probabilities, result.runs[0].history
    zeros, divergences = history["p_zero"], history["kl"]
    grid = np.linspace(0.002, 0.998, 499)
    with styled_figure(6.5, 4.2) as figure:
        axes = figure.subplots()
        axes.plot(grid, kl(truth, np.column_stack([grid, 1 - grid])), color=palette.MUTED)
        label = f"the universe: P(0) = {truth[0]:g}"
        axes.axvline(truth[0], color=UNIVERSE, linestyle=":", linewidth=2, label=label)
        for where, marker, size, color, label in (
            (slice(None), "o", 4, CID, "Cid after each night"),
            (0, "s", 8, palette.PURPLE, "at birth"),
            (-1, "*", 13, palette.GREEN, f"on day {len(zeros) - 1}"),
        ):
            point = zeros[where], divergences[where]
            axes.plot(*point, marker, markersize=size, color=color, label=label, clip_on=False)
        top = max(2, 1.1 * divergences[np.isfinite(divergences)].max(initial=0))
        axes.set(xlim=(0, 1), ylim=(0, top), title=f"Cid's path in {_name(result)}")
        axes.set(xlabel="$P_B(0)$: how often Cid dreams a 0", ylabel="KL, nats")
        axes.legend(loc="upper center", frameon=True, edgecolor="none", framealpha=1)
    return figure


def dream(result: CidRuns) -> Figure:
    """The likeliest patterns of the universe beside Cid's, and all others as one."""
    universe, dreamt = result.universe, result.p_brain
    truth = universe.probabilities
    candidates = np.arange(len(truth)) if len(truth) <= 8 else universe.possible
    shown = candidates[np.argsort(-truth[candidates], kind="stable")][:_MAX_PATTERNS_DRAWN]
    shown = np.sort(shown) if len(shown) == len(truth) else shown
    rest = np.delete(truth, shown).sum(), np.delete(dreamt, shown).sum()
    # In a universe of very many patterns, a bar for the rest would dwarf those that are shown.
    rest_is_large = bool(rest[0] > truth.max())
    note = "All other patterns: {:.3f} in the universe, {:.3f} in the dream".format(*rest)
    places = np.arange(min(len(shown) + (not rest_is_large), len(truth)))
    with styled_figure(max(5.5, 1.2 + 0.5 * len(places)), 4.2) as figure:
        axes, below = figure.subplots(2, sharex=True, height_ratios=(5, 1))
        for shift, values, others, label, color in (
            (-0.2, truth, rest[0], "universe", UNIVERSE),
            (0.2, dreamt, rest[1], "Cid's dream", CID),
        ):
            heights = np.append(values[shown], others)[: len(places)]
            axes.bar(places + shift, heights, 0.4, label=label, color=color)
        axes.set(title=f"Universe and dream: {_name(result)}", ylabel="probability")
        axes.set(xticks=[], xlim=(-0.6, len(places) - 0.4))
        key = axes.get_legend_handles_labels()[0]
        if universe.columns < universe.bits:
            key += [
                Patch(facecolor=color, edgecolor=palette.INK, label=f"bit {label}")
                for label, color in UNIT_KEY.items()
            ]
        title = note if rest_is_large else None
        figure.legend(handles=key, loc="outside lower center", ncols=4, title=title, handlelength=1)
        below.set_axis_off()
        for place, pattern in enumerate(shown):
            _draw_pattern(below, place, universe, pattern)
        if len(places) > len(shown):
            below.text(len(shown), 0.95, "all\nothers", ha="center", va="top", fontsize=9)
    return figure


def _draw_pattern(axes: Axes, place: int, universe: Universe, pattern: int) -> None:
    """Under a pair of bars: the pattern as a picture if it has rows, or else as digits."""
    if universe.columns == universe.bits:
        rows = textwrap.wrap(universe.label(pattern), 4)
        axes.text(place, 0.95, "\n".join(rows), ha="center", va="top", family="monospace", size=9)
        return
    inset = axes.inset_axes((place - 0.36, 0, 0.72, 1), transform=axes.get_xaxis_transform())
    cells = universe.patterns[pattern].reshape(-1, universe.columns)[::-1]
    colors = ListedColormap([OFF, ON])
    inset.pcolormesh(
        cells, cmap=colors, vmin=0, vmax=1, edgecolors=palette.INK, linewidth=0.5, clip_on=False
    )
    inset.set_aspect("equal", anchor="N")
    inset.set_axis_off()


def _name(result: CidRuns) -> str:
    return literal(result.universe.name[:40])
