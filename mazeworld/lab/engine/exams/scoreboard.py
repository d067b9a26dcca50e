"""One agent's scores in an exam, in several places at once."""

import math
from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

import measures
from measures import Score

from ..abilities import can
from ..agent_sources import AgentError
from ..candidate import Candidate
from ..places.opening import check_alike
from ..places.place import Place
from .answers import Answers, describe_row, respondent_for
from .consistency import check_consistent
from .exam import Exam, check_probabilities
from .following import follower_for
from .marking import Losses, marker_for
from .paper import Booklet, Paper, booklet_of

UNKNOWN: Score[float] = Score(*[math.nan] * len(fields(Score)))

# Generous enough for an agent that predicts in float32, in batches of different sizes.
_UNNAMED_CHANGE = 1e-3

_diversity = lru_cache(maxsize=4)(measures.diversity)


def diversity_of(exam: Exam, places: Sequence[Place]) -> float:
    """Eq. 4's factor. It is 1 where a place has no description."""
    descriptions = tuple(map(exam.description, places)) if len(places) > 1 else (None,)
    return 1.0 if None in descriptions else _diversity(descriptions)


def papers_for(exam: Exam, places: Sequence[Place], seed: int) -> tuple[Paper, ...]:
    papers, size = [], 0
    for place in places:
        papers.append(exam.paper(place, seed))
        size += papers[-1].truth.size
        advice = "use fewer mazes or questions, or lower the memory or the horizon"
        check_probabilities(size, "the right answers together need at least", advice)
    return tuple(papers)


class Scoreboard:
    """Asks the agent only when it must: after learning that could not be followed."""

    def __init__(self, exam: Exam, places: Sequence[Place], seed: int, agent: Candidate) -> None:
        check_alike(places)
        self.exam, self.places, self._candidate = exam, list(places), agent
        self._respondent = respondent_for(agent.agent, agent.label, agent.spec, exam)
        self.papers = papers_for(exam, places, seed)
        self._booklet, self._diversity = booklet_of(self.papers), diversity_of(exam, places)
        self._marker = marker_for(exam, self.papers, self._respondent)
        self._trackers = self._marker.trackers
        self._follower = None
        if exam.asks_about_contexts:
            self._follower = follower_for(agent, self._booklet.questions)
        self._is_stale, self._is_following = True, False
        self._was_asked = self._has_learnt = False

    @property
    def entries_asked(self) -> int:
        """How many answers one measurement has to ask for."""
        return 0 if self._follower else len(self._booklet.questions.entries)

    @property
    def trackers(self) -> list[measures.Tracker]:
        """One for each place, up to date."""
        if self._is_stale:
            self._ask_anew()
        return self._trackers

    @property
    def scores(self) -> list[Score[float]]:
        return [tracker.score for tracker in self.trackers]

    @cached_property
    def ceilings(self) -> list[Score[float]]:
        return [paper.ceiling if self.exam.knows_truth else UNKNOWN for paper in self.papers]

    @cached_property
    def ceiling(self) -> Score[float]:
        return self.combined(self.ceilings) if self.exam.knows_truth else UNKNOWN

    def combined(self, scores: list[Score]) -> Score:
        """The score across all places."""
        return measures.across_worlds(scores, self._diversity, log=self.exam.settings.log)

    def answers(self) -> Answers:
        """The agent's answers to each paper, as they are now."""
        with self._candidate.answering():
            return self._respondent.answer(self._booklet)

    def losses(self, index: int) -> Losses:
        """In one of the places, entry by entry."""
        if self._is_stale:
            self._ask_anew()
        return self._marker.losses(index)

    def answers_to(self, paper: Paper) -> np.ndarray:
        """Its answers to a paper that is not scored."""
        with self._candidate.answering():
            return self._respondent.answer(Booklet([paper]))[0]

    def answer_last(self, paper: Paper, state: Any, unseen: int) -> tuple[np.ndarray, Any]:
        """Its answers at the end of a walk that is not scored: see `Respondent.answer_last`."""
        with self._candidate.answering():
            return self._respondent.answer_last(paper, state, unseen)

    def reach(self, steps_to_mark: int) -> int:
        """The most steps that the agent may take before `scores_at` is called."""
        return self._follower.block if self._follower else steps_to_mark

    def watch(self, steps: int, marks: np.ndarray) -> Any:
        """Expect the agent to learn for some steps. Gives what its driver must tell of that."""
        if self._follower and self._is_stale:
            self._ask_anew()
        self._is_stale, self._is_following = True, self._follower is not None
        self._has_learnt = True
        return self._follower.watch(steps, marks) if self._follower else None

    def scores_at(self, marks: np.ndarray) -> list[Score]:
        """Each place's score at these times in the steps just watched."""
        if not (self._follower and self._is_following):
            return self.scores if len(marks) else []
        self._is_following = False
        times, entries, rows = self._follower.changes()
        self._is_stale = False
        if len(self._trackers) == 1:
            return [self._trackers[0].follow(times, entries, rows, marks)]
        return [
            tracker.follow(times, own[entries], rows, marks)
            for tracker, own in zip(self._trackers, self._booklet.own_entries, strict=True)
        ]

    def audit(self) -> None:
        """Refuse an agent whose score would be wrong: one whose answers are not consistent, or
        that leaves rows out of `changed()`.
        """
        if self._has_learnt:
            self.check_consistent()
        if self._follower is None or self._follower.is_trusted:
            return
        followed = [tracker.matches() for tracker in self.trackers]
        self._ask_anew()
        for tracker, old, lines in zip(self._trackers, followed, self._booklet.lines, strict=True):
            for entry in np.flatnonzero(abs(tracker.matches() - old) > _UNNAMED_CHANGE)[:1]:
                row = describe_row(*self._booklet.questions.pairs[lines[entry]])
                raise AgentError(
                    f"agent {self._candidate.label}'s prediction for {row} changed, but its "
                    "changed() did not name it; name every row, or remove changed()"
                )

    def check_consistent(self) -> None:
        """Refuse a user's agent whose answers depend on how it is asked."""
        if not (self._candidate.is_built_in or can(self._candidate.agent, "copy_answers")):
            check_consistent(self._candidate, self._respondent, self.papers[0])
        self._has_learnt = False

    def _ask_anew(self) -> None:
        if not self._was_asked:
            self.check_consistent()
        with self._candidate.answering():
            self._marker.mark()
        self._was_asked = True
        self._is_stale = self._is_following = False
