"""The `Clones` agent, with its search schedule and its exploration policy."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import dijkstra

from measures.checks import Floats, probability, whole_number

from ..interface import Observation, Part, Plan, Spec, Step, checked_array, in_range
from .experience import START, UNKNOWN, StepBuffer, StepData
from .forecasting import Forecaster, WalkBeliefs
from .graph import Graph
from .search import StructureSearch, hard_em_step

_FIRST_SEARCH = 40
_COUNT_EVERY = 0.01
_SEARCH_EVERY = 0.15
_SEARCH_AT_MOST_EVERY = 0.015
"""These three intervals are fractions of the number of stored steps."""
_WORK_PER_STEP = 400


@dataclass
class SearchSchedule:
    """Decides when to update the counts, when to search, and how much work a search may do.

    Searches get rarer as steps accumulate. A burst of prediction errors resets the search interval.
    """

    steps: int = 0
    next_count: int = 0
    last_search: int = 0
    last_burst: int = 0
    """The step of the latest burst of prediction errors."""
    error_rate: float = 1.0
    budget: float = 0.0

    @classmethod
    def from_saved(cls, saved: np.ndarray) -> Self:
        """Check the array that `Clones.knowledge` saved, and build a schedule from it."""
        *steps, rate, budget = checked_array(saved, np.zeros(0), len(fields(cls))).tolist()
        now, next_count, last_search, last_burst = map(int, steps)
        if not (0 <= last_search <= now and 0 <= last_burst <= now and next_count <= 2 * now):
            raise ValueError("its schedule is out of order")
        return cls(now, next_count, last_search, last_burst, rate, budget)

    def count(self, window: int) -> None:
        """Schedule the next update of the counts. `window` is the number of steps that are kept."""
        self.next_count = self.steps + int(_COUNT_EVERY * min(self.steps, window))

    def search_is_due(self, errors: int, window: int) -> bool:
        """Return whether to search now, given the prediction `errors` since the last search."""
        waited = self.steps - self.last_search
        if errors > 5 + 3 * self.error_rate * waited:
            self.last_burst = self.steps
        soonest = _SEARCH_AT_MOST_EVERY * min(self.steps, window)
        usual = _SEARCH_EVERY * min(self.steps - self.last_burst, window)
        return waited >= max(soonest, usual, _FIRST_SEARCH)

    def search(self, errors: int, effort: float, window: int) -> None:
        """Record that a search starts, and add `effort` times the usual work to the budget."""
        waited = self.steps - self.last_search
        self.last_search, self.error_rate = self.steps, errors / max(waited, 1)
        work = _WORK_PER_STEP * effort
        self.budget = min(self.budget + work * waited, work * window / 2)


_GOALS = 32
_NEW_GOAL_RATE = 0.01
NO_ROUTE = -1


class Navigator:
    """Follows shortest routes to rarely visited clones of `graph`.

    It runs at every step, so it tracks only the single most likely clone, using plain Python lists.
    `errors` counts the transitions that the graph did not predict.
    """

    def __init__(self, graph: Graph, rng: np.random.Generator) -> None:
        self.rng = rng
        self.errors = 0
        self.clone = int(graph.path[-1]) if len(graph.path) else UNKNOWN
        # Edges are sorted by count, so the most frequent one wins where keys repeat.
        order = np.argsort(graph.counts, kind="stable")
        keys = np.column_stack([graph.sources, graph.moves, graph.emits[graph.targets]])[order]
        targets = graph.targets[order].tolist()
        self._next = dict(zip(map(tuple, keys.tolist()), targets, strict=True))
        order = np.argsort(graph.visits, kind="stable")
        self._busiest = dict(zip(graph.emits[order].tolist(), order.tolist(), strict=True))
        self._routes = _routes(graph, rng)
        self._route = self._routes[0]

    def follow(self, action: int, symbol: int) -> None:
        """Update the current clone, given that `action` led to `symbol`."""
        guess = self._next.get((self.clone, action, symbol))
        self.errors += guess is None
        self.clone = guess or self._busiest.get(symbol, UNKNOWN)

    def action(self) -> int:
        """Return the next action toward the goal, or NO_ROUTE.

        A new goal is chosen on arrival, and occasionally at random.
        """
        action = self._route[self.clone]
        if action == NO_ROUTE or self.rng.random() < _NEW_GOAL_RATE:
            self._route = self._routes[int(self.rng.random() * _GOALS)]
        return action


def _routes(graph: Graph, rng: np.random.Generator) -> list[list[int]]:
    """Draw goals. Return the first action of the shortest route, indexed by [goal][clone].

    Unreliable edges count as longer.
    """
    lengths = graph.tries[graph.rows] / graph.counts
    order = np.argsort(lengths, kind="stable")
    links, first = np.unique((graph.targets * graph.size + graph.sources)[order], return_index=True)
    best = order[first]
    back = graph.link_matrix(links, lengths[best])
    goal_weights = (graph.visits > 0) * (graph.emits > UNKNOWN) / (graph.visits + 1) + 1e-12
    goals = rng.choice(graph.size, _GOALS, p=goal_weights / goal_weights.sum())
    onward = dijkstra(back, indices=goals, return_predecessors=True)[1].astype(np.int64)
    link = np.searchsorted(links, onward * graph.size + np.arange(graph.size))
    return np.where(onward >= 0, np.append(graph.moves[best], NO_ROUTE)[link], NO_ROUTE).tolist()


WalkState = tuple[Forecaster, WalkBeliefs]

_MODE_LENGTH = 30
"""The mean number of steps before choosing again between a random walk and navigation. Navigation
alone would rarely turn on the spot, which the exam's random walks often do.
"""
_RANDOM_ACTION_RATE = 0.25
"""The probability of a random action during navigation."""


class Clones(Part):
    """An agent that learns a hidden Markov model, and how many states it needs.

    See `agents.clones` for the algorithm.

    Args:
        spec: The sensors, actions, memory and horizon.
        rng: A random generator, or a seed.
        explore: The fraction of time spent on a random walk. Otherwise it heads for rarely visited
            states.
        effort: Scales the work spent on searching for a better graph. With 0 it only counts.
        window: The number of past steps that it keeps and learns from.

    Example:
        >>> agent = Clones(Spec(sensors=(2,), actions=1))
        >>> agent.learn(Step((0,), 0, 0.0, (1,)))
        >>> probabilities = agent.forecast(agent.observe(None, None, [[0]]), [(0,)])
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
        self.explore = probability(explore, "explore")
        self.effort = in_range(effort, "effort", 0, 1000)
        self.window = whole_number(window, "window", 100)
        self._buffer, self._schedule = StepBuffer(spec), SearchSchedule()
        nothing = np.zeros(0, dtype=np.int64)
        self._set_graph(Graph(self._buffer.data(), nothing, nothing))
        self._wandering = True
        self._pending_action: int | None = 0
        """The last action, until the navigator has been told its outcome."""

    def act(self, observation: Observation) -> int:
        """Return an action for the current `observation`."""
        if self._pending_action is not None:
            self._navigator.follow(self._pending_action, self._buffer.look_up(observation))
        if self.rng.random() < 1 / _MODE_LENGTH:
            self._wandering = self.rng.random() < self.explore
        at_random = self._wandering or self.rng.random() < _RANDOM_ACTION_RATE
        action = NO_ROUTE if at_random else self._navigator.action()
        if action == NO_ROUTE:
            action = int(self.rng.random() * self.spec.actions)
        self._pending_action = action
        return action

    def learn(self, step: Step) -> None:
        """Store one `step`, and update the counts or search if the schedule says so."""
        buffer, schedule = self._buffer, self._schedule
        buffer.add(step)
        if buffer.latest == START:
            self.begin_episode()
        else:
            self._navigator.follow(int(step.action), buffer.latest)
            self._pending_action = None
        schedule.steps += 1
        if schedule.steps >= schedule.next_count:
            schedule.count(self.window)
            self._count(buffer.data())
            if schedule.search_is_due(self._navigator.errors, self.window):
                self._search()
        elif buffer.has_too_many_symbols:
            self._search()

    def begin_episode(self) -> None:
        """Mark that the next step does not follow from the last one."""
        self._buffer.latest = self._navigator.clone = START
        self._pending_action = 0

    def observe(
        self, state: WalkState | None, actions: ArrayLike | None, observations: ArrayLike
    ) -> WalkState:
        """Advance the belief of each walk by one step.

        Args:
            state: What the previous call returned, or None at the first step.
            actions: The actions just taken, shape (walks,), or None at the first step.
            observations: The new observations, shape (walks, sensors).

        Returns:
            The new state. It keeps the model of the first step, even if the agent learns in
            between.
        """
        forecaster, walks = state or (self.forecaster(), None)
        return forecaster, forecaster.observe(walks, actions, observations)

    def forecast(self, state: WalkState, plans: Sequence[Plan]) -> Floats:
        """Predict the observation after each of `plans`, given a `state` from `observe`.

        Returns:
            Probabilities, shape (walks, plans, sum(sensors)).
        """
        forecaster, walks = state
        return forecaster.forecast(walks, plans)

    def forecast_walks(self, observations: ArrayLike, actions: ArrayLike) -> Floats:
        """Predict every plan at every step of whole walks, much faster than step by step.

        Args:
            observations: Shape (walks, steps, sensors).
            actions: Shape (walks, steps - 1).

        Returns:
            Probabilities, shape (walks, steps, plans, sum(sensors)).
        """
        return self.forecaster().forecast_walks(observations, actions)

    @property
    def graph(self) -> Graph:
        """The clones and edges that predictions are based on."""
        return self.forecaster().graph

    def _search(self) -> None:
        buffer, schedule = self._buffer, self._schedule
        schedule.search(self._navigator.errors, self.effort, self.window)
        search = StructureSearch(self.rng, schedule.budget)
        graph = search.hard_em_step(self._graph_over(buffer.data()))
        graph = search.improve(Graph(*buffer.forget(graph.path, graph.emits, self.window)))
        schedule.budget = search.budget
        self._set_graph(graph)

    def _set_graph(self, graph: Graph) -> None:
        self._graph, self._navigator = graph, Navigator(graph, self.rng)
        self._count(graph.data)

    def _count(self, data: StepData) -> None:
        """Base future predictions on `data`. The model is rebuilt only when it is needed."""
        self._counted = data
        self._forecaster: Forecaster | None = None

    def forecaster(self) -> Forecaster:
        """Return what forecasts are made with. It is the same object until the counts change."""
        if self._forecaster is None:
            self._forecaster = Forecaster(hard_em_step(self._graph_over(self._counted))[0])
        return self._forecaster

    def _graph_over(self, data: StepData) -> Graph:
        return Graph(data, self._graph.path, self._graph.emits)

    def knowledge(self) -> dict[str, np.ndarray]:
        _, actions, symbols, alphabet = self._buffer.data()
        return {
            "actions": actions,
            "symbols": symbols,
            "meanings": alphabet,
            "path": self._graph.path,
            "homes": self._graph.emits,
            "counted": np.array([len(self._counted.symbols), len(self._counted.alphabet)]),
            "schedule": np.array(astuple(self._schedule), dtype=np.float64),
        }

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        buffer = StepBuffer.from_saved(self.spec, knowledge)
        _, actions, symbols, alphabet = buffer.data()
        path = checked_array(knowledge["path"], symbols, knowledge["path"].size)
        emits = checked_array(knowledge["homes"], symbols, knowledge["homes"].size)
        steps, met = checked_array(knowledge["counted"], symbols, 2).tolist()
        if not (
            len(path) <= steps <= len(symbols)
            and max(symbols[:steps].max(initial=0), emits.max(initial=1)) < met <= len(alphabet)
            and ((path >= 0) & (path < len(emits))).all()
            and np.array_equal(np.flatnonzero(emits <= START), [START])
            and emits[START] == START
            and np.array_equal(alphabet[emits[path], -1], alphabet[symbols[: len(path)], -1])
        ):
            raise ValueError("its clones do not fit its steps")
        self._schedule = SearchSchedule.from_saved(knowledge["schedule"])
        self._buffer = buffer
        counted = StepData(self.spec, actions[:steps], symbols[:steps], alphabet[:met])
        self._set_graph(Graph(counted, path, emits))
        self.begin_episode()
