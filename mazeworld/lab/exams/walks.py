"""The walks exam: what comes next, given all of a random walk so far."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

from measures import Score
from measures.checks import Floats
from measures.score import reflex_errors

from ...worlds.oracle import check_probabilities, count_plans
from ..our_agents import agents
from ..places.place import KnownPlace, Place, TabularPlace
from ..places.sampling import ages, unbiased_plans
from ..settings import Conditions, Settings, Stream
from .adapters import Adapter, Model, PredictAdapter
from .evaluation_set import UNKNOWN, EvaluationSet, Histories, Subset, merged_questions
from .exam import Exam, TableExam
from .scoring import ContextScorer, Scorer

_EXAMS_IN_A_RUN = 25
_EVERY_IN_AN_OPEN_RUN = 200
_FEWEST_QUESTIONS_FOR_A_GAIN = 4096
_POINTS_PER_DOUBLING = 3
_FEWEST_QUESTIONS_IN_A_POINT = 32


class GainAlongWalks(NamedTuple):
    """The memory gain of the questions that come so many steps into a walk."""

    steps: Floats
    gain: Floats
    reflex_error: Floats
    """The mean error without memory of those questions."""


class Walks(EvaluationSet):
    """Random walks through a place, with a question at each step."""

    def __init__(self, place: Place, settings: Settings, rng: np.random.Generator) -> None:
        steps, asked = place.draw_walks(rng, settings)
        histories = Histories(steps.observations, steps.actions, asked, ages(steps.endings)[asked])
        super().__init__(place.spec(settings), histories)
        self.place, self.averaged_over = place, len(asked)
        self.trajectory = steps
        """Every step of the walks, with the true states. Each episode is a walk."""


class ExactWalks(Walks):
    """The right answers are the Bayes filter's forecasts."""

    place: KnownPlace

    @cached_property
    def truth(self) -> np.ndarray:
        observations, actions, _, ages = self.histories
        firsts, lasts, walk_of = self.histories.walks()
        lengths = lasts - firsts + 1
        rows = np.minimum(firsts[:, None] + np.arange(lengths.max()), lasts[:, None])
        forecasts = self.place.bayes_filter().forecasts(
            observations[rows], actions[rows[:, :-1]], lengths, self.spec.horizon
        )
        asked = forecasts[(lengths.cumsum() - lengths)[walk_of] + ages]
        return asked.reshape(-1, asked.shape[-1])

    @cached_property
    def memoryless_errors(self) -> np.ndarray | None:
        """Those of the mean of the truth over the questions with the same present observation."""
        if self.averaged_over < _FEWEST_QUESTIONS_FOR_A_GAIN:
            return None
        present = self.histories.observations[self.histories.asked]
        observation_ids = np.ravel_multi_index(tuple(present.T), self.spec.sensors)
        plans = len(self.spec.plans)
        return reflex_errors(
            self.truth, np.add.outer(observation_ids * plans, range(plans)).ravel()
        )


