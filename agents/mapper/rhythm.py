"""The doors' period and phase, inferred from the times at which they were seen open and shut."""

import numpy as np

from measures.checks import Floats
from measures.jit import kernel

LONGEST_PERIOD = 128

_CYCLES = 2 * np.arange(1, LONGEST_PERIOD + 1)
# One beat for each period and each phase of its cycle.
_PERIODS = np.repeat(_CYCLES // 2, _CYCLES)
_TRUST = 0.9  # That a sighting was of a door, and read rightly.
_SECOND_CHANCE = 1e-9
_KNOWN = 0.95
# With no beat, a cell mostly looks as it did a moment ago, and later is a tossed coin.
_MOMENT, _UNCHANGED = 3, 0.8


class Rhythm:
    """A belief over beats. What it lacks of 1 is the chance that there is no beat."""

    def __init__(self, period: int = 0) -> None:
        """Start with no idea of the phase, and with a period if one is known."""
        self._is_silent = not period
        periods = 0.01 / _CYCLES**2
        if period:
            periods[period - 1] = 0.99
        self._beats = np.repeat(periods / _CYCLES, _CYCLES)
        self._last_time, self._was_open = -_MOMENT, False

    @property
    def period(self) -> int:
        """The period, or 0 while it is not known."""
        periods = np.bincount(_PERIODS, self._beats)
        return int(periods.argmax()) if periods.max() > _KNOWN else 0

    def open_chance(self, time: int) -> float:
        """Never quite 0 or 1."""
        if self._is_silent:
            return 0.5
        return 0.5 + 0.98 * float(self._beats @ _by_state(time, 0.5, -0.5))

    def hear(self, time: int, is_open: bool) -> None:
        """A door was seen to be open, or shut."""
        no_beat = max(1 - self._beats.sum(), _SECOND_CHANCE)
        if time - self._last_time > _MOMENT:
            no_beat /= 2
        else:
            no_beat *= _UNCHANGED if is_open == self._was_open else 1 - _UNCHANGED
        beats = self._beats + _SECOND_CHANCE / len(_PERIODS)
        if_open = _TRUST if is_open else 1 - _TRUST
        beats *= _by_state(time, if_open, 1 - if_open)
        total = beats.sum()
        self._beats = beats * (1 / (total + no_beat))
        self._is_silent = total / (total + no_beat) < 1 - _KNOWN
        self._last_time, self._was_open = time, is_open


@kernel
def _by_state(time: int, if_open: float, if_shut: float) -> Floats:
    """For each beat, one number or the other, as it has the doors at this time."""
    values = np.empty(LONGEST_PERIOD * (LONGEST_PERIOD + 1))
    for period in range(1, LONGEST_PERIOD + 1):
        cycle, clock = values[period * (period - 1) :], time % (2 * period)
        for phase in range(2 * period):
            is_open = clock + phase < period or 2 * period <= clock + phase < 3 * period
            cycle[phase] = if_open if is_open else if_shut
    return values
