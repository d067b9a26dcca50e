"""For each action and sensor, the agent's prediction beside the oracle's."""

import numpy as np
import pygame
from pygame import Rect

import measures

from ...._base import palette
from ...._base.text import counted
from ..live.scene import Scene
from ..toolkit.pen import Pen, columns, cut, rows
from .maze_panel import icon

_ACTIONS = ("turn left", "turn right", "jump")
_SENSORS = ("S1 left", "S2 front", "S3 right", "S4 here")
_VALUES = ("empty", "wall", "reward")
_SHAPE = len(_ACTIONS), len(_SENSORS), len(_VALUES)
_ABOVE_BARS = 20


def draw_forecast(pen: Pen, rect: Rect, scene: Scene) -> None:
    """Draw a bar chart for each action and sensor of the scene's forecast, in `rect`."""
    predicted, true = (None if p is None else p.reshape(_SHAPE) for p in scene.outputs.forecast)
    matches = None
    if predicted is not None and true is not None:
        matches = 1 - measures.hellinger(predicted, true)
    mean = "" if matches is None else f"match {np.mean(matches):.2f}"
    by_filter = scene.belief and not scene.trial
    title = "Its predictions, on this walk" if by_filter else "Its predictions, here and now"
    inside = pen.card(rect, title, _caption(scene), mean)
    oracle = "the Bayes filter's" if by_filter else "the oracle's"
    colors = {"the agent's probability": palette.BLUE, oracle: palette.ORANGE}
    pen.legend(colors, inside.left, inside.bottom - pen.px(6))

    grid, gap = cut(inside, pen.px(74), pen.px(38), 0, pen.px(42)), pen.px(8)
    when = "before" if scene.trial else "reads now"
    pen.text(when, 12.5, palette.MUTED, topleft=(inside.left, inside.top + pen.px(17)))
    for sensor, column in enumerate(columns(grid, [1] * 4, gap)):
        _draw_sensor(pen, column, inside.top, scene, sensor)
    for action, row in enumerate(rows(grid, [1] * 3, gap)):
        tried = scene.trial is not None and scene.trial.action == action
        color = palette.RED if tried else palette.INK
        pen.text("after", 12.5, palette.MUTED, bottomleft=(inside.left, row.centery))
        pen.text(_ACTIONS[action], 12.5, color, bold=True, topleft=(inside.left, row.centery))
        for label, level in (("1", row.top + pen.px(_ABOVE_BARS)), ("0", row.bottom - pen.px(4))):
            pen.text(label, 11, palette.MUTED, midright=(row.left - pen.px(4), level))
        for sensor, cell in enumerate(columns(row, [1] * 4, gap)):
            parts = [None if p is None else p[action, sensor] for p in (predicted, true, matches)]
            _draw_cell(pen, cell, *parts)


def _caption(scene: Scene) -> str:
    memory, (predicted, true) = scene.settings.memory, scene.outputs.forecast
    if predicted is None and scene.trial:
        return "The oracle's tally so far, wherever things look like this."
    if predicted is None and scene.walked < memory:
        return f"Predictions begin once it has {counted(memory, 'step')} to remember."
    if true is None and scene.conditions.sensor_noise:
        return "Only a misreading looks like this, so the exam does not ask about it."
    return "What will each sensor read after each action?"


def _draw_sensor(pen: Pen, column: Rect, top: int, scene: Scene, sensor: int) -> None:
    pen.text(_SENSORS[sensor], 13, bold=True, midtop=(column.centerx, top))
    reading, color = _VALUES[scene.readings[sensor]], palette.INK
    if sensor in scene.misread:
        reading, color = f"{reading}, wrongly", palette.RED
    pen.text(reading, 12.5, color, midtop=(column.centerx, top + pen.px(17)))
    for part, value in zip(columns(column, [1] * 3, 0), _VALUES, strict=True):
        below = part.centerx, column.bottom + pen.px(4)
        if part.width > pen.px(42):
            pen.text(value, 12, palette.MUTED, midtop=below)
        else:
            picture = icon(value, pen.px(15))
            pen.surface.blit(picture, picture.get_rect(midtop=below))


def _draw_cell(
    pen: Pen, cell: Rect, predicted: np.ndarray | None, true: np.ndarray | None, match: float | None
) -> None:
    pen.surface.fill(palette.BACKGROUND, cell)
    width, tallest = cell.width // 8, cell.height - pen.px(_ABOVE_BARS)
    for values, color, shift in ((predicted, palette.BLUE, -width), (true, palette.ORANGE, 1)):
        for place, value in enumerate([] if values is None else values.tolist()):
            middle, height = cell.left + cell.width * (2 * place + 1) // 6, round(value * tallest)
            pen.surface.fill(color, (middle + shift, cell.bottom - height, width, height))
    pygame.draw.line(pen.surface, palette.MUTED, cell.bottomleft, (cell.right - 1, cell.bottom))
    if match is not None:
        color = palette.INK if match >= 0.95 else palette.MUTED
        pen.text(f"match {match:.2f}", 11.5, color, midtop=(cell.centerx, cell.top + pen.px(3)))
