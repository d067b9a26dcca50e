"""An exam paper: what an agent is shown, what it is asked, and the right answers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

import measures

from ...our_agents import agents


class Shown(NamedTuple):
    """Walks, end to end. A table's walks are its contexts."""

    observations: np.ndarray
    actions: np.ndarray
    """The action that followed each observation."""
    asked: np.ndarray
    """For each question, the line of its present observation. They are in order."""
    ages: np.ndarray
    """For each question, how many steps of its walk came before."""

    def walks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each walk's first line, its last line with a question, and each question's walk."""
        firsts, walk_of = np.unique(self.asked - self.ages, return_inverse=True)
        lasts = np.zeros_like(firsts)
        lasts[walk_of] = self.asked
        return firsts, lasts, walk_of


@dataclass(frozen=True, eq=False)
class Paper:
    spec: "agents.Spec"
    shown: Shown
    entries: np.ndarray
    """What is asked, as `question * plans + plan`, in order."""
    truth: np.ndarray
    """Shape (entries, sum(sensors))."""
    averaged_over: int = 1
    """What the sums over the entries are divided by."""
    reflex_errors: np.ndarray | None = None
    """For each question, the squared error of the best predictor without memory, if it is known."""
    facts: dict[str, Any] = field(default_factory=dict)
    """How the truth was found, for JSON."""
    note: str = ""
    outcomes: np.ndarray | None = None
    """For each entry, the readings that really came, if they are its truth."""
    repeats: np.ndarray | None = None
    """For each entry, how many equal ones it stands for."""

    @cached_property
    def folding(self) -> "Folding":
        """Each context, plan and outcome once. To an agent that goes by contexts, that is all."""
        if self.outcomes is None:
            return Folding(self, np.arange(len(self.entries)))
        lines = np.column_stack([*booklet_of((self,)).lines, self.outcomes]).astype(np.int32, "C")
        as_bytes = lines.view(f"V{lines[0].nbytes}").ravel()
        _, firsts, kinds = np.unique(as_bytes, return_index=True, return_inverse=True)
        firsts, entries = np.unique(firsts[kinds], return_inverse=True)
        kept: dict[str, Any] = {"entries": self.entries[firsts], "truth": self.truth[firsts]}
        return Folding(replace(self, **kept, outcomes=None, repeats=np.bincount(entries)), entries)

    @cached_property
    def untried(self) -> measures.Tracker:
        """The tracker of uniform predictions. Copy it to use it."""
        reflex = math.nan if self.reflex_errors is None else float(self.reflex_errors.sum())
        return measures.Tracker(
            self.truth,
            self.spec.sensors,
            questions=self.averaged_over,
            reflex_error=reflex,
            repeats=self.repeats,
        )

    @cached_property
    def ceiling(self) -> measures.Score[float]:
        return self.untried.ceiling

    @cached_property
    def base_rates(self) -> measures.Score[float]:
        """The score of giving the mean of the right answers to every question."""
        paper = self.folding.paper
        tracker, mean = paper.untried.copy(), np.average(paper.truth, 0, paper.repeats)
        tracker.replace(np.broadcast_to(mean, paper.truth.shape))
        return tracker.score

    @cached_property
    def contexts(self) -> np.ndarray:
        """For each question, its last `memory` steps as a line."""
        observations, actions, asked, _ = self.shown
        return agents.questions.lines_at(observations, actions, asked, self.spec)

    def truth_by_context(self) -> tuple["agents.questions.Questions", np.ndarray]:
        """The contexts and plans that are asked about, and the mean of their right answers."""
        booklet = booklet_of((self,))
        (lines,) = booklet.lines
        sums = np.zeros((len(booklet.questions.entries), self.truth.shape[1]))
        np.add.at(sums, lines, self.truth)
        return booklet.questions, sums / np.bincount(lines)[:, None]


class Folding(NamedTuple):
    paper: Paper
    entries: np.ndarray
    """For each entry of the whole paper, the one that stands for it."""


class Booklet:
    """The papers of several places. An agent that goes by contexts answers each context once."""

    def __init__(self, papers: Sequence[Paper]) -> None:
        self.papers, self.spec = papers, papers[0].spec

    @property
    def questions(self) -> "agents.questions.Questions":
        return self._distinct[0]

    @property
    def lines(self) -> list[np.ndarray]:
        """For each paper, where each of its entries is among those of `questions`."""
        return self._distinct[1]

    @cached_property
    def own_entries(self) -> list[np.ndarray]:
        """For each paper that asks nothing twice, its entry for each of `questions`, or -1."""
        found = [np.full(len(self.questions.entries), -1) for _ in self.papers]
        for own, lines in zip(found, self.lines, strict=True):
            own[lines] = np.arange(len(lines))
        return found

    @cached_property
    def _distinct(self) -> tuple["agents.questions.Questions", list[np.ndarray]]:
        spec, plans = self.spec, len(self.spec.plans)
        contexts = np.concatenate([paper.contexts for paper in self.papers])
        keys = agents.questions.Questions(spec, contexts, np.empty(0, np.int64)).keys[:, -1]
        _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
        by_paper = np.split(numbers, np.cumsum([len(p.shown.asked) for p in self.papers])[:-1])
        entries = [
            own[paper.entries // plans] * plans + paper.entries % plans
            for paper, own in zip(self.papers, by_paper, strict=True)
        ]
        distinct, lines = np.unique(np.concatenate(entries), return_inverse=True)
        questions = agents.questions.Questions(spec, contexts[firsts], distinct)
        return questions, np.split(lines, np.cumsum(list(map(len, entries)))[:-1])


booklet_of = lru_cache(maxsize=8)(Booklet)
