"""Two ways to propose more clones.

`split` divides every clone in two, and lets EM find what the past says about the future beyond the
current clone.

`rebuild_region` relearns the clones of one region by evidence-driven state merging. It builds a
prefix tree with a node for each distinct history since the region was entered. Starting with the
most visited, each node is *folded* into the promoted node that it agrees with best, or else is
promoted to a clone itself. This makes many splits at once, which EM would have to find together.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.checks import Floats, Ints
from measures.jit import inner_kernel, kernel, lean_kernel

from .graph import Graph, score_tables

_PARTS = 2
_EM_PASSES = 50
_STICKINESS = (0, 2, 8)
_TINY = 1e-50


def split(graph: Graph, rng: np.random.Generator) -> Graph:
    """Split every clone of `graph`, starting EM from counts drawn by `rng`. Return the new graph.

    Most of the splits are useless, and merging removes them.
    """
    edges = len(graph.edges)
    # Parts start with a bias to stay the same. If two places were confused, so were their
    # neighbours.
    counts = rng.exponential(size=(edges + 1, _PARTS, _PARTS))
    counts += rng.choice(_STICKINESS) * np.eye(_PARTS)
    counts *= np.append(graph.counts, 1)[:, None, None] / counts.sum(axis=(1, 2), keepdims=True)
    rows = np.append(graph.rows, len(graph.tries))
    probs, forward = np.empty_like(counts), np.ones((len(graph.path), _PARTS))
    for _ in range(_EM_PASSES):
        _m_step(counts, rows, probs)
        _forward(probs, graph.taken, forward)
        _backward(probs, graph.taken, forward, counts)
    return graph.refined(_best_parts(probs, graph.taken, forward))


# With the clone at each step held fixed, EM over its parts is dense and tiny. The tables are
# [edge, from part, to part], and the messages are rescaled only before they would underflow.


@lean_kernel(fastmath=True)
def _forward(probs: Floats, taken: Ints, forward: Floats) -> None:
    for step, edge in enumerate(taken):
        total = 0.0
        for j in range(_PARTS):
            weight = 0.0
            for i in range(_PARTS):
                weight += forward[step, i] * probs[edge, i, j]
            forward[step + 1, j] = weight
            total += weight
        if total < _TINY:
            for j in range(_PARTS):
                forward[step + 1, j] /= _TINY


@kernel(fastmath=True)
def _backward(probs: Floats, taken: Ints, forward: Floats, counts: Floats) -> None:
    later, earlier = np.ones(_PARTS), np.ones(_PARTS)
    for step in range(len(taken) - 1, -1, -1):
        edge, total, size = taken[step], 0.0, 0.0
        for i in range(_PARTS):
            weight = 0.0
            for j in range(_PARTS):
                weight += probs[edge, i, j] * later[j]
            earlier[i] = weight
            total += forward[step, i] * weight
            size += weight
        for i in range(_PARTS):
            share = forward[step, i] / total
            for j in range(_PARTS):
                counts[edge, i, j] += share * probs[edge, i, j] * later[j]
        for i in range(_PARTS):
            later[i] = earlier[i]
        if size < _TINY:
            for i in range(_PARTS):
                later[i] /= _TINY


@kernel
def _best_parts(probs: Floats, taken: Ints, forward: Floats) -> Ints:
    """Trace back from the last step, choosing the part that most likely led to the next one."""
    parts = np.zeros(len(forward), np.int64)
    for step in range(len(taken), -1, -1):
        best = 0.0
        for i in range(_PARTS):
            weight = forward[step, i]
            if step < len(taken):
                weight *= probs[taken[step], i, parts[step + 1]]
            if weight > best:
                best, parts[step] = weight, i
    return parts


@kernel
def _m_step(counts: Floats, rows: Ints, probs: Floats) -> None:
    """Normalize the counts and clear them. Shrinking small counts makes the assignments sharper."""
    totals = np.zeros((rows[-1] + 1, _PARTS))
    for edge in range(len(rows)):
        for i in range(_PARTS):
            for j in range(_PARTS):
                count = counts[edge, i, j]
                probs[edge, i, j] = count * count / (count + 0.5) + 1e-3
                totals[rows[edge], i] += count + 1e-2
                counts[edge, i, j] = 0
    for edge in range(len(rows)):
        for i in range(_PARTS):
            for j in range(_PARTS):
                probs[edge, i, j] /= totals[rows[edge], i]


_TREE_ALPHA = 0.01
"""The tree's concentration. It is low, so that an action with two outcomes counts against a fold.
"""
_MAX_NODES = 120
_NONE = np.int64(-1)  # For plain ints, numba would compile a function for each.
_KEY, _ACTION, _COUNT, _TARGET, _SIBLING, _CHILD, _HOME, _NUMBER = np.arange(8)
"""The columns of `_Tree.nodes`. A row holds an edge and the node that it first led to.

