"""All that a finished run measured."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from measures import Score

from ...._base.inputs import inputs_so_far
from ...._base.text import counted
from ..exams.exam import Exam
from ..exams.paper import Paper
from ..places.place import Coverage, Place
from ..settings import Conditions, Settings
from .curves import Curves, Floats
from .journey import Journey

_ROUNDING = 1e-12
_POINTS_PER_DOUBLING = 3
_FEWEST_QUESTIONS_IN_A_POINT = 32


class Change(NamedTuple):
    """A change of the maze, and how the agent's skill took it."""

    step: int
    maze: str
    drop: float
    recovery: int | None
    """The steps until half of the drop was made up. None if nothing fell, or that never came."""


class GainAlongWalks(NamedTuple):
    """The memory gain of the questions that come so many steps into a walk."""

    steps: Floats
    gain: Floats
    reflex_error: Floats
    """The mean error without memory of those questions."""


@dataclass(frozen=True, eq=False)
class Measurements(Curves):
    inputs: frozenset[Path] = field(default_factory=inputs_so_far, kw_only=True, compare=False)
    """The files that it was computed from, which `save` never replaces."""
    final: Score[float]
    oracle: Score[float]
    """NaN where nobody knows the truth."""
    baseline: Score[float] | None
    """There, the score of predicting that nothing changes."""
    base_rates: Score[float] | None
    """There, the score of always predicting how often each reading comes."""
    scores: list[Score[float]]
    """The final score in each maze."""
    agent: Any = field(repr=False)
    label: str
    seed: int
    exam: Exam
    settings: Settings
    conditions: Conditions
    actions: Sequence[int] | None = field(repr=False)
    policy: str | None
    """The name of the policy that chose the actions, if the agent did not."""
    steps_in_each: int
    places: list[Place]
    """As they were when the run began."""
    papers: Sequence[Paper] = field(repr=False)
    journey: Journey = field(repr=False)
    probes: dict[int, Score[float]] = field(repr=False)
    """The scores at the learning area's steps and at entrances, where the curves have no point."""
    visits: dict[Place, np.ndarray] = field(repr=False)
    gain_along_walks: GainAlongWalks | None = field(repr=False)

    @property
    def title(self) -> str:
        names = [place.name for place in self.places]
        where = ", ".join(names) if len(names) <= 6 else f"{len(names)} {self.places[0].noun}s"
        steps, exam = counted(self.step[-1], "step"), self.exam.heading(self.conditions)
        return f"{self.label} in {where}, {steps}, seed {self.seed}: {exam}"

    def measured(self, name: str) -> tuple[np.ndarray, Floats]:
        """Every step that was measured, probes too, and one of the score's figures at each."""
        if not self.probes:
            return self.step, getattr(self, name)
        steps = np.append(self.step, list(self.probes))
        values = np.append(getattr(self, name), [getattr(s, name) for s in self.probes.values()])
        steps, firsts = np.unique(steps, return_index=True)
        return steps, values[firsts]

    @cached_property
    def each(self) -> dict[str, Curves]:
        """Each maze's own curves, by its name. With millions of points they are thinned."""
        endings = [(int(self.step[-1]), score, self.reward[-1]) for score in self.scores]
        curves = [r.curves(ending=e) for r, e in zip(self.journey.each, endings, strict=False)]
        return dict(zip((place.name for place in self.places), curves or [self], strict=True))

    @cached_property
    def coverage(self) -> dict[str, Coverage]:
        """For each place that can tell, how many of its situations the agent has met."""
        found = {place.name: place.coverage(visits) for place, visits in self.visits.items()}
        return {name: coverage for name, coverage in found.items() if coverage}

    @cached_property
    def changes(self) -> list[Change]:
        events = [event for event in self.journey.events if event.changed_to]
        steps, skills = self.measured(self.exam.skill)
        changes = []
        for event, until in zip(events, [*(e.step for e in events[1:]), steps[-1]], strict=False):
            before, after = (getattr(s, self.exam.skill) for s in (event.before, event.after))
            made_up = (steps > event.step) & (steps <= until) & (skills >= (before + after) / 2)
            has_recovered = before - after > _ROUNDING and made_up.any()
            recovery = int(steps[made_up.argmax()]) - event.step if has_recovered else None
            changes.append(Change(event.step, event.label, before - after, recovery))
        return changes


def gain_along_walks(papers: Sequence[Paper], errors: list[np.ndarray]) -> GainAlongWalks:
    """For papers that know their reflex errors. `errors` are the agent's, for each entry."""
    ages = np.concatenate([paper.shown.ages for paper in papers])
    reflex = np.concatenate([np.asarray(paper.reflex_errors) for paper in papers])
    own = np.concatenate(errors).reshape(len(ages), -1).sum(axis=1)
    # The first question has no past. Later steps are pooled, ever more of them, against noise.
    groups = np.ceil(_POINTS_PER_DOUBLING * np.log2(ages + 1)).astype(np.int64)
    questions, steps, own, reflex = (np.bincount(groups, w) for w in (None, ages, own, reflex))
    kept = (steps > 0) & (reflex > _ROUNDING) & (questions >= _FEWEST_QUESTIONS_IN_A_POINT)
    questions, steps, own, reflex = (sums[kept] for sums in (questions, steps, own, reflex))
    return GainAlongWalks(steps / questions, 1 - own / reflex, reflex / questions)
