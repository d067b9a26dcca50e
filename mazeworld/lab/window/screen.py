"""Draws a session. It remembers where things went, so that the mouse can find them."""

import math
from pathlib import Path

import pygame
from pygame import Rect

from ..._base import palette
from ...mazes.drawing import View
from ..report.tables import number
from .chart import Chart
from .curve_panels import draw_curves
from .editing import Cell
from .forecast_panel import draw_forecast
from .frame import draw_header, draw_keys
from .maze_panel import draw_maze
from .pen import Pen, columns, cut, rows
from .session import Session

Point = tuple[int, int]


class Screen:
    def __init__(self, session: Session, keys: list[tuple[str, str]]) -> None:
        self._session, self._keys = session, keys
        self.pen = Pen()
        self.charts: list[Chart] = []
        self.view: View | None = None
        self.maze_area = Rect(0, 0, 0, 0)
        self.holds_view = False

    def draw(self, surface: pygame.Surface) -> None:
        pen, session = self.pen, self._session
        area = draw_header(pen, pen.begin(surface), "mazeworld", self._facts())
        area = draw_keys(pen, area, self._keys)
        color = (
            palette.MUTED
            if not session.message
            else palette.RED
            if session.is_refusal
            else palette.INK
        )
        at = area.left + pen.px(2), area.bottom - pen.px(10)
        pen.text(
            session.message or self._hint(),
            13.5,
            color,
            bold=bool(session.message),
            room=area.width,
            midleft=at,
        )
        upper, lower = rows(cut(area, bottom=pen.px(26)), [0.63, 0.37], pen.px(10))
        left, right = columns(upper, [0.42, 0.58], pen.px(10))
        self.view, self.maze_area = draw_maze(
            pen, left, session, self.view if self.holds_view else None
        )
        draw_forecast(pen, right, session)
        self.charts = draw_curves(pen, lower, session)

    def cell_at(self, point: Point) -> Cell | None:
        if self.view is None or not self.maze_area.collidepoint(point):
            return None
        row, column = self.view.cell_at(point[0] - self.maze_area.x, point[1] - self.maze_area.y)
        height, width = self._session.maze.grid.shape
        return (row, column) if 0 <= row < height and 0 <= column < width else None

    def chart_at(self, point: Point) -> Chart | None:
        return next((chart for chart in self.charts if chart.area.collidepoint(point)), None)

    def _facts(self) -> list[tuple[str, str, str, int]]:
        session, run = self._session, self._session.run
        learns = run.learning and not session.sweep
        keeps_up = math.isfinite(session.speed) and (
            session.speed < 1000 or session.pace > 0.9 * session.speed
        )
        speed = f"{session.speed if keeps_up else float(f'{session.pace:.2g}'):,.10g}"
        if not session.exploring:
            speed = f"paused ({'max' if math.isinf(session.speed) else f'{session.speed:,g}'})"
        return [
            ("agent", Path(run.label).name, palette.INK, 165),
            ("maze", Path(session.maze.name).name.removesuffix(":seed=0"), palette.INK, 215),
            ("step", f"{run.steps:,}", palette.INK, 165),
            ("reward", f"{run.reward:,.0f}", palette.INK, 135),
            ("skill", number(run.score.skill, 3), palette.BLUE, 90),
            ("steps a second" + " (max)" * math.isinf(session.speed), speed, palette.INK, 185),
            ("learning", "on" if learns else "off", palette.GREEN if learns else palette.RED, 65),
        ]

    def _hint(self) -> str:
        session = self._session
        if session.sweep:
            return (
                "To find the truth, the oracle tallies what really follows each action, wherever "
                "things look the same."
            )
        if session.dot is not None:
            return (
                f"The red dot is held at step {session.dot:,}. Drag on a plot to move it, or press "
                "End to let it follow the run."
            )
        if not session.exploring:
            return "Paused. Drive with the arrow keys, or press P to let the agent explore."
        return (
            "The agent is as intelligent as its predictions are good. What it learns in one cell "
            "holds in all that look the same."
        )
