"""One run of a comparison, reduced to the few numbers that are kept of it."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from measures import Score

from ...mazes.catalog import MazeSource
from ..exams.exam import Exam
from ..exams.metrics import METRICS
from ..places.place import Place
from ..places.series import SeriesPlace
from ..runs.experiment import ChangeRefused, finish
from ..runs.log import Measurements
from ..runs.policy import PolicyError, PolicySource
from ..runs.run import Run
from ..runs.seeded_agent import AgentSource, is_built_in
from ..settings import Settings
from ..user_code import AgentError
from . import transfer
from .blocks import BlockLog
from .copies import fresh
from .design import Design
from .fairness import AgentCheck
from .workers import Key

SCORE_FIELDS = (
    *("pm", "pm_chance", "pm_max", "skill", "complexity", "pc", "pc_star", "diversity"),
    *("brier_skill", "memory_gain", "error", "chance_error", "reflex_error"),
)
"""The columns of a table of scores. Their order is part of the stored format."""
REFUSED = "refused"
"""Among a run's figures, why a change ended it early."""

Figures = dict[str, Any]
"""A run's metrics by their keys, and arrays of numbers."""
Outcome = Figures | str
"""A run's figures, or the message of its failure."""

_line_of = attrgetter(*SCORE_FIELDS)
_DIGITS_OF_CURVES = 5
_SAME_NUMBER = 1e-4


class Plan(NamedTuple):
    """The part of a design that every run needs."""

    held_out: list[Place]
    steps: int
    changes: dict[int, MazeSource]
    settings: Settings
    exam: Exam
    curve_keys: tuple[str, ...]
    curve_steps: np.ndarray
    points_after_changes: np.ndarray
    walk_steps: np.ndarray
    policy: PolicySource


_plan_of = attrgetter(*Plan._fields)


class Trials:
    """The runs of a comparison, as jobs for the workers and the journal.

    A run's key holds the indices of its agent, group of places and seed in the design. Each of the
    user's agents is checked first, and the runs of one with a fault fail without being made.
    """

    def __init__(self, design: Design) -> None:
        self._design, self.can_travel = design, design.can_travel
        self.labels, self._sources = list(design.agents), list(design.agents.values())
        self._plan = Plan._make(_plan_of(design))
        self.checks = {
            agent: AgentCheck(design, source)
            for agent, source in enumerate(self._sources)
            if not is_built_in(source)
        }

    def job(self, key: Key) -> Callable[[], Outcome]:
        agent, group, seed = key
        if agent in self.checks and (fault := self.checks[agent].fault):
            return partial(str, fault)
        places, seed = self._design.groups[group], self._design.seeds[seed]
        return partial(_attempt, self._sources[agent], places, seed, self._plan)

    def samples(self, keys: list[Key]) -> list[Key]:
        """A run of each agent. A change in a user's agent may show in only one of the places, so
        it has a run in each.
        """
        chosen: dict[Key, Key] = {}
        for key in keys:
            chosen.setdefault(key[:2] if key[0] in self.checks else key[:1], key)
        return list(chosen.values())

    def agree(self, one: Outcome, other: Outcome) -> bool:
        if isinstance(one, str) or isinstance(other, str):
            return isinstance(one, str) and isinstance(other, str) and one == other
        for name in (one.keys() & other.keys()) - {REFUSED, "steps_to_skill"}:
            a, b = (np.array(run[name], dtype=np.float64) for run in (one, other))
            if a.shape != b.shape or not np.allclose(a, b, 0, _SAME_NUMBER, equal_nan=True):
                return False
        return True

    def is_whole(self, figures: Figures) -> bool:
        """A run from before a metric was declared is made again."""
        return METRICS.keys() <= figures.keys()


def _attempt(source: AgentSource, places: list[Place], seed: int, plan: Plan) -> Outcome:
    try:
        agent, settings = fresh(source, seed), vars(plan.settings)
        run = Run(
            None, agent, seed, env=places, shared_exam=plan.exam, policy=plan.policy, **settings
        )
        return _figures(run, plan)
    except PolicyError:
        raise
    except AgentError as error:
        return str(error)


def _figures(run: Run, plan: Plan) -> Figures:
    log = BlockLog(run, plan.curve_steps) if isinstance(run.place, SeriesPlace) else None
    try:
        result = finish(run, plan.steps, changes=plan.changes, progress=log)
    except ChangeRefused as refusal:
        return _measured(refusal.result, run, plan) | {REFUSED: str(refusal)}
    figures = _measured(result, run, plan) | (log.figures() if log else {})
    if plan.held_out:
        scorer = run.score_in(plan.held_out)
        figures["held_out"] = _table([scorer.combined(scorer.scores)])[0]
        figures["held_out_scores"] = _table(scorer.scores)
        figures["held_out_oracles"] = _table([each.ceiling for each in scorer.sets])
        figures |= transfer.eci_figures(run, scorer)
    return figures


def _measured(result: Measurements, run: Run, plan: Plan) -> Figures:
    figures: Figures = {key: metric.of(result) for key, metric in METRICS.items()}
    figures |= {f"curve_{key}": _curve(result, key, plan) for key in plan.curve_keys}
    figures["final"] = _table([result.final])[0]
    if len(result.scores) > 1:
        figures["scores"] = _table(result.scores)
    figures["oracles"] = _table([each.ceiling for each in run.scorer.sets])
    if result.baseline and result.base_rates:
        figures["baseline"], figures["base_rates"] = _table([result.baseline, result.base_rates])
    if plan.changes:
        events, made = result.log.events, len(result.log.events)
        stretches = [*(event.before for event in events), result.final]
        oracles = [result.log.first_oracle, *(event.oracle for event in events)]
        drops = [(c.drop, math.nan if c.recovery is None else c.recovery) for c in result.changes]
        arrays = {
            "stretches": _table(stretches),
            "stretch_oracles": _table(oracles),
            "changes": np.reshape(drops, (made, 2)),
        }
        unmade = (0, len(plan.changes) - made), (0, 0)
        figures |= {name: np.pad(a, unmade, constant_values=np.nan) for name, a in arrays.items()}
    if (along := result.gain_along_walks) and len(along.steps):
        parts = (1 - along.gain) * along.reflex_error, along.reflex_error
        figures["errors_along_walks"] = np.transpose(
            [np.interp(plan.walk_steps, along.steps, part, np.nan) for part in parts]
        ).copy()
    return figures


def _curve(result: Measurements, key: str, plan: Plan) -> np.ndarray:
    steps, values = result.measured(key)
    kept = values.take(steps.searchsorted(plan.curve_steps), mode="clip")
    events = result.log.events
    for after, event in zip(plan.points_after_changes, events, strict=False):
        kept[after - 1 : after + 1] = getattr(event.before, key), getattr(event.after, key)
    if len(events) < len(plan.changes):
        kept[plan.points_after_changes[len(events)] :] = np.nan
    return kept.round(_DIGITS_OF_CURVES)


def _table(scores: Sequence[Score[float]]) -> np.ndarray:
    return np.array([_line_of(score) for score in scores], dtype=np.float64)
