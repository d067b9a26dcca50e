"""All the metrics and curves of the runs in some groups of places."""

from functools import cached_property
from typing import Any

import numpy as np

from measures.statistics import iqm_by_task

from ..exams import combining
from ..exams.combining import Basis, Combination, Terms
from ..exams.metrics import AS_SKILL, METRICS, CurveMetric
from .runs import WholeRuns, column
from .scope import Scope, score_keys
from .transfer import ECI_FIGURES

NO_DROP = 1e-9


class RunScope(Scope):
    def __init__(self, runs: WholeRuns, groups: slice, diversity: float) -> None:
        self.runs, self.design, self.groups, self._diversity = runs, runs.design, groups, diversity
        self._bands: dict[str, np.ndarray] = {}
        terms = {key: self._terms_of(key) for key in METRICS}
        if "held_out" in runs:
            held_out = {f"held_out_{k}": column(self._own("held_out"), k) for k in score_keys()}
            held_out |= {name: self._own(name) for name in ECI_FIGURES}
            terms |= {k: self._combined(combining.MEAN, v) for k, v in held_out.items()}
        super().__init__(runs, groups, terms)

    @cached_property
    def intervals(self) -> dict[str, np.ndarray]:
        read_off, steps = {}, self.design.curve_steps
        for key, metric in METRICS.items():
            if isinstance(metric, CurveMetric) and metric.of_skill_curve:
                value, *bounds = metric.of_skill_curve(steps, self.band(self.design.exam.skill))
                is_known = len(self.runs.seeds) > 1
                read_off[key] = np.array([value, *np.where(is_known, np.sort(bounds, 0), np.nan)])
        found = self.evidence.intervals({k: t for k, t in self.terms.items() if k not in read_off})
        return {key: (found | read_off)[key] for key in self.terms}

    def band(self, key: str) -> np.ndarray:
        """A curve at the design's curve steps, with shape (3, agents, points)."""
        if key not in self._bands:
            self._bands[key] = self.evidence.band(key, self.curve_terms(key))
        return self._bands[key]

    def curve_terms(self, key: str) -> Terms:
        values, runs = self._own(f"curve_{key}"), self.runs
        if "stretches" in runs:
            basis = self._basis(self._own("stretches")[..., self._stretch_of_point, :])
        else:
            basis = self._basis(self._own("final")[..., None, :])
        if "curve_brier_skill" in runs:
            errors = np.nan_to_num(1 - self._own("curve_brier_skill")) * basis.chance_error
            basis = basis._replace(error=errors)
        return self._combined(METRICS[key].over_places, values, basis)

    def band_along_walks(self) -> np.ndarray | None:
        """The final memory gain at the design's walk steps, in the same form."""
        if "errors_along_walks" not in self.runs:
            return None
        error, reflex = np.moveaxis(np.nan_to_num(self._own("errors_along_walks")), -1, 0)
        basis = self._basis(self._own("final"))._replace(error=error, reflex_error=reflex)
        terms = METRICS["memory_gain"].over_places.terms(error, basis)
        return self.evidence.band("gain_along_walks", terms)

    def ceiling(self, key: str) -> np.ndarray:
        """The oracle's figure at the design's curve steps."""
        if "stretch_oracles" in self.runs:
            oracles = self._own("stretch_oracles")
            return self._estimate(key, oracles)[self._stretch_of_point]
        oracles = self._own("oracles")
        if self.design.carry:
            oracles = oracles.swapaxes(1, 3)
        return self._estimate(key, oracles)[self._stretch_of_point]

    def baseline(self, key: str, name: str = "baseline") -> float:
        """The figure of the exam's baseline, or of the "base_rates"."""
        return float(self._estimate(key, self._own(name)))

    @cached_property
    def _stretch_of_point(self) -> np.ndarray:
        points = np.arange(len(self.design.curve_steps))
        return np.searchsorted(self.design.points_after_changes, points, side="right")

    def _own(self, name: str) -> np.ndarray:
        return self.runs[name][:, self.groups]

    def _basis(self, scores: np.ndarray) -> Basis:
        error, chance, reflex = (column(scores, f"{of}error") for of in ("", "chance_", "reflex_"))
        room = column(scores, "pm_max") - column(scores, "pm_chance")
        return Basis(room, error, chance, reflex, self._diversity, self.design.exam.skill)

    def _combined(self, way: Combination, values: np.ndarray, basis: Basis | None = None) -> Terms:
        if values.shape[1] == 1:
            return Terms.of(values)
        return way.terms(values, basis or self._basis(self._own("final")))

    def _estimate(self, key: str, scores: np.ndarray) -> np.ndarray:
        """A metric of scores that are the same for every agent."""
        scores, way = scores[:, :, 0], METRICS[key].over_places
        table, weights = self._combined(way, column(scores, key), self._basis(scores))
        iqms = iqm_by_task(table.reshape(len(table), -1)).reshape(weights.shape)
        return (iqms * weights).sum(axis=0)

    def _terms_of(self, key: str) -> Terms:
        metric = METRICS[key]
        if not (isinstance(metric, CurveMetric) and metric.of_skill_curve):
            return self._combined(metric.over_places, self._own(key))
        curves = self.curve_terms(self.design.exam.skill).by_seed()
        return Terms.of(metric.of_skill_curve(self.design.curve_steps, curves)[:, None])

    def _reached(self, agent: int) -> int:
        return int(np.isfinite(self._own("steps_to_skill")[:, :, agent]).sum())

    @cached_property
    def _drops(self) -> np.ndarray:
        basis = self._basis(self._own("stretches")[..., 1:, :])
        terms = self._combined(AS_SKILL, self._own("changes")[..., 0], basis)
        return self.evidence.band("drop", terms)

    def _changes(self, agent: int) -> list[dict[str, Any]]:
        """The recovery is read off the plotted curve."""
        design, found = self.design, []
        steps, firsts = design.curve_steps, design.points_after_changes.tolist()
        for index, (first, stop) in enumerate(zip(firsts, [*firsts[1:], len(steps)], strict=False)):
            curve = self.band(design.exam.skill)[0, agent]
            drop, low, high = self._drops[:, agent, index].tolist()
            made_up = first + np.flatnonzero(curve[first:stop] >= curve[first] + drop / 2)
            has_recovered = drop > NO_DROP and len(made_up)
            recovery = int(steps[made_up[0]] - steps[first]) if has_recovered else None
            where = {"step": int(steps[first]), "maze": design.changed_places[index].name}
            found.append(where | {"drop": drop, "low": low, "high": high, "recovery": recovery})
        return found
