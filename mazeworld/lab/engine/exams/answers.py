"""The ways to get an agent's answers to exam papers. Each checks what it is given."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from measures.checks import checked_forecasts

from ...._base.tensors import without_tensors
from ...our_agents import agents
from ..abilities import can, follows_walks
from ..agent_sources import AgentError, as_agent_error
from .exam import Exam
from .paper import Booklet, Paper, Shown

Answers = list[np.ndarray]
"""For each paper, an array like its truth."""


def respondent_for(agent: Any, label: str, spec: "agents.Spec", exam: Exam) -> "Respondent":
    """The best way to ask this agent in this exam."""
    if can(agent, "copy_answers"):
        if not exam.knows_truth:
            raise ValueError(
                f"nobody knows the truth here, so there is no {label} agent; "
                'exam="table" (--exam table) scores against a sampled table instead'
            )
        return Copying(agent, label, spec)
    if follows_walks(agent) and not (exam.asks_about_contexts and can(agent, "predict")):
        return ByWalks(agent, label, spec)
    return ByContexts(agent, label, spec)


def describe_row(context: Any, plan: Any) -> str:
    return f"context {context}, plan {plan}"


def as_floats(answer: Any) -> np.ndarray:
    """A copy of an array, a nested list or a torch tensor, on any device and of any type."""
    return np.array(without_tensors(answer), dtype=np.float64)


class Respondent:
    goes_by_contexts = False

    def __init__(self, agent: Any, label: str, spec: "agents.Spec") -> None:
        self.agent, self.label, self.spec = agent, label, spec
        self._width = sum(spec.sensors)
        self._shape = (len(spec.sensors), spec.sensors[0]) if len({*spec.sensors}) == 1 else None
        self._lone_row = spec.sensors if len(spec.sensors) == 1 else None

    def answer(self, booklet: Booklet) -> Answers:
        raise NotImplementedError

    def answer_last(self, paper: Paper, state: Any, unseen: int) -> tuple[np.ndarray, Any]:
        """The answers to one question at the end of one walk, and a state to go on from.

        `state` is None, or was given before the walk's last `unseen` steps.
        """
        return self.answer(Booklet([paper]))[0], None

    def checked(self, answers: Any, describe_line: Callable[[int], str]) -> np.ndarray:
        """Answers as one array, once they are known to be distributions."""
        lines = np.reshape(np.asarray(answers, dtype=np.float64), (-1, self._width))

        def describe(line: int, sensor: int) -> str:
            row = describe_line(line)
            return f"agent {self.label}'s prediction for {row}, sensor S{sensor + 1},"

        try:
            return checked_forecasts(lines, self.spec.sensors, describe)
        except ValueError as error:
            raise AgentError(str(error)) from None

    def _in_bulk(self, answer: Any, method: str, count: int) -> np.ndarray:
        """What a method gave for `count` questions, with shape (count, plans, sum(sensors))."""
        leading = count, len(self.spec.plans)
        shapes: list[tuple[int, ...]] = [(*leading, *self._shape)] if self._shape else []
        shapes.append((*leading, self._width))
        table, found = _numbers(answer)
        if table is None or table.shape not in shapes:
            wanted = " or ".join(map(str, shapes))
            raise AgentError(
                f"agent {self.label} gave {found}; {method} must return shape {wanted}"
            )
        return table.reshape(shapes[-1])


class Copying(Respondent):
    """Hands the agent the right answers."""

    def answer(self, booklet: Booklet) -> Answers:
        self.agent.copy_answers(booklet.papers[-1].truth_by_context)
        return [paper.truth for paper in booklet.papers]


class ByContexts(Respondent):
    """Asks about the last `memory` steps before each question."""

    goes_by_contexts = True

    def answer(self, booklet: Booklet) -> Answers:
        table = self.table(booklet.questions)
        return [table.take(lines, axis=0) for lines in booklet.lines]

    def table(self, questions: "agents.questions.Questions") -> np.ndarray:
        """A line for each entry that is asked."""
        if can(self.agent, "predict_block"):
            return self.agent.predict_block(questions)
        with as_agent_error(self.label):
            answers = self._ask_all(questions)
        return self.checked(answers, lambda line: describe_row(*questions.pairs[line]))

    def ask(self, context: Any, plan: Any) -> np.ndarray:
        """A copy of one prediction, with the sensors side by side."""
        answer, sensors = self.agent.predict(context, plan), self.spec.sensors
        if self._shape or not isinstance(answer, list | tuple):
            rows, found = _numbers(answer)
            if rows is not None and (rows.shape == self._shape or rows.shape == self._lone_row):
                return rows.ravel()
        else:
            parts = [_numbers(part)[0] for part in answer]
            shapes = [None if part is None else part.shape for part in parts]
            if shapes == [(size,) for size in sensors]:
                return np.concatenate(parts)  # type: ignore[arg-type]
            found = f"shapes {shapes}"
        wanted = f"shape {self._shape}" if self._shape else f"a list with lengths {sensors}"
        raise AgentError(
            f"agent {self.label} gave {found} for {describe_row(context, plan)}; "
            f"predict must return {wanted}"
        )

    def _ask_all(self, questions: "agents.questions.Questions") -> Any:
        if not can(self.agent, "predict_all"):
            return [self.ask(*pair) for pair in questions.pairs]
        answer = self.agent.predict_all(list(questions.contexts), list(self.spec.plans))
        table = self._in_bulk(answer, "predict_all", len(questions.lines))
        return table.reshape(-1, self._width)[questions.entries]


class ByWalks(Respondent):
    """Shows a batch of walks at once, one step at a time."""

    def __init__(self, agent: Any, label: str, spec: "agents.Spec") -> None:
        super().__init__(agent, label, spec)
        self._takes_mask = "running" in inspect.signature(agent.observe).parameters
        self._may_pad = True

    def answer(self, booklet: Booklet) -> Answers:
        return [self._answer(paper) for paper in booklet.papers]

    def answer_last(self, paper: Paper, state: Any, unseen: int) -> tuple[np.ndarray, Any]:
        observations, actions = paper.shown.observations.astype(np.int64), paper.shown.actions
        plans, running = self.spec.plans, np.ones(1, np.bool_)
        with as_agent_error(self.label):
            for line in range(0 if state is None else len(actions) - unseen, len(actions)):
                action = actions[[line - 1]] if line else None
                state = self._observe(state, action, observations[[line]], running)
            (table,) = self._in_bulk(self.agent.forecast(state, list(plans)), "forecast", 1)
        return self.checked(table[paper.entries], lambda i: f"its own walk, plan {plans[i]}"), state

    def _answer(self, paper: Paper) -> np.ndarray:
        shown, plans = paper.shown, self.spec.plans
        firsts, lasts, walk_of = shown.walks()
        questions, plan_of = np.divmod(paper.entries, len(plans))
        walks, ages, lengths = walk_of[questions], shown.ages[questions], lasts - firsts + 1
        # Without endings, only the last walk can be shorter, and it gets a batch of its own.
        is_padded = self._may_pad and len(np.unique(lengths)) > 2
        batch_of = np.log2(lengths.max() / lengths).astype(np.int64) if is_padded else lengths
        answers = np.empty_like(paper.truth)
        try:
            for batch in np.unique(batch_of):
                members = np.flatnonzero(batch_of == batch)
                own = np.flatnonzero(batch_of[walks] == batch)
                asked = members.searchsorted(walks[own]), ages[own], plan_of[own]
                answers[own] = self._answer_batch(shown, firsts[members], lasts[members], *asked)
        except AgentError:
            if self._takes_mask or not is_padded:
                raise
            self._may_pad = False  # It cannot tell padding from steps, and may have choked on it.
            return self._answer(paper)
        return self.checked(
            answers, lambda i: f"walk {walks[i]} after {ages[i]} steps, plan {plans[plan_of[i]]}"
        )

    def _answer_batch(
        self,
        shown: Shown,
        firsts: np.ndarray,
        lasts: np.ndarray,
        walks: np.ndarray,
        ages: np.ndarray,
        plans: np.ndarray,
    ) -> np.ndarray:
        """A walk that has ended repeats its last step until the longest one ends."""
        by_age = np.split(ages.argsort(kind="stable"), np.bincount(ages).cumsum()[:-1])
        answers, state, actions = np.empty((len(walks), self._width)), None, None
        with as_agent_error(self.label):
            for age, due in enumerate(by_age):
                lines = np.minimum(firsts + age, lasts)
                observations = shown.observations[lines].astype(np.int64)
                state = self._observe(state, actions, observations, firsts + age <= lasts)
                actions = shown.actions[lines]
                if len(due):
                    forecast = self.agent.forecast(state, list(self.spec.plans))
                    table = self._in_bulk(forecast, "forecast", len(firsts))
                    answers[due] = table[walks[due], plans[due]]
        return answers

    def _observe(self, state: Any, actions: Any, observations: Any, running: np.ndarray) -> Any:
        mask = {"running": running} if self._takes_mask else {}
        return self.agent.observe(state, actions, observations, **mask)


def _numbers(answer: Any) -> tuple[np.ndarray | None, str]:
    """The answer as an array if it is one, and what to call it in an error."""
    if answer is None:
        return None, "None"
    try:
        array = as_floats(answer)
    except (TypeError, ValueError):
        return None, f"a {type(answer).__name__} that is no table of numbers"
    return array, f"shape {array.shape}"
