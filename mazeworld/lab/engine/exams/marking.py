"""Puts an agent's answers into the papers' trackers."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from measures.tracker import uniform

from .answers import ByContexts, Respondent
from .exam import Exam
from .paper import Paper, booklet_of


class Losses(NamedTuple):
    """What each entry of a paper has cost the agent."""

    errors: np.ndarray
    mismatches: np.ndarray
    """The mean Hellinger distance of its rows."""


class Marker:
    """Scores every answer each time."""

    def __init__(self, papers: Sequence[Paper], respondent: Respondent) -> None:
        self._booklet, self._respondent = booklet_of(tuple(papers)), respondent
        self.trackers = [paper.untried.copy() for paper in papers]

    def mark(self) -> None:
        answers = self._respondent.answer(self._booklet)
        for tracker, table in zip(self.trackers, answers, strict=True):
            tracker.replace(table)

    def losses(self, index: int) -> Losses:
        """In one of the papers, as it was last marked."""
        return Losses(self.trackers[index].errors(), 1 - self.trackers[index].matches())


class ThriftyMarker(Marker):
    """For an agent that goes by contexts. It scores equal questions once, and of those only the
    ones whose answer has changed. The scores are the same.
    """

    _respondent: ByContexts

    def __init__(self, papers: Sequence[Paper], respondent: ByContexts) -> None:
        self._foldings = [paper.folding for paper in papers]
        super().__init__([folding.paper for folding in self._foldings], respondent)
        questions = self._booklet.questions
        self._marked = np.tile(uniform(questions.spec.sensors), (len(questions.entries), 1))

    def mark(self) -> None:
        table = self._respondent.table(self._booklet.questions)
        has_changed = (table != self._marked).any(axis=1)
        for tracker, lines in zip(self.trackers, self._booklet.lines, strict=True):
            if len(entries := np.flatnonzero(has_changed[lines])):
                tracker.update(entries, table.take(lines[entries], axis=0))
        self._marked[has_changed] = table[has_changed]

    def losses(self, index: int) -> Losses:
        return Losses(*(part[self._foldings[index].entries] for part in super().losses(index)))


def marker_for(exam: Exam, papers: Sequence[Paper], respondent: Respondent) -> Marker:
    if respondent.goes_by_contexts and not exam.asks_about_contexts:
        return ThriftyMarker(papers, cast(ByContexts, respondent))
    return Marker(papers, respondent)
