"""Merge clones of the same symbol where that raises the graph's score.

Two copies of a place lead to two copies of the next place, so one merge alone rarely helps. A trial
therefore *folds*: it also merges the pair's successors, and theirs, and keeps the best prefix of
that list of merges.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.checks import Floats, Ints
from measures.jit import inner_kernel, lean_kernel

from .graph import Graph, score_tables

_CONFLICT = 8.0
"""Two clones conflict if their next symbols give this many nats of evidence that they differ."""
_MAX_CONFLICTS = 5
_SWEEPS = 2
_LINKS_PER_STEP = 50
_IN, _OUT, _SYMBOL = np.arange(3)  # For plain ints, numba would compile a function for each.
_JOIN, _UNDO = np.array([1, -1])


class _CloneGroups(NamedTuple):
    """Groups of clones that can be joined and separated again, and the counts that score them."""

    leaders: Ints
    ring: Ints
    """The next member of each clone's group, as a circular list."""
    emits: Ints
    tries: Ints
    """The count of each action in each group, indexed by [leader, action]."""
    first_link: Ints
    """Where each clone's links start, indexed by [_IN or _OUT, clone]."""
    links: Ints
    """[_IN or _OUT, link]: the clone at the other end, the action and the count."""
    tally: Ints
    """Zeroed scratch counts, indexed by [which of two groups, clone or symbol, action]."""
    edge_scores: Floats
    row_scores: Floats
    savings: Floats
    """The score saved by removing an edge into each clone. The last is for an edge to a symbol."""
    work: Ints
    """One element: the number of links visited so far."""


def merge(graph: Graph, before: Graph | None = None) -> tuple[Graph, float]:
    """Make all merges that raise the score.

    Args:
        graph: The graph to simplify.
        before: An earlier graph. Pairs of clones that are both unchanged since then are skipped.

    Returns:
        The new graph, and the work done.
    """
    changed = np.ones(graph.size, dtype=np.bool_)
    if before is not None:
        was = np.zeros(graph.size, dtype=np.int64)
        was[graph.path] = before.path
        changed = (graph.visits > 0) & (graph.visits != before.visits[was])
    actions, alpha = graph.data.spec.actions, graph.alpha
    inward = np.argsort(graph.targets, kind="stable")
    ends = graph.targets[inward], graph.sources
    incoming = np.column_stack([graph.sources, graph.moves, graph.counts])[inward]
    outgoing = np.column_stack([graph.targets, graph.moves, graph.counts])
    groups = _CloneGroups(
        np.arange(graph.size),
        np.arange(graph.size),
        graph.emits,
        graph.tries.reshape(-1, actions).copy(),
        np.array([np.searchsorted(end, np.arange(graph.size + 1)) for end in ends]),
        np.array([incoming, outgoing]),
        np.zeros((2, graph.size, actions), dtype=np.int64),
        *score_tables(alpha, len(graph.path)),
        np.append(np.log(graph.clones[graph.emits]) + 0.2, 1) - np.log(alpha),
        np.zeros(1, dtype=np.int64),
    )
    order = np.lexsort((-graph.visits, graph.emits))
    _merge_all(groups, order, changed, np.empty((len(graph.tries) + 1, 2), np.int64))
    work = groups.work[0] / _LINKS_PER_STEP
    return graph.with_path(groups.leaders[graph.path]), work


@inner_kernel
def _pooling_gain(groups: _CloneGroups, one: int, other: int, kind: int) -> float:
    """The gain from pooling two groups' edges in, edges out, or edges out by symbol alone."""
    leaders, ring, emits, _, first_link, links, tally, scores, _, savings, work = groups
    way, gain = _IN if kind == _IN else _OUT, 0.0
    for sweep in range(4):  # Count the edges of both, then score and clear them.
        side = sweep % 2
        member = first = other if side else one
        while True:
            work[0] += 1 + first_link[way, member + 1] - first_link[way, member]
            for link in range(first_link[way, member], first_link[way, member + 1]):
                end, action = links[way, link, 0], links[way, link, 1]
                end = emits[end] if kind == _SYMBOL else leaders[end]
                if sweep < 2:
                    tally[side, end, action] += links[way, link, 2]
                    continue
                ours, theirs = tally[0, end, action], tally[1, end, action]
                if ours and theirs:
                    gain += scores[ours + theirs] - scores[ours] - scores[theirs]
                    gain += savings[(one, end, -1)[kind]]
                tally[0, end, action] = tally[1, end, action] = 0
            member = ring[member]
            if member == first:
                break
    return gain


