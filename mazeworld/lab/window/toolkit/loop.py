"""The event loop, which shows an app in a window."""

from contextlib import AbstractContextManager, nullcontext

import numpy as np
import pygame

from .pen import DESIGN_SIZE, SMALLEST_SIZE
from .widgets import Widgets

LEAVE = pygame.USEREVENT
"""The event that asks to leave an app, as Escape does, without closing a window that it borrows."""
FRAMES_PER_SECOND = 60
_SECONDS_OF_A_STILL_FRAME = 0.25
_SHARE_OF_A_LARGE_SCREEN = 0.75


class App:
    """The contents of a window: its widgets, its state and its drawing."""

    title: str
    ui: Widgets
    window: pygame.Window
    """Where it is shown. It may lend this to another app, with `show_in`."""
    is_closing = False
    """Whether the user's last request to leave was to close the whole window."""

    def running(self) -> AbstractContextManager[None]:
        """A context in which the app's background work runs, if it has any."""
        return nullcontext()

    def handle(self, event: pygame.Event) -> bool:
        """React to an event, and return whether it was used."""
        return self.ui.handle(event)

    def may_leave(self) -> bool:
        """Called when the user asks to leave. An app that wants to ask first returns False."""
        return True

    def tick(self, seconds: float) -> bool:
        """Let time pass, and return whether there is something new to draw."""
        raise NotImplementedError

    def draw(self, surface: pygame.Surface) -> None:
        """Draw one whole frame on the surface."""
        raise NotImplementedError


def show(app: App) -> None:
    """Show an app until the close button, or an Escape that it does not use.

    Call `require_display` first.
    """
    desktop = np.array(pygame.display.get_desktop_sizes()[0])
    scale = max(_SHARE_OF_A_LARGE_SCREEN * min(desktop / DESIGN_SIZE), 1)
    size = np.minimum(np.multiply(DESIGN_SIZE, scale), desktop).clip(SMALLEST_SIZE).astype(int)
    window = pygame.Window(app.title, size.tolist(), resizable=True, allow_high_dpi=True)
    try:
        window.minimum_size = SMALLEST_SIZE
        pygame.key.set_repeat(300, 50)
        show_in(window, app)
    finally:
        window.destroy()


def show_in(window: pygame.Window, app: App) -> None:
    """Show an app in a window that is open already, until the user leaves it."""
    app.window = window
    clock, seconds, still = pygame.Clock(), 0.0, _SECONDS_OF_A_STILL_FRAME
    with app.running():
        while dispatch(events := pygame.event.get(), app, window):
            still += seconds
            if app.tick(seconds) or events or still >= _SECONDS_OF_A_STILL_FRAME:
                paint(app, window)
                still = 0.0
            # pygame waits whole milliseconds, rounded down, so this is never under the rate.
            seconds = clock.tick(FRAMES_PER_SECOND) / 1000


def dispatch(events: list[pygame.Event], app: App, window: pygame.Window) -> bool:
    """Pass the window's events to the app. Returns False if the user has asked to leave."""
    for event in events:
        if hasattr(event, "pos"):
            # On a dense screen the mouse moves in points, and the picture has more pixels.
            scale = np.divide(_picture_size(window.get_surface()), window.size)
            event.pos = tuple((scale * event.pos).astype(int).tolist())
        is_close = event.type in (pygame.QUIT, pygame.WINDOWCLOSE)
        is_escape = event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
        if is_close or event.type == LEAVE or (not app.handle(event) and is_escape):
            app.is_closing = is_close
            if app.may_leave():
                return False
    return True


def paint(app: App, window: pygame.Window) -> None:
    """Draw one frame of the app in the window, scaled down if the window is too small."""
    surface = window.get_surface()
    if (size := _picture_size(surface)) == surface.size:
        app.draw(surface)
    else:
        app.draw(full := pygame.Surface(size, depth=32))
        surface.blit(pygame.transform.smoothscale(full, surface.size))
    window.flip()


def _picture_size(surface: pygame.Surface) -> tuple[int, int]:
    """Tiling window managers ignore the minimum size."""
    fits = surface.width >= SMALLEST_SIZE[0] and surface.height >= SMALLEST_SIZE[1]
    return surface.size if fits else SMALLEST_SIZE
