"""Checks that an agent's answer to a question is the same however it is asked."""

import numpy as np

from ..user_code import AgentError
from .adapters import Adapter, OracleAdapter
from .evaluation_set import EvaluationSet

_WALKS, _STEPS = 16, 8
_ROUNDING = 1e-5
# A batch of another size is rounded differently, which shows most in half precision.
_ROUNDING_IN_ANOTHER_BATCH = 1e-2


def check_consistent(adapter: Adapter, questions: EvaluationSet) -> None:
    """Ask a few of a set's questions twice, and then some of them without the others.

    Raises:
        AgentError: If the answers differ, as those of a network in train mode do.
    """
    # Every walk is cut at the same step, so that the agent gets no more padding than in the exam.
    firsts, _, walk_of = questions.histories.walks()
    walks, ages = np.arange(len(firsts))[:: max(len(firsts) // _WALKS, 1)], questions.histories.ages
    many = np.isin(walk_of, walks) & (ages < ages.min() + _STEPS)
    few = np.isin(walk_of, walks[: len(walks) // 2 + 1]) & (ages < ages.min() + _STEPS // 2)
    question_of = questions.entries // len(questions.spec.plans)
    if not few[question_of].any() or isinstance(adapter, OracleAdapter):
        return

    def ask(chosen: np.ndarray) -> np.ndarray:
        return adapter.predict((_part_of(questions, np.flatnonzero(chosen)),))[0]

    # All in one block, so that each asking draws other random numbers.
    with adapter.model.evaluating():
        first = ask(many)
        if np.abs(ask(many) - first).max() > _ROUNDING:
            raise AgentError(
                f"agent {adapter.label} answers the same question in two ways, so it answers at "
                "random or is changed by being asked; if it has a network with dropout, that is "
                "probably in train mode: call eval() before answering"
            )
        among_many = first[few[question_of][many[question_of]]]
        if np.abs(ask(few) - among_many).max() > _ROUNDING_IN_ANOTHER_BATCH:
            raise AgentError(
                f"agent {adapter.label}'s answer to a question depends on the other questions "
                "in the batch; if it has a network with batch norm, that is probably in train "
                "mode: call eval() before answering"
            )


def _part_of(whole: EvaluationSet, questions: np.ndarray) -> EvaluationSet:
    """A set with only these questions, and no truth."""
    histories, plans = whole.histories, len(whole.spec.plans)
    question_of, plan_of = np.divmod(whole.entries, plans)
    kept = np.isin(question_of, questions)
    asked, ages = histories.asked[questions], histories.ages[questions]
    part = EvaluationSet(whole.spec, histories._replace(asked=asked, ages=ages))
    part.entries = questions.searchsorted(question_of[kept]) * plans + plan_of[kept]
    return part