@inner_kernel
def _likeliest(groups: _CloneGroups, leader: int, action: int) -> int:
    """Where a group's most used edge for this action leads, or -1."""
    member, most, target = leader, 0, -1
    while True:
        for link in range(groups.first_link[_OUT, member], groups.first_link[_OUT, member + 1]):
            if groups.links[_OUT, link, 1] == action and groups.links[_OUT, link, 2] > most:
                target, most = groups.links[_OUT, link, 0], groups.links[_OUT, link, 2]
        member = groups.ring[member]
        if member == leader:
            return target


@inner_kernel
def _set_leader(groups: _CloneGroups, first: int, leader: int) -> None:
    member = first
    while True:
        groups.leaders[member] = leader
        member = groups.ring[member]
        if member == first:
            return


@inner_kernel
def _splice(groups: _CloneGroups, one: int, other: int, sign: int) -> None:
    """Join two groups, or separate them again if `sign` is _UNDO."""
    groups.ring[one], groups.ring[other] = groups.ring[other], groups.ring[one]
    for action in range(groups.tries.shape[1]):
        groups.tries[one, action] += sign * groups.tries[other, action]


@inner_kernel
def _fold(groups: _CloneGroups, pairs: Ints, keep: np.bool_) -> float:
    """Return the best gain from folding `pairs[0]`. The merges are undone unless `keep`."""
    leaders, emits, tries, scores = (groups.leaders, groups.emits, groups.tries, groups.row_scores)
    read = joined = conflicts = best_joined = 0
    queued, gain, best = 1, 0.0, 0.0
    while read < queued and conflicts < _MAX_CONFLICTS:
        one, other = leaders[pairs[read, 0]], leaders[pairs[read, 1]]
        read += 1
        if one == other:
            continue
        rows = 0.0
        for action in range(tries.shape[1]):
            ours, theirs = tries[one, action], tries[other, action]
            rows += scores[ours + theirs] - scores[ours] - scores[theirs]
        alike = rows + _pooling_gain(groups, one, other, _SYMBOL) > -_CONFLICT
        inward = _pooling_gain(groups, one, other, _IN) if alike or not joined else 0.0
        if not alike and inward == 0:
            conflicts += 1
            continue
        for action in range(tries.shape[1] if alike else 0):
            ours, theirs = _likeliest(groups, one, action), _likeliest(groups, other, action)
            if min(ours, theirs) >= 0 and emits[ours] == emits[theirs]:
                pairs[queued, 0], pairs[queued, 1] = ours, theirs
                queued += 1
        gain += rows + inward
        _set_leader(groups, other, one)
        gain += _pooling_gain(groups, one, other, _OUT)
        _splice(groups, one, other, _JOIN)
        pairs[joined, 0], pairs[joined, 1] = one, other
        joined += 1
        if gain > best:
            best, best_joined = gain, joined
    for undone in range(joined - 1, best_joined - 1 if keep else -1, -1):
        one, other = pairs[undone, 0], pairs[undone, 1]
        _splice(groups, one, other, _UNDO)
        _set_leader(groups, other, other)
    return best


@lean_kernel
def _merge_all(groups: _CloneGroups, order: Ints, changed: NDArray[np.bool_], pairs: Ints) -> None:
    """Merge each clone with its best partner among the more visited clones of its symbol."""
    leaders, emits = groups.leaders, groups.emits
    for _ in range(_SWEEPS):
        merged = False
        for place, clone in enumerate(order):
            best, partner = 0.0, -1
            for earlier in range(place - 1, -1, -1):
                other = order[earlier]
                if leaders[clone] != clone or emits[other] != emits[clone]:
                    break
                if leaders[other] == other and (changed[clone] or changed[other]):
                    pairs[0, 0], pairs[0, 1] = other, clone
                    gain = _fold(groups, pairs, np.False_)
                    if gain > best:
                        best, partner = gain, other
            if partner >= 0:
                pairs[0, 0], pairs[0, 1] = partner, clone
                _fold(groups, pairs, np.True_)
                merged = changed[partner] = True
        if not merged:
            return
