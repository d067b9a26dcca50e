"""What an agent expects here and now, beside the truth. Each exam has its own kind of outlook."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

import measures

from ..our_agents import agents
from .exams.paper import Paper, Shown
from .exams.table import table_paper
from .places.place import Coverage, Place, Table
from .running import Run

REMEMBERED_STEPS = 256
"""How much of a walk is shown again to an agent that has learnt since it saw it."""

_REPLAYED_FOR_A_STEP = 8


class Forecast(NamedTuple):
    """Each has shape (actions, sum(sensors)), or is None if it is not known."""

    predicted: np.ndarray | None = None
    true: np.ndarray | None = None


class Outlook:
    """Follows one walk, from where the run is now, in a place whose episodes never end.

    Make a new one when the place, the agent or the exam changes, or the agent is moved. What
    the same agent has met on an `earlier` walk still counts as met.
    """

    belief: measures.Belief | None = None
    """Where the oracle thinks that the agent is, if the exam keeps that from it."""

    def __init__(self, run: Run, earlier: "Outlook | None" = None) -> None:
        self._run, self.steps = run, 0
        self._observations = np.array([run.observation], np.int32)
        self._actions = np.empty(0, np.int64)
        self._coverage: Coverage | None = None
        self._agent, self._sights = run.agent, run.place.world.observations
        self._met: np.ndarray = np.zeros(np.prod(run.spec.sensors), np.bool_)
        if earlier and earlier._agent is run.agent:
            self._met = earlier._met
        self._met[self._sights[run.state]] = True
        run.footprints.listener = self._hear

    @property
    def coverage(self) -> Coverage | None:
        """The same object, until the agent meets a new situation."""
        self._coverage = self._coverage or self._run.place.coverage(self._met[self._sights])
        return self._coverage

    def forecast(self) -> Forecast:
        raise NotImplementedError

    def skills(self) -> np.ndarray | None:
        """The agent's skill for each observation, if the exam goes by those. Shape `sensors`."""
        return None

    def _hear(self, trail: "agents.trail.Trail") -> None:
        self.steps += trail.steps
        latest = trail.last(REMEMBERED_STEPS)
        self._actions = np.append(self._actions, latest.actions)[-REMEMBERED_STEPS:]
        seen = [self._observations[:-1], latest.observations[:1], latest.next_observations]
        self._observations = np.concatenate(seen)[-REMEMBERED_STEPS - 1 :]
        if not self._met[sights := self._sights[trail.states]].all():
            self._met[sights], self._coverage = True, None


class TableOutlook(Outlook):
    def forecast(self) -> Forecast:
        """The rows of the present context. The exam has none for one that only noise makes."""
        run, memory = self._run, self._run.spec.memory
        if self.steps < memory:
            return Forecast()
        now, actions = np.array([len(self._actions)]), np.append(self._actions, 0)
        (context,) = agents.questions.lines_at(self._observations, actions, now, run.spec)
        paper = run.board.papers[run.board.places.index(run.place)]
        if not len(found := np.flatnonzero((paper.contexts == context).all(axis=1))):
            return Forecast()
        plans = len(run.spec.plans)
        return forecast_in(run, context, paper.truth[found[0] * plans :][: run.spec.actions])

    def skills(self) -> np.ndarray:
        run = self._run
        index, sensors = run.board.places.index(run.place), run.spec.sensors
        paper, tracker = run.board.papers[index], run.board.trackers[index]
        shown = paper.shown.observations[paper.shown.asked[paper.entries // len(run.spec.plans)]]
        sights, chance = np.ravel_multi_index(tuple(shown.T), sensors), tracker.matches(chance=True)
        gained, room = (
            np.bincount(sights, best - chance, np.prod(sensors)) for best in (tracker.matches(), 1)
        )
        return np.divide(gained, room, out=np.zeros_like(room), where=room > 0).reshape(sensors)


class WalksOutlook(Outlook):
    """The filter and the agent are taken through the agent's own walk, as through the exam's."""

    belief: measures.Belief

    def __init__(self, run: Run, earlier: Outlook | None = None) -> None:
        super().__init__(run, earlier)
        self._filter = _filter_of(run.place)
        self.belief = self._filter.start(run.observation)
        self._state: Any = None
        self._shown_until = self._lessons_since = 0

    def forecast(self) -> Forecast:
        run, true = self._run, self._filter.forecast(self.belief)
        if self.steps < run.spec.memory:
            return Forecast(None, true)
        unseen, kept = self.steps - self._shown_until, len(self._actions)
        # A state rests on what the agent knew when it was begun, so now and then it is begun anew.
        if unseen > kept or self._lessons_since * _REPLAYED_FOR_A_STEP > kept:
            self._state, self._lessons_since = None, 0
        now = np.array([kept])
        shown = Shown(self._observations, np.append(self._actions, 0), now, now)
        paper = Paper(run.spec, shown, np.arange(len(true)), true)
        predicted, self._state = run.board.answer_last(paper, self._state, unseen)
        self._shown_until = self.steps
        return Forecast(predicted, true)

    def _hear(self, trail: "agents.trail.Trail") -> None:
        super()._hear(trail)
        self.belief = self._filter.update_all(self.belief, trail.actions, trail.next_observations)
        if self._run.learning:
            self._lessons_since += trail.steps


def outlook_for(run: Run, earlier: Outlook | None = None) -> Outlook:
    kind = TableOutlook if run.board.exam.asks_about_contexts else WalksOutlook
    return kind(run, earlier)


def forecast_in(run: Run, context: np.ndarray, true: np.ndarray) -> Forecast:
    """The agent's answers about a context, beside their truth."""
    return Forecast(
        run.board.answers_to(table_paper(run.spec, Table(context[None], true, {}))), true
    )


@lru_cache(maxsize=1)
def _filter_of(place: Place) -> measures.BayesFilter:
    return measures.BayesFilter(place.world)
