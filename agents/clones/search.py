"""The search for a better graph: propose a change, merge, run EM, and keep it if it scores
higher.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from measures.checks import Floats

from .em import e_step
from .experience import START
from .graph import MAX_NOISY_SYMBOLS, Graph, build_hmm
from .merging import merge
from .periodicity import evidence_for, period_of
from .splitting import rebuild_region, split

_DISCOUNT = 0.8
_PATIENCE = 8
_SPLIT_RATE = 0.4
"""The fraction of proposals that split every clone by EM. The others rebuild a region."""
_REGION_SIZES = (10, 100)
_TOLERANCES = (10.0, 25.0, 60.0)
_WORK_PER_PROPOSAL = 10_000


def hard_em_step(graph: Graph, noise: Floats | None = None) -> tuple[Graph, float]:
    """Reassign a clone to every step, including new steps that the path does not cover yet.

    Args:
        graph: The current graph.
        noise: Each sensor's error probability, shape (sensors,). The default is the graph's own.

    Returns:
        The new graph, and the work done.
    """
    # Without the discount, an edge that was taken once would keep explaining its own step.
    data, edge_counts = graph.data, graph.edge_counts(graph.counts.astype(float) - _DISCOUNT)
    model = build_hmm(data, edge_counts, graph.alpha, graph.noise if noise is None else noise)
    fit = e_step(model, data.actions, data.symbols)
    degree = graph.tries[graph.rows].sum() / (len(graph.path) + 1)  # Edges to a row, on average.
    return graph.with_path(fit.path), fit.beliefs * (0.4 + 0.1 * degree)


class StructureSearch:
    """Improves a graph within a budget of work.

    Args:
        rng: Draws the proposals.
        budget: Work in units of about one step of one EM pass. It is not measured in seconds, so a
            seed gives the same result on any machine.
    """

    def __init__(self, rng: np.random.Generator, budget: float) -> None:
        self.rng, self.budget = rng, budget

    def improve(self, graph: Graph) -> Graph:
        """Return a better `graph`, or the same one.

        The search stops when several proposals in a row fail, when the graph is deterministic, or
        when the budget is spent.
        """
        if self.budget <= 0:
            return graph
        # The score includes periodicity, so that periodic outcomes are not explained as noise.
        period = period_of(Graph(graph.data, graph.data.symbols, np.arange(len(graph.clones))))
        graph, failures = self._merge(graph), 0
        score = graph.score + evidence_for(period, graph)
        waiting: list[Callable[[Graph], Graph]] = []
        if len(graph.clones) <= MAX_NOISY_SYMBOLS:
            waiting += [self._assume_noise]
        if len(graph.misread):
            waiting += [_clone_misreadings, _clone_frequent_misreadings]
        while self.budget > 0 and failures < _PATIENCE:
            if not (graph.row_entropy.any() or graph.noise.any()):
                break
            if waiting:
                proposed, failures = waiting.pop()(graph), -1
            elif self.rng.random() < _SPLIT_RATE:
                proposed = split(graph, self.rng)
            else:
                proposed = self._rebuild_random_region(graph)
            merged = self._merge(proposed, graph)
            candidate = self._merge(self.hard_em_step(merged), merged)
            self.budget -= _WORK_PER_PROPOSAL + len(graph.path) / 2
            gain = candidate.score + evidence_for(period, candidate) - score
            failures = 0 if gain > 1 else failures + 1
            if gain > 0:
                graph, score = candidate, score + gain
        return graph

    def hard_em_step(self, graph: Graph, noise: Floats | None = None) -> Graph:
        """Call the function `hard_em_step`, and charge its work to the budget."""
        graph, work = hard_em_step(graph, noise)
        self.budget -= work
        return graph

    def _merge(self, graph: Graph, before: Graph | None = None) -> Graph:
        graph, work = merge(graph, before)
        self.budget -= work
        return graph

    def _rebuild_random_region(self, graph: Graph) -> Graph:
        """Pick an uncertain row, and rebuild the clones that lead to it."""
        row_entropy = graph.row_entropy + 1e-3 * graph.tries
        row = self.rng.choice(len(row_entropy), p=row_entropy / row_entropy.sum())
        centre = row // graph.data.spec.actions
        back = graph.link_matrix(np.sort(graph.targets * graph.size + graph.sources))
        nearest = breadth_first_order(back, centre, return_predecessors=False)
        size = min(int(np.exp(self.rng.uniform(*np.log(_REGION_SIZES)))), graph.used - 2)
        region = np.zeros(graph.size, dtype=np.bool_)
        region[nearest[:size]] = True
        region[START] = False
        return rebuild_region(graph, region, float(self.rng.choice(_TOLERANCES)))

    def _assume_noise(self, graph: Graph) -> Graph:
        """Propose that the sensors are noisy, so that rare readings need no clones of their own."""
        can_err = np.array(graph.data.spec.sensors) > 1
        noise = np.maximum(graph.noise, self.rng.uniform(0.02, 0.2)) * can_err
        return self.hard_em_step(self._merge(self.hard_em_step(graph, noise), graph))


def _clone_misreadings(graph: Graph, share: float = 0.0) -> Graph:
    """Add a clone for each misreading that makes up at least `share` of a clone's visits."""
    steps, symbols = graph.misread, len(graph.clones)
    pairs = graph.path[steps] * symbols + graph.data.symbols[steps]
    pairs, which, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    trusted = (counts >= share * graph.visits[pairs // symbols])[which]
    path = graph.path.copy()
    path[steps[trusted]] = graph.size + which[trusted]
    return Graph(graph.data, path, np.concatenate([graph.emits, pairs % symbols]))


def _clone_frequent_misreadings(graph: Graph) -> Graph:
    """Add clones only for the misreadings that are too frequent to be noise."""
    return _clone_misreadings(graph, graph.noise.max() + 0.03)
