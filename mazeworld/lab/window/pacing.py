"""Keeps a run at the chosen speed without holding up the frames."""

import time
from collections.abc import Callable

_SECONDS_OF_WORK_IN_A_FRAME = 0.006
_LONGEST_CATCH_UP = 0.25
_MOST_STEPS_AT_ONCE = 100_000


class Pacer:
    def __init__(self) -> None:
        self._owed, self._at_once = 0.0, 1

    def keep_up(self, advance: Callable[[int], None], speed: float, seconds: float) -> None:
        """Take the steps that these seconds are worth, or as many as a frame has time for."""
        self._owed = min(self._owed + speed * seconds, speed * _LONGEST_CATCH_UP + 1)
        now = time.perf_counter()
        deadline = now + _SECONDS_OF_WORK_IN_A_FRAME
        while self._owed >= 1 and now < deadline:
            steps, began = int(min(self._owed, self._at_once)), now
            advance(steps)
            self._owed -= steps
            now = time.perf_counter()
            # About a quarter of the frame's allowance at once, whatever a step costs.
            fitting = steps * _SECONDS_OF_WORK_IN_A_FRAME / 4 / max(now - began, 1e-6)
            self._at_once = max(int(min(fitting, 2 * self._at_once, _MOST_STEPS_AT_ONCE)), 1)
