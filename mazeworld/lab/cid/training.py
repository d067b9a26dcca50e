"""Training Cid a day and a night at a time, and estimates over several seeds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from measures import Interval, hellinger, interval, kl
from measures.checks import Floats, positive, whole_number

from ..._base import palette
from ..._base.inputs import inputs_so_far
from ...universes import Universe, UniverseSource, load_universe
from ..our_agents import agents

MAX_LOOKS = 10_000_000
LOOKS_A_DAY = 43_200
"""One look a second for twelve hours."""

# Cid's figures and his window use the same colours.
ON, OFF = palette.YELLOW, palette.WALL
UNIVERSE, CID, COUNTER = palette.ORANGE, palette.BLUE, palette.MUTED
UNIT_KEY = {"on (1)": ON, "off (0)": OFF}


class CidTraining:
    """One Cid in one universe. Each day he looks at the universe, and each night he dreams.

    Args:
        universe: A built-in universe's name, a file, or a `Universe`.
        seed: Fixes the first weights, the looks and the dreams.
        exact: Whether Cid learns from exact expectations. Then only the frequency counter, which
            is his baseline, uses the looks.
        hidden: The sizes of the two hidden groups. The default depends on the universe's size.
        temperature: The temperature of the Boltzmann machine.
        looks: How many patterns he sees in a day.
        schedule: The learning rate and the lengths of learning and sampling.
        threshold: The KL divergence, in nats, below which he counts as enlightened.

    Attributes:
        p_brain: Today's exact probability of each visible pattern, with shape (2 ** bits,).
        usual_days: How long `train_cid` goes on by default. `advance` has no limit.

    Example:
        >>> training = CidTraining("grumpy", exact=True)
        >>> training.advance()
        >>> training.history["kl"].shape
        (2,)
    """

    def __init__(
        self,
        universe: UniverseSource = "grumpy",
        *,
        seed: int = 0,
        exact: bool = False,
        hidden: Sequence[int] | None = None,
        temperature: float = 1.0,
        looks: int = LOOKS_A_DAY,
        schedule: "agents.cid.Schedule | None" = None,
        threshold: float | None = None,
    ) -> None:
        self.universe = load_universe(universe)
        self.seed, self.exact = whole_number(seed, "seed", 0), exact
        self.looks = whole_number(looks, "looks", 1, MAX_LOOKS)
        usual_hidden, usual_schedule, self.usual_days, usual = _defaults(self.universe.bits, exact)
        self.threshold = positive(usual if threshold is None else threshold, "threshold")
        hidden = usual_hidden if hidden is None else hidden
        if np.shape(hidden) != (2,):
            raise ValueError(f"hidden must be two sizes, such as (4, 4), not {hidden!r}")
        brain_rng, self._look_rng, self._dream_rng = np.random.default_rng(seed).spawn(3)
        layers = (self.universe.bits, *hidden)
        schedule = schedule or usual_schedule
        self.brain = agents.Cid(layers, temperature, schedule=schedule, seed=brain_rng)
        self._counts = np.zeros(len(self.universe.probabilities))
        self._dreamt: NDArray[np.uint8] | None = None
        self._history: dict[str, list[float]] = {}
        self._measure()

    @property
    def day(self) -> int:
        """How many days and nights have passed."""
        return self.brain.days

    @property
    def history(self) -> dict[str, Floats]:
        """Curves from day 0 to today, each with shape (day + 1,).

        They are `kl`, `s0`, `match` (1 - Hellinger distance), `p_zero` (his probability of
        pattern 0), and the frequency counter's `counter_kl` and `counter_match`.
        """
        history = {name: np.array(values) for name, values in self._history.items()}
        return {"kl": history["kl"], "s0": inverse(history["kl"])} | history

    @property
    def enlightened_on(self) -> int | None:
        """The day since which KL has stayed below the threshold; None if it is not below today."""
        day = settling_day(self.history["kl"], self.threshold)
        return int(day) if math.isfinite(day) else None

    def advance(self) -> None:
        """Live one day and one night."""
        seen = self.universe.draw(self.looks, self._look_rng)
        self._counts += np.bincount(seen, minlength=len(self._counts))
        if self.exact:
            self.brain.learn_exactly(self.universe.probabilities)
        else:
            self.brain.learn(self.universe.patterns.take(seen, axis=0))
        self._measure()

    def dream(self) -> NDArray[np.uint8]:
        """Take one Gibbs sweep, and return the state of all units, with shape (units,).

        Each day starts a new chain. It has its own random state, so it does not affect learning.
        """
        if self._dreamt is None:
            self._dreamt = self.brain.dream(seed=self._dream_rng)
        self._dreamt = self.brain.gibbs(self._dreamt, seed=self._dream_rng)
        return self._dreamt[0].copy()

    def _measure(self) -> None:
        self._dreamt = None
        self.p_brain: Floats = self.brain.distribution()
        counts = self._counts if self.day else np.ones(len(self._counts))
        truth, models = self.universe.probabilities, [self.p_brain, counts / counts.sum()]
        divergences, matches = kl(truth, models), 1 - hellinger(truth, models)
        today = {
            "kl": divergences[0],
            "match": matches[0],
            "p_zero": self.p_brain[0],
            "counter_kl": divergences[1],
            "counter_match": matches[1],
        }
        for name, value in today.items():
            self._history.setdefault(name, []).append(float(value))


@dataclass(frozen=True, repr=False)
class CidRuns:
    """A finished `CidTraining` for each seed, and the estimates over them."""

    runs: Sequence[CidTraining]
    inputs: frozenset[Path] = field(default_factory=inputs_so_far, kw_only=True, compare=False)

    @property
    def universe(self) -> Universe:
        """The universe that all seeds were trained in."""
        return self.runs[0].universe

    @property
    def p_brain(self) -> Floats:
        """The probability of each visible pattern at the end, averaged over seeds."""
        return np.mean([run.p_brain for run in self.runs], axis=0)

    def curves(self, name: str) -> Floats:
        """The curve `name` of `CidTraining.history` for each seed, with shape (seeds, days + 1)."""
        return np.array([run.history[name] for run in self.runs])

    def estimates(self, name: str, days: Sequence[int] = (-1,)) -> list[Interval]:
        """The interquartile mean of the curve `name`, with its 95% interval, on each of `days`.

        Those of S0 are the inverses of KL's, so that S0 = 1 / KL holds for them too.
        """
        if name == "s0":
            value, high, low = inverse(np.array(self.estimates("kl", days))).T.tolist()
            return list(map(Interval, value, low, high))
        return [interval(scores) for scores in self.curves(name).T[list(days)]]

    def enlightenment(self, name: str = "kl") -> Interval:
        """The day from which a curve stays below the threshold; infinite for never.

        Args:
            name: The curve: "kl" or "counter_kl".
        """
        return interval([settling_day(row, self.runs[0].threshold) for row in self.curves(name)])


def _defaults(bits: int, exact: bool) -> "tuple[tuple[int, int], agents.cid.Schedule, int, float]":
    """The hidden sizes, schedule, days and threshold. They never depend on the probabilities."""
    schedule = agents.cid.Schedule
    if bits == 1:
        if exact:
            return (4, 4), schedule(lessons=20, rate=0.02, settling=15), 100, 1e-12
        return (4, 4), schedule(), 100, 1e-4
    # Each unit of the second group doubles the cost of the exact sum, as each bit does.
    hidden = max(16, 3 * bits), min(4, max(1, 14 - bits))
    if exact:
        return hidden, schedule(rate=0.15, settling=20), 80, 0.01
    rate = 0.03 if bits <= 4 else 0.012
    return hidden, schedule(lessons=30, rate=rate, settling=15, sweeps=25), 80, 0.05


def settling_day(divergences: Floats, threshold: float) -> float:
    """The day from which a curve of KL stays below `threshold`; infinite if it ends above."""
    day = np.flatnonzero(divergences >= threshold).max(initial=-1) + 1
    return float(day) if day < len(divergences) else math.inf


def inverse(divergences: Floats) -> Floats:
    """S0 from KL."""
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / divergences
