"""Where a comparison's intervals and verdicts come from."""

from collections.abc import Mapping

import numpy as np

import measures
from measures import Interval
from measures.bootstrap import LEAST_SAMPLE

from ..exams.combining import Terms
from .luck import beyond_own_luck
from .runs import WholeRuns

_ROUNDING = 1e-6
_RESAMPLES, _RESAMPLES_FOR_LARGE_BANDS, _MOST_SEEDS_IN_A_SMALL_BAND = 2000, 400, 100


class Evidence:
    """Takes the seeds as the sample. A kind of place whose seeds vary too little has a subclass.

    It is about the runs in some `groups`. A `key` names a figure, most often a metric, and the
    `Terms` of a figure have shape (seeds, terms, agents, ...).
    """

    method = (
        "Each figure is an interquartile mean: the mean of the middle half of the seeds. Its 95% "
        "interval comes from resampling the seeds, after Agarwal et al. (2021). One agent is put "
        "ahead of another only if a Mann-Whitney test on each seed's figure for the whole set "
        "says so at the 5% level, with Holm's correction for the number of pairs. Fewer than five "
        "seeds get Student's t interval and no verdict."
    )
    has_improvements = True

    def __init__(self, runs: WholeRuns, groups: slice) -> None:
        self.runs, self.groups = runs, groups

    @property
    def sample(self) -> str:
        """What the verdicts rest on."""
        count = len(self.runs.seeds)
        return f"{count:,} seeds" if count != 1 else "one seed"

    def obstacle(self, key: str) -> str:
        """Why no gap in this figure, however wide, could give a verdict. Empty if one could."""
        agents, seeds = len(self.runs.labels), len(self.runs.seeds)
        if seeds < LEAST_SAMPLE:
            return f"a verdict takes at least {LEAST_SAMPLE} seeds"
        far_apart = list(np.arange(agents * seeds).reshape(agents, -1))
        if agents > 1 and not measures.separated(far_apart).any():
            return f"telling {agents} agents apart takes more than {self.sample}"
        return ""

    def caveats(self) -> list[str]:
        """What a reader should know about the intervals."""
        is_few = 1 < len(self.runs.seeds) < LEAST_SAMPLE
        return [f"With {self.sample}, the intervals are Student's t intervals."] if is_few else []

    def intervals(self, figures: Mapping[str, Terms]) -> dict[str, np.ndarray]:
        """For each figure its value, low and high, with shape (3, agents)."""
        found: dict[str, np.ndarray] = {}
        for count in {terms.table.shape[1] for terms in figures.values()}:
            alike = {key: terms for key, terms in figures.items() if terms.table.shape[1] == count}
            tables, weights = (np.stack(part, -1) for part in zip(*alike.values(), strict=True))
            intervals = measures.iqm_intervals(tables, weights, same_seeds=True)
            found |= dict(zip(alike, np.moveaxis(intervals, -1, 0), strict=True))
        return {key: found[key] for key in figures}

    def band(self, key: str, terms: Terms) -> np.ndarray:
        """The same for the points of a curve, with shape (3, agents, points)."""
        is_large = len(terms.table) > _MOST_SEEDS_IN_A_SMALL_BAND
        resamples = _RESAMPLES_FOR_LARGE_BANDS if is_large else _RESAMPLES
        return measures.iqm_intervals(*terms, same_seeds=True, resamples=resamples)

    def higher(self, key: str, terms: Terms) -> np.ndarray:
        """[i, j]: whether agent i's figure is higher than agent j's, beyond chance."""
        totals = terms.by_seed()
        if np.isnan(totals).any() or self.obstacle(key):
            return np.zeros(totals.shape[1:] * 2, dtype=np.bool_)
        ignores_seed = np.isin(self.runs.labels, self.runs.self_seeded)
        learns = np.ptp(self.runs["curve_skill"], axis=3).any(axis=(0, 1)) | (key == "reward")
        is_beyond_luck = beyond_own_luck(totals, ignores_seed, learns)
        return measures.separated(list(_order(totals).T)) & is_beyond_luck

    def improvement(self, key: str, terms: Terms, one: int, other: int) -> Interval:
        """The probability that one agent's figure is higher than another's: what `higher` tests."""
        totals, pair = terms.by_seed(), {self.runs.labels[one], self.runs.labels[other]}
        if np.isnan(totals).any() or not pair.isdisjoint(self.runs.self_seeded):
            return Interval(np.nan, np.nan, np.nan)
        order = _order(totals)
        return measures.improvement(order[:, one], order[:, other])


def _order(totals: np.ndarray) -> np.ndarray:
    """Numbers in the same order, in which totals that differ only by rounding are tied."""
    distinct, places = np.unique(totals, return_inverse=True)
    rounding = _ROUNDING * np.abs(distinct[np.isfinite(distinct)]).max(initial=0)
    tied = distinct.tolist()
    for index in range(1, len(tied)):
        if tied[index] - tied[index - 1] <= rounding:
            tied[index] = tied[index - 1]
    return np.unique(tied, return_inverse=True)[1][places]
