"""The Bayes filter: the belief over states after a history, and the forecast that follows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Floats, Ints, contiguous, indices, whole_number, whole_numbers
from ..distributions import distributions
from .kernels import NO_ACTION, Workspace, advance, fill_forecast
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

    def advance(self, actions: Ints, seen: Ints, rows: Floats, name: str, step: int | None) -> None:
        """Filter along a walk. Errors call it `name`, and count its steps from `step`."""
        at = 0
        while at < len(actions):
            rest = actions[at:], seen[at:]
            self.size, steps, work = advance(
                self.tables, self.table, self.space, self.size, rest, rows[at:]
            )
            at, self.done, self.work = at + steps, self.done + steps, self.work + work
            if not self.size:
                where = "this step" if step is None else f"step {step + at}"
                raise ValueError(
                    f"{name} is impossible at {where}: no state that it can be in shows "
                    f"{seen[at].tolist()}{' and goes on' if self.tables.terminal.any() else ''}"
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
        seen, taken, lengths = _checked_walks(self._tables, observations, actions, lengths)
        ends, table = np.cumsum([0, *lengths]).tolist(), self._forecast_table(horizon)
        check_size(ends[-1] * table.rows.shape[1], f"{ends[-1]:,} forecasts hold")
        rows = np.empty((ends[-1], table.rows.shape[1]))
        state = _FilterState(self._tables, len(rows), table)
        # The first step is the costliest, so walks with the same first observation share it.
        beginning_with: dict[bytes, list[int]] = {}
        for walk in np.flatnonzero(lengths).tolist():
            beginning_with.setdefault(seen[walk, 0].tobytes(), []).append(walk)
        for walks in beginning_with.values():
            one, first_row = walks[0], rows[ends[walks[0]] :][:1]
            state.set_belief(*self._prior)
            state.advance(np.array([NO_ACTION]), seen[one, :1], first_row, f"walk {one}", 0)
            start, state.done = state.get_belief(), state.done + len(walks) - 1
            for walk in walks:
                own = rows[ends[walk] : ends[walk + 1]]
                own[0] = first_row[0]
                if len(own) > 1:
                    state.set_belief(*start)
                    rest = taken[walk, : len(own) - 1], seen[walk, 1 : len(own)]
                    state.advance(*rest, own[1:], f"walk {walk}", 1)
        width = self._tables.sensors.sum()
        return rows.reshape(len(rows), rows.shape[1] // width, width)

    def _final_belief(self, belief: tuple, actions: Ints, seen: Ints, step: int | None) -> Belief:
        state = _FilterState(self._tables, len(actions), NO_FORECASTS)
        state.set_belief(*belief)
        state.advance(actions, seen, NO_FORECASTS.rows, "the walk", step)
        states, chances = state.get_belief()
        order = np.argsort(states)
        return Belief(states[order].astype(np.int64), chances[order])

    def _forecast_table(self, horizon: int) -> ForecastTable:
        if whole_number(horizon, "horizon", 1, MAX_HORIZON) not in self._forecast_tables:
            self._forecast_tables[horizon] = forecast_table(self._tables, int(horizon))
        return self._forecast_tables[horizon]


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
    tables: WorldTables, observations: ArrayLike, actions: ArrayLike, lengths: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Return observations, actions and lengths, with zeros beyond each walk's length."""
    seen = _shaped(tables, observations, 3)
    walks, steps, _ = seen.shape
    lengths = indices(np.full(walks, steps) if lengths is None else lengths, steps + 1, "lengths")
    if lengths.shape != (walks,):
        raise ValueError(f"lengths must have shape ({walks},), not {lengths.shape}")
    counted = np.arange(steps) < lengths[:, None]
    taken = _checked_actions(tables, actions, (walks, steps - 1), counted[:, 1:])
    return _checked_observations(tables, seen * counted[..., None], 3), taken, lengths.tolist()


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
