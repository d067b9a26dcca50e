"""The oracle sweep: every action in every reachable state, with each outcome's exact chance.

A *belief* is a sparse matrix with a row for each history and a column for each state. It holds the
weight with which the history ends in the state, so one more action is one matrix product.
"""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .catalog import MazeSource, load_maze
from .rules import maze_world
from .truth import Truth, check_depth, check_size
from .world import World

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

MAX_PATHS = 10**10
_PATHS_AT_ONCE = 5_000_000


def sweep(maze: MazeSource, memory: int = 0, horizon: int = 1, slip: float = 0.0) -> Truth:
    """The true distributions of a maze, with every reachable pose weighted equally."""
    return sweep_world(maze_world(load_maze(maze), slip), memory, horizon)


def sweep_world(world: World, memory: int = 0, horizon: int = 1) -> Truth:
    """The true distributions of any world whose tables are known."""
    check_depth(memory, horizon)
    memory, horizon = int(memory), int(horizon)
    sights = np.count_nonzero(np.bincount(world.observations[world.reachable]))
    check_size(world.sensors, world.actions, memory, horizon, int(sights) * world.actions**memory)
    states, weights = _distinct_states(world, memory + horizon)
    if len(states) * world.actions ** (memory + horizon) > MAX_PATHS:
        raise ValueError(
            f"memory {memory} with horizon {horizon} has more than {MAX_PATHS:,} paths to follow "
            f"in {world.name}; lower the memory or the horizon"
        )
    sweeper = _Sweeper(world, memory, horizon)
    branches = (world.actions * world.moves.shape[2]) ** (memory + horizon - 1)
    at_once = max(_PATHS_AT_ONCE // branches, 1024)
    codes, sums = sweeper.sums(states[:at_once], weights[:at_once])
    for start in range(at_once, len(states), at_once):
        part = slice(start, start + at_once)
        codes, sums = sweeper.merge((codes, sums), sweeper.sums(states[part], weights[part]))
    for distribution in np.split(sums, np.cumsum(world.sensors)[:-1], axis=2):
        distribution /= distribution.sum(axis=2, keepdims=True)
    return Truth(world.sensors, world.actions, memory, horizon, codes, sums)


class _Sweeper:
    """Sums the outcomes of all plans over the histories that begin in some states."""

    def __init__(self, world: World, memory: int, horizon: int) -> None:
        self.world, self.memory, self.horizon = world, memory, horizon
        self.sights, self.states = math.prod(world.sensors), len(world.moves)
        self.sight_after = self._outcomes(world.observations[world.moves], self.sights)
        if memory + horizon > 1:
            self.state_after = self._outcomes(world.moves, self.states)
        readings = np.stack(np.unravel_index(np.arange(self.sights), world.sensors), axis=1)
        columns = (readings + np.cumsum([0, *world.sensors[:-1]])).ravel()
        starts = np.arange(0, columns.size + 1, len(world.sensors))
        self.readings = _sparse((np.ones(columns.size), columns, starts))

    def sums(self, states: NDArray[np.integer], weights: Floats) -> tuple[Ints, Floats]:
        """The contexts that are met, and their unnormalised rows."""
        actions = self.world.actions
        codes = np.zeros(1, dtype=np.int64)
        codes, belief = self._split_by_sight(codes, np.zeros_like(states), states, weights)
        for _ in range(self.memory):
            moved = (belief @ self.state_after).reshape(-1, self.states).tocoo()
            alive = ~self.world.terminal[moved.col]
            codes = (codes[:, None] * actions + np.arange(actions)).ravel()
            codes, belief = self._split_by_sight(
                codes, moved.row[alive], moved.col[alive], moved.data[alive]
            )
        if not len(codes):
            raise ValueError(f"no episode of {self.world.name} outlasts memory {self.memory}")
        by_length = []
        for length in range(1, self.horizon + 1):
            seen = (belief @ self.sight_after).reshape(-1, self.sights) @ self.readings
            by_length.append(seen.toarray().reshape(len(codes), actions**length, -1))
            if length < self.horizon:
                belief = (belief @ self.state_after).reshape(-1, self.states).tocsr()
        return codes, np.concatenate(by_length, axis=1)

    def merge(self, old: tuple[Ints, Floats], new: tuple[Ints, Floats]) -> tuple[Ints, Floats]:
        codes, sums = np.union1d(old[0], new[0]), old[1]
        if len(codes) > len(sums):
            self._check(len(codes))
            sums = np.zeros((len(codes), *sums.shape[1:]))
            sums[np.searchsorted(codes, old[0])] = old[1]
        sums[np.searchsorted(codes, new[0])] += new[1]
        return codes, sums

    def _outcomes(self, targets: NDArray[np.int32], count: int) -> "csr_array":
        """From each state to each (action, target), with that outcome's chance."""
        actions = self.world.actions
        index: type[np.integer] = (
            np.int32 if max(targets.size, actions * count) < 2**31 else np.int64
        )
        columns = targets + count * np.arange(actions, dtype=index)[:, None]
        chances = np.broadcast_to(self.world.chances, targets.shape)
        starts = np.arange(0, targets.size + 1, targets[0].size, dtype=index)
        return _sparse((chances.ravel(), columns.ravel(), starts), (self.states, actions * count))

    def _split_by_sight(
        self, codes: Ints, rows: np.ndarray, states: np.ndarray, weights: Floats
    ) -> tuple[Ints, "csr_array"]:
        """Extend each history by what is seen in the state where it ends."""
        extended = rows.astype(np.int64) * self.sights + self.world.observations[states]
        met = np.bincount(extended) > 0
        kept = np.flatnonzero(met)
        self._check(len(kept))
        rows = (np.cumsum(met, dtype=states.dtype) - 1)[extended]
        belief = _sparse((weights, (rows, states)), (len(kept), self.states))
        return codes[kept // self.sights] * self.sights + kept % self.sights, belief

    def _check(self, contexts: int) -> None:
        check_size(self.world.sensors, self.world.actions, self.memory, self.horizon, contexts)


def _sparse(*parts: tuple) -> "csr_array":
    from scipy.sparse import csr_array  # Not at the top: `import mazeworld` is to stay quick.

    return csr_array(*parts)


def _distinct_states(world: World, depth: int) -> tuple[NDArray[np.int32], Floats]:
    """One state for each group that no `depth` actions can tell apart, and each group's size.

    Large mazes repeat themselves, so this saves most of a deep sweep. Groups are found by a 64-bit
    hash of all that can be seen within `depth` actions.
    """
    states = world.reachable
    if depth < 3 or len(world.chances) > 1:
        return states, np.ones(len(states))
    sight = world.observations.astype(np.uint64) * np.uint64(2) + world.terminal
    signature = sight
    for _ in range(depth):
        mixed = sight.copy()
        for targets in world.moves.reshape(len(sight), -1).T:
            mixed *= np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
            mixed += signature[targets]
        mixed *= np.uint64(0xBF58476D1CE4E5B9)
        signature = mixed ^ (mixed >> np.uint64(32))
    _, first, sizes = np.unique(signature[states], return_index=True, return_counts=True)
    order = np.argsort(first)
    return states[first[order]], sizes[order].astype(np.float64)
