"""Prediction: build an HMM of the world as it is now, filter each walk, and forecast plans."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.special import betaln

from measures.checks import Floats, Ints, indices
from measures.jit import lean_kernel

from ..interface import Plan
from .em import BeliefBuffer, belief_buffer, e_step, filter_step
from .experience import ONGOING, START, TERMINAL, UNKNOWN
from .graph import Graph, SparseHmm, build_hmm
from .periodicity import period_of, with_phases

_SOFT_EM_PASSES = 2
_STALE_NATS = 12.0
_STALE_GAPS = 5
"""An edge is stale if its current absence has a log probability below -_STALE_NATS and is this many
times longer than any earlier one. The second test spares a clone that stands for two places, whose
edges come in runs.
"""
_STALE_WEIGHT = 1e-3
"""The weight left to stale edges and unreachable clones."""


def forecast_model(graph: Graph) -> SparseHmm:
    """Build the HMM of `graph`: run soft EM, downweight stale edges, and add any periodicity."""
    data, counts = graph.data, graph.counts.astype(np.float64)
    for _ in range(_SOFT_EM_PASSES):
        model = build_hmm(data, graph.edge_counts(counts), graph.alpha, graph.noise)
        counts = e_step(model, data.actions, data.symbols).counts
    stale = _stale_edges(graph)
    counts[stale] *= _STALE_WEIGHT
    # Walks need not start where episodes do, so a tenth of the belief starts anywhere.
    counts[graph.sources == START] *= 9 * graph.alpha / max(graph.tries[START], 1)
    edge_counts = graph.edge_counts(counts)._replace(prior=_start_prior(graph, ~stale))
    period = period_of(graph)
    if period > 1:
        edge_counts = with_phases(graph, edge_counts, period)
    return build_hmm(data, edge_counts, graph.alpha, graph.noise)


def _stale_edges(graph: Graph) -> NDArray[np.bool_]:
    """Find the edges that have been unused for too long to be explained by randomness."""
    taken = graph.taken[graph.moved]
    taken = taken[graph.row_entropy[graph.rows[taken]] > 0]
    taken = taken[np.argsort(graph.rows[taken], kind="stable")]
    # Each row's tries now lie side by side, oldest first.
    places = np.argsort(taken, kind="stable")
    edges, firsts, uses = np.unique(taken[places], return_index=True, return_counts=True)
    rows = graph.rows[edges]
    since = np.searchsorted(graph.rows[taken], rows, "right") - 1 - places[firsts + uses - 1]
    gaps = np.diff(places, prepend=0)
    gaps[firsts] = 0
    # The log probability, in a random order, that the last `since` tries all took other edges.
    others = graph.tries[rows] - uses
    log_prob = betaln(others + 1, uses) - betaln(others - since + 1, uses)
    stale = np.zeros(len(graph.edges), dtype=np.bool_)
    longest_gap = np.maximum.reduceat(gaps, firsts)
    stale[edges] = (log_prob < -_STALE_NATS) & (since > _STALE_GAPS * longest_gap)
    return stale


def _start_prior(graph: Graph, alive: NDArray[np.bool_]) -> Floats:
    """Return a fairly flat prior over the clones that the agent can still reach."""
    moves = graph.link_matrix(np.sort(graph.sources[alive] * graph.size + graph.targets[alive]))
    recent = graph.path[-1 - len(graph.path) // 20 :]
    roots = np.unique(np.concatenate([[START], recent, graph.path[:-1][~graph.moved]]))
    in_reach = np.isfinite(dijkstra(moves, indices=roots, min_only=True))
    weights = np.sqrt(graph.visits) * in_reach + _STALE_WEIGHT
    return weights / weights.sum()


_BEAM = 1e-5
_BACKOFF = 0.3
"""The weight of the prediction pooled over all clones. Each tried clone of a symbol has about 1."""


class WalkBeliefs(NamedTuple):
    """A sparse belief for each walk. Walk w's entries are at `bounds[w]:bounds[w + 1]`."""

    bounds: Ints
    clones: Ints
    weights: Floats


