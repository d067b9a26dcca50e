"""Shows a view in a window."""

from contextlib import AbstractContextManager
from typing import Protocol

import numpy as np
import pygame

from .pen import DESIGN_SIZE, SMALLEST_SIZE

FRAMES_PER_SECOND = 60
_SECONDS_OF_A_STILL_FRAME = 0.25
_SHARE_OF_A_LARGE_SCREEN = 0.75


class Viewed(Protocol):
    title: str

    def running(self) -> AbstractContextManager[None]:
        """Whatever goes on behind the view does so inside this block."""

    def handle(self, event: pygame.Event) -> bool:
        """Whether it had a use for the event."""

    def tick(self, seconds: float) -> bool:
        """Let time pass. Gives whether there is something new to draw."""

    def draw(self, surface: pygame.Surface) -> None: ...


def show(viewed: Viewed) -> None:
    """Run until Escape or the close button. Call `require_display` first."""
    desktop = np.array(pygame.display.get_desktop_sizes()[0])
    scale = max(_SHARE_OF_A_LARGE_SCREEN * min(desktop / DESIGN_SIZE), 1)
    size = np.minimum(np.multiply(DESIGN_SIZE, scale), desktop).clip(SMALLEST_SIZE).astype(int)
    window = pygame.Window(viewed.title, size.tolist(), resizable=True, allow_high_dpi=True)
    try:
        window.minimum_size = SMALLEST_SIZE
        pygame.key.set_repeat(300, 50)
        clock, seconds, still = pygame.Clock(), 0.0, _SECONDS_OF_A_STILL_FRAME
        with viewed.running():
            while hand_over(events := pygame.event.get(), viewed, window):
                still += seconds
                if viewed.tick(seconds) or events or still >= _SECONDS_OF_A_STILL_FRAME:
                    paint(viewed, window)
                    still = 0.0
                # pygame waits whole milliseconds, rounded down, so this is never under the rate.
                seconds = clock.tick(FRAMES_PER_SECOND) / 1000
    finally:
        window.destroy()


def hand_over(events: list[pygame.Event], viewed: Viewed, window: pygame.Window) -> bool:
    """False if the user has asked to leave."""
    for event in events:
        if hasattr(event, "pos"):
            # On a dense screen the mouse moves in points, and the picture has more pixels.
            scale = np.divide(_picture_size(window.get_surface()), window.size)
            event.pos = tuple((scale * event.pos).astype(int).tolist())
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            return False
        is_used = viewed.handle(event)
        if not is_used and event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE:
            return False
    return True


def paint(viewed: Viewed, window: pygame.Window) -> None:
    surface = window.get_surface()
    if (size := _picture_size(surface)) == surface.size:
        viewed.draw(surface)
    else:
        viewed.draw(full := pygame.Surface(size, depth=32))
        surface.blit(pygame.transform.smoothscale(full, surface.size))
    window.flip()


def _picture_size(surface: pygame.Surface) -> tuple[int, int]:
    """Tiling window managers ignore the minimum size."""
    fits = surface.width >= SMALLEST_SIZE[0] and surface.height >= SMALLEST_SIZE[1]
    return surface.size if fits else SMALLEST_SIZE
