"""Groups the states of a finite world that a given number of actions cannot tell apart.

A large maze repeats a few local patterns, so the oracle and the Bayes filter compute their
forecasts once for each group. This module uses no numba, so that a sweep starts quickly.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from .checks import Floats

_BATCH_SIZE = 2**18  # States are read in batches, so that large worlds need little extra memory.


class Partition(NamedTuple):
    """States sorted into groups, which are numbered from 0."""

    groups: np.ndarray
    """Shape (states,): the group of each state."""
    members: np.ndarray
    """Shape (groups,): one state of each group."""
    sizes: Floats
    """Shape (groups,): how many states each group has."""


def refine(
    moves: np.ndarray,
    probabilities: Floats,
    label_of: Callable[[np.ndarray], np.ndarray],
    group_of: Callable[[np.ndarray], np.ndarray],
    chosen: np.ndarray | None = None,
) -> Partition:
    """Group the states that have the same label, and whose moves lead to the same earlier groups.

    States are compared by a 64-bit hash of those numbers.

    Args:
        moves: Shape (states, actions, outcomes): the next states.
        probabilities: The probability of each outcome, with a first axis of length 1 if all
            states share them. Otherwise each state gets a group of its own.
        label_of: Maps an array of states to what they show, as integers.
        group_of: Maps an array of states to their groups in the earlier partition.
        chosen: Group only these states, and leave `groups` empty. By default, group all.

    Returns:
        The partition that looks one action further ahead than the earlier one.
    """
    if len(probabilities) > 1:
        members = np.arange(len(moves), dtype=np.int32) if chosen is None else chosen
        return Partition(members if chosen is None else members[:0], members, np.ones(len(members)))
    groups = np.empty(len(moves) if chosen is None else 0, np.int32)
    members, sizes = np.empty(0, np.int32), np.empty(0)
    # The hashes met so far, sorted, and their groups. The last entry stops every search.
    known, known_groups = np.array([2**64 - 1], np.uint64), np.array([-1], np.int32)
    for states in state_batches(len(moves), chosen):
        hashes = _hashes(label_of(states), group_of(moves.take(states, axis=0)))
        ordered = np.sort(hashes)
        distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
        if len(new := distinct[known[known.searchsorted(distinct)] != distinct]):
            new_groups = np.arange(len(members), len(members) + len(new), dtype=np.int32)
            members, sizes = np.append(members, new_groups), np.append(sizes, np.zeros(len(new)))
            order = (known := np.append(known, new)).argsort(kind="stable")
            known, known_groups = known[order], np.append(known_groups, new_groups)[order]
        found = known_groups.take(known.searchsorted(hashes))
        members.put(found, states)
        sizes += np.bincount(found, minlength=len(sizes))
        if chosen is None:
            groups[states[0] : states[-1] + 1] = found
    return Partition(groups, members, sizes)


def state_batches(count: int, chosen: np.ndarray | None = None) -> Iterator[np.ndarray]:
    """Yield the `chosen` states, or else all `count` states, in batches."""
    count = count if chosen is None else len(chosen)
    for first in range(0, count, _BATCH_SIZE):
        last = min(first + _BATCH_SIZE, count)
        yield np.arange(first, last, dtype=np.int32) if chosen is None else chosen[first:last]


def _hashes(labels: np.ndarray, next_groups: np.ndarray) -> np.ndarray:
    hashes = labels.astype(np.uint64) + np.uint64(1)
    for column in next_groups.reshape(len(labels), -1).T:
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
        hashes += column.astype(np.uint64)
    return hashes
