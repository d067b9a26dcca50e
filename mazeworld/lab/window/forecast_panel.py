"""For each action and sensor, the agent's prediction beside the oracle's."""

import numpy as np
import pygame
from pygame import Rect

from ..._base import palette
from . import insight
from .pen import Pen, columns, cut, rows
from .session import Session

_ACTIONS = ("turn left", "turn right", "jump")
_SENSORS = ("S1 left", "S2 front", "S3 right", "S4 here")
_VALUES = ("empty", "wall", "reward")
_ABOVE_BARS = 21


def draw_forecast(pen: Pen, rect: Rect, session: Session) -> None:
    forecast = insight.forecast(session)
    caption = "What will each sensor read after each action? The match is 1 when the bars agree."
    if forecast.true is None:
        caption = f"Predictions begin once it has {session.run.spec.memory} steps to remember."
    mean = "" if forecast.matches is None else f"match {forecast.matches.mean():.2f}"
    inside = pen.card(rect, "Its predictions, here and now", caption, mean)
    x = pen.key("the agent's probability", palette.BLUE, (inside.left, inside.bottom - pen.px(7)))
    pen.key("the truth, from the oracle", palette.ORANGE, (x, inside.bottom - pen.px(7)))

    grid = cut(inside, pen.px(92), pen.px(22), 0, pen.px(40))
    gap = pen.px(8)
    for column, name, reading in zip(
        columns(grid, [1] * 4, gap), _SENSORS, forecast.readings, strict=True
    ):
        pen.text(f"{name}: {_VALUES[reading]}", 13, bold=True, midtop=(column.centerx, inside.top))
        for part, value in zip(columns(column, [1] * 3, 0), _VALUES, strict=True):
            pen.text(value, 11.5, palette.MUTED, midtop=(part.centerx, grid.bottom + pen.px(3)))
    for action, row in enumerate(rows(grid, [1] * 3, gap)):
        tried = session.sweep is not None and session.sweep.action == action
        color = palette.RED if tried else palette.INK
        pen.text(_ACTIONS[action], 13, color, bold=True, midleft=(inside.left, row.centery))
        for label, level in (("1", row.top + pen.px(_ABOVE_BARS)), ("0", row.bottom - pen.px(4))):
            pen.text(label, 11, palette.MUTED, midright=(row.left - pen.px(4), level))
        for sensor, cell in enumerate(columns(row, [1] * 4, gap)):
            parts = [None if part is None else part[action, sensor] for part in forecast[1:]]
            _draw_cell(pen, cell, *parts)


def _draw_cell(
    pen: Pen, cell: Rect, predicted: np.ndarray | None, true: np.ndarray | None, match: float | None
) -> None:
    radius = pen.px(5)
    pygame.draw.rect(pen.surface, palette.BACKGROUND, cell, 0, 0, radius, radius, 0, 0)
    width, tallest = cell.width // 9, cell.height - pen.px(_ABOVE_BARS)
    for values, color, shift in ((predicted, palette.BLUE, -width), (true, palette.ORANGE, 1)):
        if values is not None:
            for part, value in zip(columns(cell, [1] * 3, 0), values, strict=True):
                height = round(value * tallest)
                pen.surface.fill(color, (part.centerx + shift, cell.bottom - height, width, height))
    pen.surface.fill(palette.MUTED, (cell.left, cell.bottom, cell.width, 1))
    if match is not None:
        good = match >= 0.95
        at = cell.centerx, cell.top + pen.px(3)
        pen.text(
            f"match {match:.2f}", 11.5, palette.INK if good else palette.MUTED, bold=good, midtop=at
        )
