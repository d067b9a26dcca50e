"""The env's `rgb_array` and `human` render modes."""

import os
import sys

import numpy as np

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame

from ..mazes.drawing import Colors, View, draw_agent, draw_cells, pixels
from ..mazes.maze import Maze, Pose

FRAMES_PER_SECOND = 8

_LARGEST_FRAME = (768, 768)
_TILES = {"rgb_array": (8, 32), "human": (16, 80)}


def require_display(instead: str) -> None:
    """Start pygame's display, and not its audio. With none, advise what to do `instead`."""
    no_display = OSError(f"there is no display to open a window on; {instead}")
    chosen = "SDL_VIDEODRIVER" in os.environ
    # Asking SDL when nothing is there makes it print errors of its own.
    if (
        sys.platform == "linux"
        and not chosen
        and not {"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ}
    ):
        raise no_display
    try:
        pygame.display.init()
    except pygame.error:
        raise no_display from None
    if not chosen and pygame.display.get_driver() in ("offscreen", "dummy"):
        raise no_display


class Renderer:
    """Draws frames in one render mode. A copy starts without the window and the cache."""

    def __init__(self, mode: str) -> None:
        self._mode = mode
        self._shown: tuple[Maze, View] | None = None
        self._background: Colors = np.empty((0, 0, 3), dtype=np.uint8)
        self._window: pygame.Window | None = None
        self._clock = pygame.Clock()
        self._dismissed = False

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Renderer, (self._mode,)

    def render(self, maze: Maze, pose: Pose) -> Colors | None:
        view = View.fitting(maze.grid, _LARGEST_FRAME, _TILES[self._mode], pose)
        if self._shown is None or self._shown[0] is not maze or self._shown[1] != view:
            self._shown, self._background = (maze, view), pixels(draw_cells(maze.grid, view))
        frame = self._background.copy()
        surface = pygame.image.frombuffer(frame.data, view.size, "RGB")
        draw_agent(surface, view, pose)
        if self._mode == "rgb_array":
            return frame
        self._show(surface)
        return None

    def close(self) -> None:
        if self._window is not None and pygame.display.get_init():
            self._window.destroy()
        self._window = None

    def _show(self, surface: pygame.Surface) -> None:
        if self._dismissed:
            return
        if self._window is None or not pygame.display.get_init():
            require_display('use render_mode="rgb_array"')
            self._window = pygame.Window("mazeworld", surface.size)
        if self._window.size != surface.size:
            self._window.size = surface.size
        self._window.get_surface().blit(surface)
        self._window.flip()
        self._clock.tick(FRAMES_PER_SECOND)
        if any(event.window is self._window for event in pygame.event.get(pygame.WINDOWCLOSE)):
            self._dismissed = True
            self.close()
