"""The state and the controls of `mazeworld cid --watch`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import numpy as np
import pygame

from ..cid.training import CidTraining
from .cid_screen import LESSONS, draw_cid
from .toolkit.widgets import Button, Command, Widgets

_DREAMS_A_SECOND = 8
_SLOWEST, _FASTEST = 0.25, 32


class CidPlayer:
    """Cid lives until his last day, and dreams on after it. `birth` makes a new training."""

    title = "mazeworld: Cid"
    living: bool
    dream: np.ndarray
    _day_done: float
    _dream_done: float

    def __init__(self, birth: Callable[[], CidTraining], days: int | None = None) -> None:
        self._birth, self.speed = birth, 2.0
        commands = {
            "live": Command(self._toggle_living, "Let the days pass, or pause.", "p return space"),
            "day": Command(self._live_one_day, "One day of looking, and one night's dreams.", "n"),
            "slower": Command(partial(self._change_speed, 0.5), "Slower. Key: −", "-", True),
            "faster": Command(partial(self._change_speed, 2), "Faster. Key: +", "+ =", True),
            "forget": Command(self._forget, "Start again with a newborn Cid.", "f"),
        }
        self.ui = Widgets(commands, LESSONS)
        self._forget()
        self.days = days or self.training.usual_days

    def running(self) -> AbstractContextManager[None]:
        return nullcontext()

    def tick(self, seconds: float) -> bool:
        shown = self.dream
        self._day_done += self.living * self.speed * seconds
        if self._day_done >= 1:
            self.live(1)
        self._dream_done += _DREAMS_A_SECOND * seconds
        if self._dream_done >= 1:
            self._dream_done, self.dream = 0.0, self.training.dream()
        return self.dream is not shown

    def live(self, days: int) -> None:
        for _ in range(days):
            self.training.advance()
        self._day_done, self.dream = 0.0, self.training.dream()
        self.living &= self.training.day != self.days

    def handle(self, event: pygame.Event) -> bool:
        return self.ui.handle(event)

    def draw(self, surface: pygame.Surface) -> None:
        controls: list[tuple[Button | str, int]] = [
            (Button("live", "❚❚ Pause" if self.living else "▶ Live", "P"), 104),
            (Button("day", "One day", "N"), 92),
            (Button("slower", "−"), 30),
            (f"{self.speed:g} days/s", 100),
            (Button("faster", "+"), 30),
            (Button("forget", "Forget", "F"), 78),
            ("", 0),
            (Button("help", "Help", "H", self.ui.helps), 68),
        ]
        draw_cid(self.ui, surface, self.training, self.dream, self.days, controls)

    def _toggle_living(self) -> None:
        self.living = not self.living

    def _live_one_day(self) -> None:
        self.living = False
        self.live(1)

    def _change_speed(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, _SLOWEST), _FASTEST)

    def _forget(self) -> None:
        self.training, self.living = self._birth(), True
        self.dream = self.training.dream()
        self._day_done = self._dream_done = 0.0
