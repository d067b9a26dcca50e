"""Intervals and verdicts: from resampling the seeds, or on a series from resampling its rows.

`rank_models` is all that is needed for a plain array of seeds by models.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple, cast

import numpy as np

import measures
from measures import Interval
from measures.bootstrap import LEAST_SAMPLE
from measures.paired import Paired, paired_bootstrap
from measures.statistics import t_margin

from ..exams.combining import Terms
from ..places.series import SeriesPlace
from .design import Design
from .record import BLOCK_SKILLS, RunRecord

ROUNDING = 1e-6

_LEVEL = 0.05
_RESAMPLES, _RESAMPLES_FOR_LARGE_BANDS, _MOST_SEEDS_IN_A_SMALL_BAND = 2000, 400, 100


class Ranking(NamedTuple):
    """How some models compare by one metric."""

    intervals: np.ndarray
    """The estimates and the low and high ends of their 95% intervals: (3, models)."""
    better: np.ndarray
    """[i, j]: whether model i is clearly better than model j."""
    ranks: list[int | None]
    """1, plus the number of models that are clearly better. None where no test is possible."""
    order: list[int]
    """The indices of the models, best first."""
    obstacle: str
    """Why no gap, however wide, could give a verdict. Empty if one could."""


def rank_models(values: np.ndarray, *, higher_is_better: bool = True) -> Ranking:
    """Intervals and verdicts for models that were each run with the same seeds.

    Args:
        values: A metric, with shape (seeds, models).
        higher_is_better: Which way the metric points.
    """
    bootstrap = SeedBootstrap([str(model) for model in range(values.shape[1])], len(values))
    terms = Terms.of(values[:, None])
    return bootstrap.rank("", terms, bootstrap.intervals({"": terms})[""], higher_is_better)


class SeedBootstrap:
    """Takes the seeds as the sample.

    In every method, `key` names a metric, and its `Terms` have shape (seeds, terms, agents, ...).

    Args:
        labels: The names of the agents.
        seeds: The number of seeds.
        ignoring_seed: The agents that act and answer the same with every seed.
        constant: The agents whose skill never changes, so that it owes nothing to their walk.
        repeating: The agents that learn, and yet have the same curves with every seed.
    """

    method = (
        "Each figure is an interquartile mean: the mean of the middle half of the seeds. Its 95% "
        "interval comes from resampling the seeds, after Agarwal et al. (2021). One agent is put "
        "ahead of another only if a Mann-Whitney test on each seed's figure for the whole set "
        "says so at the 5% level, with Holm's correction for the number of pairs. Fewer than five "
        "seeds get Student's t interval and no verdict."
    )

    def __init__(
        self,
        labels: Sequence[str],
        seeds: int,
        ignoring_seed: Sequence[str] = (),
        constant: Sequence[str] = (),
        repeating: Collection[str] = (),
    ) -> None:
        self.labels, self.seeds, self.ignoring_seed = labels, seeds, ignoring_seed
        self._ignores_seed = np.isin(labels, ignoring_seed)
        self._learns = ~np.isin(labels, constant)
        self._repeating = [agent for agent in repeating if agent not in ignoring_seed]
        self.sample = f"{seeds:,} seeds" if seeds != 1 else "one seed"
        """What the verdicts rest on, in words."""

    def obstacle(self, key: str) -> str:
        """Why no gap in this metric, however wide, could give a verdict. Empty if one could."""
        agents, seeds = len(self.labels), self.seeds
        if seeds < LEAST_SAMPLE:
            return f"a verdict takes at least {LEAST_SAMPLE} seeds"
        if agents > 1 and not _can_separate(agents, seeds):
            return f"telling {agents} agents apart takes more than {self.sample}"
        return ""

    def caveats(self) -> list[str]:
        """What a reader should know about the intervals."""
        is_few = 1 < self.seeds < LEAST_SAMPLE
        return [f"With {self.sample}, the intervals are Student's t intervals."] if is_few else []

    def intervals(self, metrics: Mapping[str, Terms]) -> dict[str, np.ndarray]:
        """For each metric its value, low and high, with shape (3, agents)."""
        found: dict[str, np.ndarray] = {}
        for count in {terms.table.shape[1] for terms in metrics.values()}:
            alike = {key: terms for key, terms in metrics.items() if terms.table.shape[1] == count}
            tables, weights = (np.stack(part, -1) for part in zip(*alike.values(), strict=True))
            intervals = measures.iqm_intervals(tables, weights, same_seeds=True)
            found |= dict(zip(alike, np.moveaxis(intervals, -1, 0), strict=True))
        return {key: found[key] for key in metrics}

    def band(self, key: str, terms: Terms) -> np.ndarray:
        """The same for the points of a curve, with shape (3, agents, points)."""
        is_large = len(terms.table) > _MOST_SEEDS_IN_A_SMALL_BAND
        resamples = _RESAMPLES_FOR_LARGE_BANDS if is_large else _RESAMPLES
        return measures.iqm_intervals(*terms, same_seeds=True, resamples=resamples)

    def seed_warnings(self) -> list[str]:
        """A sentence about each agent that the seed did not change."""
        return [
            f"{agent} ran the same with every seed, so its interval says nothing about chance. If "
            "it is meant to be random, give it the run's rng."
            for agent in self._repeating
        ] + [
            f"{agent} acts and answers the same with every seed: it has no randomness, or a seed "
            "of its own. Its runs count as one, and two such agents get no verdict. If it is "
            "random, give it the run's rng."
            for agent in self.ignoring_seed
        ]

    def rank(
        self, key: str, terms: Terms, intervals: np.ndarray, higher_is_better: bool
    ) -> Ranking:
        """An agent is clearly better if the test and the estimates in `intervals` both say so."""
        higher, obstacle = self._higher(key, terms), self.obstacle(key)
        merits = intervals[0] if higher_is_better else -intervals[0]
        better = (higher if higher_is_better else higher.T) & (merits[:, None] > merits)
        # An agent that took part in no verdict has rank 1 only if it could have lost.
        is_untested = (self._ignores_seed | np.isnan(merits)) & ~(better | better.T).any(axis=0)
        ranks = np.where(is_untested | bool(obstacle), 0, better.sum(axis=0) + 1).tolist()
        order = np.argsort(-merits, kind="stable").tolist()
        return Ranking(intervals, better, [rank or None for rank in ranks], order, obstacle)

    def improvements(
        self, terms: Terms, order: list[int], higher_is_better: bool
    ) -> dict[tuple[str, str], Interval]:
        """For each agent and each later one in `order`, the probability that it does better."""
        totals, found = terms.by_seed(), {}
        for pair in combinations(order, 2):
            labels = self.labels[pair[0]], self.labels[pair[1]]
            found[labels] = Interval(np.nan, np.nan, np.nan)
            if not (np.isnan(totals).any() or self._ignores_seed[list(pair)].any()):
                one, other = _tied_ranks(totals).T[list(pair if higher_is_better else pair[::-1])]
                found[labels] = measures.improvement(one, other)
        return found

    def _higher(self, key: str, terms: Terms) -> np.ndarray:
        """[i, j]: whether agent i's metric is higher than agent j's, beyond chance."""
        totals = terms.by_seed()
        if np.isnan(totals).any() or self.obstacle(key):
            return np.zeros(totals.shape[1:] * 2, dtype=np.bool_)
        passes = passes_seed_check(totals, self._ignores_seed, self._learns | (key == "reward"))
        return measures.separated(list(_tied_ranks(totals).T)) & passes


class RowBootstrap(SeedBootstrap):
    """Takes the rows of a series as the sample. A metric that is no sum over rows has no interval.

    Args:
        labels: The names of the agents.
        design: A design whose place is a series.
        record: The stacked records of its runs.
    """

    method = (
        "Seeds do not vary a series, so 95% intervals and verdicts come from resampling blocks of "
        "neighbouring rows, the same for every agent. One agent is put ahead of another only if "
        "its lead holds at the 5% level for all pairs at once. Where an agent varies with its "
        "seed, its figure is the mean of the middle half of the seeds, and their spread widens "
        "the intervals. Þc and Þf are no sums over rows, and get no interval."
    )

    def __init__(self, labels: Sequence[str], design: Design, record: RunRecord) -> None:
        super().__init__(labels, len(record.block_losses))
        self._design, self._record, questions = design, record, design.evaluation_sets[0]
        rows = questions.histories.observations[questions.histories.asked]
        varies = cast(SeriesPlace, design.places[0]).varying_sensors
        self.sample, self._rows = f"{len(rows):,} rows", rows[:, varies] if varies.any() else rows
        # The error of being sure and wrong, over that of a uniform guess.
        self._worst = 2 / (1 - 1 / max(min(questions.spec.sensors), 2))
        self._scales = {"pc_star": questions.new_tracker().ceiling.pc_star}
        """For a metric that is a multiple of the skill, and never negative, that multiple."""
        steps = measures.area_steps(design.last_step)
        weights = [measures.learning_area(steps, row) for row in np.eye(len(steps))]
        curve = self._losses(design.exam.skill)[design.curve_steps.searchsorted(steps)]
        losses = {key: self._losses(key)[-1] for key in (*BLOCK_SKILLS, *self._scales)}
        losses["learning_area"] = np.tensordot(weights, curve, axes=1)
        self._paired = {key: self._resample(each) for key, each in losses.items()}

    def obstacle(self, key: str) -> str:
        if key not in self._paired:
            return "this figure is no sum over rows, so its luck is unknown"
        return self._paired[key].reason

    def caveats(self) -> list[str]:
        if reason := self.obstacle(BLOCK_SKILLS[0]):
            return [f"There are no intervals, because {reason}."]
        return ["Intervals and verdicts come from resampling blocks of rows, not from seeds."]

    def intervals(self, metrics: Mapping[str, Terms]) -> dict[str, np.ndarray]:
        found = super().intervals(metrics)
        for key, each in found.items():
            each[1:] = np.nan
            if key in self._paired:
                each[1:] = self._bounds(key, each[0], self._paired[key], metrics[key].by_seed())
        return found

    def band(self, key: str, terms: Terms) -> np.ndarray:
        band, by_seed = super().band(key, terms), terms.by_seed()
        band[1:] = np.nan
        for point, losses in enumerate(self._losses(key) if key in self._paired else ()):
            values, paired = band[0, :, point], self._resample(losses)
            band[1:, :, point] = self._bounds(key, values, paired, by_seed[..., point])
        return band

    def improvements(self, *_: object) -> dict[tuple[str, str], Interval]:  # type: ignore[override]
        """There are none, as they are probabilities over seeds."""
        return {}

    def _higher(self, key: str, terms: Terms) -> np.ndarray:
        agents = len(self.labels)
        if (paired := self._paired.get(key)) is None:
            return np.zeros((agents, agents), np.bool_)
        level = _LEVEL / max(math.comb(agents, 2), 1)
        of_seeds = t_margin(terms.by_seed(), level) / self._scales.get(key, 1.0)
        margins = np.hypot(paired.margins, np.hypot(of_seeds[:, None], of_seeds))
        return paired._replace(margins=margins).ahead

    def _losses(self, key: str) -> np.ndarray:
        """The mean over the seeds, with shape (curve steps, agents, blocks)."""
        kind = BLOCK_SKILLS.index("skill" if key in self._scales else key)
        return self._record.block_losses[:, 0, :, :, kind].mean(axis=0).swapaxes(0, 1)

    def _resample(self, losses: np.ndarray) -> Paired:
        sizes = self._record.block_sizes[0, 0, 0]
        return paired_bootstrap(losses, sizes, series=self._rows, worst=self._worst)

    def _bounds(
        self, key: str, values: np.ndarray, paired: Paired, by_seed: np.ndarray
    ) -> np.ndarray:
        """The low and high ends around `values`, from the rows and the seeds together."""
        scale, least = self._scales.get(key, 1.0), 0 if key in self._scales else -np.inf
        centre, low, high = np.maximum(np.transpose(paired.skills) * scale, least)
        below, above = np.hypot([centre - low, high - centre], t_margin(by_seed, _LEVEL))
        return np.clip([values - below, values + above], least, scale)


def passes_seed_check(
    totals: np.ndarray, ignores_seed: np.ndarray, learns: np.ndarray
) -> np.ndarray:
    """Which pairs of agents are further apart than one lucky seed would explain.

    An agent that ignores the seed counts as a single run. It must lie outside the range in which
    one more run of the other agent is expected. Between two such agents there is no such range.

    Args:
        totals: Each seed's metric, with shape (seeds, agents).
        ignores_seed: Bools with shape (agents,).
        learns: The same for whether its walk matters. If not, its score owes nothing to luck.

    Returns:
        Bools with shape (agents, agents). They are true for two agents that follow the seed.
    """
    seeds, agents = totals.shape
    if not ignores_seed.any() or seeds < 2 or agents < 2:
        return np.ones((agents, agents), dtype=np.bool_)
    from scipy.special import stdtrit

    quantile = stdtrit(seeds - 1, 1 - _LEVEL / (agents * (agents - 1)))
    with np.errstate(invalid="ignore"):  # A target that was never reached is infinite.
        means, spreads = totals.mean(axis=0), totals.std(axis=0, ddof=1)
        is_outside = abs(means[:, None] - means) > quantile * spreads * np.sqrt(1 + 1 / seeds)
    holds_for_row = ~ignores_seed[:, None] | ((is_outside | ~learns[:, None]) & ~ignores_seed)
    return holds_for_row & holds_for_row.T


@cache
def _can_separate(agents: int, seeds: int) -> bool:
    """Whether the test would tell these agents apart if they were as far apart as can be."""
    return bool(measures.separated(list(np.arange(agents * seeds).reshape(agents, -1))).any())


def _tied_ranks(totals: np.ndarray) -> np.ndarray:
    """Numbers in the same order, in which totals that differ only by rounding are tied."""
    distinct, places = np.unique(totals, return_inverse=True)
    rounding = ROUNDING * np.abs(distinct[np.isfinite(distinct)]).max(initial=0)
    tied = distinct.tolist()
    for index in range(1, len(tied)):
        if tied[index] - tied[index - 1] <= rounding:
            tied[index] = tied[index - 1]
    return np.unique(tied, return_inverse=True)[1][places]
