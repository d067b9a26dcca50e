"""The walks exam: what comes next, given all of a random walk so far."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import ClassVar

import numpy as np

import measures
from measures.score import reflex_errors as reflex_errors_of

from ....worlds.truth import count_plans
from ...our_agents import agents
from ..places.place import Place
from ..places.walks import Walks, ages, fair_plans
from ..randomness import Stream
from ..settings import Conditions, Settings
from .exam import Exam, check_probabilities
from .paper import Paper, Shown
from .table import TableExam

_EXAMS_IN_A_RUN = 25
_EVERY_IN_AN_OPEN_RUN = 200
_FEWEST_QUESTIONS_FOR_A_GAIN = 4096


class WalksExam(Exam):
    """The right answers are the Bayes filter's."""

    name = "walks"
    explanation = (
        "The walks exam drops the agent somewhere, takes it on a random walk, and asks at each "
        "step what each action would lead to. The oracle is a Bayes filter that knows the world, "
        "but not where the walk began."
    )
    ranks_by = skill = "brier_skill"
    figures: ClassVar[tuple[str, ...]] = (
        "memory_gain",
        "brier_skill",
        "learning_area",
        "pc_star",
        "pc",
        "skill",
    )
    plots = ("learning", "pc_star")

    @staticmethod
    def suits(places: Sequence[Place]) -> bool:
        return all(place.has_filter for place in places)

    def heading(self, conditions: Conditions) -> str:
        return f"{super().heading(conditions)}, walk length {self.settings.walk_length:,}"

    def paper(self, place: Place, seed: int) -> Paper:
        relevant = {name: getattr(self.settings, name) for name in _SETTINGS_OF_A_PAPER}
        return _recent_paper(type(self)(Settings(**relevant)), place, seed)

    def every(self, steps: int | None, entries_asked: int) -> int:
        return _EVERY_IN_AN_OPEN_RUN if steps is None else math.ceil(steps / _EXAMS_IN_A_RUN) or 1

    def description(self, place: Place) -> bytes | None:
        table_exam = TableExam(replace(self.settings, memory=0))
        return table_exam.description(place) if place.has_exact_table else None

    def answers_in_a_question(self, actions: int) -> int:
        return count_plans(actions, self.settings.horizon)

    def set_paper(self, place: Place, walks: Walks, shown: Shown) -> Paper:
        spec, count = place.spec(self.settings), len(shown.asked)
        firsts, lasts, walk_of = shown.walks()
        lengths = lasts - firsts + 1
        lines = np.minimum(firsts[:, None] + np.arange(lengths.max()), lasts[:, None])
        forecasts = measures.BayesFilter(place.world).forecasts(
            shown.observations[lines], shown.actions[lines[:, :-1]], lengths, spec.horizon
        )
        truth = forecasts[(lengths.cumsum() - lengths)[walk_of] + shown.ages]
        reflex_errors = None
        if count >= _FEWEST_QUESTIONS_FOR_A_GAIN:
            sights = np.ravel_multi_index(tuple(shown.observations[shown.asked].T), spec.sensors)
            reflex_errors = reflex_errors_of(truth, sights)
        truth = truth.reshape(-1, truth.shape[-1])
        entries, facts = np.arange(len(truth)), {"truth": "exact"}
        return Paper(spec, shown, entries, truth, count, reflex_errors, facts)


class OutcomesExam(WalksExam):
    """For places whose truth nobody knows. The right answer is what really happened next."""

    explanation = (
        "The walks exam takes the agent on walks that it has not seen, and asks at each step what "
        "comes next. Answers are scored against what really happened, so nobody knows the best "
        "possible score. There are two baselines: the base rates predict how often each reading "
        "comes, and persistence predicts that nothing changes."
    )
    figures = ("brier_skill", "learning_area", "pc_star", "pc", "skill")
    baseline, knows_truth = "persistence", False

    @staticmethod
    def suits(places: Sequence[Place]) -> bool:
        return True

    def answers_in_a_question(self, actions: int) -> int:
        return self.settings.horizon

    def set_paper(self, place: Place, walks: Walks, shown: Shown) -> Paper:
        spec, trail, columns = place.spec(self.settings), walks.trail, agents.trail
        taken = columns.plans_in(trail.actions, trail.endings, 0, spec.horizon, spec.actions)
        taken = fair_plans(taken, trail.endings)
        taken = taken[np.isin(taken[:, columns.START], shown.asked)]
        questions = np.searchsorted(shown.asked, taken[:, columns.START])
        entries = questions * len(spec.plans) + taken[:, columns.PLAN]
        order = entries.argsort()
        outcomes = trail.next_observations[taken[order, columns.OUTCOME]]
        truth = agents.predictors.one_hot(outcomes, spec.sensors)
        facts = {"truth": "outcomes"}
        return Paper(
            spec, shown, entries[order], truth, len(shown.asked), facts=facts, outcomes=outcomes
        )


_SETTINGS_OF_A_PAPER = ("memory", "horizon", "questions", "walk_length")


@lru_cache(maxsize=8)
def _recent_paper(exam: WalksExam, place: Place, seed: int) -> Paper:
    """A comparison's agents sit the same paper one after the other."""
    questions = place.most_questions(exam.settings)
    check_probabilities(
        questions * exam.answers_in_a_question(place.actions) * sum(place.sensors),
        f"{questions:,} questions about {place.name} need",
        "lower the questions or the horizon",
    )
    rng = np.random.default_rng(Stream.EXAM.of(seed))
    trail, asked = walks = place.walks(rng, exam.settings)
    shown = Shown(trail.observations, trail.actions, asked, ages(trail.endings)[asked])
    return exam.set_paper(place, walks, shown)
