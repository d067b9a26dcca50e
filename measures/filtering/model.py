"""A world's tables, checked and laid out for the filter's kernels."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..checks import Floats, distributions, indices, sensor_distributions, sensor_sizes

States = NDArray[np.uint32]


class Model(NamedTuple):
    """Action `a` in state `s` leads to `moves[s, a, k]` with probability `chances[s, a, k]`."""

    moves: States
    chances: Floats
    """Has a first axis of length 1 where all states share the same chances."""
    sights: NDArray[np.int32]
    """What each state shows: its readings as one number, or else a line of `emissions`."""
    terminal: NDArray[np.bool_]
    emissions: Floats
    """(sights, sum(sensors)), with no lines where sensors never err."""
    sensors: NDArray[np.int64]

    def readings(self, states: np.ndarray) -> Floats:
        """The distributions of the sensors in these states: (..., sum(sensors))."""
        sights = self.sights[states]
        if len(self.emissions):
            return self.emissions[sights]
        rows = np.zeros((*sights.shape, self.sensors.sum()))
        values = np.stack(np.unravel_index(sights, self.sensors.tolist()), axis=-1)
        np.put_along_axis(rows, values + self.sensors.cumsum() - self.sensors, 1.0, axis=-1)
        return rows


def model_of(world: Any) -> Model:
    """The kernels check no bounds, so every shape and index of the world is checked here."""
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
    sights = min(len(emissions) or math.prod(sensors), 2**31)
    return Model(
        plain(indices(world.moves, states, "the world's moves"), np.int32).view(np.uint32),
        plain(chances, np.float64),
        plain(indices(world.observations, sights, "the world's observations"), np.int32),
        plain(world.terminal, np.bool_),
        plain(emissions.reshape(-1, sum(sensors)), np.float64),
        np.array(sensors, dtype=np.int64),
    )


def plain(values: ArrayLike, dtype: type) -> np.ndarray:
    """Contiguous and writable, as numba would compile a kernel anew for any other layout."""
    return np.require(values, dtype, ["C", "W"])
