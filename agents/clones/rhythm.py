"""Outcomes that depend on the time: doors, seasons, the days of the week.

To carry a clock, every clone would have to be split for every phase, and each copy learnt on its
own. So the copies are made from the finished graph, and share all but what the phase decides.
"""

import numpy as np
from scipy.special import expit, gammaln

from measures.checks import Floats, Ints

from .experience import ORIGIN
from .graph import Graph
from .model import Wiring

_LONGEST_PERIOD = 32
_MOST_COPIES = 16_384
_ROWS_TESTED = 32
_EVIDENCE = 10.0
"""The nats that a rhythm must save."""
_ODDS = 0.1
"""Before any evidence, the odds that the phase matters to a row."""


def period_of(graph: Graph) -> int:
    """The period that best explains the rows most in doubt, or 1."""
    edges = _most_in_doubt(graph)
    if not len(edges):
        return 1
    uses = _Uses(graph, edges)
    periods = range(2, min(_LONGEST_PERIOD, _MOST_COPIES // graph.size) + 1)
    return int(np.argmax([_EVIDENCE, *map(uses.evidence, periods)])) + 1


def evidence_for(period: int, graph: Graph) -> float:
    """The nats that the rows most in doubt save by knowing the phase."""
    return _Uses(graph, _most_in_doubt(graph)).evidence(period) if period > 1 else 0.0


def _most_in_doubt(graph: Graph) -> Ints:
    least = np.sort(graph.doubts)[-_ROWS_TESTED:][0]
    return np.flatnonzero(graph.doubts[graph.rows] >= max(least, _EVIDENCE))


def with_phases(graph: Graph, wiring: Wiring, period: int) -> Wiring:
    """The wiring with a copy of each clone for each phase."""
    actions, phases = graph.record.spec.actions, np.arange(period)
    uses = _Uses(graph, np.arange(len(graph.edges)))
    counts = uses.by_phase(period)
    timed = (counts + uses.shares) / (uses.by_row(counts)[uses.rows] + 1) / uses.shares
    matters = expit(uses.odds(counts))[uses.rows, None]
    counts = wiring.counts[:, None] * (matters * timed + 1 - matters)
    rows = ((graph.sources[:, None] * period + phases) * actions + graph.moves[:, None]).ravel()
    targets = graph.targets[:, None] * period + (phases + 1) % period
    visits = np.bincount(
        graph.path * period + _clock(graph) % period, minlength=graph.size * period
    )
    shares = visits.reshape(-1, period) + 0.2
    landing = wiring.landing[:, None] * shares / shares.sum(axis=1, keepdims=True)
    order = np.argsort(rows, kind="stable")
    return Wiring(
        wiring.homes.repeat(period),
        landing.ravel(),
        rows[order],
        targets.ravel()[order],
        counts.ravel()[order],
    )


def _clock(graph: Graph) -> Ints:
    """For each step, the steps since its episode's origin."""
    steps = np.arange(len(graph.path))
    return steps - np.maximum.accumulate(np.where(graph.path == ORIGIN, steps, 0))


class _Uses:
    """When some edges were taken. They are all the edges of their rows."""

    def __init__(self, graph: Graph, edges: Ints) -> None:
        numbers = np.full(len(graph.edges) + 1, -1)
        numbers[edges] = np.arange(len(edges))
        taken = numbers[graph.taken]
        self.edges, self.times = taken[taken >= 0], _clock(graph)[:-1][taken >= 0]
        rows = graph.rows[edges]
        _, self.firsts, self.rows = np.unique(rows, return_index=True, return_inverse=True)
        self.shares = (graph.counts[edges] / graph.tries[rows])[:, None]

    def by_phase(self, period: int) -> Ints:
        cells = self.edges * period + self.times % period
        return np.bincount(cells, minlength=len(self.rows) * period).reshape(-1, period)

    def by_row(self, values: Ints | Floats) -> Floats:
        return np.add.reduceat(values, self.firsts)

    def evidence(self, period: int) -> float:
        return float(np.logaddexp(0, self.odds(self.by_phase(period))).sum())

    def odds(self, counts: Ints) -> Floats:
        """For each row, the log odds that each phase has chances of its own."""
        edges = gammaln(counts + self.shares) - gammaln(self.shares) - counts * np.log(self.shares)
        return (self.by_row(edges) - gammaln(self.by_row(counts) + 1)).sum(axis=1) + np.log(_ODDS)