_NUMBER is 0 until the node is promoted, and then counts from 1. The graph's clones have none.
"""


class _Tree(NamedTuple):
    nodes: Ints
    """The graph's own clones come first. An edge that leaves the region leads to one of them."""
    surprisals: Floats
    """For each edge, the evidence that two nodes are the same if both have it."""
    edge_scores: Floats
    row_scores: Floats
    rows: Floats
    """Scratch space for each action: its tries at two nodes, and the gain from pooling them."""
    pairs: Ints
    undo_log: Ints
    """The row, column and old value of each change made by a fold. `[0, 0]` holds their number."""


def rebuild_region(graph: Graph, region: NDArray[np.bool_], tolerance: float) -> Graph:
    """Split the clones of a region according to the tree nodes that their visits reach.

    Args:
        graph: The current graph.
        region: Which clones to rebuild, shape (clones,).
        tolerance: A fold is abandoned once the evidence against it exceeds this many nats.

    Returns:
        The new graph.
    """
    actions, inside = graph.data.spec.actions, region[graph.path]
    steps = np.flatnonzero(inside[1:] | (inside[:-1] & graph.moved)) + 1
    clones, before = graph.path[steps], graph.path[steps - 1]
    moves = np.maximum(graph.data.actions[steps], 0)
    outcomes = np.where(region, graph.size + graph.emits, np.arange(graph.size))
    keys = outcomes[clones] * actions + moves
    sources = np.where(inside[steps - 1], _NONE, before)
    targets = np.where(inside[steps], _NONE, clones)
    visits = np.column_stack([keys, moves, sources, targets, graph.emits[clones]])
    # A shared outcome is stronger evidence the rarer it is after that symbol.
    kinds = graph.emits[graph.sources] * actions + graph.moves
    weights = graph.counts * region[graph.sources] + 1e-9
    _, same = np.unique(kinds * 2 * graph.size + outcomes[graph.targets], return_inverse=True)
    shares = np.bincount(same, weights)[same] / np.bincount(kinds, weights)[kinds]
    surprisals = -np.log(np.append(shares, 1) * _TREE_ALPHA)[graph.taken[steps - 1]]

    size = graph.size + len(steps)
    tree = _Tree(
        np.full((size, 8), _NONE),
        np.concatenate([np.zeros(graph.size), surprisals]),
        *score_tables(_TREE_ALPHA, len(graph.path)),
        np.zeros((actions, 3)),
        np.empty((size, 2), np.int64),
        np.zeros((2 * size, 3), np.int64),
    )
    _build_tree(tree.nodes, visits)
    _merge_or_promote(tree, np.arange(graph.size + _MAX_NODES), tolerance)
    parts = np.zeros_like(graph.path)
    parts[steps] = np.maximum(tree.nodes[_replay(tree.nodes, visits), _NUMBER], 0)
    return graph.refined(parts)


@inner_kernel
def _edge(nodes: Ints, node: int, key: int) -> int:
    edge = nodes[node, _CHILD]
    while edge != _NONE and nodes[edge, _KEY] != key:
        edge = nodes[edge, _SIBLING]
    return edge


@inner_kernel
def _change(tree: _Tree, row: int, field: int, value: int) -> None:
    undo_log = tree.undo_log
    undo_log[0, 0] += 1
    entry = undo_log[0, 0]
    undo_log[entry, 0], undo_log[entry, 1], undo_log[entry, 2] = row, field, tree.nodes[row, field]
    tree.nodes[row, field] = value


