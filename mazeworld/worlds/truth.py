"""The table of true distributions, and the limits on its size."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from .._base.checks import whole_number

MAX_PROBABILITIES = 50_000_000
MAX_MEMORY = 12
MAX_HORIZON = 24


@dataclass(frozen=True, eq=False)
class Truth:
    """For each context and plan, the distribution of each sensor's reading at the plan's end."""

    sensors: tuple[int, ...]
    actions: int
    memory: int
    horizon: int
    codes: NDArray[np.int64]
    """Each row of `contexts` as one number, in increasing order."""
    probabilities: NDArray[np.float64]
    """Shape (contexts, plans, sum(sensors)): the sensors' distributions side by side."""

    def __post_init__(self) -> None:
        self.probabilities.setflags(write=False)  # Runs in the same maze share one table.

    @property
    def contexts(self) -> NDArray[np.int64]:
        """A line for each context: readings, action, readings and so on, oldest first."""
        radices = (*self.sensors, self.actions) * self.memory + self.sensors
        return np.stack(np.unravel_index(self.codes, radices), axis=1)

    @property
    def plans(self) -> list[tuple[int, ...]]:
        """Every sequence of 1 to `horizon` actions, by length and then in order."""
        lengths = range(1, self.horizon + 1)
        return [plan for n in lengths for plan in product(range(self.actions), repeat=n)]

    @property
    def table(self) -> NDArray[np.float64]:
        """The probabilities with shape (contexts, plans, sensors, values)."""
        if len(set(self.sensors)) > 1:
            raise ValueError(f"sensors of unequal sizes {self.sensors} need `probabilities`")
        return self.probabilities.reshape(*self.probabilities.shape[:2], len(self.sensors), -1)


def count_plans(actions: int, horizon: int) -> int:
    return sum(actions**length for length in range(1, horizon + 1))


def check_size(
    sensors: tuple[int, ...], actions: int, memory: int, horizon: int, contexts: int
) -> None:
    """Refuse a table that would not fit, given a lower bound on its number of contexts."""
    asked = f"memory {memory} with horizon {horizon}"
    size = contexts * count_plans(actions, horizon) * sum(sensors)
    if size > MAX_PROBABILITIES:
        raise ValueError(
            f"{asked} needs a table of at least {size:,} probabilities, and the limit is "
            f"{MAX_PROBABILITIES:,}; lower the memory or the horizon"
        )
    if math.prod(sensors) ** (memory + 1) * actions**memory >= 2**62:
        raise ValueError(
            f"memory {memory} is past the limit for a table with these sensors; lower the memory"
        )


def check_probabilities(count: int, what: str, advice: str) -> None:
    """Refuse an array of `count` probabilities if it is too large. `what` begins the message."""
    if count > MAX_PROBABILITIES:
        raise ValueError(
            f"{what} {count:,} probabilities, and the limit is {MAX_PROBABILITIES:,}; {advice}"
        )


def check_depth(memory: int, horizon: int) -> None:
    """Refuse a memory or a horizon that makes no sense, or that no table could hold."""
    limits = (("memory", memory, 0, MAX_MEMORY), ("horizon", horizon, 1, MAX_HORIZON))
    for name, value, least, most in limits:
        if whole_number(value, name, least) > most:
            raise ValueError(f"{name} can be at most {most}, not {value}; lower the {name}")