class Forecaster:
    """Filters and forecasts with the model of one `graph`, which is built once."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.model = graph, forecast_model(graph)
        alphabet = graph.data.alphabet
        self._plans: list[Plan] = []
        self._table = np.zeros((len(self.model.emits), 0))
        self._buffer = belief_buffer(0, self.model, _BEAM)
        # A hash of 64 bits finds an observation's symbol, however many sensors there are.
        self._hasher = np.random.default_rng(0).integers(2**63, size=alphabet.shape[1] - 1)
        ongoing = np.flatnonzero(alphabet[:, -1] == ONGOING)
        hashes = alphabet[ongoing, :-1] @ self._hasher
        self._hashes = np.sort(hashes)
        self._symbols = np.append(ongoing[hashes.argsort()], UNKNOWN)

    def observe(
        self, walks: WalkBeliefs | None, actions: ArrayLike | None, observations: ArrayLike
    ) -> WalkBeliefs:
        """Return the beliefs `walks` after one more step. See `Clones.observe` for the shapes."""
        moves = np.zeros(len(np.asarray(observations)), np.int64) if walks is None else actions
        steps = np.asarray(moves)[..., None], np.asarray(observations)[:, None]
        return self._follow(walks, *steps, np.zeros((0, 0)))[0]

    def forecast_walks(self, observations: ArrayLike, actions: ArrayLike) -> Floats:
        """Predict all plans along whole walks. See `Clones.forecast_walks` for the shapes."""
        plans, moves = self.graph.data.spec.plans, np.pad(np.asarray(actions), ((0, 0), (1, 0)))
        _, mixed = self._follow(None, moves, np.asarray(observations), self._table_for(plans))
        return mixed.reshape(*moves.shape, len(plans), -1)

    def _follow(
        self, walks: WalkBeliefs | None, actions: Ints, observations: Ints, table: Floats
    ) -> tuple[WalkBeliefs, Floats]:
        """Return the last beliefs, and the mean of `table` under the belief at each step."""
        symbols, count = self._symbols_of(observations), len(observations)
        walks = walks or WalkBeliefs(np.arange(count + 1), np.full(count, START), np.ones(count))
        moves = indices(actions, self.model.actions, "actions").astype(np.int64, order="C")
        if moves.shape != symbols.shape or len(walks.bounds) != count + 1:
            raise ValueError("observe needs one action and one observation for each walk")
        bounds, mixed = np.zeros(count + 1, np.int64), np.empty((moves.size, table.shape[1]))
        while not _observe(self.model, self._buffer, walks, moves, symbols, bounds, table, mixed):
            self._buffer = belief_buffer(2 * len(self._buffer.clones), self.model, _BEAM)
        clones, weights = self._buffer.clones[: bounds[-1]], self._buffer.weights[: bounds[-1]]
        return WalkBeliefs(bounds, clones.copy(), weights.copy()), mixed

    def _symbols_of(self, readings: Ints) -> Ints:
        if readings.dtype.kind not in "iub" or readings.shape[2:] != self._hasher.shape:
            raise ValueError(f"observations must be whole numbers, {len(self._hasher)} to a walk")
        hashes = readings.astype(np.int64, copy=False) @ self._hasher
        places = self._hashes.searchsorted(hashes)
        known = np.append(self._hashes, 0)[places] == hashes
        return self._symbols[np.where(known, places, -1)]

    def forecast(self, walks: WalkBeliefs, plans: Sequence[Plan]) -> Floats:
        """Predict `plans` from the beliefs `walks`, with shape (walks, plans, sum(sensors))."""
        table, count = self._table_for(plans), len(walks.bounds) - 1
        beliefs = sparse.csr_array((walks.weights, walks.clones, walks.bounds), (count, len(table)))
        return (beliefs @ table).reshape(count, len(plans), sum(self.graph.data.spec.sensors))

    def _table_for(self, plans: Sequence[Plan]) -> Floats:
        if (wanted := list(map(tuple, plans))) != self._plans:
            checked = [tuple(map(self.graph.data.spec.action_code, plan)) for plan in wanted]
            self._table, self._plans = self._expectations(checked), wanted
        return self._table

    def _expectations(self, plans: Sequence[Plan]) -> Floats:
        """Return each clone's predictions, shape (clones, plans * sum(sensors))."""
        spec, _, _, alphabet = self.graph.data
        sizes, noise, emits = np.array(spec.sensors), self.graph.noise, self.model.emits
        of_column = sizes.repeat(sizes)
        emitted = np.tile((noise / np.maximum(sizes - 1, 1)).repeat(sizes), (len(alphabet), 1))
        np.put_along_axis(emitted, alphabet[:, :-1] + sizes.cumsum() - sizes, 1 - noise, axis=1)
        emitted[[START, UNKNOWN]] = 1 / of_column
        known: dict[Plan, Floats] = {(): emitted[emits]}
        ended = alphabet[emits, -1] == TERMINAL
        for plan in plans:
            for first in reversed(range(len(plan))):
                if plan[first:] not in known:
                    rows = self._step_back(plan[first], known[plan[first + 1 :]], of_column)
                    rows[ended] = known[()][ended]
                    known[plan[first:]] = rows
        return np.concatenate([known[plan] for plan in plans], axis=1)

    def _step_back(self, action: int, later: Floats, sizes: Ints) -> Floats:
        """Return each clone's prediction for `action` followed by a plan with predictions
        `later`.
        """
        model, rows = self.model, slice(action, None, self.model.actions)
        shape = len(model.escapes), len(model.emits)
        transitions = sparse.csr_array((model.probs, model.targets, model.first_edge), shape)
        own = transitions[rows] @ later
        escapes = model.escapes[rows, None]
        # An escape backs off to the other clones of the same symbol, and then to all clones.
        sums = np.add.reduceat(own, model.first_clone[:-1])
        totals = np.add.reduceat(1 - escapes, model.first_clone[:-1])
        overall = (sums.sum(axis=0) + 1) / (totals.sum() + sizes)
        by_symbol = (sums + _BACKOFF * overall) / (totals + _BACKOFF)
        return own + escapes * by_symbol[model.emits]


@lean_kernel
def _observe(
    model: SparseHmm,
    buffer: BeliefBuffer,
    walks: WalkBeliefs,
    actions: Ints,
    symbols: Ints,
    bounds: Ints,
    table: Floats,
    mixed: Floats,
) -> bool:
    """Filter each walk, and leave its last belief in `buffer`. Return False if that is full."""
    clones, weights, size = buffer.clones, buffer.weights, len(model.emits)
    for walk in range(len(symbols)):
        # The belief goes back and forth between two places, and ends in the first.
        steps, first = symbols.shape[1], bounds[walk]
        if first + 2 * size > len(clones):
            return False
        start = end = first + size * (steps % 2)
        for entry in range(walks.bounds[walk], walks.bounds[walk + 1]):
            clones[end], weights[end] = walks.clones[entry], walks.weights[entry]
            end += 1
        for step in range(steps):
            span = start, end, 2 * first + size - start
            end, _ = filter_step(model, buffer, span, actions[walk, step], symbols[walk, step])
            start, row = span[2], mixed[walk * steps + step]
            for column in range(len(row)):
                row[column] = 0.0
            for entry in range(start, end):
                weight, own = weights[entry], table[clones[entry]]
                for column in range(len(row)):
                    row[column] += weight * own[column]
        bounds[walk + 1] = end
    return True
