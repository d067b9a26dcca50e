"""The picture of a log's scores."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from measures import Interval

from ..._base import palette
from ..report.plotting import draw_intervals, literal, styled_figure
from .curves import Curve

_MOST_BARS = 24
_PANELS = {
    "brier_skill": "Brier skill",
    "pc": "Þc",
    "pc_star": "Þc*",
    "pf_star": "Þf*, the slope of Þc*",
}


def draw(
    labels: Sequence[str], skills: Sequence[Interval], curves: Sequence[Curve], base_rates: float
) -> Figure:
    """Models come best first. Only as many get a curve as there are colours."""
    shown = min(len(labels), _MOST_BARS)
    colors = [*palette.SERIES, *[palette.LINE] * shown] if curves else [palette.BLUE] * shown
    height = 0.9 + 0.3 * shown
    with styled_figure(8.5, height + (5.2 if curves else 0)) as figure:
        grid = figure.add_gridspec(2, height_ratios=[height, 5.2]) if curves else None
        axes = (figure.add_subfigure(grid[0]) if grid else figure).subplots()
        draw_intervals(axes, labels[:shown], skills[:shown], colors[:shown])
        axes.axvline(base_rates, color=palette.INK, linestyle="--", linewidth=1)
        axes.margins(x=0.05)
        best = f": the best {shown} of {len(labels)}" if shown < len(labels) else ""
        axes.set_title(f"Brier skill, with its 95% interval{best} (dashed: base rates)")
        if grid:
            below = figure.add_subfigure(grid[1])
            panels = dict(zip(_PANELS, below.subplots(2, 2, sharex=True).flat, strict=True))
            _draw_curves(panels, curves)
            names = [literal(f" {label}") for label in labels[: len(palette.SERIES)]]
            below.legend(panels["pc"].lines, names, loc="outside lower center", ncols=3)
    return figure


def _draw_curves(panels: Mapping[str, Axes], curves: Sequence[Curve]) -> None:
    for key, axes in panels.items():
        for place, (curve, color) in enumerate(zip(curves, palette.SERIES, strict=False)):
            marker = "o" if len(curve.step) <= 40 else ""
            line = getattr(curve, key)
            axes.plot(curve.step, line, color=color, marker=marker, ms=3, zorder=20 - place)
        axes.set(title=_PANELS[key], xlabel="step" if key in ("pc_star", "pf_star") else "")
