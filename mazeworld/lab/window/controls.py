"""`mazeworld play` as the window's loop sees it, with what the mouse does in the maze and plots."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import numpy as np
import pygame

from ...mazes.maze import EMPTY
from .commands import Commands
from .live.editing import Cell, Stroke
from .live.session import Session
from .live.worker import Notice, Worker
from .panels.display import Display
from .panels.maze_panel import CONTENTS
from .screen import draw_screen
from .toolkit.pen import Point

_SECONDS_OF_A_NOTICE = 5.0
_ZOOM_OF_A_NOTCH = 1.2
_PAN_OF_A_NOTCH = 30


class Player:
    """A session with its screen and its controls. The keys W, S and C save in `folder`."""

    title = "mazeworld"

    def __init__(self, session: Session, *, speed: float = 30, folder: Path = Path()) -> None:
        self.session, self.worker = session, Worker(session, speed)
        self.display = Display(self.worker.scene, session.run.settings.half_window or 1)
        self.commands = Commands(self.worker, self.display, folder)
        self.ui = self.commands.ui
        self._drag: Callable[[Point], None] | None = None
        self._notice_seconds = 0.0
        self._notice: Notice | None = None

    def running(self) -> AbstractContextManager[None]:
        return self.worker.running()

    def tick(self, seconds: float) -> bool:
        worker = self.worker
        if worker.crash:
            raise worker.crash
        self._notice_seconds += seconds
        if self._notice is not worker.notice:
            self._notice, self._notice_seconds = worker.notice, 0.0
        return worker.scene is not self.display.scene

    def draw(self, surface: pygame.Surface) -> None:
        self.tick(0)
        before, self.display.scene = self.display.scene, self.worker.scene
        if before.settings is not self.display.scene.settings:  # Another exam, with other plots.
            self.display.dot = None
            self.display.half_window = self.display.scene.settings.half_window or 1
        notice = self._notice if self._notice_seconds < _SECONDS_OF_A_NOTICE else None
        with self.worker.giving_way():
            draw_screen(self.ui, surface, self.worker, self.display, notice)

    def handle(self, event: pygame.Event) -> bool:
        last = self.ui.mouse
        self.ui.takes_repeats = not self.worker.has_jobs  # A held key must not outrun the agent.
        if self.ui.handle(event):
            return True
        if event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
            self._let_go()
            self._click(event.pos, event.button)
        elif event.type == pygame.MOUSEMOTION and self._drag:
            self._drag(last)
        elif event.type == pygame.MOUSEBUTTONUP and event.button <= pygame.BUTTON_RIGHT:
            self._let_go()
        elif event.type == pygame.MOUSEWHEEL and self.display.camera.placed.collidepoint(last):
            self.display.camera.zoom(_ZOOM_OF_A_NOTCH**event.precise_y, last)
            if event.precise_x:
                self.display.camera.pan(-_PAN_OF_A_NOTCH * event.precise_x, 0)
        elif event.type == pygame.DROPFILE:
            self.worker.send(partial(self.session.open_maze, Path(event.file)))
        else:
            return False
        return True

    def _click(self, point: Point, button: int) -> None:
        display = self.display
        if chart := next((c for c in display.charts if c.area.collidepoint(point)), None):
            self._drag = lambda _: display.move_dot(
                self.worker.scene.timeline, chart.x_at(self.ui.mouse[0])
            )
        elif display.overview.collidepoint(point):
            self._drag = partial(self._steer, display.overview)
        elif display.camera.placed.collidepoint(point):
            self._use(self._tool_for(button), display.camera.cell_at(point))
        if self._drag:
            self._drag(point)

    def _tool_for(self, button: int) -> str:
        held = pygame.key.get_mods()
        if button == pygame.BUTTON_MIDDLE or held & pygame.KMOD_SHIFT:
            return "start"
        return "reward" if button == pygame.BUTTON_RIGHT else self.display.tool

    def _use(self, tool: str, cell: Cell | None) -> None:
        maze, camera = self.display.scene.maze, self.display.camera
        if tool == "pan":
            self._drag = lambda last: camera.pan(*np.subtract(self.ui.mouse, last))
        elif cell is None:
            self.worker.notice = Notice("The hatched wall around the maze cannot be changed.", True)
        elif tool == "start":
            self.worker.send(partial(self.session.set_start, maze, cell))
        else:
            content = EMPTY if maze.grid[cell] == CONTENTS[tool] else CONTENTS[tool]
            self.display.stroke, self._drag = Stroke(maze, content, cell), self._paint
            self.worker.is_held = True  # Or the agent could walk under the stroke.

    def _paint(self, _: Point) -> None:
        if self.display.stroke and (cell := self.display.camera.cell_at(self.ui.mouse)):
            self.display.stroke.extend_to(cell)

    def _steer(self, overview: pygame.Rect, _: Point) -> None:
        shares = np.subtract(self.ui.mouse, overview.topleft) / overview.size
        self.display.camera.look_at(shares[::-1] * self.display.scene.maze.grid.shape)

    def _let_go(self) -> None:
        """A whole drag is one edit."""
        if stroke := self.display.stroke:
            self.worker.send(partial(self.session.paint, stroke))
        self._drag = self.display.stroke = None
        self.worker.is_held = False
