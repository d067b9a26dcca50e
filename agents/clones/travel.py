"""A policy that travels: it picks a clone that it has seldom been in, and takes the way there."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from .experience import UNKNOWN
from .graph import Graph

_GOALS = 32
_GIVING_UP = 0.01
NO_WAY = -1


class Traveller:
    """Keeps only its best guess of where it is, in plain lists, since it is asked at every step."""

    def __init__(self, graph: Graph, rng: np.random.Generator) -> None:
        self.rng = rng
        self.surprises = 0
        self.clone = int(graph.path[-1]) if len(graph.path) else UNKNOWN
        # Where keys repeat, the busiest comes last and stays.
        order = np.argsort(graph.counts, kind="stable")
        keys = np.column_stack([graph.sources, graph.moves, graph.homes[graph.targets]])[order]
        self._next = dict(
            zip(map(tuple, keys.tolist()), graph.targets[order].tolist(), strict=True)
        )
        order = np.argsort(graph.visits, kind="stable")
        self._busiest = dict(zip(graph.homes[order].tolist(), order.tolist(), strict=True))
        self._ways = _ways(graph, rng)
        self._way = self._ways[0]

    def follow(self, action: int, symbol: int) -> None:
        guess = self._next.get((self.clone, action, symbol))
        self.surprises += guess is None
        self.clone = guess or self._busiest.get(symbol, UNKNOWN)

    def action(self) -> int:
        """The next action toward its goal, or NO_WAY. There, or now and then, it picks another."""
        action = self._way[self.clone]
        if action == NO_WAY or self.rng.random() < _GIVING_UP:
            self._way = self._ways[int(self.rng.random() * _GOALS)]
        return action


def _ways(graph: Graph, rng: np.random.Generator) -> list[list[int]]:
    """[goal][clone]: the first action of the shortest way. Unsure edges count as longer."""
    lengths = graph.tries[graph.rows] / graph.counts
    order = np.argsort(lengths, kind="stable")
    links, first = np.unique((graph.targets * graph.size + graph.sources)[order], return_index=True)
    best = order[first]
    ends = graph.targets[best], graph.sources[best]
    back = sparse.csr_array((lengths[best], ends), (graph.size,) * 2)
    appeal = (graph.visits > 0) * (graph.homes > UNKNOWN) / (graph.visits + 1) + 1e-12
    goals = rng.choice(graph.size, _GOALS, p=appeal / appeal.sum())
    onward = dijkstra(back, indices=goals, return_predecessors=True)[1].astype(np.int64)
    link = np.searchsorted(links, onward * graph.size + np.arange(graph.size))
    return np.where(onward >= 0, np.append(graph.moves[best], NO_WAY)[link], NO_WAY).tolist()
