"""Groups the states that some number of actions cannot tell apart.

That makes a large maze nearly as cheap to sweep as the few patterns that it repeats. States are
read some at a time, so that little is held beside the world's own tables.
"""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .world import World

if TYPE_CHECKING:
    from scipy.sparse import csr_array

States = NDArray[np.int32]
GroupOf = Callable[[np.ndarray], np.ndarray]

_STATES_AT_ONCE = 2**18


class Level(NamedTuple):
    """The groups of states with some number of actions still to come."""

    members: np.ndarray
    """One state of each group."""
    sizes: NDArray[np.float64]
    """How many states each group has."""
    onward: "csr_array | None"
    """From each group to each (action, group of the level below), with that outcome's chance."""


def levels(world: World, origins: States, depth: int) -> list[Level]:
    """From no action to come, where only the sight matters, up to the origins' `depth`."""
    example = np.full(2 * math.prod(world.sensors), -1)
    for states in _in_parts(world):
        example[_appearance(world, states)] = states
    numbers = np.cumsum(example >= 0, dtype=np.int32) - 1
    group_of: GroupOf = lambda states: numbers[_appearance(world, states)]  # noqa: E731
    found = [Level(example[example >= 0], np.empty(0), None)]
    for level in range(1, depth + 1):
        is_top = level == depth
        groups = np.empty(0 if is_top else len(world.observations), np.int32)
        sorter = _Sorter()
        for states in _in_parts(world, origins if is_top else None):
            sorted_into = sorter.add(states, _signatures(world, states, group_of))
            if not is_top:
                groups[states] = sorted_into
        members, below = sorter.members, len(found[-1].members)
        targets = group_of(world.moves[members])
        targets += below * np.arange(world.actions, dtype=np.int32)[:, None]
        chances = world.chances[members] if len(world.chances) > 1 else world.chances
        found.append(Level(members, sorter.sizes, rows_of(targets, chances, world.actions * below)))
        group_of = groups.take
    return found


def rows_of(columns: np.ndarray, values: float | np.ndarray, width: int) -> "csr_array":
    """A sparse matrix whose row `i` has `values[i]` at `columns[i]`."""
    from scipy.sparse import csr_array  # Not at the top: `import mazeworld` is to stay quick.

    starts = np.arange(0, columns.size + 1, columns[0].size, dtype=columns.dtype)
    data = np.broadcast_to(values, columns.shape).ravel()
    return csr_array((data, columns.ravel(), starts), (len(columns), width))


class _Sorter:
    """Numbers signatures as they come, and keeps one state and a count for each."""

    def __init__(self) -> None:
        self.members, self.sizes = np.empty(0, np.int32), np.empty(0)
        self._known = np.array([2**64 - 1], np.uint64)  # In order, with an end that stops a search.
        self._numbers = np.array([-1], np.int32)

    def add(self, states: States, signatures: NDArray[np.uint64]) -> NDArray[np.int32]:
        places = self._known.searchsorted(signatures)
        groups = self._numbers[places]
        is_new = self._known[places] != signatures
        if is_new.any():
            new, first, which = np.unique(signatures[is_new], True, True)
            numbers = len(self.members) + np.arange(len(new), dtype=np.int32)
            groups[is_new] = numbers[which]
            self.members = np.append(self.members, states[is_new][first])
            self.sizes = np.append(self.sizes, np.zeros(len(new)))
            self._known = np.insert(self._known, places[is_new][first], new)
            self._numbers = np.insert(self._numbers, places[is_new][first], numbers)
        self.sizes += np.bincount(groups, minlength=len(self.sizes))
        return groups


def _in_parts(world: World, chosen: States | None = None) -> Iterator[States]:
    """The chosen states, or else all of them."""
    count = len(world.observations if chosen is None else chosen)
    for first in range(0, count, _STATES_AT_ONCE):
        last = min(first + _STATES_AT_ONCE, count)
        yield np.arange(first, last, dtype=np.int32) if chosen is None else chosen[first:last]


def _appearance(world: World, states: np.ndarray) -> np.ndarray:
    return world.observations.take(states) * 2 + world.terminal.take(states)


def _signatures(world: World, states: States, group_of: GroupOf) -> NDArray[np.uint64]:
    """64 bits for each state, of what it shows and of the groups that its moves lead to."""
    if len(world.chances) > 1:  # Each state has chances of its own, so none is like another.
        return states.astype(np.uint64)
    mixed = _appearance(world, states).astype(np.uint64) + np.uint64(1)
    for targets in group_of(world.moves.take(states, axis=0)).reshape(len(states), -1).T:
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
        mixed += targets.astype(np.uint64)
    return mixed