class OutcomeWalks(Walks):
    """The right answer is what really happened, so only the plans that were taken are asked."""

    ceiling = UNKNOWN

    def __init__(self, place: Place, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(place, settings, rng)
        spec, steps, columns = self.spec, self.trajectory, agents.trajectory
        taken = columns.plans_in(steps.actions, steps.endings, 0, spec.horizon, spec.actions)
        taken = unbiased_plans(taken, steps.endings)
        taken = taken[np.isin(taken[:, columns.START], self.histories.asked)]
        questions = np.searchsorted(self.histories.asked, taken[:, columns.START])
        entries = questions * len(spec.plans) + taken[:, columns.PLAN]
        order = entries.argsort()
        self.entries, self.facts = entries[order], {"truth": "outcomes"}
        self._outcomes = steps.next_observations[taken[order, columns.OUTCOME]]

    @cached_property
    def truth(self) -> np.ndarray:
        return agents.learner.one_hot(self._outcomes, self.spec.sensors)

    @cached_property
    def baselines(self) -> dict[str, Score[float]]:
        distinct, _ = self.distinct
        present = self.histories.asked[distinct.entries // len(self.spec.plans)]
        predictions = {
            "base rates": np.average(distinct.truth, 0, distinct.repeats),
            "persistence": agents.learner.one_hot(
                self.histories.observations[present], self.spec.sensors
            ),
        }
        trackers = {name: distinct.new_tracker() for name in predictions}
        for name, tracker in trackers.items():
            tracker.replace(np.broadcast_to(predictions[name], distinct.truth.shape))
        return {name: tracker.score for name, tracker in trackers.items()}

    @cached_property
    def distinct(self) -> tuple[EvaluationSet, np.ndarray]:
        (contexts_and_plans,) = merged_questions((self,)).rows
        rows = np.column_stack([contexts_and_plans, self._outcomes]).astype(np.int32, "C")
        as_bytes = rows.view(f"V{rows[0].nbytes}").ravel()
        _, firsts, kinds = np.unique(as_bytes, return_index=True, return_inverse=True)
        firsts, indices = np.unique(firsts[kinds], return_inverse=True)
        return Subset(self, firsts, np.bincount(indices)), indices

    def by_question(self, predictions: np.ndarray) -> np.ndarray:
        return predictions


class WalksExam(Exam):
    """For places whose rules are known. The right answers are the Bayes filter's."""

    name = "walks"
    explanation = (
        "The walks exam drops the agent somewhere, takes it on a random walk, and asks at each "
        "step what each action would lead to. The oracle is a Bayes filter that knows the world, "
        "but not where the walk began."
    )
    ranks_by = skill = "brier_skill"
    main_metrics: ClassVar[tuple[str, ...]] = (
        "memory_gain",
        "brier_skill",
        "learning_area",
        "pc_star",
        "pc",
        "skill",
    )
    plots = ("learning", "pc_star")
    set_type: ClassVar[type[Walks]] = ExactWalks

    @staticmethod
    def suits(places: Sequence[Place]) -> bool:
        return all(isinstance(place, KnownPlace) for place in places)

    def evaluation_set(self, place: Place, seed: int) -> Walks:
        return _recent_walks(self.cache_key, place, seed)

    def default_every(self, steps: int | None, entries_asked: int) -> int:
        return _EVERY_IN_AN_OPEN_RUN if steps is None else math.ceil(steps / _EXAMS_IN_A_RUN) or 1

    def description(self, place: Place) -> bytes | None:
        table_exam = TableExam(replace(self.settings, memory=0))
        return table_exam.description(place) if isinstance(place, TabularPlace) else None

    def scorer_type(self, adapter: Adapter) -> type[Scorer]:
        return ContextScorer if isinstance(adapter, PredictAdapter) else Scorer

    def gain_along_walks(self, scorer: Scorer) -> GainAlongWalks | None:
        if math.isnan(scorer.score.memory_gain):
            return None
        ages = np.concatenate([each.histories.ages for each in scorer.sets])
        own, reflex = (
            np.concatenate(errors).reshape(len(ages), -1).sum(axis=1)  # type: ignore[arg-type]
            for errors in (
                [scorer.errors(index).squared for index in range(len(scorer.sets))],
                [each.memoryless_errors for each in scorer.sets],
            )
        )
        # The first question has no past. Later steps are pooled, ever more of them, against noise.
        groups = np.ceil(_POINTS_PER_DOUBLING * np.log2(ages + 1)).astype(np.int64)
        questions, steps, own, reflex = (np.bincount(groups, w) for w in (None, ages, own, reflex))
        kept = (steps > 0) & (reflex > 1e-12) & (questions >= _FEWEST_QUESTIONS_IN_A_POINT)
        questions, steps, own, reflex = (sums[kept] for sums in (questions, steps, own, reflex))
        return GainAlongWalks(steps / questions, 1 - own / reflex, reflex / questions)

    def plans_per_question(self, actions: int) -> int:
        """How many plans each question has, at most."""
        return count_plans(actions, self.settings.horizon)

    def _named_options(self, conditions: Conditions) -> dict[str, Any]:
        return super()._named_options(conditions) | {"walk_length": conditions.walk_length}


class OutcomesExam(WalksExam):
    """For places whose rules nobody knows. The right answer is what really happened next."""

    explanation = (
        "The walks exam takes the agent on walks that it has not seen, and asks at each step what "
        "comes next. Answers are scored against what really happened, so nobody knows the best "
        "possible score. There are two baselines: the base rates predict how often each reading "
        "comes, and persistence predicts that nothing changes."
    )
    main_metrics = ("brier_skill", "learning_area", "pc_star", "pc", "skill")
    set_type = OutcomeWalks

    @staticmethod
    def suits(places: Sequence[Place]) -> bool:
        return True

    def adapter(self, model: Model) -> Adapter:
        if agents.has_method(model.agent, "copy_answers"):
            raise ValueError(
                f"nobody knows the truth here, so there is no {model.label} agent; "
                'exam="table" (--exam table) scores against a sampled table instead'
            )
        return super().adapter(model)

    def plans_per_question(self, actions: int) -> int:
        return self.settings.horizon


@lru_cache(maxsize=8)
def _recent_walks(exam: WalksExam, place: Place, seed: int) -> Walks:
    """The agents of a comparison take the same exam in turn, so recent walks are kept."""
    questions = place.count_questions(exam.settings)
    check_probabilities(
        questions * exam.plans_per_question(place.actions) * sum(place.sensors),
        f"{questions:,} questions about {place.name} need",
        "lower the questions or the horizon",
    )
    return exam.set_type(place, exam.settings, np.random.default_rng(Stream.EXAM.of(seed)))
