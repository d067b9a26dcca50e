"""The search for a better graph: propose a change, merge, run EM, and keep what scores higher."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from measures.checks import Floats

from .experience import ORIGIN
from .graph import Graph
from .merging import merge
from .model import MOST_CONFUSABLE, model_of
from .passes import expect
from .regrowing import regrow
from .rhythm import evidence_for, period_of
from .splitting import split

_DISCOUNT = 0.8
_PATIENCE = 8
_SPLITS = 0.4
"""The share of proposals that split every clone by EM. The others regrow a region."""
_REGION_SIZES = (10, 100)
_TOLERANCES = (10.0, 25.0, 60.0)
_WORK_PER_PROPOSAL = 10_000


def retrace(graph: Graph, noise: Floats | None = None) -> tuple[Graph, float]:
    """One step of hard EM, and its work. It takes in the steps that the path has not reached."""
    # Discounted, an edge that was taken once cannot hold that step in place.
    wiring, record = graph.wiring(graph.counts.astype(float) - _DISCOUNT), graph.record
    model = model_of(record, wiring, graph.novelty, graph.noise if noise is None else noise)
    fit = expect(model, record.actions, record.symbols)
    degree = graph.tries[graph.rows].sum() / (len(graph.path) + 1)  # Edges to a row, on average.
    return Graph(record, fit.path, graph.homes), fit.beliefs * (0.4 + 0.1 * degree)


class Search:
    """Spends a budget of work. Its unit is about one step of one pass, and never a second, so
    that a seed fixes the result on any machine.
    """

    def __init__(self, rng: np.random.Generator, budget: float) -> None:
        self.rng, self.budget = rng, budget

    def improve(self, graph: Graph) -> Graph:
        """Try proposals until several in a row fail, nothing is in doubt or the budget is spent."""
        if self.budget <= 0:
            return graph
        # A graph must not gain by blaming the sensors for what a clock explains.
        period = period_of(Graph(graph.record, graph.record.symbols, np.arange(len(graph.clones))))
        graph, failures = self._merge(graph), 0
        score = graph.score + evidence_for(period, graph)
        waiting: list[Callable[[Graph], Graph]] = []
        if len(graph.clones) <= MOST_CONFUSABLE:
            waiting += [self._doubt_sensors]
        if len(graph.misread):
            waiting += [_trust_sensors, _trust_habits]
        while (
            self.budget > 0 and failures < _PATIENCE and (graph.doubts.any() or graph.noise.any())
        ):
            if waiting:
                proposed, failures = waiting.pop()(graph), -1
            elif self.rng.random() < _SPLITS:
                proposed = split(graph, self.rng)
            else:
                proposed = self._regrow_somewhere(graph)
            merged = self._merge(proposed, graph)
            rival = self._merge(self.retrace(merged), merged)
            self.budget -= _WORK_PER_PROPOSAL + len(graph.path) / 2
            gain = rival.score + evidence_for(period, rival) - score
            failures = 0 if gain > 1 else failures + 1
            if gain > 0:
                graph, score = rival, score + gain
        return graph

    def retrace(self, graph: Graph, noise: Floats | None = None) -> Graph:
        graph, work = retrace(graph, noise)
        self.budget -= work
        return graph

    def _merge(self, graph: Graph, before: Graph | None = None) -> Graph:
        graph, work = merge(graph, before)
        self.budget -= work
        return graph

    def _regrow_somewhere(self, graph: Graph) -> Graph:
        """Regrow the clones that lead to a row whose outcome is in doubt."""
        doubts = graph.doubts + 1e-3 * graph.tries
        centre = self.rng.choice(len(doubts), p=doubts / doubts.sum()) // graph.record.spec.actions
        back = sparse.csr_array((graph.counts, (graph.targets, graph.sources)), (graph.size,) * 2)
        nearest = breadth_first_order(back, centre, return_predecessors=False)
        size = min(int(np.exp(self.rng.uniform(*np.log(_REGION_SIZES)))), graph.used - 2)
        region = np.zeros(graph.size, dtype=np.bool_)
        region[nearest[:size]] = True
        region[ORIGIN] = False
        return regrow(graph, region, float(self.rng.choice(_TOLERANCES)))

    def _doubt_sensors(self, graph: Graph) -> Graph:
        """Suppose that the sensors err, so that rare readings need no clones of their own."""
        can_err = np.array(graph.record.spec.sensors) > 1
        noise = np.maximum(graph.noise, self.rng.uniform(0.02, 0.2)) * can_err
        return self.retrace(self._merge(self.retrace(graph, noise), graph))


def _trust_sensors(graph: Graph, share: float = 0.0) -> Graph:
    """Give a clone of its own to each misreading that makes up `share` of a clone's visits."""
    steps, symbols = graph.misread, len(graph.clones)
    pairs = graph.path[steps] * symbols + graph.record.symbols[steps]
    pairs, which, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    trusted = (counts >= share * graph.visits[pairs // symbols])[which]
    path = graph.path.copy()
    path[steps[trusted]] = graph.size + which[trusted]
    return Graph(graph.record, path, np.concatenate([graph.homes, pairs % symbols]))


def _trust_habits(graph: Graph) -> Graph:
    """Trust only the misreadings that are too common for noise."""
    return _trust_sensors(graph, graph.noise.max() + 0.03)
