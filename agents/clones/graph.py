"""The graph of clones: its transition counts, its score, and the HMM that it defines.

A *row* is a (clone, action) pair, numbered `clone * actions + action`. An *edge* is a row and the
clone that it leads to.
"""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from measures.checks import Floats, Ints

from .experience import ONGOING, RESET, START, UNKNOWN, StepData

MAX_NOISY_SYMBOLS = 512
"""With more symbols than this, the sensors are assumed to have no noise."""


class EdgeCounts(NamedTuple):
    """Clones sorted by the symbol that they emit, and weighted edges sorted by row."""

    emits: Ints
    prior: Floats
    """Each clone's probability when nothing else is known."""
    rows: Ints
    targets: Ints
    counts: Floats


class SparseHmm(NamedTuple):
    """An HMM with sparse transitions. A row follows one of its edges, or *escapes* to `prior`."""

    actions: int
    emits: Ints
    first_clone: Ints
    """The first clone of each symbol, followed by the number of clones."""
    first_edge: Ints
    """The first edge of each row, followed by the number of edges."""
    targets: Ints
    probs: Floats
    escapes: Floats
    prior: Floats
    """The distribution of the clone after an escape."""
    confusion: Floats
    """P(observed symbol | true symbol), shape (observed, true). It is empty if there is no noise.
    """


def build_hmm(data: StepData, edge_counts: EdgeCounts, alpha: float, noise: Floats) -> SparseHmm:
    """Normalize edge counts into an HMM.

    Args:
        data: Gives the spec and the symbols.
        edge_counts: The clones and edges.
        alpha: The pseudo-count of an escape in each row.
        noise: Each sensor's error probability, shape (sensors,).
    """
    emits, prior, rows, targets, counts = edge_counts
    totals = np.bincount(rows, counts, len(emits) * data.spec.actions) + alpha
    return SparseHmm(
        actions=data.spec.actions,
        emits=emits,
        first_clone=np.searchsorted(emits, np.arange(len(data.alphabet) + 1)),
        first_edge=np.searchsorted(rows, np.arange(len(totals) + 1)),
        targets=targets,
        probs=counts / totals[rows],
        escapes=alpha / totals,
        prior=prior,
        confusion=_confusion(data, noise),
    )


def _confusion(data: StepData, noise: Floats) -> Floats:
    alphabet = data.alphabet
    if not noise.any() or len(alphabet) > MAX_NOISY_SYMBOLS:
        return np.zeros((0, 0))
    kinds = alphabet[:, -1]
    probs = (kinds[:, None] == kinds).astype(np.float64)
    for sensor in range(len(noise)):
        readings, others = alphabet[:, sensor], max(data.spec.sensors[sensor] - 1, 1)
        right = readings[:, None] == readings
        probs *= np.where(right, 1 - noise[sensor], noise[sensor] / others)
    probs[:2, :2] = np.eye(2)
    # An observation that was never seen counts as a misreading.
    probs[UNKNOWN, kinds == ONGOING] = 1
    return probs


_ALPHAS = 2.0 ** np.arange(-3, 8)
_LOG_ALPHAS = np.log(_ALPHAS)


def _count_distinct(codes: Ints) -> tuple[Ints, Ints]:
    """Return the distinct `codes` and their counts. Small codes need no sorting."""
    if codes.max(initial=0) > 8 * len(codes) + 8192:
        return np.unique(codes, return_counts=True)
    counts = np.bincount(codes)
    (distinct,) = (counts > 0).nonzero()
    return distinct, counts[distinct]


