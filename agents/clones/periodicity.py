"""Detect and model outcomes that depend on time, such as doors or the days of the week.

To learn a clock by splitting, every clone would need a separately learnt copy for each phase. We
instead copy the finished graph, and the copies share everything that the phase does not affect.
"""

import numpy as np
from scipy.special import expit, gammaln

from measures.checks import Floats, Ints
from measures.jit import lean_kernel

from .experience import START
from .graph import EdgeCounts, Graph

_LONGEST_PERIOD = 32
_MAX_COPIES = 16_384
_ROWS_TESTED = 32
_EVIDENCE = 10.0
"""The log likelihood gain, in nats, that is needed to accept a period."""
_PRIOR = 0.1
"""The prior odds that a row depends on the phase."""


def period_of(graph: Graph) -> int:
    """Return the period that best explains the most uncertain rows of `graph`, or 1."""
    edges = _uncertain_edges(graph)
    if not len(edges):
        return 1
    uses = _EdgeTimes(graph, edges)
    longest = max(min(_LONGEST_PERIOD, _MAX_COPIES // graph.size), 1)
    # Most worlds have no period, so one quick pass first rules out those that cannot win.
    odds = np.full((longest + 1, len(uses.firsts)), _PRIOR)
    logs, (seen, tries) = np.zeros(odds.shape), np.empty((2, longest, len(edges)))
    _update_odds((uses.edges, uses.times, uses.rows, uses.shares.ravel()), seen, tries, odds, logs)
    evidence = np.logaddexp(0, logs + np.log(odds)).sum(axis=1)
    periods = np.flatnonzero(evidence > 0.99 * max(evidence.max(), _EVIDENCE)).tolist()
    return [1, *periods][np.argmax([_EVIDENCE, *map(uses.evidence, periods)])]


@lean_kernel
def _update_odds(uses: tuple, seen: Floats, tries: Floats, odds: Floats, logs: Floats) -> None:
    """Multiply `odds[period, row]` by how much better each use is predicted within its phase.

    Odds are moved to `logs` before they would overflow or underflow.
    """
    edges, times, rows, shares = uses
    for period in range(2, len(odds)):
        seen[:], tries[:] = 0.0, 0.0
        for use, edge in enumerate(edges):
            row, phase = rows[edge], np.uint32(times[use]) % np.uint32(period)
            prob = (seen[phase, edge] + shares[edge]) / (tries[phase, row] + 1)
            odds[period, row] *= prob / shares[edge]
            seen[phase, edge] += 1
            tries[phase, row] += 1
            if not 1e-100 < odds[period, row] < 1e100:
                logs[period, row] += np.log(odds[period, row])
                odds[period, row] = 1.0


def evidence_for(period: int, graph: Graph) -> float:
    """Return the nats that the most uncertain rows of `graph` gain from knowing this `period`."""
    return _EdgeTimes(graph, _uncertain_edges(graph)).evidence(period) if period > 1 else 0.0


def _uncertain_edges(graph: Graph) -> Ints:
    least = np.sort(graph.row_entropy)[-_ROWS_TESTED:][0]
    return np.flatnonzero(graph.row_entropy[graph.rows] >= max(least, _EVIDENCE))


def with_phases(graph: Graph, edge_counts: EdgeCounts, period: int) -> EdgeCounts:
    """Return the `edge_counts` of `graph` with a copy of each clone for each phase of `period`."""
    actions, phases = graph.data.spec.actions, np.arange(period)
    uses = _EdgeTimes(graph, np.arange(len(graph.edges)))
    counts = uses.by_phase(period)
    timed = (counts + uses.shares) / (uses.by_row(counts)[uses.rows] + 1) / uses.shares
    matters = expit(uses.odds(counts))[uses.rows, None]
    counts = edge_counts.counts[:, None] * (matters * timed + 1 - matters)
    rows = ((graph.sources[:, None] * period + phases) * actions + graph.moves[:, None]).ravel()
    targets = graph.targets[:, None] * period + (phases + 1) % period
    path = graph.path * period + _clock(graph) % period
    visits = np.bincount(path, minlength=graph.size * period)
    shares = visits.reshape(-1, period) + 0.2
    prior = edge_counts.prior[:, None] * shares / shares.sum(axis=1, keepdims=True)
    order = np.argsort(rows, kind="stable")
    edges = rows[order], targets.ravel()[order], counts.ravel()[order]
    return EdgeCounts(edge_counts.emits.repeat(period), prior.ravel(), *edges)


def _clock(graph: Graph) -> Ints:
    """Return the time of each step since the start of its episode."""
    steps = np.arange(len(graph.path))
    return steps - np.maximum.accumulate(np.where(graph.path == START, steps, 0))


class _EdgeTimes:
    """The times at which `edges` were taken. They must include all the edges of their rows."""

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
        """Return, for each row, the log odds that each phase has its own distribution."""
        edges = gammaln(counts + self.shares) - gammaln(self.shares) - counts * np.log(self.shares)
        return (self.by_row(edges) - gammaln(self.by_row(counts) + 1)).sum(axis=1) + np.log(_PRIOR)
