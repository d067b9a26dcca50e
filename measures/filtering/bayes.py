"""The Bayes filter: the belief over states after a history, and the forecast that follows."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Floats, Ints, contiguous, indices, whole_number, whole_numbers
from ..distributions import distributions
from .kernels import NO_ACTION, Workspace, advance, fill_forecast, follow_policy
from .tables import (
    NO_FORECASTS,
    ForecastTable,
    WorldTables,
    check_size,
    forecast_table,
    world_tables,
)

MAX_HORIZON = 64
MAX_WORK = 20_000_000_000
"""The limit for one call: possible states times outcomes of an action, summed over the steps."""


class Belief(NamedTuple):
    """The `states` that are still possible, in increasing order, and their probabilities."""

    states: Ints
    chances: Floats


class Batch(NamedTuple):
    """Walks to filter. Each array has the axes (walks, steps) first."""

    actions: Ints
    """The action before each observation."""
    seen: Ints
    ended: np.ndarray
    """Whether the observation is a terminal one."""
    targets: Ints
    """The row of the result that gets this step's forecast, or -1. A walk stops after its last."""


class _FilterState:
    """The current belief and the progress of one call to the filter, which takes `steps` steps."""

    def __init__(self, tables: WorldTables, steps: int, table: ForecastTable) -> None:
        self.tables, self.steps, self.table = tables, steps, table
        self.size = self.done = self.work = 0
        room = len(tables.moves) + 1  # The kernels write one slot ahead, which avoids a branch.
        states, touched = np.empty((2, room), np.uint32)
        likelihoods = np.empty(len(tables.emissions))
        self.space = Workspace(states, np.empty(room), np.zeros(room), touched, likelihoods)

    def set_belief(self, states: np.ndarray, chances: Floats) -> None:
        self.size = len(states)
        self.space.states[: self.size], self.space.chances[: self.size] = states, chances

    def get_belief(self) -> tuple[np.ndarray, Floats]:
        return self.space.states[: self.size].copy(), self.space.chances[: self.size].copy()

    def run(self, prior: tuple, batch: Batch, rows: Floats, name: str, step: int = 0) -> None:
        """Filter each walk from `prior`. `name` is a template for a walk's name in errors."""
        lengths = ((batch.targets >= 0) * np.arange(1, batch.targets.shape[1] + 1)).max(axis=1)
        # The first step is the costliest, so walks with the same first observation share it.
        beginning_with: dict[tuple, list[int]] = {}
        for walk in np.flatnonzero(lengths).tolist():
            key = batch.seen[walk, 0].tobytes(), batch.ended[walk, 0]
            beginning_with.setdefault(key, []).append(walk)
        for walks in beginning_with.values():
            self.set_belief(*prior)
            first = np.array([NO_ACTION]), *(part[walks[0], :1] for part in batch[1:])
            self.advance(first, rows, name.format(walks[0]), step)
            if first[-1] >= 0:
                rows[batch.targets[walks, 0]] = rows[first[-1]]
            start, self.done = self.get_belief(), self.done + len(walks) - 1
            for walk in walks:
                self.set_belief(*start)
                rest = tuple(part[walk, 1 : lengths[walk]] for part in batch)
                self.advance(rest, rows, name.format(walk), step + 1)

    def advance(self, walk: tuple, rows: Floats, name: str, step: int | None) -> None:
        """Filter along a walk. Errors call it `name`, and count its steps from `step`."""
        at, (_, seen, ended, _) = 0, walk
        while at < len(seen):
            rest = tuple(part[at:] for part in walk) if at else walk
            self.size, steps, work = advance(
                self.tables, self.table, self.space, self.size, rest, rows
            )
            at, self.done, self.work = at + steps, self.done + steps, self.work + work
            if not self.size:
                where = "this step" if step is None else f"step {step + at}"
                goes_on = " and goes on" if self.tables.terminal.any() else ""
                raise ValueError(
                    f"{name} is impossible at {where}: no state that it can be in shows "
                    f"{seen[at].tolist()}{' and ends' if ended[at] else goes_on}"
                )
            # The cost depends on how large the beliefs stay, so estimate it from the first 2%.
            expected = self.work * self.steps // self.done
            if self.work > MAX_WORK // 50 and expected > MAX_WORK:
                raise ValueError(
                    f"the Bayes filter would follow about {expected:.1e} moves of a possible state "
                    f"in these {self.steps:,} steps, and its limit is {MAX_WORK:.0e}; "
                    "use fewer steps or a smaller world"
                )


