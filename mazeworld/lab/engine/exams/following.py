"""Hears which of an agent's answers change as it learns, so that the rest need not be asked."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from ...our_agents import agents
from ..abilities import can, lives_in_blocks
from ..candidate import Candidate
from .answers import ByContexts, describe_row

_PROBABILITIES_IN_A_BLOCK = 1 << 21


class Follower(Protocol):
    block: int
    """The most steps whose changes it should hold at once."""
    is_trusted: bool
    """Whether the agent is sure to name every change."""

    def watch(self, steps: int, marks: np.ndarray) -> Any:
        """What the driver tells of the next steps. Answers must be right at `marks` and the end."""

    def changes(self) -> "agents.questions.Changes":
        """Those of the steps just watched."""


def follower_for(candidate: Candidate, questions: "agents.questions.Questions") -> Follower | None:
    if lives_in_blocks(candidate.agent):
        return BlockFollower(candidate, questions)
    return NamedFollower(candidate, questions) if names_changes(candidate.agent) else None


def names_changes(agent: Any) -> bool:
    return lives_in_blocks(agent) or (can(agent, "changed") and can(agent, "predict"))


class BlockFollower:
    """The agent's kernel writes down the new answers as it learns."""

    is_trusted = True

    def __init__(self, candidate: Candidate, questions: "agents.questions.Questions") -> None:
        spec, self._watch = candidate.spec, candidate.agent.watch_block(questions)
        per_step = spec.horizon * self._watch.most_changes * sum(spec.sensors)
        self.block = max(_PROBABILITIES_IN_A_BLOCK // per_step, 1)
        self._none = self._watch.changes

    def watch(self, steps: int, marks: np.ndarray) -> "agents.questions.Watch":
        return self._watch

    def changes(self) -> "agents.questions.Changes":
        changes, self._watch.changes = self._watch.changes, self._none
        return changes


class NamedFollower:
    """Asks again for the rows that the agent's `changed` names."""

    block, is_trusted = 1024, False

    def __init__(self, candidate: Candidate, questions: "agents.questions.Questions") -> None:
        self._respondent = ByContexts(candidate.agent, candidate.label, candidate.spec)
        self._questions = questions
        self._answered: list[tuple[int, int, np.ndarray]] = []

    @cached_property
    def _entries(self) -> dict[Any, int]:
        return {pair: entry for entry, pair in enumerate(self._questions.pairs)}

    def watch(self, steps: int, marks: np.ndarray) -> Callable[[int], None]:
        answered = self._answered
        answered.clear()
        entries, asking_times = self._entries, {*marks.tolist(), steps}
        changed, ask = self._respondent.agent.changed, self._respondent.ask
        unasked: set[Any] = set()

        def after_learning(time: int) -> None:
            if named := changed():
                unasked.update(named)
            if unasked and time in asking_times:
                answered.extend((time, entries[p], ask(*p)) for p in unasked if p in entries)
                unasked.clear()

        return after_learning

    def changes(self) -> "agents.questions.Changes":
        times, entries, answers = zip(*self._answered, strict=True) if self._answered else [()] * 3
        self._answered, pairs = [], self._questions.pairs
        rows = self._respondent.checked(answers, lambda line: describe_row(*pairs[entries[line]]))
        return agents.questions.Changes(np.array(times, int), np.array(entries, int), rows)
