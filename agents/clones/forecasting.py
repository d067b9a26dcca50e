"""Prediction: build an HMM of the world as it is now, filter each walk, and forecast plans."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.special import betaln

from measures.checks import Floats, Ints, indices
from measures.jit import kernel, lean_kernel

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
    stale[edges] = (log_prob < -_STALE_NATS) & (
        since > _STALE_GAPS * np.maximum.reduceat(gaps, firsts)
    )
    return stale


def _start_prior(graph: Graph, alive: NDArray[np.bool_]) -> Floats:
    """Return a fairly flat prior over the clones that the agent can still reach."""
    ends = graph.sources[alive], graph.targets[alive]
    moves = sparse.csr_array((graph.counts[alive], ends), (graph.size,) * 2)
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
        symbols = self._symbols_of(observations)
        count = len(symbols)
        if walks is None:
            walks = WalkBeliefs(np.arange(count + 1), np.full(count, START), np.ones(count))
            actions = np.zeros(count, dtype=np.int64)
        moves = indices(np.asarray(actions), self.model.actions, "actions").astype(np.int64)
        if not moves.shape == walks.bounds[1:].shape == (count,):
            raise ValueError("observe needs one action and one observation for each walk")
        bounds, old = np.zeros(count + 1, dtype=np.int64), len(walks.clones)
        while not _observe(self.model, self._buffer, walks, (moves, symbols), bounds):
            self._buffer = belief_buffer(2 * len(self._buffer.clones), self.model, _BEAM)
        new = slice(old, old + bounds[-1])
        return WalkBeliefs(
            bounds, self._buffer.clones[new].copy(), self._buffer.weights[new].copy()
        )

    def _symbols_of(self, observations: ArrayLike) -> Ints:
        readings = np.asarray(observations)
        if readings.dtype.kind not in "iub" or readings.shape[1:] != self._hasher.shape:
            raise ValueError(f"observations must be whole numbers, {len(self._hasher)} to a walk")
        hashes = readings.astype(np.int64, copy=False) @ self._hasher
        places = self._hashes.searchsorted(hashes)
        known = self._hashes.searchsorted(hashes, "right") > places
        return self._symbols[np.where(known, places, -1)]

    def forecast(self, walks: WalkBeliefs, plans: Sequence[Plan]) -> Floats:
        """Predict `plans` from the beliefs `walks`, with shape (walks, plans, sum(sensors))."""
        spec = self.graph.data.spec
        wanted = list(map(tuple, plans))
        if wanted != self._plans:
            checked = [tuple(map(spec.action_code, plan)) for plan in wanted]
            self._table, self._plans = self._expectations(checked), wanted
        mixed = np.zeros((len(walks.bounds) - 1, self._table.shape[1]))
        _mix(walks, self._table, mixed)
        return mixed.reshape(len(mixed), len(plans), sum(spec.sensors))

    def _expectations(self, plans: Sequence[Plan]) -> Floats:
        """Return each clone's predictions, shape (clones, plans * sum(sensors))."""
        spec, _, _, alphabet = self.graph.data
        sizes, noise, emits = np.array(spec.sensors), self.graph.noise, self.model.emits
        emitted = np.tile((noise / np.maximum(sizes - 1, 1)).repeat(sizes), (len(alphabet), 1))
        np.put_along_axis(emitted, alphabet[:, :-1] + sizes.cumsum() - sizes, 1 - noise, axis=1)
        emitted[[START, UNKNOWN]] = 1 / sizes.repeat(sizes)
        known: dict[Plan, Floats] = {(): emitted[emits]}
        ended = alphabet[emits, -1] == TERMINAL
        for plan in plans:
            for first in reversed(range(len(plan))):
                if plan[first:] not in known:
                    rows = self._step_back(
                        plan[first], known[plan[first + 1 :]], sizes.repeat(sizes)
                    )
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
    steps: tuple[Ints, Ints],
    bounds: Ints,
) -> bool:
    """Copy the old beliefs to `buffer` and append the new ones. Return False if it is full."""
    actions, symbols = steps
    old = end = len(walks.clones)
    for entry in range(min(old, len(buffer.clones))):
        buffer.clones[entry], buffer.weights[entry] = walks.clones[entry], walks.weights[entry]
    for walk in range(len(symbols)):
        if end + len(model.emits) > len(buffer.clones):
            return False
        span = walks.bounds[walk], walks.bounds[walk + 1], end
        end, _ = filter_step(model, buffer, span, actions[walk], symbols[walk])
        bounds[walk + 1] = end - old
    return True


@kernel
def _mix(walks: WalkBeliefs, table: Floats, mixed: Floats) -> None:
    for walk in range(len(mixed)):
        for entry in range(walks.bounds[walk], walks.bounds[walk + 1]):
            clone, weight = walks.clones[entry], walks.weights[entry]
            for column in range(table.shape[1]):
                mixed[walk, column] += weight * table[clone, column]