@inner_kernel
def _fold(tree: _Tree, into: int, node: int, tolerance: float) -> float:
    """Fold a node and all below it into another. Returns the evidence that they are the same."""
    nodes, surprisals, edge_scores, scores, rows, pairs, undo_log = tree
    undo_log[0, 0] = 0
    _change(tree, node, _TARGET, into)
    pairs[0, 0], pairs[0, 1] = into, node
    read, queued, evidence, against = 0, 1, 0.0, 0.0
    while read < queued:
        into, node = pairs[read, 0], pairs[read, 1]
        read += 1
        edge = nodes[into, _CHILD]
        while edge != _NONE:
            rows[nodes[edge, _ACTION], 0] += nodes[edge, _COUNT]
            edge = nodes[edge, _SIBLING]
        edge = nodes[node, _CHILD]
        while edge != _NONE:
            action, theirs = nodes[edge, _ACTION], nodes[edge, _COUNT]
            sibling = nodes[edge, _SIBLING]
            rows[action, 1] += theirs
            twin = _edge(nodes, into, nodes[edge, _KEY])
            if twin == _NONE:
                _change(tree, edge, _SIBLING, nodes[into, _CHILD])
                _change(tree, into, _CHILD, edge)
            else:
                ours = nodes[twin, _COUNT]
                pooled = edge_scores[ours + theirs] - edge_scores[ours] - edge_scores[theirs]
                rows[action, 2] += pooled + surprisals[edge]
                _change(tree, twin, _COUNT, ours + theirs)
                pairs[queued, 0], pairs[queued, 1] = nodes[twin, _TARGET], edge
                queued += 1
            edge = sibling
        for action in range(len(rows)):
            ours, theirs = int(rows[action, 0]), int(rows[action, 1])
            gain = rows[action, 2] + scores[ours + theirs] - scores[ours] - scores[theirs]
            rows[action, 0] = rows[action, 1] = rows[action, 2] = 0
            evidence += gain
            if gain < -1:
                against -= gain
        if against > tolerance:
            return -np.inf
    return evidence


@lean_kernel
def _build_tree(nodes: Ints, visits: Ints) -> None:
    """Insert the visits. Each has a key, an action, an outside source and target, and a symbol."""
    clones = len(nodes) - len(visits)
    node = _NONE
    for visit in range(len(visits)):
        key, action, source = visits[visit, 0], visits[visit, 1], visits[visit, 2]
        target, emission = visits[visit, 3], visits[visit, 4]
        node = node if source == _NONE else source
        edge = _edge(nodes, node, key)
        if edge == _NONE:
            edge = clones + visit
            nodes[edge, _KEY], nodes[edge, _ACTION], nodes[edge, _COUNT] = key, action, 0
            nodes[edge, _TARGET], nodes[edge, _HOME] = edge if target == _NONE else target, emission
            nodes[edge, _SIBLING], nodes[node, _CHILD] = nodes[node, _CHILD], edge
            nodes[edge, _NUMBER] = 0
        nodes[edge, _COUNT] += 1
        node = edge


@lean_kernel
def _merge_or_promote(tree: _Tree, promoted: Ints, tolerance: float) -> None:
    """Fold or promote nodes until `promoted`, which starts with the graph's clones, is full."""
    nodes, undo_log = tree.nodes, tree.undo_log
    clones = count = len(promoted) - _MAX_NODES
    while count < len(promoted):
        node, busiest = _NONE, 0
        for parent in promoted[:count]:
            edge = nodes[parent, _CHILD]
            while edge != _NONE:
                if nodes[edge, _COUNT] > busiest and nodes[nodes[edge, _TARGET], _NUMBER] == 0:
                    node, busiest = edge, nodes[edge, _COUNT]
                edge = nodes[edge, _SIBLING]
        if node == _NONE:
            break
        partner, best = _NONE, -1.0
        for other in promoted[clones:count]:
            if nodes[other, _HOME] == nodes[node, _HOME]:
                evidence = _fold(tree, other, node, tolerance)
                if evidence > best:
                    partner, best = other, evidence
                for entry in range(undo_log[0, 0], 0, -1):
                    nodes[undo_log[entry, 0], undo_log[entry, 1]] = undo_log[entry, 2]
        if partner == _NONE:
            promoted[count], nodes[node, _NUMBER] = node, count - clones + 1
            count += 1
        else:
            _fold(tree, partner, node, tolerance)


@kernel
def _replay(nodes: Ints, visits: Ints) -> Ints:
    """Return the node that each visit reaches after the folds."""
    reached = np.empty(len(visits), np.int64)
    for visit in range(len(visits)):
        key, source = visits[visit, 0], visits[visit, 2]
        node = reached[visit - 1] if source == _NONE else source
        reached[visit] = nodes[_edge(nodes, node, key), _TARGET]
    return reached
