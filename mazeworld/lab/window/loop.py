"""Shows a view in a window, or records it as a GIF."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pygame
from PIL import Image

from ..._base.atomic import writing
from ...mazes.drawing import pixels
from ..report.output import Progress
from .pen import DESIGN_SIZE, SMALLEST_SIZE

FRAMES_PER_SECOND = 60
_GIF_FRAMES_PER_SECOND = 10
_GIF_LAST_MILLISECONDS = 2500
_GIF_COLORS = 250
_MOST_FRAMES = 120


class Viewed(Protocol):
    title: str

    def handle(self, event: pygame.Event) -> None: ...
    def tick(self, seconds: float) -> None: ...
    def draw(self, surface: pygame.Surface) -> None: ...


def show(viewed: Viewed) -> None:
    """Run until Escape or the close button. Call `require_display` first."""
    window = pygame.Window(viewed.title, DESIGN_SIZE, resizable=True)
    try:
        window.minimum_size = SMALLEST_SIZE
        desktop = pygame.display.get_desktop_sizes()[0]
        window.size = [
            max(min(a, b), c) for a, b, c in zip(DESIGN_SIZE, desktop, SMALLEST_SIZE, strict=True)
        ]
        pygame.key.set_repeat(300, 50)
        clock, seconds = pygame.Clock(), 0.0
        while frame(viewed, window, seconds):
            # pygame waits whole milliseconds, rounded down, so this is never under the rate.
            seconds = clock.tick(FRAMES_PER_SECOND) / 1000
    finally:
        window.destroy()


def frame(viewed: Viewed, window: pygame.Window, seconds: float) -> bool:
    """One frame. False if the user has asked to leave."""
    for event in pygame.event.get():
        escapes = event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
        if escapes or event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            return False
        viewed.handle(event)
    viewed.tick(seconds)
    surface = window.get_surface()
    if surface.width >= SMALLEST_SIZE[0] and surface.height >= SMALLEST_SIZE[1]:
        viewed.draw(surface)
    else:  # Tiling window managers ignore the minimum size.
        viewed.draw(full := pygame.Surface(SMALLEST_SIZE, depth=32))
        surface.blit(pygame.transform.smoothscale(full, surface.size))
    window.flip()
    return True


def pace_of(total: int) -> int:
    """How many steps a second a recording of this many steps shows."""
    return round(_GIF_FRAMES_PER_SECOND * max(total / _MOST_FRAMES, 1))


def spread(total: int, advance: Callable[[int], object], progress: Progress) -> Iterator[None]:
    """Moments for `record`: the start, and then `total` steps shared out over the frames."""
    edges = np.linspace(0, total, min(total, _MOST_FRAMES) + 1).round().astype(int)
    for done, steps in zip(edges.tolist(), np.diff(edges, prepend=0).tolist(), strict=True):
        advance(steps)
        progress(done, total)
        yield


def record(
    viewed: Viewed, moments: Iterable[object], path: Path, *, overwrite: bool = False
) -> None:
    """Write a GIF with a frame for each item of `moments`, which moves the view on."""
    if path.suffix.lower() != ".gif":
        raise ValueError(f"a recording is a GIF, so its name must end in .gif, unlike {path}")
    surface, frames = pygame.Surface(SMALLEST_SIZE, depth=32), []
    with writing(path, overwrite=overwrite) as scratch:
        scratch.touch()
        for _ in moments:
            viewed.draw(surface)
            frames.append(Image.fromarray(pixels(surface)))
        # One palette for all frames leaves unchanged pixels unchanged, which keeps the file small.
        colors = _palette(frames[::-1][:: len(frames) // 6 + 1])
        first, *rest = (each.quantize(palette=colors, dither=Image.Dither.NONE) for each in frames)
        durations = [1000 // _GIF_FRAMES_PER_SECOND] * len(rest) + [_GIF_LAST_MILLISECONDS]
        first.save(scratch, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def _palette(frames: list[Image.Image]) -> Image.Image:
    """The commonest colours exactly, and as many again that cover the rest."""
    sample = Image.fromarray(np.vstack([np.asarray(each) for each in frames]))
    counted: Any = sample.getcolors(sample.width * sample.height)
    common = [part for _, color in sorted(counted)[-_GIF_COLORS // 2 :] for part in color]
    colors = sample.quantize(_GIF_COLORS // 2, Image.Quantize.MAXCOVERAGE)
    colors.putpalette(common + (colors.getpalette() or []))
    return colors
