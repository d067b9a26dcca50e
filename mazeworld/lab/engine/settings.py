"""How a measurement is made, and the conditions in the places where it is made."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

from measures.slope import points_each_side

from ..._base.checks import flag, one_of, whole_number
from ...mazes.rules import DOOR_PERIOD, check_conditions
from ...worlds.coding import BINS, MAX_BINS
from ...worlds.truth import check_depth

DEFAULT_STEPS = 1000
MAX_QUESTIONS = 1 << 22
MAX_WALK_LENGTH = 1 << 20

_HALF_WINDOW = 50


@dataclass(frozen=True)
class Settings:
    """How agents are examined."""

    memory: int = 0
    """How many past steps a context holds."""
    horizon: int = 1
    """The longest plan whose outcome is predicted."""
    every: int | None = None
    """Steps between measurements. By default the exam chooses."""
    half_window: int | None = None
    """Steps on each side of the window for Þf. By default 50, or more if `every` needs it."""
    degree: int = 2
    """The degree of the polynomial for Þf."""
    log: bool = False
    """Report log2 of Þc and Þc*."""
    samples: int | None = None
    """Steps from which a table is estimated, in a world that has no exact one."""
    exam: str | None = None
    """Either "table" or "walks". By default, the table if it suits the agent and the world."""
    questions: int = 8192
    """How many questions the walks exam asks."""
    walk_length: int = 128
    """How many of them one walk gives, at most."""

    def __post_init__(self) -> None:
        check_depth(self.memory, self.horizon)
        flag(self.log, "log")
        every = 1 if self.every is None else whole_number(self.every, "every", 1)
        whole_number(self.degree, "degree", 1)
        given = self.half_window
        points_each_side(self.degree * every if given is None else given, self.degree, every)
        if self.samples is not None:
            whole_number(self.samples, "samples", 2)
        whole_number(self.questions, "questions", 1, MAX_QUESTIONS)
        whole_number(self.walk_length, "walk_length", 1, MAX_WALK_LENGTH)

    def settled(self, exam: str, every: int) -> "Settings":
        """These settings with the exam filled in, and `every` and `half_window` if not given."""
        if self.every is None and self.half_window:
            every = min(every, self.half_window // math.ceil(self.degree / 2))
        every = self.every or every
        half_window = self.half_window or fitting_reach(_HALF_WINDOW, every, self.degree)
        return replace(self, exam=exam, every=every, half_window=half_window)


@dataclass(frozen=True)
class Conditions:
    """What the places are like. These belong to the place, and not to the measurement."""

    slip: float = 0.0
    """The probability that an action in a maze has no effect."""
    sensor_noise: float = 0.0
    """The probability that a sensor in a maze reads a wrong value."""
    door_period: int = DOOR_PERIOD
    """For how many steps doors stay open, and then shut."""
    bins: int = BINS
    """Into how many bins a number with many values is cut, in a `Box` or a series."""
    difference: bool = False
    """Replace each row of a series by its change from the row before."""
    time: tuple[str, ...] | None = None
    """The column that tells the time of a series, or several, or "none" to keep the rows' order."""
    time_format: str | None = None
    """How those times are written: a format of `strptime`, "unix" or "number"."""
    missing: tuple[str, ...] | None = None
    """A value that stands for a missing one in a series, or several."""

    def __post_init__(self) -> None:
        check_conditions(self.slip, self.sensor_noise, self.door_period)
        whole_number(self.bins, "bins", 2, MAX_BINS)
        flag(self.difference, "difference")
        if not isinstance(self.time_format, str | None):
            raise ValueError(f"time_format must be text such as '%d/%m/%Y', not {self.time_format}")
        for name in ("time", "missing"):
            if (given := getattr(self, name)) is not None:
                several = given if isinstance(given, list | tuple) else [given]
                object.__setattr__(self, name, tuple(map(str, several)) or None)

    def refuse(self, names: tuple[str, ...], reason: str) -> None:
        """Raise if one of these conditions, which a place has no use for, was given."""
        for field in fields(self):
            if field.name in names and getattr(self, field.name) != field.default:
                raise ValueError(f"{field.name} is for {reason}")


_CONDITIONS = [field.name for field in fields(Conditions)]
_SETTINGS = [field.name for field in fields(Settings)]
OPTIONS = _SETTINGS + _CONDITIONS


def split_options(options: dict[str, Any]) -> tuple[Settings, Conditions]:
    """The keyword arguments that `run`, `Run` and `compare` share, checked."""
    for name in options.keys() - OPTIONS:
        one_of(name, "setting", OPTIONS)
    return (
        Settings(**{name: value for name, value in options.items() if name in _SETTINGS}),
        Conditions(**{name: value for name, value in options.items() if name in _CONDITIONS}),
    )


def fitting_reach(half_window: int, every: int, degree: int) -> int:
    """`half_window`, or more if it holds too few points to fix the polynomial."""
    return max(half_window, every * math.ceil(degree / 2))


def round_up(value: float) -> Any:
    """The next of 1, 2, 5, 10, 20, 50 and so on."""
    power = 10 ** math.floor(math.log10(value))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= value)
