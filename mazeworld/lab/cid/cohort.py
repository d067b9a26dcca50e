"""Several Cids who differ only in their seeds, and the estimates over them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from measures import Interval, interval
from measures.checks import Floats

from ..._base.inputs import inputs_so_far
from ...universes import Universe
from .training import CidTraining, inverse, settling_day


@dataclass(frozen=True)
class Cohort:
    """One finished `CidTraining` for each seed."""

    runs: Sequence[CidTraining]
    inputs: frozenset[Path] = field(default_factory=inputs_so_far, kw_only=True, compare=False)
    """The files that it was computed from, which `save` never replaces."""

    @property
    def universe(self) -> Universe:
        return self.runs[0].universe

    @property
    def p_brain(self) -> Floats:
        """The probability of each visible pattern at the end, averaged over seeds."""
        return np.mean([run.p_brain for run in self.runs], axis=0)

    def curves(self, name: str) -> Floats:
        """One entry of `CidTraining.history`, with shape (seeds, days + 1)."""
        return np.array([run.history[name] for run in self.runs])

    def estimates(self, name: str, days: Sequence[int] = (-1,)) -> list[Interval]:
        """For each of `days`, the interquartile mean over seeds and its 95% interval.

        Those of S0 are the inverses of KL's, so that S0 = 1 / KL holds for them too.
        """
        if name == "s0":
            value, high, low = inverse(np.array(self.estimates("kl", days))).T.tolist()
            return list(map(Interval, value, low, high))
        return [interval(scores) for scores in self.curves(name).T[list(days)]]

    def enlightenment(self, name: str = "kl") -> Interval:
        """The day from which `kl` or `counter_kl` stays below the threshold; infinite for never."""
        return interval([settling_day(row, self.runs[0].threshold) for row in self.curves(name)])
