"""The env's `rgb_array` and `human` render modes."""

import os
import sys

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame

from ..mazes.cells import Grid, Pose
from ..mazes.drawing import Colors, View, draw_agent, draw_cells, pixels

_TITLE = "mazeworld"
_LARGEST_FRAME = (768, 768)
_TILES = {"rgb_array": (8, 32), "human": (16, 80)}


def require_display(instead: str) -> None:
    """Start pygame's display. If there is none, raise OSError with the advice in `instead`."""
    no_display = OSError(f"there is no display to open a window on; {instead}")
    chosen = "SDL_VIDEODRIVER" in os.environ
    # Check first, because SDL prints its own errors when there is no display server.
    has_server = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ}
    if not chosen and not has_server:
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
        self._shown: tuple[Grid, View] | None = None
        self._backgrounds: dict[bool, Colors] = {}
        self._window: pygame.Window | None = None
        self._window_id = 0
        self._clock = pygame.Clock()
        self._dismissed = False

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Renderer, (self._mode,)

    def draw(self, grid: Grid, pose: Pose, doors_open: bool, misread: dict[int, int]) -> Colors:
        """Return a new RGB frame of shape (height, width, 3). See `draw_cells` and `draw_agent`."""
        view = View.fitting(grid, _LARGEST_FRAME, _TILES[self._mode], pose)
        if self._shown is None or self._shown[0] is not grid or self._shown[1] != view:
            self._shown, self._backgrounds = (grid, view), {}
        if doors_open not in self._backgrounds:
            self._backgrounds[doors_open] = pixels(draw_cells(grid, view, doors_open=doors_open))
        frame = self._backgrounds[doors_open].copy()
        draw_agent(_surface_on(frame), view, pose, misread=misread)
        return frame

    def show(self, frame: Colors, frames_per_second: float) -> None:
        """Show a frame in the window, and wait to keep the frame rate."""
        if self._dismissed:
            return
        surface = _surface_on(frame)
        if self._window is None or not self._is_alive(self._window):
            self._window = None
            require_display('use render_mode="rgb_array"')
            self._window = pygame.Window(_TITLE, surface.size)
            self._window_id = self._window.id
        if self._window.size != surface.size:
            self._window.size = surface.size
        self._window.get_surface().blit(surface)
        self._window.flip()
        self._clock.tick(frames_per_second)
        if any(event.window is self._window for event in pygame.event.get(pygame.WINDOWCLOSE)):
            self._dismissed = True
            self.close()

    def close(self) -> None:
        """Close the window, if it is open."""
        if self._window is not None and self._is_alive(self._window):
            self._window.destroy()
        self._window = None

    def _is_alive(self, window: pygame.Window) -> bool:
        """Other envs stop pygame's display when they close, and all its windows go with it."""
        try:
            return window.id == self._window_id and window.title == _TITLE
        except pygame.error:
            return False


def _surface_on(frame: Colors) -> pygame.Surface:
    return pygame.image.frombuffer(frame.data, (frame.shape[1], frame.shape[0]), "RGB")
