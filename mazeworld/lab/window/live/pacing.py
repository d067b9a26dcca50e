"""Keeps a run at the chosen speed, in pieces so short that it can soon be interrupted."""

import time
from collections.abc import Callable

_SECONDS_OF_A_PIECE = 0.002
_LONGEST_CATCH_UP = 0.25
_MOST_STEPS_AT_ONCE = 100_000


class Pacer:
    def __init__(self) -> None:
        self._owed, self._at_once = 0.0, 1
        self.pace = 0.0
        """The steps a second that it has really taken of late."""
        self._steps, self._seconds = 0, 0.0

    @property
    def is_behind(self) -> bool:
        return self._owed >= 1

    def keep_up(self, advance: Callable[[int], None], speed: float, seconds: float) -> int:
        """Take the steps that these seconds are worth, or one piece of them. Gives how many."""
        self._owed = min(speed * _LONGEST_CATCH_UP + 1, self._owed + speed * max(seconds, 1e-9))
        self._seconds += seconds
        if self._seconds >= 1:
            self.pace, self._steps, self._seconds = self._steps / self._seconds, 0, 0.0
        if not self.is_behind:
            return 0
        steps, began = int(min(self._owed, self._at_once)), time.perf_counter()
        advance(steps)
        self._owed -= steps
        self._steps += steps
        fitting = steps * _SECONDS_OF_A_PIECE / max(time.perf_counter() - began, 1e-6)
        self._at_once = max(int(min(fitting, 2 * self._at_once, _MOST_STEPS_AT_ONCE)), 1)
        return steps
