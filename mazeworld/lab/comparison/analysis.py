"""From the figures of all runs to estimates, intervals and a ranking."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

import measures
from measures import Interval
from measures.statistics import iqm_by_task

from ..engine.exams.scoreboard import diversity_of
from .design import Design
from .trial import ECI_FIGURES, SCORES, Key, Outcome

FIGURES = (*SCORES, "peak_pf_star", "steps_to_skill", "reward")
TRANSFER_FIGURES = (*(f"held_out_{name}" for name in SCORES), *ECI_FIGURES)

_UNKNOWN = Interval(math.nan, math.nan, math.nan)
_RESAMPLES_FOR_BANDS = 400
_ROUNDING = 1e-6


class Runs:
    """Every figure of every run, in arrays with shape (agents, groups, seeds, ...)."""

    def __init__(self, design: Design) -> None:
        self.figures: dict[str, np.ndarray] = {}
        self.done = np.zeros(design.shape, dtype=np.bool_)
        self.failures: dict[Key, str] = {}

    def add(self, key: Key, outcome: Outcome) -> None:
        if isinstance(outcome, str):
            self.failures[key] = outcome
            return
        for name, value in outcome.items():
            if name not in self.figures:
                self.figures[name] = np.full(self.done.shape + np.shape(value), np.nan)
            self.figures[name][key] = value
        self.done[key] = True

    def missing(self) -> list[Key]:
        """Seed by seed, so that every agent's pace shows early and a broken job is balanced."""
        return [(a, g, s) for s, g, a in np.argwhere(~self.done.T).tolist()]


@dataclass(frozen=True)
class Standing:
    """One agent's results. Each figure is an IQM over seeds, but `steps_to_skill` is a median."""

    agent: str
    figures: dict[str, Interval]
    reached: int
    """How many runs reached the target skill."""
    runs: int
    rank: int
    """One more than the number of agents that the evidence puts ahead of it."""

    def summary(self) -> dict[str, Any]:
        _, low, high = self.figures["pc_star"]
        values = {name: interval.value for name, interval in self.figures.items()}
        head = {"agent": self.agent, "pc_star": values["pc_star"], "low": low, "high": high}
        counts = {"reached_skill": self.reached, "runs": self.runs, "rank": self.rank}
        return head | values | counts | {"intervals": {k: v[1:] for k, v in self.figures.items()}}