class Graph:
    """An assignment of clones to steps, and the transition counts that follow from it.

    Clones are renumbered in the order of their symbols. A symbol with no clone gets an unused one.

    Args:
        data: The steps.
        path: The clone at each step, shape (steps,). It may cover only the first steps of `data`.
        emits: The symbol that each clone emits, shape (clones,).
    """

    def __init__(self, data: StepData, path: Ints, emits: Ints) -> None:
        self.data = data
        (used,) = np.bincount(path).nonzero()
        (unvisited,) = (np.bincount(emits[used], minlength=len(data.alphabet)) == 0).nonzero()
        unsorted = np.concatenate([emits[used], unvisited])
        order = unsorted.argsort(kind="stable")
        numbers = np.zeros(len(emits), dtype=np.int64)
        numbers[used] = order.argsort()[: len(used)]
        self.path, self.emits = numbers[path], unsorted[order]
        self.size, self.used = len(self.emits), len(used)
        self.visits = np.bincount(self.path, minlength=self.size)

        actions = data.actions[1 : len(path)]
        self.moved = actions != RESET
        self._codes = (self.path[:-1] * data.spec.actions + actions) * self.size + self.path[1:]
        self.edges, self.counts = _count_distinct(self._codes[self.moved])
        self.rows, self.targets = np.divmod(self.edges, self.size)
        self.sources, self.moves = np.divmod(self.rows, data.spec.actions)
        self.tries = self.by_row(self.counts).astype(np.int64)

    def with_path(self, path: Ints) -> "Graph":
        """Return the graph with this `path`. If that is the same, so are the cached properties."""
        return self if np.array_equal(path, self.path) else Graph(self.data, path, self.emits)

    def link_matrix(self, links: Ints, lengths: Floats | None = None) -> sparse.csr_array:
        """Return a matrix of sorted `links`, each `from * size + to`, for scipy's searches."""
        starts = links.searchsorted(np.arange(self.size + 1) * self.size)
        lengths = np.ones(len(links)) if lengths is None else lengths
        return sparse.csr_array((lengths, links % self.size, starts), (self.size, self.size))

    def refined(self, parts: Ints) -> "Graph":
        """Return the graph in which clones are split by `parts`, a label for each step."""
        parts = np.where(self.path == START, 0, parts)
        most = int(parts.max()) + 1
        return Graph(self.data, self.path * most + parts, self.emits.repeat(most))

    def by_row(self, counts: Ints | Floats) -> Floats:
        """Sum `counts`, shape (edges,), over the edges of each row."""
        rows = self.size * self.data.spec.actions
        return np.bincount(self.rows, counts, minlength=rows).astype(np.float64)

    @cached_property
    def taken(self) -> Ints:
        """The edge of each transition, shape (steps - 1,). A reset gets `len(edges)`."""
        return np.where(self.moved, np.searchsorted(self.edges, self._codes), len(self.edges))

    @cached_property
    def misread(self) -> Ints:
        """The steps at which the observed symbol differs from the clone's own."""
        return np.flatnonzero(self.emits[self.path] != self.data.symbols[: len(self.path)])

    @cached_property
    def errors(self) -> Ints:
        """How often each sensor was wrong."""
        readings, steps = self.data.alphabet[:, :-1], self.misread
        wrong = readings[self.emits[self.path[steps]]] != readings[self.data.symbols[steps]]
        return wrong.sum(axis=0)

    @property
    def noise(self) -> Floats:
        """Each sensor's estimated error probability."""
        return self.errors / (len(self.path) + 1)

    @cached_property
    def clones(self) -> Ints:
        """How many clones each symbol has."""
        return np.bincount(self.emits)

    @cached_property
    def _evidence(self) -> Floats:
        """The log probability of the path for each alpha, if each row is a Dirichlet process."""
        tries, rows = _count_distinct(self.tries)
        alpha = _ALPHAS[:, None]
        return (
            (gammaln(alpha) - gammaln(alpha + tries)) @ rows
            + len(self.edges) * _LOG_ALPHAS
            - _LOG_ALPHAS / 2  # Until a row has been tried twice, this alone decides.
            + gammaln(self.counts).sum()
        )

    def _targets_score(self) -> float:
        """The log probability of where the edges lead: first to which symbol, then which clone."""
        actions, symbols = self.data.spec.actions, len(self.clones)
        kinds = self.emits[self.sources] * actions + self.moves
        emitted = self.emits[self.targets]
        _, alike = _count_distinct(kinds * symbols + emitted)
        return (
            (gammaln(alike + 1 / symbols) - gammaln(1 / symbols)).sum()
            - gammaln(np.bincount(kinds) + 1).sum()
            - np.log(self.clones[emitted]).sum()
            + gammaln(self.clones + 1).sum()  # They could have been numbered in any order.
        )

    @property
    def alpha(self) -> float:
        """The best concentration. After n tries, a new outcome has probability alpha / (n +
        alpha).
        """
        return float(_ALPHAS[self._evidence.argmax()])

    @cached_property
    def score(self) -> float:
        """The log probability of the path and the readings. Every edge lowers it."""
        steps, wrong = len(self.path), self.errors
        others = np.maximum(np.array(self.data.spec.sensors) - 1, 1)
        readings = gammaln(wrong + 1) + gammaln(steps - wrong + 1) - gammaln(steps + 2)
        return float(
            self._evidence.max() + self._targets_score() + (readings - wrong * np.log(others)).sum()
        )

    @cached_property
    def row_entropy(self) -> Floats:
        """For each row, its tries times the entropy of its outcomes, in nats."""
        return self.by_row(self.counts * np.log(self.tries[self.rows] / self.counts))

    def edge_counts(self, counts: Floats) -> EdgeCounts:
        """Return the edges weighted by `counts`, with a prior in proportion to the clones'
        visits.
        """
        prior = (self.visits + 1) / (len(self.path) + self.size)
        return EdgeCounts(self.emits, prior, self.rows, self.targets, counts)


def score_tables(alpha: float, steps: int) -> tuple[Floats, Floats]:
    """Tabulate the terms of a graph's score, for concentration `alpha` and counts up to `steps`.

    Returns:
        The term of an edge and the term of a row, each indexed by count.
    """
    return _score_tables(alpha, 1 << steps.bit_length())


@lru_cache(maxsize=8)
def _score_tables(alpha: float, size: int) -> tuple[Floats, Floats]:
    counts = np.arange(size)
    return gammaln(counts), gammaln(alpha) - gammaln(alpha + counts)
