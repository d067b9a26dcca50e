"""How a measurement is made."""

import math
from dataclasses import dataclass, replace
from typing import Any

from measures.checks import whole_number
from measures.slope import points_each_side

from ..._base.checks import flag, probability
from ...worlds.truth import check_depth

DEFAULT_STEPS = 1000

_HALF_WINDOW = 50
_ENTRIES_ASKED_PER_STEP = 20


@dataclass(frozen=True)
class Settings:
    """The keyword arguments that `run`, `compare` and `Run` share."""

    memory: int = 0
    """How many past steps a context holds."""
    horizon: int = 1
    """The longest plan whose outcome is predicted."""
    slip: float = 0.0
    """The probability that an action in a maze has no effect."""
    every: int | None = None
    """Steps between measurements. By default 1, unless that would be slow; see `settled`."""
    half_window: int | None = None
    """Steps on each side of the window for Þf. By default 50, or more if `every` needs it."""
    degree: int = 2
    """The degree of the polynomial for Þf."""
    log: bool = False
    """Report log2 of Þc and Þc*."""
    samples: int = 50_000
    """Steps from which the truth is estimated, in an env that does not publish its transitions."""

    def __post_init__(self) -> None:
        check_depth(self.memory, self.horizon)
        flag(self.log, "log")
        probability(self.slip, "slip")
        every = 1 if self.every is None else whole_number(self.every, "every", 1)
        whole_number(self.samples, "samples", 2)
        whole_number(self.degree, "degree", 1)
        given = self.half_window
        points_each_side(self.degree * every if given is None else given, self.degree, every)

    def settled(self, asked: int) -> "Settings":
        """These settings with `every` and `half_window` filled in.

        An agent that cannot say what changed is asked for `asked` entries at each measurement.
        `every` keeps that cheap.
        """
        every = self.every
        if every is None:
            every = round_up(max(10, asked / _ENTRIES_ASKED_PER_STEP)) if asked else 1
        half_window = self.half_window or fitting_reach(_HALF_WINDOW, every, self.degree)
        return replace(self, every=every, half_window=half_window)


def fitting_reach(half_window: int, every: int, degree: int) -> int:
    """`half_window`, or more if it holds too few points to fix the polynomial."""
    return max(half_window, every * math.ceil(degree / 2))


def round_up(value: float) -> Any:
    """The next of 1, 2, 5, 10, 20, 50 and so on."""
    power = 10 ** math.floor(math.log10(value))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= value)
