"""Regrowing: the clones of one region are learnt afresh from its visits.

The visits are laid out as a tree, with a node for each distinct history since the region was
entered. Busiest first, each node is folded into the settled node that it agrees with best, or else
is settled itself. This is evidence-driven state merging, and it makes at one stroke the many
splits that EM would have to find together.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.checks import Floats, Ints
from measures.jit import inner_kernel, kernel, lean_kernel

from .graph import Graph, score_tables

_NOVELTY = 0.01
"""So low that a node with two outcomes of one action counts against a fold."""
_MOST_NODES = 120
_NONE = np.int64(-1)  # For plain ints, numba would compile a function for each.
_KEY, _ACTION, _COUNT, _TARGET, _SIBLING, _CHILD, _HOME, _NUMBER = np.arange(8)
"""A line of the tree holds an edge, and the node to which it led at first.

A node's number is 0 until it is settled, and counts from 1 after. The graph's clones have none.
"""


class _Tree(NamedTuple):
    lines: Ints
    """The graph's own clones come first. An edge that leaves the region leads to one of them."""
    surprises: Floats
    """For each edge, how much it says that two nodes both have it."""
    edge_scores: Floats
    row_scores: Floats
    rows: Floats
    """Room for each action's tries at two nodes, and the gain from pooling them."""
    pairs: Ints
    journal: Ints
    """The line, field and old value of each change that a fold made, after their number."""


def regrow(graph: Graph, region: NDArray[np.bool_], tolerance: float) -> Graph:
    """Split the clones of `region` by the nodes that their visits come to.

    A fold is given up once the evidence against it passes `tolerance` nats.
    """
    actions, inside = graph.record.spec.actions, region[graph.path]
    steps = np.flatnonzero(inside[1:] | (inside[:-1] & graph.moved)) + 1
    clones, before = graph.path[steps], graph.path[steps - 1]
    moves = np.maximum(graph.record.actions[steps], 0)
    outcomes = np.where(region, graph.size + graph.homes, np.arange(graph.size))
    visits = np.column_stack(
        [
            outcomes[clones] * actions + moves,
            moves,
            np.where(inside[steps - 1], _NONE, before),
            np.where(inside[steps], _NONE, clones),
            graph.homes[clones],
        ]
    )
    # Two nodes' having an outcome in common says more, the rarer it is after that symbol.
    kinds = graph.homes[graph.sources] * actions + graph.moves
    weights = graph.counts * region[graph.sources] + 1e-9
    _, same = np.unique(kinds * 2 * graph.size + outcomes[graph.targets], return_inverse=True)
    shares = np.bincount(same, weights)[same] / np.bincount(kinds, weights)[kinds]
    surprises = -np.log(np.append(shares, 1) * _NOVELTY)[graph.taken[steps - 1]]

    size = graph.size + len(steps)
    tree = _Tree(
        np.full((size, 8), _NONE),
        np.concatenate([np.zeros(graph.size), surprises]),
        *score_tables(_NOVELTY, len(graph.path)),
        np.zeros((actions, 3)),
        np.empty((size, 2), np.int64),
        np.zeros((2 * size, 3), np.int64),
    )
    _plant(tree.lines, visits)
    _settle(tree, np.arange(graph.size + _MOST_NODES), tolerance)
    parts = np.zeros_like(graph.path)
    parts[steps] = np.maximum(tree.lines[_replay(tree.lines, visits), _NUMBER], 0)
    return graph.refined(parts)


@inner_kernel
def _edge(lines: Ints, node: int, key: int) -> int:
    edge = lines[node, _CHILD]
    while edge != _NONE and lines[edge, _KEY] != key:
        edge = lines[edge, _SIBLING]
    return edge


@inner_kernel
def _change(tree: _Tree, line: int, field: int, value: int) -> None:
    journal = tree.journal
    journal[0, 0] += 1
    entry = journal[0, 0]
    journal[entry, 0], journal[entry, 1], journal[entry, 2] = line, field, tree.lines[line, field]
    tree.lines[line, field] = value


