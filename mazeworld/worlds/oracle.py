"""The oracle sweep: every action in every reachable state, with each outcome's exact chance.

A *belief* is a sparse matrix with a row for each history. It holds the weight with which the
history ends in each group of states, so one more action is one matrix product.
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .groups import levels, rows_of
from .truth import Truth, check_depth, check_size
from .world import World

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

MAX_PATHS = 10**11
MAX_MISREADINGS = 10**10
_WEIGHTS_AT_ONCE = 4_000_000


def sweep_world(world: World, memory: int = 0, horizon: int = 1) -> Truth:
    """The true distributions of any world whose tables are known.

    Each context begins in a state from which it ends, with a step to spare, within the step limit.
    With `emissions`, the contexts are those that occur with no misreading, and their rows are exact
    under the noise.
    """
    check_depth(memory, horizon)
    memory, horizon = int(memory), int(horizon)
    if world.emissions is not None and len(world.emissions) != math.prod(world.sensors):
        raise ValueError(f"the states of {world.name} have no true readings to make a table of")
    origins = world.acted_from(after=memory)
    is_seen = np.zeros(math.prod(world.sensors), np.bool_)
    for some in np.array_split(origins, 1 + len(origins) // _WEIGHTS_AT_ONCE):
        is_seen[world.observations[some]] = True
    fewest = int(is_seen.sum()) * world.actions**memory
    check_size(world.sensors, world.actions, memory, horizon, fewest)
    if len(origins) * world.actions ** (memory + horizon) > MAX_PATHS:
        raise ValueError(
            f"memory {memory} with horizon {horizon} has more than {MAX_PATHS:,} paths to follow "
            f"in {world.name}; lower the memory or the horizon"
        )
    parts = list(_Sweeper(world, origins, memory, horizon).parts()) if len(origins) else []
    if not parts:
        raise ValueError(f"no episode of {world.name} outlasts memory {memory}")
    codes, sums = (np.concatenate(column) for column in zip(*parts, strict=True))
    if world.emissions is not None:
        codes, sums = _through_noise(world, memory, codes, sums)
    for distribution in np.split(sums, np.cumsum(world.sensors)[:-1], axis=2):
        distribution /= distribution.sum(axis=2, keepdims=True)
    return Truth(world.sensors, world.actions, memory, horizon, codes, sums)


class _Sweeper:
    def __init__(self, world: World, origins: np.ndarray, memory: int, horizon: int) -> None:
        self.world, self.memory, self.horizon = world, memory, horizon
        self.sights, self.found = math.prod(world.sensors), 0
        self.levels = levels(world, origins, memory + horizon)
        if world.emissions is None:
            self.readings = rows_of(_reading_columns(world.sensors), 1.0, sum(world.sensors))
        else:
            columns = np.indices(world.emissions.shape)[1]
            self.readings = rows_of(columns, world.emissions, sum(world.sensors))
        self.sight_of = [
            rows_of(world.observations[level.members, None], 1.0, self.sights)
            for level in self.levels[:horizon]
        ]

    def parts(self) -> Iterator[tuple[Ints, Floats]]:
        """Contexts in order, some at a time, with their unnormalised rows."""
        depth, sizes = self.memory + self.horizon, self.levels[-1].sizes
        everywhere = np.zeros(len(sizes), np.int32), np.arange(len(sizes), dtype=np.int32), sizes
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


def _through_noise(world: World, memory: int, codes: Ints, sums: Floats) -> tuple[Ints, Floats]:
    """Each context's rows as a mix of those of all true histories that may be misread as it."""
    assert world.emissions is not None
    sights = len(world.emissions)
    read_as = np.ones((sights, sights))  # [read, true]
    for column in _reading_columns(world.sensors).T:
        read_as *= world.emissions[:, column].T
    history = np.array(np.unravel_index(codes, (sights, world.actions) * memory + (sights,)))
    seen, acted = history[::2], world.actions ** np.arange(memory) @ history[1::2]
    order = acted.argsort(kind="stable")
    same_actions = np.split(order, np.flatnonzero(np.diff(acted[order])) + 1)
    if sum(len(alike) ** 2 for alike in same_actions) > MAX_MISREADINGS:
        raise ValueError(
            f"with sensor noise, memory {memory} has more than {MAX_MISREADINGS:,} ways to "
            f"mistake one context for another in {world.name}; lower the memory"
        )
    for alike in same_actions:
        true_rows = sums[alike].reshape(len(alike), -1)
        for some in np.array_split(alike, 1 + len(alike) ** 2 // _WEIGHTS_AT_ONCE):
            likelihoods = math.prod(read_as[step[some]][:, step[alike]] for step in seen)
            sums[some] = (likelihoods @ true_rows).reshape(len(some), *sums.shape[1:])
    possible = sums.any(axis=(1, 2))
    if not possible.any():
        raise ValueError(f"the sensors always misread, so no context of {world.name} is ever seen")
    return codes[possible], sums[possible]


def _reading_columns(sensors: tuple[int, ...]) -> Ints:
    """[sight, sensor]: the column of its reading, with the sensors side by side."""
    readings = np.stack(np.unravel_index(np.arange(math.prod(sensors)), sensors), axis=1)
    return readings + np.cumsum([0, *sensors[:-1]])
