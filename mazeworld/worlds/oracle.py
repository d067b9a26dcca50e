"""The oracle: the true table of a world, from trying every plan in every reachable state.

The sweep extends all histories one action at a time. Its *belief* is a sparse matrix with a row for
each history, which holds the weight of ending in each group of equivalent states. One more action
is then one matrix product.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from measures.checks import Floats, Ints, whole_number
from measures.partition import refine, state_batches

from .world import World

if TYPE_CHECKING:
    from scipy.sparse import csr_array


MAX_PROBABILITIES = 50_000_000
MAX_MEMORY = 12
MAX_HORIZON = 24
MAX_PATHS = 10**11
MAX_MISREADINGS = 10**10
_WEIGHTS_PER_BATCH = 4_000_000

_Batch = tuple[Ints, Floats]
"""Context codes, and their unnormalised rows."""


@dataclass(frozen=True, eq=False)
class Truth:
    """For each context and plan, the distribution of each sensor's reading at the plan's end."""

    sensors: tuple[int, ...]
    actions: int
    memory: int
    horizon: int
    codes: Ints
    """Shape (contexts,): each row of `contexts` as one number, in increasing order."""
    probabilities: Floats
    """Shape (contexts, plans, sum(sensors)): the sensors' distributions side by side."""

    def __post_init__(self) -> None:
        self.probabilities.setflags(write=False)  # Runs in the same maze share one table.

    @property
    def contexts(self) -> Ints:
        """A row for each context: readings, action, readings and so on, oldest first."""
        radices = (*self.sensors, self.actions) * self.memory + self.sensors
        return np.stack(np.unravel_index(self.codes, radices), axis=1)

    @property
    def plans(self) -> list[tuple[int, ...]]:
        """Every sequence of 1 to `horizon` actions, by length and then in order."""
        lengths = range(1, self.horizon + 1)
        return [plan for n in lengths for plan in product(range(self.actions), repeat=n)]

    @property
    def table(self) -> Floats:
        """The probabilities with shape (contexts, plans, sensors, values)."""
        if len(set(self.sensors)) > 1:
            raise ValueError(f"sensors of unequal sizes {self.sensors} need `probabilities`")
        return self.probabilities.reshape(*self.probabilities.shape[:2], len(self.sensors), -1)


def count_plans(actions: int, horizon: int) -> int:
    """The number of sequences of 1 to `horizon` actions, with `actions` choices for each."""
    return sum(actions**length for length in range(1, horizon + 1))


def check_size(
    sensors: tuple[int, ...], actions: int, memory: int, horizon: int, contexts: int
) -> None:
    """Refuse a table that would not fit.

    `contexts` is a lower bound on its number of contexts. The other arguments are as in `Truth`.
    """
    size = contexts * count_plans(actions, horizon) * sum(sensors)
    what = f"memory {memory} with horizon {horizon} needs a table of at least"
    check_probabilities(size, what, "lower the memory or the horizon")
    if math.prod(sensors) ** (memory + 1) * actions**memory >= 2**62:
        raise ValueError(
            f"memory {memory} is past the limit for a table with these sensors; lower the memory"
        )


def check_probabilities(count: int, what: str, advice: str) -> None:
    """Refuse an array of `count` probabilities if it is too large. `what` begins the message."""
    if count > MAX_PROBABILITIES:
        raise ValueError(
            f"{what} {count:,} probabilities, and the limit is {MAX_PROBABILITIES:,}; {advice}"
        )


def check_depth(memory: int, horizon: int) -> None:
    """Refuse a memory or a horizon that makes no sense, or that no table could hold."""
    limits = (("memory", memory, 0, MAX_MEMORY), ("horizon", horizon, 1, MAX_HORIZON))
    for name, value, least, most in limits:
        if whole_number(value, name, least) > most:
            raise ValueError(f"{name} can be at most {most}, not {value}; lower the {name}")