class Analysis:
    """Statistics of the agents that finished all their runs. Partial results would be biased."""

    def __init__(self, design: Design, runs: Runs) -> None:
        self.design, self._runs = design, runs
        self._places = {label: i for i, label in enumerate(design.agents) if runs.done[i].all()}
        self.diversity = diversity_of(design.exam, design.places)

    @cached_property
    def ranking(self) -> list[Standing]:
        """Best first by Þc*, over the whole set."""
        if not self._places:
            return []
        names = FIGURES + TRANSFER_FIGURES * bool(self.design.held_out)
        return self._ranked({name: self._tables(name) for name in names}, self._weights)

    @cached_property
    def by_maze(self) -> dict[str, list[Standing]]:
        rankings = {}
        for index, place in enumerate(self.design.places if self._places else ()):
            if self.design.carry:
                tables = {n: self._tables(f"each_{n}")[:, :, :, index] for n in SCORES}
            else:
                tables = {n: self._tables(n)[:, :, [index]] for n in FIGURES}
            rankings[place.name] = self._ranked(tables, lambda _: np.ones(1))
        return rankings

    @cached_property
    def by_held_out_maze(self) -> dict[str, list[Standing]]:
        return {
            place.name: self._ranked(
                {name: self._tables(f"each_held_out_{name}")[..., index] for name in SCORES},
                lambda name: self._weights(f"held_out_{name}"),
            )
            for index, place in enumerate(self.design.held_out if self._places else ())
        }

    @cached_property
    def improvements(self) -> dict[tuple[str, str], Interval]:
        """The probability that one agent's Þc* improves on that of each agent ranked below it."""
        if not self._places:
            return {}
        tables = dict(zip(self._places, _with_ties(self._tables("pc_star")), strict=True))
        order = [standing.agent for standing in self.ranking]
        pairs = [(one, other) for i, one in enumerate(order) for other in order[i + 1 :]]
        return {
            (a, b): measures.improvement(tables[a], tables[b], same_seeds=True) for a, b in pairs
        }

    @cached_property
    def winner(self) -> str | None:
        """The agent that the evidence puts ahead of every other, if there is one."""
        if len(self.ranking) < 2 or len(self._places) < len(self.design.agents):
            return None
        best = self.ranking[0].agent
        higher = self._higher(self._tables("pc_star"), self._weights("pc_star"))
        return best if higher[list(self._places).index(best)].sum() == len(higher) - 1 else None

    @property
    def ceiling(self) -> float:
        """The oracle's Þc* over the whole set."""
        return self.diversity * sum(
            self.design.oracle(place).pc_star for place in self.design.places
        )

    def unmoved_by_seeds(self) -> list[str]:
        """The agents that learn, and yet learn exactly the same with each of several seeds."""
        unmoved = []
        for label, place in self._places.items():
            curves = self._runs.figures["curve_pc_star"][place]
            if (
                len(curves[0]) > 1
                and not np.ptp(curves, axis=1).any()
                and np.ptp(curves, axis=2).any()
            ):
                unmoved.append(label)
        return unmoved

    def band(self, agent: str, group: int | None) -> np.ndarray:
        """Þc* at the design's curve steps, as (value, low, high): in one group, or in the set."""
        curves = self._runs.figures["curve_pc_star"][self._places[agent]]
        weights = self._weights("pc_star")
        if group is not None:
            curves, weights = curves[[group]], np.ones(1)
        return np.array([_weighted(at, weights, _RESAMPLES_FOR_BANDS) for at in curves.T]).T

    def _tables(self, name: str) -> np.ndarray:
        """Shape (agents, seeds, groups, ...)."""
        return self._runs.figures[name][list(self._places.values())].swapaxes(1, 2)

    def _weights(self, name: str) -> np.ndarray:
        """How the groups add up to the whole set."""
        ones = np.ones(len(self.design.groups))
        if self.design.carry or name == "reward":
            return ones
        if name == "skill":
            rooms = np.array(
                [o.pm_max - o.pm_chance for o in map(self.design.oracle, self.design.places)]
            )
            return rooms / (rooms.sum() or math.nan)
        return ones / len(ones) if name in TRANSFER_FIGURES else ones * self.diversity

    def _ranked(self, tables: dict[str, np.ndarray], weights: Any) -> list[Standing]:
        beaten_by = self._higher(tables["pc_star"], weights("pc_star")).sum(axis=0)
        standings = []
        for place, label in enumerate(self._places):
            figures = {
                name: _median_steps(table[place])
                if name == "steps_to_skill"
                else _weighted(table[place], weights(name))
                for name, table in tables.items()
            }
            steps = tables["steps_to_skill"][place] if "steps_to_skill" in tables else np.empty(0)
            reached = int(np.isfinite(steps).sum())
            standings.append(
                Standing(label, figures, reached, steps.size, int(beaten_by[place]) + 1)
            )
        return sorted(standings, key=lambda standing: -standing.figures["pc_star"].value)

    @staticmethod
    def _higher(tables: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The test is on each seed's total, since one seed's runs need not be independent."""
        tables = _with_ties(tables)
        estimates = iqm_by_task(tables) @ weights
        return measures.separated(list(tables @ weights)) & (estimates[:, None] > estimates)


def _with_ties(scores: np.ndarray) -> np.ndarray:
    """Scores that differ only as float32 differs from float64 are made equal."""
    distinct, places = np.unique(scores, return_inverse=True)
    rounding = _ROUNDING * distinct[-1]
    tied: Iterator[float] = accumulate(
        distinct.tolist(), lambda kept, new: kept if new - kept <= rounding else new
    )
    return np.array(list(tied))[places]


def _weighted(table: np.ndarray, weights: np.ndarray, resamples: int = 2000) -> Interval:
    """The weighted sum of each group's IQM."""
    if np.isnan(table).any():
        return _UNKNOWN
    return measures.interval(
        table, lambda t: iqm_by_task(t) @ weights, same_seeds=True, resamples=resamples
    )


def _median_steps(table: np.ndarray) -> Interval:
    """A run that never got there counts as infinitely slow."""
    return measures.interval(
        np.nan_to_num(table, nan=np.inf), lambda t: np.median(t, axis=(-2, -1)), same_seeds=True
    )
