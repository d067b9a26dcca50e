"""The state and the controls of `mazeworld cid --watch`."""

from collections.abc import Callable

import pygame

from ..cid.training import CidTraining
from .cid_screen import draw_cid
from .pen import Pen

_DREAMS_A_SECOND = 8
_SLOWEST, _FASTEST = 0.25, 32
_KEYS = [
    ("P", "live or pause"),
    ("N", "one day"),
    ("− +", "speed"),
    ("F", "forget"),
    ("Esc", "quit"),
]


class CidPlayer:
    """Cid lives until his last day, and dreams on after it. `birth` makes a new training."""

    title = "mazeworld: Cid"
    living: bool
    _day_done: float
    _dream_done: float

    def __init__(self, birth: Callable[[], CidTraining], days: int | None = None) -> None:
        self._birth = birth
        self.pen, self.speed = Pen(), 2.0
        self._forget()
        self.days = days or self.training.usual_days

    def tick(self, seconds: float) -> None:
        self._day_done += self.living * self.speed * seconds
        if self._day_done >= 1:
            self.live(1)
        self._dream_done += _DREAMS_A_SECOND * seconds
        if self._dream_done >= 1:
            self._dream_done, self.dream = 0.0, self.training.dream()

    def live(self, days: int) -> None:
        for _ in range(days):
            self.training.advance()
        self._day_done, self.dream = 0.0, self.training.dream()
        self.living &= self.training.day != self.days

    def handle(self, event: pygame.Event) -> None:
        if event.type != pygame.KEYDOWN:
            return
        if event.key in (pygame.K_p, pygame.K_RETURN, pygame.K_SPACE):
            self.living = not self.living
        elif event.key == pygame.K_n:
            self.living = False
            self.live(1)
        elif event.key == pygame.K_f:
            self._forget()
        elif event.unicode in ("+", "=", "-"):
            factor = 0.5 if event.unicode == "-" else 2
            self.speed = min(max(self.speed * factor, _SLOWEST), _FASTEST)

    def draw(self, surface: pygame.Surface) -> None:
        pace = f"{self.speed:g}" if self.living else "paused"
        draw_cid(self.pen, surface, self.training, self.dream, self.days, pace, _KEYS)

    def _forget(self) -> None:
        self.training, self.living = self._birth(), True
        self.dream = self.training.dream()
        self._day_done = self._dream_done = 0.0
