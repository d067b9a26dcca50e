"""The agent's predictions beside the oracle's: for one question, or for all."""

import numpy as np
import pygame
from pygame import Rect

import measures

from ...._base import palette
from ...._base.text import counted
from ....mazes.rules import JUMP
from ..live.scene import Scene
from ..toolkit.pen import Pen, columns, cut, rows
from .maze_picture import icon

_ACTIONS = ("turn left", "turn right", "jump")
_SENSORS = ("S1 left", "S2 front", "S3 right", "S4 here")
_VALUES = ("empty", "wall", "reward")
_SHAPE = len(_ACTIONS), len(_SENSORS), len(_VALUES)
_ABOVE_BARS = 20
_FRONT = 1
_ORACLE = palette.colors_for(["oracle"])["oracle"]


def draw_question(pen: Pen, rect: Rect, scene: Scene, color: str) -> None:
    """Draw both answers for the front sensor after a jump, the agent's in `color`."""
    *answers, match = (None if p is None else p[JUMP, _FRONT] for p in _answers(scene))
    caption = _caption(scene, "The oracle gives the best possible answer. How near is the agent's?")
    inside = pen.card(rect, "One question", caption, "" if match is None else f"match {match:.2f}")
    pen.paragraph("What will S2, in front, read after a jump?", cut(inside, top=pen.px(6)), 19)
    readings = (f"S{n} {_VALUES[value]}" for n, value in enumerate(scene.readings, start=1))
    pen.paragraph(f"It reads {', '.join(readings)}.", cut(inside, top=pen.px(36)), 13.5)
    area = cut(inside, top=pen.px(72), bottom=pen.px(6))
    colors = {"agent": color, "oracle": _ORACLE}
    for value, row in enumerate(rows(area, [1] * 3, pen.px(20))):
        placed = pen.picture(icon(_VALUES[value], pen.px(28)), midleft=row.midleft)
        pen.text(_VALUES[value], 15, midleft=(placed.right + pen.px(8), row.centery))
        bars = rows(cut(row, left=pen.px(104), right=pen.px(104)), [1, 1], pen.px(3))
        for bar, answer, (who, fill) in zip(bars, answers, colors.items(), strict=True):
            pen.surface.fill(palette.BACKGROUND, bar)
            if answer is not None:
                pen.surface.fill(fill, bar.move_to(width=round(answer[value] * bar.width)))
                at = bar.right + pen.px(8), bar.centery
                pen.text(f"{who} {answer[value]:.0%}", 14, midleft=at)


def draw_forecast(pen: Pen, rect: Rect, scene: Scene, agent_color: str) -> None:
    """Draw a bar chart for each action and sensor of the scene's forecast, in `rect`."""
    answers = _answers(scene)
    mean = "" if answers[-1] is None else f"match {np.mean(answers[-1]):.2f}"
    on_walk = scene.belief and not scene.trial
    title = "Its predictions, on this walk" if on_walk else "Its predictions, here and now"
    caption = _caption(scene, "What will each sensor read after each action?")
    inside = pen.card(rect, title, caption, mean)
    colors = {"the agent's probability": agent_color, "the oracle's": _ORACLE}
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
            parts = [None if p is None else p[action, sensor] for p in answers]
            _draw_cell(pen, cell, agent_color, *parts)


def _answers(scene: Scene) -> tuple[np.ndarray | None, ...]:
    """The agent's answers, the oracle's and their matches, each by [action, sensor]."""
    predicted, true = (None if p is None else p.reshape(_SHAPE) for p in scene.outputs.forecast)
    if predicted is None or true is None:
        return predicted, true, None
    return predicted, true, np.asarray(1 - measures.hellinger(predicted, true))


def _caption(scene: Scene, usual: str) -> str:
    memory, (predicted, true) = scene.settings.memory, scene.outputs.forecast
    if predicted is None and scene.trial:
        return "The oracle's tally so far, wherever things look like this."
    if predicted is None and scene.walked < memory:
        return f"Predictions begin once it has {counted(memory, 'step')} to remember."
    if true is None and scene.conditions.sensor_noise:
        return "Only a misreading looks like this, so the exam does not ask about it."
    return usual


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
            pen.picture(icon(value, pen.px(15)), midtop=below)


def _draw_cell(pen: Pen, cell: Rect, agent_color: str, *answers: np.ndarray | None) -> None:
    predicted, true, match = answers
    pen.surface.fill(palette.BACKGROUND, cell)
    width, tallest = cell.width // 8, cell.height - pen.px(_ABOVE_BARS)
    for values, color, shift in ((predicted, agent_color, -width), (true, _ORACLE, 1)):
        for place, value in enumerate([] if values is None else values.tolist()):
            middle, height = cell.left + cell.width * (2 * place + 1) // 6, round(value * tallest)
            pen.surface.fill(color, (middle + shift, cell.bottom - height, width, height))
    pygame.draw.line(pen.surface, palette.MUTED, cell.bottomleft, (cell.right - 1, cell.bottom))
    if match is not None:
        color = palette.INK if match >= 0.95 else palette.MUTED
        pen.text(f"match {match:.2f}", 11.5, color, midtop=(cell.centerx, cell.top + pen.px(3)))