@inner_kernel
def _fold(tree: _Tree, into: int, node: int, tolerance: float) -> float:
    """Fold a node and all below it into another. Returns the evidence that they are the same."""
    lines, surprises, edge_scores, row_scores, rows, pairs, journal = tree
    journal[0, 0] = 0
    _change(tree, node, _TARGET, into)
    pairs[0, 0], pairs[0, 1] = into, node
    read, queued, evidence, against = 0, 1, 0.0, 0.0
    while read < queued:
        into, node = pairs[read, 0], pairs[read, 1]
        read += 1
        edge = lines[into, _CHILD]
        while edge != _NONE:
            rows[lines[edge, _ACTION], 0] += lines[edge, _COUNT]
            edge = lines[edge, _SIBLING]
        edge = lines[node, _CHILD]
        while edge != _NONE:
            action, theirs, sibling = (
                lines[edge, _ACTION],
                lines[edge, _COUNT],
                lines[edge, _SIBLING],
            )
            rows[action, 1] += theirs
            twin = _edge(lines, into, lines[edge, _KEY])
            if twin == _NONE:
                _change(tree, edge, _SIBLING, lines[into, _CHILD])
                _change(tree, into, _CHILD, edge)
            else:
                ours = lines[twin, _COUNT]
                pooled = edge_scores[ours + theirs] - edge_scores[ours] - edge_scores[theirs]
                rows[action, 2] += pooled + surprises[edge]
                _change(tree, twin, _COUNT, ours + theirs)
                pairs[queued, 0], pairs[queued, 1] = lines[twin, _TARGET], edge
                queued += 1
            edge = sibling
        for action in range(len(rows)):
            ours, theirs = int(rows[action, 0]), int(rows[action, 1])
            gain = (
                rows[action, 2] + row_scores[ours + theirs] - row_scores[ours] - row_scores[theirs]
            )
            rows[action, 0] = rows[action, 1] = rows[action, 2] = 0
            evidence += gain
            if gain < -1:
                against -= gain
        if against > tolerance:
            return -np.inf
    return evidence


@lean_kernel
def _plant(lines: Ints, visits: Ints) -> None:
    """Lay out the visits: each a key, an action, the clones outside at its ends, and a home."""
    clones = len(lines) - len(visits)
    node = _NONE
    for visit in range(len(visits)):
        key, action, source = visits[visit, 0], visits[visit, 1], visits[visit, 2]
        target, home = visits[visit, 3], visits[visit, 4]
        node = node if source == _NONE else source
        edge = _edge(lines, node, key)
        if edge == _NONE:
            edge = clones + visit
            lines[edge, _KEY], lines[edge, _ACTION], lines[edge, _COUNT] = key, action, 0
            lines[edge, _TARGET], lines[edge, _HOME] = edge if target == _NONE else target, home
            lines[edge, _SIBLING], lines[node, _CHILD] = lines[node, _CHILD], edge
            lines[edge, _NUMBER] = 0
        lines[edge, _COUNT] += 1
        node = edge


@lean_kernel
def _settle(tree: _Tree, settled: Ints, tolerance: float) -> None:
    """Fold or settle nodes until `settled`, which starts with the graph's clones, is full."""
    lines, journal = tree.lines, tree.journal
    clones = count = len(settled) - _MOST_NODES
    while count < len(settled):
        node, busiest = _NONE, 0
        for parent in settled[:count]:
            edge = lines[parent, _CHILD]
            while edge != _NONE:
                if lines[edge, _COUNT] > busiest and lines[lines[edge, _TARGET], _NUMBER] == 0:
                    node, busiest = edge, lines[edge, _COUNT]
                edge = lines[edge, _SIBLING]
        if node == _NONE:
            break
        partner, best = _NONE, -1.0
        for other in settled[clones:count]:
            if lines[other, _HOME] == lines[node, _HOME]:
                evidence = _fold(tree, other, node, tolerance)
                if evidence > best:
                    partner, best = other, evidence
                for entry in range(journal[0, 0], 0, -1):
                    lines[journal[entry, 0], journal[entry, 1]] = journal[entry, 2]
        if partner == _NONE:
            settled[count], lines[node, _NUMBER] = node, count - clones + 1
            count += 1
        else:
            _fold(tree, partner, node, tolerance)


@kernel
def _replay(lines: Ints, visits: Ints) -> Ints:
    """The node that each visit now comes to."""
    nodes = np.empty(len(visits), np.int64)
    for visit in range(len(visits)):
        key, source = visits[visit, 0], visits[visit, 2]
        node = nodes[visit - 1] if source == _NONE else source
        nodes[visit] = lines[_edge(lines, node, key), _TARGET]
    return nodes
