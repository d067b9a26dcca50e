"""Intervals and verdicts on a recorded series, where every seed gets the same data."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import cast

import numpy as np

import measures
from measures.paired import Paired, paired_bootstrap

from ..exams.combining import Terms
from ..exams.evaluation_set import EvaluationSet
from ..places.series import SeriesPlace
from .blocks import LOSSES
from .evidence import Evidence
from .runs import WholeRuns

_LEVEL = 0.05


class RowEvidence(Evidence):
    """Takes the asked rows as the sample. Figures that are no sum over rows get no interval."""

    method = (
        "Seeds do not vary a series, so 95% intervals and verdicts come from resampling blocks of "
        "neighbouring rows, the same for every agent. One agent is put ahead of another only if "
        "its lead holds at the 5% level for all pairs at once. Where an agent varies with its "
        "seed, its figure is the mean of the middle half of the seeds, and their spread widens "
        "the intervals. Þc and Þf are no sums over rows, and get no interval."
    )
    has_improvements = False

    def __init__(self, runs: WholeRuns, groups: slice) -> None:
        super().__init__(runs, groups)
        self._final: dict[str, Paired | None] = {}

    @property
    def sample(self) -> str:
        return f"{len(self._paper.histories.asked):,} rows"

    def obstacle(self, key: str) -> str:
        if (paired := self._paired(key)) is None:
            return "this figure is no sum over rows, so its luck is unknown"
        return paired.reason

    def caveats(self) -> list[str]:
        if reason := self.obstacle(LOSSES[0]):
            return [f"There are no intervals, because {reason}."]
        return ["Intervals and verdicts come from resampling blocks of rows, not from seeds."]

    def intervals(self, figures: Mapping[str, Terms]) -> dict[str, np.ndarray]:
        found = super().intervals(figures)
        for key, (values, *_) in found.items():
            found[key] = self._around(values, self._paired(key), key, figures[key].by_seed())
        return found

    def band(self, key: str, terms: Terms) -> np.ndarray:
        band, by_seed = super().band(key, terms), terms.by_seed()
        for point, losses in enumerate(self._losses(key)):
            paired = self._bootstrap(losses)
            band[..., point] = self._around(band[0, :, point], paired, key, by_seed[..., point])
        return band

    def higher(self, key: str, terms: Terms) -> np.ndarray:
        agents = len(self.runs.labels)
        if (paired := self._paired(key)) is None:
            return np.zeros((agents, agents), np.bool_)
        pairs = max(math.comb(agents, 2), 1)
        reach = _reach_of_seeds(terms.by_seed(), _LEVEL / pairs) / self._scale(key)
        margins = np.hypot(paired.margins, np.hypot(reach[:, None], reach))
        return paired._replace(margins=margins).ahead

    @cached_property
    def _paper(self) -> EvaluationSet:
        design = self.runs.design
        return design.exam.evaluation_set(design.places[0], design.seeds[0])

    @cached_property
    def _outcomes(self) -> np.ndarray:
        """The asked rows, without any sensor that is constant through the whole series."""
        rows = self._paper.histories.observations[self._paper.histories.asked]
        varies = cast(SeriesPlace, self.runs.design.places[0]).varying_sensors
        return rows[:, varies] if varies.any() else rows

    def _bootstrap(self, losses: np.ndarray) -> Paired:
        sizes = self.runs["block_sizes"][0, 0, 0]
        # The error of being sure and wrong, over that of a uniform guess.
        worst = 2 / (1 - 1 / max(min(self._paper.spec.sensors), 2))
        return paired_bootstrap(losses, sizes, series=self._outcomes, worst=worst)

    def _losses(self, key: str) -> np.ndarray:
        """[point, agent, block] for a curve, as the mean over the seeds."""
        kind = LOSSES.index("skill" if key == "pc_star" else key)
        return self.runs["block_losses"][:, 0, :, :, kind].mean(axis=0).swapaxes(0, 1)

    def _scale(self, key: str) -> float:
        """The figure for a skill of 1."""
        return self._paper.new_tracker().ceiling.pc_star if key == "pc_star" else 1.0

    def _paired(self, key: str) -> Paired | None:
        if key not in self._final:
            losses = None
            if key == "learning_area":
                design = self.runs.design
                steps = measures.area_steps(design.last_step)
                weights = [measures.learning_area(steps, line) for line in np.eye(len(steps))]
                curve = self._losses(design.exam.skill)[design.curve_steps.searchsorted(steps)]
                losses = np.tensordot(weights, curve, axes=1)
            elif key in (*LOSSES, "pc_star"):
                losses = self._losses(key)[-1]
            self._final[key] = None if losses is None else self._bootstrap(losses)
        return self._final[key]

    def _around(
        self, values: np.ndarray, paired: Paired | None, key: str, by_seed: np.ndarray
    ) -> np.ndarray:
        """Each agent's value, low and high."""
        if paired is None:
            return np.array([values, *np.full((2, len(values)), np.nan)])
        skills = np.transpose(paired.skills) * self._scale(key)
        centre, low, high = np.maximum(skills, 0) if key == "pc_star" else skills
        reach = _reach_of_seeds(by_seed, _LEVEL)
        below, above = np.hypot(centre - low, reach), np.hypot(high - centre, reach)
        least = 0 if key == "pc_star" else -np.inf
        return np.array(
            [values, *np.clip([values - below, values + above], least, self._scale(key))]
        )


def evidence_for(runs: WholeRuns, groups: slice) -> Evidence:
    return (RowEvidence if runs.design.is_recorded else Evidence)(runs, groups)


def _reach_of_seeds(by_seed: np.ndarray, level: float) -> np.ndarray:
    """How far the luck of the seeds may have moved each agent's figure."""
    from scipy.special import stdtrit

    if (seeds := len(by_seed)) < 2:
        return np.zeros(by_seed.shape[1])
    return stdtrit(seeds - 1, 1 - level / 2) * by_seed.std(axis=0, ddof=1) / math.sqrt(seeds)
