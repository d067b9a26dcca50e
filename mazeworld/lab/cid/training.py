"""One Cid in one universe, a day and a night at a time."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from measures import hellinger, kl
from measures.checks import Floats, positive, whole_number

from ...universes import UniverseSource, load_universe
from ..our_agents import agents
from .defaults import LOOKS_A_DAY, defaults

MOST_LOOKS = 10_000_000


class CidTraining:
    """What the command line, the window and scripts all drive.

    `hidden`, `schedule` and `threshold` default to values that suit the universe. With `exact`, Cid
    learns from exact expectations, and only the frequency counter uses the looks.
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
        self.looks = whole_number(looks, "looks", 1)
        if self.looks > MOST_LOOKS:
            raise ValueError(f"a day has at most {MOST_LOOKS:,} looks, not {looks:,}")
        usual = defaults(self.universe, exact)
        self.usual_days = usual.days
        """How long `train_cid` goes on by default. `advance` has no end."""
        self.threshold = positive(usual.threshold if threshold is None else threshold, "threshold")
        hidden = usual.hidden if hidden is None else hidden
        if np.shape(hidden) != (2,):
            raise ValueError(f"hidden must be two sizes, such as (4, 4), not {hidden!r}")
        birth, self._eyes, self._onlooker = np.random.default_rng(seed).spawn(3)
        layers = (self.universe.bits, *hidden)
        self.brain = agents.Cid(
            layers, temperature, schedule=schedule or usual.schedule, seed=birth
        )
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
        """Curves from day 0, his birth, to today: `kl`, `s0`, `match` (1 - Hellinger), `p_zero`
        (his probability of pattern 0), and the frequency counter's `counter_kl`, `counter_match`.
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
        seen = self.universe.draw(self.looks, self._eyes)
        self._counts += np.bincount(seen, minlength=len(self._counts))
        if self.exact:
            self.brain.learn_exactly(self.universe.probabilities)
        else:
            self.brain.learn(self.universe.patterns.take(seen, axis=0))
        self._measure()

    def dream(self) -> NDArray[np.uint8]:
        """The state of all units, one Gibbs sweep on from the last call. Each day starts a new
        dream. It has its own random numbers, so watching changes nothing that Cid learns.
        """
        if self._dreamt is None:
            self._dreamt = self.brain.dream(seed=self._onlooker)
        self._dreamt = self.brain.gibbs(self._dreamt, seed=self._onlooker)
        return self._dreamt[0].copy()

    def _measure(self) -> None:
        self._dreamt = None
        self.p_brain: Floats = self.brain.distribution()
        """Today's exact probability of each visible pattern."""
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


def settling_day(divergences: Floats, threshold: float) -> float:
    """The day from which a curve of KL stays below `threshold`; infinite if it ends above."""
    day = np.flatnonzero(divergences >= threshold).max(initial=-1) + 1
    return float(day) if day < len(divergences) else math.inf


def inverse(divergences: Floats) -> Floats:
    """S0 from KL."""
    with np.errstate(divide="ignore", over="ignore"):
        return 1 / divergences
