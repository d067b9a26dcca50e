"""The three live plots: Þc with its polynomial, Þf, and Þc* over the whole run."""

import math

import numpy as np
from pygame import Rect

from ..._base import palette
from ..engine.results.curves import Curves
from ..engine.settings import fitting_reach
from ..report.tables import number
from .chart import Chart, Range
from .pen import Pen, columns
from .session import Session

_WINDOWS_ON_SHOW = 6
_LEAST_SLOPE_ON_SHOW = 0.02


def draw_curves(pen: Pen, rect: Rect, session: Session) -> list[Chart]:
    settings, now = session.run.settings, session.run.steps
    focus = now if session.dot is None else session.dot
    spacing = session.run.journey.record.spacing(focus - 2 * _WINDOWS_ON_SHOW * session.half_window)
    reach = fitting_reach(session.half_window, spacing, settings.degree)
    width = 2 * _WINDOWS_ON_SHOW * reach
    last = max(min(focus + width // 2, now), min(width, max(now, 4 * reach)))
    span = max(last - width, 0), last
    curves = session.curves(span[0] - reach, last + reach)
    fitted = np.flatnonzero(~np.isnan(curves.pf))
    centre = int(fitted[np.abs(curves.step[fitted] - focus).argmin()]) if len(fitted) else None
    reach = curves.window.half_window

    left, middle, right = columns(rect, [1] * 3, pen.px(10))
    return [
        _draw_crystallized(pen, left, session, curves, span, centre, reach),
        _draw_fluid(pen, middle, session, curves, span, centre, reach),
        _draw_whole_run(pen, right, session, curves, centre),
    ]


def _chart(pen: Pen, rect: Rect, session: Session, x: Range, y: Range, label: str) -> Chart:
    chart = Chart(pen, rect, x, y, ("step", label))
    chart.events([(0, ""), *{e.step: e.label for e in session.run.journey.events}.items()])
    return chart


def _draw_crystallized(
    pen: Pen,
    rect: Rect,
    session: Session,
    curves: Curves,
    span: Range,
    centre: int | None,
    reach: int,
) -> Chart:
    caption = "How much it knows. Dashes: the oracle."
    shown = session.run.score.pc if session.dot is None or centre is None else curves.pc[centre]
    inside = pen.card(rect, "Þc, crystallized intelligence", caption, number(shown))
    levels = _oracle_levels(session, "pc", span)
    top = max(curves.pc.max(initial=1), *(level for _, level in levels))
    chart = _chart(pen, inside, session, span, (0, 1.12 * top), "Þc")
    for stretch, level in levels:
        chart.dashes(stretch, level, palette.INK)
    chart.line(curves.step, curves.pc, palette.BLUE)
    if centre is not None:
        fit = curves.fitted("pc", centre)
        step = curves.step[centre]
        ends = step + 1.4 * (fit.domain - step)
        chart.line(*fit.linspace(24), palette.RED, 3.5)
        chart.line(ends, fit(step) + curves.pf[centre] * (ends - step), palette.GREEN, 2.4)
        chart.dot(step, fit(step), palette.RED)
    return chart


def _draw_fluid(
    pen: Pen,
    rect: Rect,
    session: Session,
    curves: Curves,
    span: Range,
    centre: int | None,
    reach: int,
) -> Chart:
    caption = f"How fast it learns: the green slope, over ±{reach:,} steps."
    slope = math.nan if centre is None else curves.pf[centre]
    inside = pen.card(rect, "Þf, fluid intelligence", caption, number(slope, 3))
    low = min(np.fmin.reduce(curves.pf, initial=0), -_LEAST_SLOPE_ON_SHOW / 2)
    high = np.fmax.reduce(curves.pf, initial=_LEAST_SLOPE_ON_SHOW)
    margin = 0.1 * (high - low)
    chart = _chart(pen, inside, session, span, (low - margin, high + margin), "Þf, per step")
    chart.line(curves.step, curves.pf, palette.GREEN)
    if centre is None:
        pen.text(f"begins at step {reach:,}", 12.5, palette.MUTED, center=chart.area.center)
    else:
        chart.dot(curves.step[centre], slope, palette.RED)
    return chart


def _draw_whole_run(
    pen: Pen, rect: Rect, session: Session, curves: Curves, centre: int | None
) -> Chart:
    run = session.run
    figure = f"{number(run.score.pc_star)} of {number(run.oracle.pc_star)}"
    caption = "What it knows beyond chance. Dashes: the ceiling."
    inside = pen.card(rect, "Þc*, the whole run", caption, figure)
    span = 0, max(run.steps, 200)
    levels = _oracle_levels(session, "pc_star", span)
    top = max(1e-3, *(level for _, level in levels))
    chart = _chart(pen, inside, session, span, (0, 1.12 * top), "Þc*")
    for stretch, level in levels:
        chart.dashes(stretch, level, palette.INK)
    whole = session.curves()
    shown = slice(None, None, len(whole.step) // chart.area.width + 1)
    steps, values = whole.step[shown], whole.pc_star[shown]
    chart.line(np.append(steps, run.steps), np.append(values, run.score.pc_star), palette.BLUE)
    if centre is not None:
        chart.dot(curves.step[centre], curves.pc_star[centre], palette.RED)
    return chart


def _oracle_levels(session: Session, name: str, span: Range) -> list[tuple[Range, float]]:
    """The oracle's figure in each stretch between two marks."""
    journey = session.run.journey
    marks = [(0, journey.first_oracle), *((event.step, event.oracle) for event in journey.events)]
    ends = [*(step for step, _ in marks[1:]), math.inf]
    return [
        ((step, end), getattr(oracle, name))
        for (step, oracle), end in zip(marks, ends, strict=True)
        if end > max(span[0], step) and step <= span[1]
    ]
