"""The oracle sweep: every action in every reachable state, with each outcome's exact chance.

A *belief* is a sparse matrix with a row for each history. It holds the weight with which the
history ends in each group of states, so one more action is one matrix product. States are grouped
when the actions that remain cannot tell them apart, which makes a large maze nearly as cheap as the
few patterns that it repeats.
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .truth import Truth, check_depth, check_size
from .world import World

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

MAX_PATHS = 10**11
_WEIGHTS_AT_ONCE = 4_000_000


class _Level(NamedTuple):
    """The groups of states with some number of actions still to come."""

    members: np.ndarray
    """One state of each group."""
    onward: "csr_array | None"
    """From each group to each (action, group of the level below), with that outcome's chance."""


def sweep_world(world: World, memory: int = 0, horizon: int = 1) -> Truth:
    """The true distributions of any world whose tables are known."""
    check_depth(memory, horizon)
    memory, horizon = int(memory), int(horizon)
    sights = np.count_nonzero(np.bincount(world.observations[world.reachable]))
    check_size(world.sensors, world.actions, memory, horizon, int(sights) * world.actions**memory)
    if len(world.reachable) * world.actions ** (memory + horizon) > MAX_PATHS:
        raise ValueError(
            f"memory {memory} with horizon {horizon} has more than {MAX_PATHS:,} paths to follow "
            f"in {world.name}; lower the memory or the horizon"
        )
    parts = list(_Sweeper(world, memory, horizon).parts())
    if not parts:
        raise ValueError(f"no episode of {world.name} outlasts memory {memory}")
    codes, sums = (np.concatenate(column) for column in zip(*parts, strict=True))
    for distribution in np.split(sums, np.cumsum(world.sensors)[:-1], axis=2):
        distribution /= distribution.sum(axis=2, keepdims=True)
    return Truth(world.sensors, world.actions, memory, horizon, codes, sums)


class _Sweeper:
    def __init__(self, world: World, memory: int, horizon: int) -> None:
        self.world, self.memory, self.horizon = world, memory, horizon
        self.sights, self.found = math.prod(world.sensors), 0
        self.levels = _levels(world, memory + horizon)
        readings = np.stack(np.unravel_index(np.arange(self.sights), world.sensors), axis=1)
        columns = readings + np.cumsum([0, *world.sensors[:-1]])
        self.readings = _rows_of(columns, 1.0, sum(world.sensors))
        self.sight_of = [
            _rows_of(world.observations[level.members, None], 1.0, self.sights)
            for level in self.levels[:horizon]
        ]

    def parts(self) -> Iterator[tuple[Ints, Floats]]:
        """Contexts in order, some at a time, with their unnormalised rows."""
        depth, poses = self.memory + self.horizon, len(self.world.reachable)
        everywhere = np.zeros(poses, np.int32), np.arange(poses, dtype=np.int32), np.ones(poses)
        return self._follow(*self._look(np.zeros(1, np.int64), *everywhere, depth), depth)

    def _follow(
        self, codes: Ints, belief: "csr_array", depth: int
    ) -> Iterator[tuple[Ints, Floats]]:
        actions = self.world.actions
        if not len(codes):
            return
        if belief.nnz > _WEIGHTS_AT_ONCE // actions ** (self.horizon > 1) and len(codes) > 1:
            for half in (slice(len(codes) // 2), slice(len(codes) // 2, None)):
                yield from self._follow(codes[half], belief[half], depth)
        elif depth > self.horizon:
            moved = self._act(belief, depth).tocoo()
            codes = (codes[:, None] * actions + np.arange(actions)).ravel()
            looked = self._look(codes, moved.row, moved.col, moved.data, depth - 1)
            del moved
            yield from self._follow(*looked, depth - 1)
        else:
            self.found += len(codes)
            check_size(self.world.sensors, actions, self.memory, self.horizon, self.found)
            by_length = []
            for left in reversed(range(self.horizon)):
                belief = self._act(belief, left + 1).tocsr()
                seen = (belief @ self.sight_of[left] @ self.readings).toarray()
                by_length.append(seen.reshape(len(codes), -1, seen.shape[1]))
            yield codes, np.concatenate(by_length, axis=1)

    def _act(self, belief: "csr_array", depth: int) -> "csr_array":
        """Each history extended by each action."""
        moved = belief @ self.levels[depth].onward
        return moved.reshape(-1, len(self.levels[depth - 1].members))

    def _look(
        self, codes: Ints, rows: np.ndarray, groups: np.ndarray, weights: Floats, depth: int
    ) -> tuple[Ints, "csr_array"]:
        """Each history extended by what is seen where it ends, unless the episode ends there."""
        from scipy.sparse import csr_array

        members = self.levels[depth].members
        if self.world.terminal.any():
            alive = ~self.world.terminal[members[groups]]
            rows, groups, weights = rows[alive], groups[alive], weights[alive]
        extended = rows.astype(np.int64) * self.sights + self.world.observations[members][groups]
        met = np.bincount(extended) > 0
        kept = np.flatnonzero(met)
        rows = (np.cumsum(met, dtype=np.int32) - 1)[extended]
        belief = csr_array((weights, (rows, groups)), (len(kept), len(members)))
        return codes[kept // self.sights] * self.sights + kept % self.sights, belief


def _levels(world: World, depth: int) -> list[_Level]:
    """From no action to come, where only the sight matters, up to the reachable states."""
    sight = world.observations * 2 + world.terminal
    members = np.full(sight.max() + 1, -1)
    members[sight] = np.arange(len(sight))
    groups = (np.cumsum(members >= 0, dtype=np.int32) - 1)[sight]
    levels = [_Level(members[members >= 0], None)]
    for level in range(1, depth + 1):
        below, count = groups, len(levels[-1].members)
        if level == depth:
            members = world.reachable
        elif len(world.chances) > 1:
            members = groups = np.arange(len(sight), dtype=np.int32)
        else:
            signature = _hashed(sight, below, world.moves)
            _, members, inverse = np.unique(signature, return_index=True, return_inverse=True)
            groups = inverse.astype(np.int32)
        targets = below[world.moves[members]]
        targets += count * np.arange(world.actions, dtype=np.int32)[:, None]
        chances = world.chances[members] if len(world.chances) > 1 else world.chances
        levels.append(_Level(members, _rows_of(targets, chances, world.actions * count)))
    return levels


def _hashed(sight: np.ndarray, groups: np.ndarray, moves: np.ndarray) -> NDArray[np.uint64]:
    """64 bits for each state, of what it shows and of the groups that its moves lead to."""
    mixed = sight.astype(np.uint64) + np.uint64(1)
    for targets in moves.reshape(len(sight), -1).T:
        mixed *= np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
        mixed += groups[targets].astype(np.uint64)
    return mixed


def _rows_of(columns: np.ndarray, values: float | Floats, width: int) -> "csr_array":
    """A sparse matrix whose row `i` has `values[i]` at `columns[i]`."""
    from scipy.sparse import csr_array  # Not at the top: `import mazeworld` is to stay quick.

    starts = np.arange(0, columns.size + 1, columns[0].size, dtype=columns.dtype)
    data = np.broadcast_to(values, columns.shape).ravel()
    return csr_array((data, columns.ravel(), starts), (len(columns), width))
