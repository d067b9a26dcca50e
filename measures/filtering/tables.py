"""The filter's tables: the world's own, checked, and each state's forecast for every plan.

States with the same surroundings have the same forecasts, so even a maze of a million states has
few groups of them. A belief's forecast then costs one addition per state, whatever the horizon.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..checks import Floats, Ints, contiguous, indices, sensor_sizes
from ..distributions import distributions, sensor_distributions
from ..partition import refine

States = NDArray[np.uint32]

MAX_PROBABILITIES = 100_000_000
_PROBABILITIES_PER_BATCH = 1 << 18


class WorldTables(NamedTuple):
    """Action `a` in state `s` leads to `moves[s, a, k]` with probability `chances[s, a, k]`."""

    moves: States
    chances: Floats
    """Has a first axis of length 1 where all states share the same chances."""
    observation_ids: NDArray[np.int32]
    """Each state's readings as one number or, if sensors are noisy, its row of `emissions`."""
    terminal: NDArray[np.bool_]
    emissions: Floats
    """Shape (observation ids, sum(sensors)). It has no rows if the sensors are exact."""
    sensors: Ints

    def readings(self, states: np.ndarray) -> Floats:
        """The distributions of the sensors in `states`: shape (*states.shape, sum(sensors))."""
        observation_ids = self.observation_ids[states]
        if len(self.emissions):
            return self.emissions[observation_ids]
        rows = np.zeros((*observation_ids.shape, self.sensors.sum()))
        values = np.stack(np.unravel_index(observation_ids, self.sensors.tolist()), axis=-1)
        np.put_along_axis(rows, values + self.sensors.cumsum() - self.sensors, 1.0, axis=-1)
        return rows


def world_tables(world: Any) -> WorldTables:
    """Check every shape and index in `world`, since the kernels check no bounds."""
    sensors = sensor_sizes(world.sensors)
    if np.ndim(world.moves) != 3 or not np.size(world.moves):
        raise ValueError("the world's moves must have shape (states, actions, outcomes)")
    shape = states, _, _ = np.shape(world.moves)
    chances = distributions(world.chances, "the world's chances")
    if chances.shape not in (shape, (1, *shape[1:])):
        raise ValueError(f"the world's chances have shape {chances.shape}, its moves {shape}")
    for name in ("observations", "terminal"):
        if np.shape(getattr(world, name)) != (states,):
            raise ValueError(f"the world's {name} must have one value for each of {states} states")
    emissions = np.empty((0, sum(sensors)))
    if world.emissions is not None:
        emissions = sensor_distributions(world.emissions, sensors, "the world's emissions")
    id_count = min(len(emissions) or math.prod(sensors), 2**31)
    return WorldTables(
        contiguous(indices(world.moves, states, "the world's moves"), np.int32).view(np.uint32),
        contiguous(chances, np.float64),
        contiguous(indices(world.observations, id_count, "the world's observations"), np.int32),
        contiguous(world.terminal, np.bool_),
        contiguous(emissions.reshape(-1, sum(sensors)), np.float64),
        np.array(sensors, dtype=np.int64),
    )


class ForecastTable(NamedTuple):
    """The forecast from each state, stored once for each group of equivalent states."""

    groups: States
    """The group of each state."""
    rows: Floats
    """Shape (groups, plans * sum(sensors))."""


NO_FORECASTS = ForecastTable(np.empty(0, np.uint32), np.empty((0, 0)))


def forecast_table(tables: WorldTables, horizon: int) -> ForecastTable:
    """Compute the forecasts in `tables` for all plans of 1 to `horizon` actions.

    This is a backward recursion: a plan is one action followed by a shorter plan.
    """
    (_, actions, _), width = tables.moves.shape, int(tables.sensors.sum())
    widths = [width * actions**length for length in range(1, horizon + 1)]
    # All the partitions come first, so that a table that is too large is refused quickly.
    groups, partitions, moves = tables.observation_ids, [], tables.moves.view(np.int32)
    for _ in range(horizon):
        groups, members, _ = refine(moves, tables.chances, tables.observation_ids.take, groups.take)
        check_size(len(members) * sum(widths), f"horizon {horizon} in this world needs")
        partitions.append((groups, members))

    forecasts = NO_FORECASTS
    for depth, (groups, members) in enumerate(partitions, start=1):
        rows = np.empty((len(members), sum(widths[:depth])))
        batch_size = max(_PROBABILITIES_PER_BATCH // rows.shape[1], 1)
        for start in range(0, len(members), batch_size):
            batch = slice(start, start + batch_size)
            rows[batch] = _step_back(tables, members[batch], forecasts, widths[: depth - 1])
        forecasts = ForecastTable(groups.view(np.uint32), rows)
    return forecasts


def _step_back(
    tables: WorldTables, states: States, later: ForecastTable, widths: list[int]
) -> Floats:
    """Compute the rows of `states` from `later`, the table for a horizon that is one shorter.

    `widths` holds the number of columns that `later` has for each length of plan.
    """
    chances, sums = np.broadcast_to(tables.chances, tables.moves.shape)[states], np.zeros(())
    for outcome in range(chances.shape[2]):
        reached = tables.moves[states, :, outcome]
        rows = tables.readings(reached)
        if widths:
            rows = np.dstack([rows, later.rows[later.groups[reached]]])
        sums = sums + chances[:, :, outcome, None] * rows
    by_length = np.split(sums, np.cumsum([tables.sensors.sum(), *widths])[:-1], axis=-1)
    return np.hstack([rows.reshape(len(states), -1) for rows in by_length])


def check_size(probabilities: int, what: str) -> None:
    """Refuse too many `probabilities`. The error message begins with `what`."""
    if probabilities > MAX_PROBABILITIES:
        raise ValueError(
            f"{what} {probabilities:,} probabilities or more, and the limit is "
            f"{MAX_PROBABILITIES:,}; ask for a shorter horizon, or for less at once"
        )
