"""An account of a life: the clone that the agent was in at each step, and the graph that makes."""

from functools import cached_property, lru_cache

import numpy as np
from scipy.special import gammaln

from measures.checks import Floats, Ints

from .experience import ORIGIN, RESET, Record
from .model import Wiring

_NOVELTIES = 2.0 ** np.arange(-3, 8)


class Graph:
    """Counts of the moves along `path`, which names a clone for each of the record's first steps.

    A clone is a hidden copy of one symbol, its *home*, and shows that unless a sensor errs. Clones
    are renumbered here in the order of their homes, and a symbol that has none gets an unused one.
    A *row* is a clone and an action, and an *edge* is a row and the clone that it leads to.
    """

    def __init__(self, record: Record, path: Ints, homes: Ints) -> None:
        self.record = record
        used = np.flatnonzero(np.bincount(path))
        bare = np.flatnonzero(np.bincount(homes[used], minlength=len(record.meanings)) == 0)
        unsorted = np.concatenate([homes[used], bare])
        order = np.argsort(unsorted, kind="stable")
        numbers = np.zeros(len(homes), dtype=np.int64)
        numbers[used] = np.argsort(order)[: len(used)]
        self.path, self.homes = numbers[path], unsorted[order]
        self.size, self.used = len(self.homes), len(used)
        self.visits = np.bincount(self.path, minlength=self.size)

        actions = record.actions[1 : len(path)]
        self.moved = actions != RESET
        self._codes = (self.path[:-1] * record.spec.actions + actions) * self.size + self.path[1:]
        self.edges, self.counts = np.unique(self._codes[self.moved], return_counts=True)
        self.rows, self.targets = np.divmod(self.edges, self.size)
        self.sources, self.moves = np.divmod(self.rows, record.spec.actions)
        self.tries = self.by_row(self.counts).astype(np.int64)

    def refined(self, parts: Ints) -> "Graph":
        """The graph in which a clone's visits are told apart by `parts`, a number for each step."""
        parts = np.where(self.path == ORIGIN, 0, parts)
        most = int(parts.max()) + 1
        return Graph(self.record, self.path * most + parts, self.homes.repeat(most))

    def by_row(self, counts: Ints | Floats) -> Floats:
        rows = self.size * self.record.spec.actions
        return np.bincount(self.rows, counts, minlength=rows).astype(np.float64)

    @cached_property
    def taken(self) -> Ints:
        """The edge of each move. A reset has the number after the last edge's."""
        return np.where(self.moved, np.searchsorted(self.edges, self._codes), len(self.edges))

    @cached_property
    def misread(self) -> Ints:
        """The steps at which a clone showed something other than its home."""
        return np.flatnonzero(self.homes[self.path] != self.record.symbols[: len(self.path)])

    @cached_property
    def errors(self) -> Ints:
        """How often each sensor was wrong."""
        readings, steps = self.record.meanings[:, :-1], self.misread
        wrong = readings[self.homes[self.path[steps]]] != readings[self.record.symbols[steps]]
        return wrong.sum(axis=0)

    @property
    def noise(self) -> Floats:
        """Each sensor's chance of a wrong reading."""
        return self.errors / (len(self.path) + 1)

    @cached_property
    def clones(self) -> Ints:
        """How many clones each symbol has."""
        return np.bincount(self.homes)

    @cached_property
    def _evidence(self) -> Floats:
        """For each novelty, the log probability of the path if each row is a Dirichlet process."""
        tries, rows = np.unique(self.tries, return_counts=True)
        novelty = _NOVELTIES[:, None]
        return (
            (gammaln(novelty) - gammaln(novelty + tries)) @ rows
            + len(self.edges) * np.log(_NOVELTIES)
            - np.log(_NOVELTIES) / 2  # Until a row has been tried twice, this alone decides.
            + gammaln(self.counts).sum()
        )

    def _targets_score(self) -> float:
        """The log probability of where the edges lead: first to which symbol, then which clone."""
        actions, symbols = self.record.spec.actions, len(self.clones)
        kinds = self.homes[self.sources] * actions + self.moves
        shown = self.homes[self.targets]
        _, alike = np.unique(kinds * symbols + shown, return_counts=True)
        return (
            (gammaln(alike + 1 / symbols) - gammaln(1 / symbols)).sum()
            - gammaln(np.bincount(kinds) + 1).sum()
            - np.log(self.clones[shown]).sum()
            + gammaln(self.clones + 1).sum()  # They could have been numbered in any order.
        )

    @property
    def novelty(self) -> float:
        """After n tries, a row leads somewhere new with probability novelty / (n + novelty)."""
        return float(_NOVELTIES[self._evidence.argmax()])

    @cached_property
    def score(self) -> float:
        """The log probability of the path and the readings. It charges for every edge."""
        steps, wrong = len(self.path), self.errors
        others = np.maximum(np.array(self.record.spec.sensors) - 1, 1)
        readings = gammaln(wrong + 1) + gammaln(steps - wrong + 1) - gammaln(steps + 2)
        return float(
            self._evidence.max() + self._targets_score() + (readings - wrong * np.log(others)).sum()
        )

    @cached_property
    def doubts(self) -> Floats:
        """For each row, the nats that its outcomes have cost. Zero where it has only one."""
        return self.by_row(self.counts * np.log(self.tries[self.rows] / self.counts))

    def wiring(self, counts: Floats) -> Wiring:
        """The edges with these counts, and the clones in proportion to their visits."""
        landing = (self.visits + 1) / (len(self.path) + self.size)
        return Wiring(self.homes, landing, self.rows, self.targets, counts)


def score_tables(novelty: float, steps: int) -> tuple[Floats, Floats]:
    """What an edge, and what a row, adds to a graph's score, for each count up to `steps`."""
    return _score_tables(novelty, 1 << steps.bit_length())


@lru_cache(maxsize=8)
def _score_tables(novelty: float, size: int) -> tuple[Floats, Floats]:
    counts = np.arange(size)
    return gammaln(counts), gammaln(novelty) - gammaln(novelty + counts)
