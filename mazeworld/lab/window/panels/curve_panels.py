"""The live plots. Each exam has its own three."""

import math
from typing import NamedTuple

import numpy as np
from pygame import Rect

from ...._base import palette
from ...report.tables import number
from ...runs.curves import Curves
from ...settings import fitting_half_window
from ..live.timeline import Timeline
from ..toolkit.chart import LiveChart, Range
from ..toolkit.pen import Pen, columns
from ..toolkit.widgets import Button, Widgets
from .display import Display

_WINDOWS_ON_SHOW = 6
_LEAST_RISE_ON_SHOW = 5
"""The axis of Þf holds at least the slope that raises Þc by this much in half a window."""
_SHORTEST_RUN_ON_SHOW = 200


class _Detail(NamedTuple):
    """The curves around the red dot, at full resolution."""

    span: Range
    curves: Curves
    centre: int | None
    """The index of the dot. None until a whole window fits."""

    @property
    def slope(self) -> float:
        return math.nan if self.centre is None else self.curves.pf[self.centre]


def draw_curves(ui: Widgets, rect: Rect, display: Display) -> None:
    """Draw the exam's three plots in `rect`, and store them in `display.charts`."""
    rects = columns(rect, [1] * 3, ui.pen.px(10))
    draw = {"table": _table_plots, "walks": _walks_plots}[str(display.scene.settings.exam)]
    display.charts = draw(ui, rects, display)


def _table_plots(ui: Widgets, rects: list[Rect], display: Display) -> list[LiveChart]:
    timeline, detail, dot = display.scene.timeline, _detail_around_dot(display), display.dot
    if dot is not None and detail.centre is not None:
        dot = int(detail.curves.step[detail.centre])
    caption = "What it knows beyond chance, over the whole run."
    return [
        _draw_crystallized(ui.pen, rects[0], timeline, detail, dot),
        _draw_fluid(ui, rects[1], timeline, detail),
        _draw_pc_star(ui.pen, rects[2], timeline, dot, caption),
    ]


def _walks_plots(ui: Widgets, rects: list[Rect], display: Display) -> list[LiveChart]:
    pen, timeline, dot = ui.pen, display.scene.timeline, display.dot
    (step, skill), (_, pc) = timeline.at("brier_skill", dot), timeline.at("pc", dot)
    caption = f"All that it predicts. From the exam at step {step:,}."
    inside = pen.card(rects[1], "Brier skill", caption, number(skill, 3))
    lowest = np.fmin.reduce(timeline.whole("brier_skill")[1], initial=0)
    brier = _chart(pen, inside, timeline, (max(lowest, -3) - 0.02, 1.16), "Brier skill")
    brier.level(1, "the Bayes filter")
    brier.level(0, "chance")
    _draw_whole_curve(brier, timeline, "brier_skill", dot)
    pf = _detail_around_dot(display).slope
    others = f"Þc is {number(pc)}" + ("." if math.isnan(pf) else f", and Þf is {number(pf, 4)}.")
    return [
        _draw_gain(pen, rects[0], timeline, dot),
        brier,
        _draw_pc_star(pen, rects[2], timeline, dot, f"Beyond chance. {others}"),
    ]


