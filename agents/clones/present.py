"""From the graph of a whole life to a model of the world as it is now."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.special import betaln

from measures.checks import Floats

from .experience import ORIGIN
from .graph import Graph
from .model import Model, model_of
from .passes import expect
from .rhythm import period_of, with_phases

_PASSES = 2
_LAPSE = 12.0
_GAPS = 5
"""An edge has lapsed when its absence is this many nats of bad luck, and so many times as long as
any before. The second spares clones that stand for two places, whose edges come in runs."""
_TRACE = 1e-3
"""The weight that is left to what seems to have gone from the world."""


def present_model(graph: Graph) -> Model:
    """The graph after soft EM, without what has lapsed, and with its rhythm if it has one."""
    record, counts = graph.record, graph.counts.astype(np.float64)
    for _ in range(_PASSES):
        model = model_of(record, graph.wiring(counts), graph.novelty, graph.noise)
        counts = expect(model, record.actions, record.symbols).counts
    lapsed = _lapsed(graph)
    counts[lapsed] *= _TRACE
    # Walks need not start where episodes do, so a tenth of the belief starts anywhere.
    counts[graph.sources == ORIGIN] *= 9 * graph.novelty / max(graph.tries[ORIGIN], 1)
    wiring = graph.wiring(counts)._replace(landing=_whereabouts(graph, ~lapsed))
    period = period_of(graph)
    if period > 1:
        wiring = with_phases(graph, wiring, period)
    return model_of(record, wiring, graph.novelty, graph.noise)


def _lapsed(graph: Graph) -> NDArray[np.bool_]:
    """The edges whose rows have gone elsewhere for longer than luck or their past would explain."""
    taken = graph.taken[graph.moved]
    taken = taken[graph.doubts[graph.rows[taken]] > 0]
    taken = taken[np.argsort(graph.rows[taken], kind="stable")]
    # Each row's tries now lie side by side, oldest first.
    places = np.argsort(taken, kind="stable")
    edges, firsts, uses = np.unique(taken[places], return_index=True, return_counts=True)
    rows = graph.rows[edges]
    since = np.searchsorted(graph.rows[taken], rows, "right") - 1 - places[firsts + uses - 1]
    gaps = np.diff(places, prepend=0)
    gaps[firsts] = 0
    # The log chance, if the order were random, that the last `since` tries are all of other edges.
    others = graph.tries[rows] - uses
    luck = betaln(others + 1, uses) - betaln(others - since + 1, uses)
    lapsed = np.zeros(len(graph.edges), dtype=np.bool_)
    lapsed[edges] = (luck < -_LAPSE) & (since > _GAPS * np.maximum.reduceat(gaps, firsts))
    return lapsed


def _whereabouts(graph: Graph, alive: NDArray[np.bool_]) -> Floats:
    """Where a walk may start: fairly evenly, in the clones that the agent can still get to."""
    ends = graph.sources[alive], graph.targets[alive]
    moves = sparse.csr_array((graph.counts[alive], ends), (graph.size,) * 2)
    lately = graph.path[-1 - len(graph.path) // 20 :]
    left_off = np.unique(np.concatenate([[ORIGIN], lately, graph.path[:-1][~graph.moved]]))
    in_reach = np.isfinite(dijkstra(moves, indices=left_off, min_only=True))
    weights = np.sqrt(graph.visits) * in_reach + _TRACE
    return weights / weights.sum()