def sweep_world(world: World, memory: int = 0, horizon: int = 1) -> Truth:
    """Compute the true distributions of a world whose tables are known.

    A context starts only in states that leave time for it, and one more step, before the step
    limit. With sensor noise, the contexts are those that occur with no misreading, and their rows
    are exact under the noise.

    Args:
        world: The world.
        memory: How many earlier (observation, action) pairs a context holds.
        horizon: Plans have 1 to this many actions.

    Returns:
        The table, with a row for each context and plan.
    """
    check_depth(memory, horizon)
    memory, horizon = int(memory), int(horizon)
    if world.emissions is not None and len(world.emissions) != math.prod(world.sensors):
        raise ValueError(f"the states of {world.name} have no true readings to make a table of")
    origins = world.acted_from(after=memory)
    is_seen = np.zeros(math.prod(world.sensors), np.bool_)
    for batch in np.array_split(origins, 1 + len(origins) // _WEIGHTS_PER_BATCH):
        is_seen[world.observations[batch]] = True
    fewest = int(is_seen.sum()) * world.actions**memory
    check_size(world.sensors, world.actions, memory, horizon, fewest)
    if len(origins) * world.actions ** (memory + horizon) > MAX_PATHS:
        raise ValueError(
            f"memory {memory} with horizon {horizon} has more than {MAX_PATHS:,} paths to follow "
            f"in {world.name}; lower the memory or the horizon"
        )
    batches = list(_Sweeper(world, origins, memory, horizon).batches()) if len(origins) else []
    if not batches:
        raise ValueError(f"no episode of {world.name} outlasts memory {memory}")
    codes, sums = (np.concatenate(column) for column in zip(*batches, strict=True))
    if world.emissions is not None:
        codes, sums = _with_sensor_noise(world, memory, codes, sums)
    for distribution in np.split(sums, np.cumsum(world.sensors)[:-1], axis=2):
        distribution /= distribution.sum(axis=2, keepdims=True)
    return Truth(world.sensors, world.actions, memory, horizon, codes, sums)


class _Sweeper:
    def __init__(self, world: World, origins: np.ndarray, memory: int, horizon: int) -> None:
        self.world, self.memory, self.horizon = world, memory, horizon
        self.observation_count, self.found = math.prod(world.sensors), 0
        self.levels = _levels(world, origins, memory + horizon)
        if world.emissions is None:
            self.readings = _sparse_rows(_reading_columns(world.sensors), 1.0, sum(world.sensors))
        else:
            columns = np.indices(world.emissions.shape)[1]
            self.readings = _sparse_rows(columns, world.emissions, sum(world.sensors))
        self.observation_of = [
            _sparse_rows(world.observations[level.members, None], 1.0, self.observation_count)
            for level in self.levels[:horizon]
        ]

    def batches(self) -> Iterator[_Batch]:
        """Yield batches of context codes, in order, with their unnormalised rows."""
        depth, sizes = self.memory + self.horizon, self.levels[-1].sizes
        everywhere = np.zeros(len(sizes), np.int32), np.arange(len(sizes), dtype=np.int32), sizes
        return self._extend(*self._observe(np.zeros(1, np.int64), *everywhere, depth), depth)

    def _extend(self, codes: Ints, belief: "csr_array", depth: int) -> Iterator[_Batch]:
        actions = self.world.actions
        if not len(codes):
            return
        if belief.nnz > _WEIGHTS_PER_BATCH // actions ** (self.horizon > 1) and len(codes) > 1:
            for half in (slice(len(codes) // 2), slice(len(codes) // 2, None)):
                yield from self._extend(codes[half], belief[half], depth)
        elif depth > self.horizon:
            moved = self._act(belief, depth).tocoo()
            codes = (codes[:, None] * actions + np.arange(actions)).ravel()
            observed = self._observe(codes, moved.row, moved.col, moved.data, depth - 1)
            del moved
            yield from self._extend(*observed, depth - 1)
        else:
            self.found += len(codes)
            check_size(self.world.sensors, actions, self.memory, self.horizon, self.found)
            by_length = []
            for left in reversed(range(self.horizon)):
                belief = self._act(belief, left + 1).tocsr()
                seen = (belief @ self.observation_of[left] @ self.readings).toarray()
                by_length.append(seen.reshape(len(codes), -1, seen.shape[1]))
            yield codes, np.concatenate(by_length, axis=1)

    def _act(self, belief: "csr_array", depth: int) -> "csr_array":
        """Extend each history by each action."""
        moved = belief @ self.levels[depth].transitions
        return moved.reshape(-1, len(self.levels[depth - 1].members))

    def _observe(
        self, codes: Ints, rows: np.ndarray, groups: np.ndarray, weights: Floats, depth: int
    ) -> tuple[Ints, "csr_array"]:
        """Extend each history by its next observation, dropping those whose episode has ended."""
        from scipy.sparse import csr_array

        members = self.levels[depth].members
        if self.world.terminal.any():
            alive = ~self.world.terminal[members[groups]]
            rows, groups, weights = rows[alive], groups[alive], weights[alive]
        count = self.observation_count
        extended = rows.astype(np.int64) * count + self.world.observations[members][groups]
        met = np.bincount(extended) > 0
        kept = np.flatnonzero(met)
        rows = (np.cumsum(met, dtype=np.int32) - 1)[extended]
        belief = csr_array((weights, (rows, groups)), (len(kept), len(members)))
        return codes[kept // count] * count + kept % count, belief


def _with_sensor_noise(world: World, memory: int, codes: Ints, sums: Floats) -> _Batch:
    """Make each context's rows a mixture over the true histories that can be misread as it."""
    assert world.emissions is not None
    count = len(world.emissions)
    confusion = np.ones((count, count))  # [read, true]
    for column in _reading_columns(world.sensors).T:
        confusion *= world.emissions[:, column].T
    history = np.array(np.unravel_index(codes, (count, world.actions) * memory + (count,)))
    seen, acted = history[::2], world.actions ** np.arange(memory) @ history[1::2]
    order = acted.argsort(kind="stable")
    same_actions = np.split(order, np.flatnonzero(np.diff(acted[order])) + 1)
    if sum(len(group) ** 2 for group in same_actions) > MAX_MISREADINGS:
        raise ValueError(
            f"with sensor noise, memory {memory} has more than {MAX_MISREADINGS:,} ways to "
            f"mistake one context for another in {world.name}; lower the memory"
        )
    for group in same_actions:
        true_rows = sums[group].reshape(len(group), -1)
        for batch in np.array_split(group, 1 + len(group) ** 2 // _WEIGHTS_PER_BATCH):
            likelihoods = math.prod(confusion[step[batch]][:, step[group]] for step in seen)
            sums[batch] = (likelihoods @ true_rows).reshape(len(batch), *sums.shape[1:])
    possible = sums.any(axis=(1, 2))
    if not possible.any():
        raise ValueError(f"the sensors always misread, so no context of {world.name} is ever seen")
    return codes[possible], sums[possible]


def _reading_columns(sensors: tuple[int, ...]) -> Ints:
    """Shape (observation ids, sensors): the column of each reading among sum(sensors) columns."""
    readings = np.stack(np.unravel_index(np.arange(math.prod(sensors)), sensors), axis=1)
    return readings + np.cumsum([0, *sensors[:-1]])


class _Level(NamedTuple):
    """The groups of states that cannot be told apart with a given number of actions left."""

    members: np.ndarray
    """One state of each group."""
    sizes: Floats
    """How many states each group has."""
    transitions: "csr_array | None"
    """The probability of going from each group to each (action, group of the level below)."""


def _levels(world: World, origins: np.ndarray, depth: int) -> list[_Level]:
    """Group the states for 0 to `depth` actions left. The last level holds only the origins."""

    def label_of(states: np.ndarray) -> np.ndarray:
        return world.observations.take(states) * 2 + world.terminal.take(states)

    example = np.full(2 * math.prod(world.sensors), -1)
    for states in state_batches(len(world.moves)):
        example[label_of(states)] = states
    label_groups = np.cumsum(example >= 0, dtype=np.int32) - 1
    group_of: Callable[..., np.ndarray] = lambda states: label_groups[label_of(states)]  # noqa: E731
    levels = [_Level(example[example >= 0], np.empty(0), None)]
    for chosen in [None] * (depth - 1) + [origins]:
        groups, members, sizes = refine(world.moves, world.chances, label_of, group_of, chosen)
        targets, below = group_of(world.moves[members]), len(levels[-1].members)
        targets += below * np.arange(world.actions, dtype=np.int32)[:, None]
        chances = world.chances[members] if len(world.chances) > 1 else world.chances
        levels.append(_Level(members, sizes, _sparse_rows(targets, chances, world.actions * below)))
        group_of = groups.take
    return levels


def _sparse_rows(columns: np.ndarray, values: float | np.ndarray, width: int) -> "csr_array":
    """A sparse matrix whose row `i` has `values[i]` at `columns[i]`."""
    from scipy.sparse import csr_array  # Imported here to keep `import mazeworld` quick.

    starts = np.arange(0, columns.size + 1, columns[0].size, dtype=columns.dtype)
    data = np.broadcast_to(values, columns.shape).ravel()
    return csr_array((data, columns.ravel(), starts), (len(columns), width))