def _detail_around_dot(display: Display) -> _Detail:
    timeline = display.scene.timeline
    began, now, half_window = timeline.began, timeline.now, display.half_window
    focus = now if display.dot is None else display.dot
    spacing = timeline.record.spacing(focus - 2 * _WINDOWS_ON_SHOW * half_window)
    reach = fitting_half_window(half_window, spacing, timeline.degree)
    width = 2 * _WINDOWS_ON_SHOW * reach
    last = max(min(focus + width // 2, now), min(began + width, max(now, began + 4 * reach)))
    span = max(last - width, began), last
    curves = timeline.record.curves(span[0] - reach, last + reach, half_window=half_window)
    fitted = np.flatnonzero(~np.isnan(curves.pf))
    centre = int(fitted[np.abs(curves.step[fitted] - focus).argmin()]) if len(fitted) else None
    return _Detail(span, curves, centre)


def _chart(
    pen: Pen, rect: Rect, timeline: Timeline, y: Range, label: str, x: Range | None = None
) -> LiveChart:
    chart = LiveChart(pen, rect, x or _whole_span(timeline), y, ("step", label))
    chart.events(list(timeline.labels.items()))
    return chart


def _whole_span(timeline: Timeline) -> Range:
    return timeline.began, max(timeline.now, timeline.began + _SHORTEST_RUN_ON_SHOW)


def _draw_whole_curve(chart: LiveChart, timeline: Timeline, name: str, dot: int | None) -> None:
    chart.line(*timeline.whole(name), palette.BLUE)
    chart.dot(*timeline.at(name, dot), palette.BLUE if dot is None else palette.RED)


def _draw_ceilings(chart: LiveChart, ceilings: list[tuple[Range, float]]) -> None:
    for span, level in ceilings[:-1]:
        chart.dashes(span, level, palette.INK)
    span, level = ceilings[-1]
    chart.level(level, "the oracle", span)


def _draw_crystallized(
    pen: Pen, rect: Rect, timeline: Timeline, detail: _Detail, dot: int | None
) -> LiveChart:
    span, curves, centre = detail
    caption = "As published. Pure noise scores high on it too."
    inside = pen.card(
        rect, "Þc, crystallized intelligence", caption, number(timeline.at("pc", dot)[1])
    )
    ceilings = timeline.ceilings("pc", span)
    top = max(curves.pc.max(initial=1), *(level for _, level in ceilings))
    chart = _chart(pen, inside, timeline, (0, 1.16 * top), "Þc", span)
    _draw_ceilings(chart, ceilings)
    chart.line(curves.step, curves.pc, palette.BLUE)
    if centre is not None:
        fit, step = curves.fitted("pc", centre), curves.step[centre]
        ends = step + 1.4 * (fit.domain - step)
        chart.line(*fit.linspace(24), palette.RED, 3.5)
        chart.line(ends, fit(step) + detail.slope * (ends - step), palette.GREEN, 2.4)
        chart.dot(step, fit(step), palette.RED)
    return chart


def _draw_fluid(ui: Widgets, rect: Rect, timeline: Timeline, detail: _Detail) -> LiveChart:
    pen, (span, curves, centre) = ui.pen, detail
    reach = curves.fit.half_window
    caption = f"How fast Þc rises, over ±{reach:,} steps."
    inside = pen.card(rect, "Þf, fluid intelligence", caption, number(detail.slope, 3))
    wider = Rect(0, 0, pen.px(26), pen.px(19)).move_to(right=inside.right, y=inside.y - pen.px(23))
    ui.button(wider.move(-pen.px(29), 0), Button("narrower", "−"))
    ui.button(wider, Button("wider", "+"))
    # The axis has a minimum range, or the noise of a trained agent would look like a signal.
    least = _LEAST_RISE_ON_SHOW / reach
    low = np.fmin.reduce(curves.pf, initial=-least / 3)
    high = np.fmax.reduce(curves.pf, initial=least)
    margin = 0.1 * (high - low)
    chart = _chart(pen, inside, timeline, (low - margin, high + margin), "Þf, per step", span)
    chart.line(curves.step, curves.pf, palette.GREEN)
    if centre is None:
        chart.say(f"begins after {reach:,} steps")
    else:
        chart.dot(curves.step[centre], detail.slope, palette.RED)
    return chart


def _draw_pc_star(
    pen: Pen, rect: Rect, timeline: Timeline, dot: int | None, caption: str
) -> LiveChart:
    step, value = timeline.at("pc_star", dot)
    _, ceiling = timeline.ceilings("pc_star", (step, step))[-1]
    inside = pen.card(rect, "Þc*, above chance", caption, f"{number(value)} of {number(ceiling)}")
    ceilings = timeline.ceilings("pc_star", _whole_span(timeline))
    top = max(1e-3, *(level for _, level in ceilings))
    chart = _chart(pen, inside, timeline, (0, 1.16 * top), "Þc*")
    _draw_ceilings(chart, ceilings)
    _draw_whole_curve(chart, timeline, "pc_star", dot)
    return chart


def _draw_gain(pen: Pen, rect: Rect, timeline: Timeline, dot: int | None) -> LiveChart:
    gain, caption = timeline.at("memory_gain", dot)[1], "How much it gets out of its past."
    inside = pen.card(rect, "Memory gain", caption, number(gain, 3))
    # An untrained agent is far below 0, which would flatten all that comes later.
    lowest = np.fmin.reduce(timeline.whole("memory_gain")[1], initial=-0.3)
    lowest = max(lowest, np.fmin(2 * gain, -1))
    chart = _chart(pen, inside, timeline, (1.05 * lowest, 1.17 - 0.17 * lowest), "memory gain")
    if math.isnan(gain):
        chart.say("none: too few questions, or the past is no help")
        return chart
    chart.level(1, "the Bayes filter")
    chart.level(0, "the best without memory", below=gain > 0.1)
    _draw_whole_curve(chart, timeline, "memory_gain", dot)
    return chart