class BayesFilter:
    """The exact Bayes filter of a finite world.

    A walk starts from the world's `prior`. If the episode continues, the filter rules out terminal
    states. A plan that runs past a termination keeps the last observation. Plans are ordered by
    length, and then lexicographically. An impossible history raises a ValueError.

    Args:
        world: Any object with the arrays of `mazeworld.worlds.world.World`.
    """

    def __init__(self, world: Any) -> None:
        self._tables = world_tables(world)
        self._prior = _checked_belief(self._tables, world.prior, "the world's prior")
        self._forecast_tables: dict[int, ForecastTable] = {}

    def start(self, observation: ArrayLike) -> Belief:
        """Return the belief after a walk's first observation.

        Args:
            observation: Shape (sensors,): the reading of each sensor.
        """
        return self.belief(_checked_observations(self._tables, observation, 1)[None], [])

    def update(self, belief: Belief, action: int, observation: ArrayLike) -> Belief:
        """Return the belief after one more step.

        Args:
            belief: The belief before the step. It is not changed.
            action: The index of the action taken.
            observation: Shape (sensors,): the readings that followed.
        """
        seen = _checked_observations(self._tables, observation, 1)[None]
        taken = _checked_actions(self._tables, action, ()).reshape(1)
        return self._final_belief(_checked_belief(self._tables, belief), taken, seen, None)

    def update_all(self, belief: Belief, actions: ArrayLike, observations: ArrayLike) -> Belief:
        """Return the belief after several more steps.

        Args:
            belief: The belief before the steps. It is not changed.
            actions: Shape (steps,).
            observations: Shape (steps, sensors): the readings that followed each action.
        """
        seen = _checked_observations(self._tables, observations, 2)
        taken = _checked_actions(self._tables, actions, (len(seen),))
        return self._final_belief(_checked_belief(self._tables, belief), taken, seen, 1)

    def belief(self, observations: ArrayLike, actions: ArrayLike) -> Belief:
        """Return the belief after a whole history.

        Args:
            observations: Shape (steps, sensors), beginning with the walk's first observation.
            actions: Shape (steps - 1,): the action between each two observations.
        """
        seen = _checked_observations(self._tables, observations, 2)
        taken = _checked_actions(self._tables, actions, (len(seen) - 1,))
        return self._final_belief(self._prior, np.append(NO_ACTION, taken), seen, 0)

    def forecast(self, belief: Belief, horizon: int = 1) -> Floats:
        """Predict what each sensor will read at the end of each plan.

        Args:
            belief: The current belief.
            horizon: Plans have 1 to this many actions.

        Returns:
            Shape (plans, sum(sensors)): the sensors' distributions, side by side.
        """
        state = _FilterState(self._tables, 1, self._forecast_table(horizon))
        state.set_belief(*_checked_belief(self._tables, belief))
        row = np.empty(state.table.rows.shape[1])
        fill_forecast(state.table, state.space, state.size, row)
        return row.reshape(-1, self._tables.sensors.sum())

    def forecasts(
        self,
        observations: ArrayLike,
        actions: ArrayLike,
        lengths: ArrayLike | None = None,
        horizon: int = 1,
    ) -> Floats:
        """Make a forecast after every observation of many walks.

        Args:
            observations: Shape (walks, steps, sensors).
            actions: Shape (walks, steps - 1).
            lengths: Shape (walks,): how many observations each walk has. Later ones are ignored. By
                default, every walk has all the steps.
            horizon: Plans have 1 to this many actions.

        Returns:
            Shape (sum(lengths), plans, sum(sensors)), with one walk after another.
        """
        batch = _checked_walks(self._tables, observations, actions, lengths)
        table = self._forecast_table(horizon)
        return self._by_plan(self._filtered(self._prior, batch, table, table.rows.shape[1]))

    def beliefs(
        self,
        observations: ArrayLike,
        actions: ArrayLike,
        lengths: ArrayLike | None = None,
        *,
        columns: ArrayLike | None = None,
        terminated: ArrayLike | None = None,
    ) -> Floats:
        """Return the belief after every observation of many walks.

        Args:
            observations: Shape (walks, steps, sensors).
            actions: Shape (walks, steps - 1).
            lengths: Shape (walks,), as for `forecasts`.
            columns: Shape (states,): the column of the result for each state, or -1 for none.
                States that share a column are summed. By default, each state has its own.
            terminated: Bools with shape (walks,): whether a walk's last observation is a terminal
                one. Its last belief is then over the terminal states.

        Returns:
            Shape (sum(lengths), columns), with one walk after another.
        """
        batch = _checked_walks(self._tables, observations, actions, lengths, terminated)
        states = len(self._tables.moves)
        columns = whole_numbers(np.arange(states) if columns is None else columns, "columns")
        if columns.shape != (states,) or columns.min() < -1 or columns.max() >= states:
            raise ValueError(f"columns must have shape ({states},), and be from -1 to {states - 1}")
        width = int(columns.max()) + 1
        groups = np.where(columns < 0, width, columns.astype(np.int64)).astype(np.uint32)
        return self._filtered(self._prior, batch, ForecastTable(groups, NO_FORECASTS.rows), width)

    def memoryless_forecasts(
        self, observations: ArrayLike, policy: ArrayLike, steps: range, horizon: int = 1
    ) -> Floats:
        """Make the best forecasts that use only the present observation.

        The belief is proportional to d(s) P(observation | s), where d(s) is the expected number of
        the `steps` at which a walk is in state s and has not ended.

        Args:
            observations: Shape (n, sensors).
            policy: Shape (observation ids, actions): the probability that a walk takes each action
                in a state with that id in the world's `observations`. One row stands for all ids.
            steps: The steps of a walk at which forecasts are made. The first observation is step 0.
            horizon: Plans have 1 to this many actions.

        Returns:
            Shape (n, plans, sum(sensors)).
        """
        seen, table = (
            _checked_observations(self._tables, observations, 2),
            self._forecast_table(horizon),
        )
        if not isinstance(steps, range) or not steps or steps.start < 0 or steps.step < 0:
            raise ValueError(f"steps must be a rising range of steps from 0 on, not {steps!r}")
        check_size(len(seen) * table.rows.shape[1], f"{len(seen):,} forecasts hold")
        visits = sum(islice(self._state_probs(policy), steps.start, steps.stop, steps.step))
        order = np.lexsort(seen.T)
        is_new = np.append(True, np.diff(seen[order], axis=0).any(axis=1))
        kinds = np.empty(len(seen), np.int64)
        kinds[order] = is_new.cumsum() - 1
        distinct = seen[order[is_new], None]
        batch = _checked_walks(self._tables, distinct, np.empty((len(distinct), 0), np.int64), None)
        rows = self._filtered(
            _possible(visits), batch, table, table.rows.shape[1], "an observation"
        )
        return self._by_plan(rows)[kinds]

    def recent_forecasts(
        self,
        observations: ArrayLike,
        actions: ArrayLike,
        lengths: ArrayLike | None,
        ages: ArrayLike,
        policy: ArrayLike,
        horizon: int = 1,
    ) -> Floats:
        """Make the best forecasts that use only the last k steps, for each k in `ages`.

        At step t, the filter starts from the distribution of the state at step t - k. It then sees
        k actions and k + 1 observations. Before step k, it sees the whole walk.

        Args:
            observations: Shape (walks, steps, sensors).
            actions: Shape (walks, steps - 1).
            lengths: Shape (walks,), or None, as for `forecasts`.
            ages: The values of k, in increasing order. They may start at 0.
            policy: The policy that made the walks, as for `memoryless_forecasts`.
            horizon: Plans have 1 to this many actions.

        Returns:
            Shape (len(ages), sum(lengths), plans, sum(sensors)).
        """
        batch = _checked_walks(self._tables, observations, actions, lengths)
        ages, table = indices(ages, 2**31, "ages").astype(np.int64), self._forecast_table(horizon)
        if ages.ndim != 1 or not len(ages) or (np.diff(ages) <= 0).any():
            raise ValueError("ages must be a list of whole numbers in increasing order")
        count, width = int((batch.targets >= 0).sum()), table.rows.shape[1]
        check_size(len(ages) * count * width, f"{len(ages) * count:,} forecasts hold")
        rows = np.tile(self._filtered(self._prior, batch, table, width), (len(ages), 1))
        left = np.maximum((batch.targets >= 0).sum(axis=1, keepdims=True) - 1, 0)
        # A filter starts at every step but the first, and runs to the greatest age that fits.
        work = np.maximum(left - ages, 0) @ np.diff(ages, prepend=-1)
        state = _FilterState(self._tables, int(work.sum()), table)
        starts = islice(self._state_probs(policy), 1, int(left.max(initial=0)) + 1)
        for start, probs in enumerate(starts, start=1):
            part = Batch(*(array[:, start : start + ages[-1] + 1] for array in batch))
            fit = ages[ages < part.targets.shape[1]]
            own, targets = part.targets[:, fit], np.full_like(part.targets, -1)
            targets[:, fit] = np.where(own < 0, -1, own + count * np.arange(len(fit)))
            state.run(_possible(probs), part._replace(targets=targets), rows, "walk {}", start)
        return self._by_plan(rows.reshape(len(ages), count, width))

    def _state_probs(self, policy: ArrayLike) -> Iterator[Floats]:
        """Yield the probability that a walk is in each state, for each step from 0 on."""
        tables, policy = self._tables, contiguous(distributions(policy, "policy"), np.float64)
        ids, actions = tables.observation_ids.max() + 1, tables.moves.shape[1]
        if policy.ndim != 2 or policy.shape[1] != actions or 1 != len(policy) < ids:
            raise ValueError(f"policy must have shape ({ids} or 1, {actions}), not {policy.shape}")
        probs = np.bincount(*self._prior, len(tables.moves))
        while True:
            yield probs
            before, probs = probs, np.zeros(len(probs))
            follow_policy(tables, policy, before, probs)

    def _filtered(
        self, prior: tuple, batch: Batch, table: ForecastTable, width: int, name: str = "walk {}"
    ) -> Floats:
        count = int((batch.targets >= 0).sum())
        check_size(count * width, f"{count:,} {'forecasts' if len(table.rows) else 'beliefs'} hold")
        rows = np.empty((count, width))
        _FilterState(self._tables, count, table).run(prior, batch, rows, name)
        return rows

    def _by_plan(self, rows: Floats) -> Floats:
        width = self._tables.sensors.sum()
        return rows.reshape(*rows.shape[:-1], rows.shape[-1] // width, width)

    def _final_belief(self, belief: tuple, actions: Ints, seen: Ints, step: int | None) -> Belief:
        state = _FilterState(self._tables, len(actions), NO_FORECASTS)
        state.set_belief(*belief)
        walk = actions, seen, np.zeros(len(seen), np.bool_), np.full(len(seen), -1)
        state.advance(walk, NO_FORECASTS.rows, "the walk", step)
        states, chances = state.get_belief()
        order = np.argsort(states)
        return Belief(states[order].astype(np.int64), chances[order])

    def _forecast_table(self, horizon: int) -> ForecastTable:
        if whole_number(horizon, "horizon", 1, MAX_HORIZON) not in self._forecast_tables:
            self._forecast_tables[horizon] = forecast_table(self._tables, int(horizon))
        return self._forecast_tables[horizon]


def _possible(probs: Floats) -> Belief:
    states = np.flatnonzero(probs)
    return Belief(states, probs[states])


def _checked_belief(tables: WorldTables, belief: Any, name: str = "the belief") -> Belief:
    """Return the states with a probability above 0, and their probabilities."""
    if not isinstance(belief, tuple | list) or len(belief) != 2:
        raise ValueError(f"{name} must be a pair (states, chances)")
    states = indices(belief[0], len(tables.moves), f"{name}'s states")
    chances = distributions(belief[1], f"{name}'s chances")
    if states.ndim != 1 or states.shape != chances.shape:
        raise ValueError(f"{name} must have one chance for each of its states")
    if len(states) > len(tables.moves):  # Repeated states would overflow the workspace.
        chances = np.bincount(states, chances).astype(np.float64)
        states = np.arange(len(chances))
    possible = slice(None) if chances.all() else chances > 0
    return Belief(states[possible], chances[possible])


def _checked_walks(
    tables: WorldTables,
    observations: ArrayLike,
    actions: ArrayLike,
    lengths: ArrayLike | None,
    terminated: ArrayLike | None = None,
) -> Batch:
    """Return the walks, with zeros beyond their lengths and a target for every other step."""
    seen = _shaped(tables, observations, 3)
    walks, steps, _ = seen.shape
    lengths = indices(np.full(walks, steps) if lengths is None else lengths, steps + 1, "lengths")
    if lengths.shape != (walks,):
        raise ValueError(f"lengths must have shape ({walks},), not {lengths.shape}")
    counted = np.arange(steps) < lengths[:, None]
    taken = _checked_actions(tables, actions, (walks, steps - 1), counted[:, 1:])
    terminated = np.zeros(walks, np.bool_) if terminated is None else np.asarray(terminated)
    if terminated.shape != (walks,) or terminated.dtype != np.bool_:
        raise ValueError(f"terminated must be bools with shape ({walks},)")
    return Batch(
        np.column_stack([np.full(walks, NO_ACTION), taken]),
        _checked_observations(tables, seen * counted[..., None], 3),
        terminated[:, None] & (np.arange(1, steps + 1) == lengths[:, None]),
        np.where(counted, counted.cumsum().reshape(walks, steps) - 1, -1),
    )


def _checked_observations(tables: WorldTables, observations: ArrayLike, axes: int) -> np.ndarray:
    """Check readings whose shape is the last `axes` axes of (walks, steps, sensors)."""
    seen = contiguous(_shaped(tables, observations, axes), np.int64)
    if ((seen < 0) | (seen >= tables.sensors)).any():
        for sensor, size in enumerate(tables.sensors):
            indices(seen[..., sensor], size, f"the readings of sensor {sensor + 1}")
    return seen


def _checked_actions(
    tables: WorldTables, actions: ArrayLike, shape: tuple[int, ...], counted: ArrayLike = True
) -> np.ndarray:
    """Actions of this shape, with zeros where they are not `counted`."""
    taken = whole_numbers(actions, "actions")
    if taken.shape != shape:
        raise ValueError(
            f"actions must have shape {shape}, one between two observations, not {taken.shape}"
        )
    return contiguous(indices(taken * counted, tables.moves.shape[1], "actions"), np.int64)


def _shaped(tables: WorldTables, observations: ArrayLike, axes: int) -> np.ndarray:
    seen, sensors = whole_numbers(observations, "observations"), len(tables.sensors)
    if seen.ndim != axes or seen.shape[-1] != sensors or 0 in seen.shape[-2:]:
        wanted = ", ".join(["walks", "steps", f"{sensors} sensors"][-axes:])
        raise ValueError(f"observations must have shape ({wanted}), not {seen.shape}")
    return seen
