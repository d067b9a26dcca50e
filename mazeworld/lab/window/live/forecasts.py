"""What an agent expects here and now, beside the truth. Each exam has its own kind of outlook."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

import measures

from ...exams.adapters import SequenceAdapter
from ...exams.evaluation_set import EvaluationSet, Histories
from ...exams.exam import TableSet
from ...our_agents import agents
from ...places.place import Coverage, KnownPlace
from ...places.sampling import ContextTable
from ...runs.run import Run
from ...user_code import as_agent_error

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
        self._place: Any = run.place
        self._place: Any = run.place
        self._agent, self._sights = run.agent, self._place.world.observations
        self._met: np.ndarray = np.zeros(np.prod(run.spec.sensors), np.bool_)
        if earlier and earlier._agent is run.agent:
            self._met = earlier._met
        self._met[self._sights[run.state]] = True
        run.visited.listener = self._hear

    @property
    def coverage(self) -> Coverage | None:
        """The same object, until the agent meets a new situation."""
        self._coverage = self._coverage or self._place.coverage(self._met[self._sights])
        return self._coverage

    def forecast(self) -> Forecast:
        raise NotImplementedError

    def skills(self) -> np.ndarray | None:
        """The agent's skill for each observation, if the exam goes by those. Shape `sensors`."""
        return None

    def _hear(self, trail: "agents.Trajectory") -> None:
        self.steps += trail.steps
        latest = trail.last(REMEMBERED_STEPS)
        self._actions = np.append(self._actions, latest.actions)[-REMEMBERED_STEPS:]
        seen = [self._observations[:-1], latest.observations[:1], latest.next_observations]
        self._observations = np.concatenate(seen)[-REMEMBERED_STEPS - 1 :]
        if not self._met[sights := self._sights[trail.next_states]].all():
            self._met[sights], self._coverage = True, None


class TableOutlook(Outlook):
    def forecast(self) -> Forecast:
        """The rows of the present context. The exam has none for one that only noise makes."""
        run, memory = self._run, self._run.spec.memory
        if self.steps < memory:
            return Forecast()
        now, actions = np.array([len(self._actions)]), np.append(self._actions, 0)
        (context,) = agents.contexts.rows_at(self._observations, actions, now, run.spec)
        questions = run.scorer.sets[run.places.index(run.place)]
        if not len(found := np.flatnonzero((questions.contexts == context).all(axis=1))):
            return Forecast()
        plans = len(run.spec.plans)
        return forecast_in(run, context, questions.truth[found[0] * plans :][: run.spec.actions])

    def skills(self) -> np.ndarray:
        run = self._run
        index, sensors = run.places.index(run.place), run.spec.sensors
        questions, tracker = run.scorer.sets[index], run.scorer.trackers[index]
        shown = questions.histories.observations[
            questions.histories.asked[questions.entries // len(run.spec.plans)]
        ]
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
        self._filter = _filter_of(self._place)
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
        adapter, self._shown_until = run.scorer.adapter, self.steps
        if isinstance(adapter, SequenceAdapter):
            return Forecast(self._ask_from_state(adapter, unseen), true)
        now = np.array([kept])
        walk = Histories(self._observations, np.append(self._actions, 0), now, now)
        question = EvaluationSet(run.spec, walk)
        question.entries, question.truth = np.arange(len(true)), true
        return Forecast(adapter.predictions((question,))[0], true)

    def _ask_from_state(self, adapter: SequenceAdapter, unseen: int) -> np.ndarray:
        """Show the agent the steps that its state has not seen yet, and ask about each action."""
        seen, spec = len(self._observations), adapter.spec
        with adapter.model.evaluating(), as_agent_error(adapter.label):
            for row in range(0 if self._state is None else seen - unseen, seen):
                step = self._actions[[row - 1]] if row else None, self._observations[[row]]
                self._state = adapter.observe(self._state, *step, np.ones(1, np.bool_))
            rows = adapter.forecast(self._state, 1)[0, : spec.actions]
        return adapter.checked(rows, lambda row: f"its own walk, plan {spec.plans[row]}")

    def _hear(self, trail: "agents.Trajectory") -> None:
        super()._hear(trail)
        self.belief = self._filter.update_all(self.belief, trail.actions, trail.next_observations)
        if self._run.learning:
            self._lessons_since += trail.steps


def outlook_for(run: Run, earlier: Outlook | None = None) -> Outlook:
    return {"table": TableOutlook, "walks": WalksOutlook}[run.exam.name](run, earlier)


def forecast_in(run: Run, context: np.ndarray, true: np.ndarray) -> Forecast:
    """The agent's answers about a context, beside their truth."""
    question = TableSet(run.spec, ContextTable(context[None], true, {}))
    question.entries = np.arange(len(true))
    return Forecast(run.scorer.adapter.predictions((question,))[0], true)


_filter_of = lru_cache(maxsize=1)(KnownPlace.bayes_filter)
