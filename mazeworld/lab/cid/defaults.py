"""The brain, schedule and threshold that a universe gets unless the user chooses."""

from typing import NamedTuple

from ...universes import Universe
from ..our_agents import agents

LOOKS_A_DAY = 43_200
"""One look a second for twelve hours."""


class Defaults(NamedTuple):
    hidden: tuple[int, int]
    schedule: "agents.cid.Schedule"
    days: int
    threshold: float


def defaults(universe: Universe, exact: bool) -> Defaults:
    """They depend on the number of bits alone, never on the probabilities."""
    schedule = agents.cid.Schedule
    if universe.bits == 1:
        if exact:
            return Defaults((4, 4), schedule(lessons=20, rate=0.02, settling=15), 100, 1e-12)
        return Defaults((4, 4), schedule(), 100, 1e-4)
    # Each unit of the second group doubles the cost of the exact sum, as each bit does.
    hidden = max(16, 3 * universe.bits), min(4, max(1, 14 - universe.bits))
    if exact:
        return Defaults(hidden, schedule(rate=0.15, settling=20), 80, 0.01)
    rate = 0.03 if universe.bits <= 4 else 0.012
    return Defaults(hidden, schedule(lessons=30, rate=rate, settling=15, sweeps=25), 80, 0.05)
