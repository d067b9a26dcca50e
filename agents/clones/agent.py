"""The agent: how it acts, learns and answers, and what it saves."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple

import numpy as np
from numpy.typing import ArrayLike

from measures.checks import Floats, whole_number

from ..interface import Observation, Part, Plan, Spec, Step, checked_array, in_range
from .experience import ORIGIN, Experience, Record
from .forecasting import Forecaster, Walks
from .graph import Graph
from .schedule import Schedule
from .search import Search, retrace
from .travel import NO_WAY, Traveller

State = tuple[Forecaster, Walks]

_SPELL = 30
"""The mean steps of a spell of wandering or of travel. Travel alone would teach it too little of
what follows from turning about on the spot, as an exam's random walks do."""
_WAVERING = 0.25
"""The share of random actions while it travels."""


class Clones(Part):
    """Counts over hidden copies of each observation, and finds out how many copies it needs.

    `explore` is the share of its time spent wandering; otherwise it travels to seldom-seen places.
    `effort` scales the work that it may spend on looking for a better graph. With 0 it only counts.
    `window` is the number of past steps that it keeps and learns from.
    """

    name: str | None = "clones"

    def __init__(
        self,
        spec: Spec,
        rng: np.random.Generator | int = 0,
        *,
        explore: float = 0.3,
        effort: float = 1.0,
        window: int = 100_000,
    ) -> None:
        super().__init__(spec, rng)
        self.explore = in_range(explore, "explore", 0, 1)
        self.effort = in_range(effort, "effort", 0, 1000)
        self.window = whole_number(window, "window", 100)
        self._experience, self._schedule = Experience(spec), Schedule()
        nothing = np.zeros(0, dtype=np.int64)
        self._take_up(Graph(self._experience.record(), nothing, nothing))
        self._wandering = True
        self._unfollowed: int | None = 0
        """The last action, unless `learn` has told the traveller where it led."""

    def act(self, observation: Observation) -> int:
        if self._unfollowed is not None:
            self._traveller.follow(self._unfollowed, self._experience.look_up(observation))
        if self.rng.random() < 1 / _SPELL:
            self._wandering = self.rng.random() < self.explore
        at_random = self._wandering or self.rng.random() < _WAVERING
        action = NO_WAY if at_random else self._traveller.action()
        if action == NO_WAY:
            action = int(self.rng.random() * self.spec.actions)
        self._unfollowed = action
        return action

    def learn(self, step: Step) -> None:
        experience, schedule = self._experience, self._schedule
        experience.add(step)
        if experience.latest == ORIGIN:
            self.begin_episode()
        else:
            self._traveller.follow(int(step.action), experience.latest)
            self._unfollowed = None
        schedule.steps += 1
        if schedule.steps >= schedule.next_count:
            schedule.count(self.window)
            self._count(experience.record())
            if schedule.search_is_due(self._traveller.surprises, self.window):
                self._search()
        elif experience.is_crowded:
            self._search()

    def begin_episode(self) -> None:
        self._experience.latest = self._traveller.clone = ORIGIN
        self._unfollowed = 0

    def observe(
        self, state: State | None, actions: ArrayLike | None, observations: ArrayLike
    ) -> State:
        """A belief over its clones for each walk. A walk keeps the knowledge that it began with."""
        forecaster, walks = state or (self._answering(), None)
        return forecaster, forecaster.observe(walks, actions, observations)

    def forecast(self, state: State, plans: Sequence[Plan]) -> Floats:
        """Shape (walks, plans, sum(sensors))."""
        forecaster, walks = state
        return forecaster.forecast(walks, plans)

    @property
    def graph(self) -> Graph:
        """The clones and edges from which it answers."""
        return self._answering().graph

    def _search(self) -> None:
        experience, schedule = self._experience, self._schedule
        schedule.search(self._traveller.surprises, self.effort, self.window)
        search = Search(self.rng, schedule.budget)
        graph = search.retrace(self._graph_over(experience.record()))
        graph = search.improve(Graph(*experience.forget(graph.path, graph.homes, self.window)))
        schedule.budget = search.budget
        self._take_up(graph)

    def _take_up(self, graph: Graph) -> None:
        self._graph, self._traveller = graph, Traveller(graph, self.rng)
        self._count(graph.record)

    def _count(self, record: Record) -> None:
        """From now on, answer from these steps. The sums are left until somebody asks."""
        self._counted = record
        self._forecaster: Forecaster | None = None

    def _answering(self) -> Forecaster:
        if self._forecaster is None:
            self._forecaster = Forecaster(retrace(self._graph_over(self._counted))[0])
        return self._forecaster

    def _graph_over(self, record: Record) -> Graph:
        return Graph(record, self._graph.path, self._graph.homes)

    def knowledge(self) -> dict[str, np.ndarray]:
        _, actions, symbols, meanings = self._experience.record()
        return {
            "actions": actions,
            "symbols": symbols,
            "meanings": meanings,
            "path": self._graph.path,
            "homes": self._graph.homes,
            "counted": np.array([len(self._counted.symbols), len(self._counted.meanings)]),
            "schedule": np.array(astuple(self._schedule), dtype=np.float64),
        }

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        experience = Experience.from_saved(self.spec, knowledge)
        _, actions, symbols, meanings = experience.record()
        path, homes = (
            checked_array(knowledge[k], symbols, knowledge[k].size) for k in ("path", "homes")
        )
        steps, met = checked_array(knowledge["counted"], symbols, 2).tolist()
        if not (
            len(path) <= steps <= len(symbols)
            and max(symbols[:steps].max(initial=0), homes.max(initial=1)) < met <= len(meanings)
            and ((path >= 0) & (path < len(homes))).all()
            and np.array_equal(np.flatnonzero(homes <= ORIGIN), [ORIGIN])
            and homes[ORIGIN] == ORIGIN
            and np.array_equal(meanings[homes[path], -1], meanings[symbols[: len(path)], -1])
        ):
            raise ValueError("its clones do not fit its steps")
        self._schedule = Schedule.from_saved(knowledge["schedule"])
        self._experience = experience
        counted = Record(self.spec, actions[:steps], symbols[:steps], meanings[:met])
        self._take_up(Graph(counted, path, homes))
        self.begin_episode()
