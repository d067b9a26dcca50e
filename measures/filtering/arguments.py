"""Checks on the histories and beliefs that callers hand to the filter."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..checks import Floats, distributions, indices, whole_numbers
from .model import Model, plain


def checked_belief(model: Model, belief: Any, name: str) -> tuple[np.ndarray, Floats]:
    """The states that have a chance, and their chances."""
    if not isinstance(belief, tuple | list) or len(belief) != 2:
        raise ValueError(f"{name} must be a pair (states, chances)")
    states = indices(belief[0], len(model.moves), f"{name}'s states")
    chances = distributions(belief[1], f"{name}'s chances")
    if states.ndim != 1 or states.shape != chances.shape:
        raise ValueError(f"{name} must have one chance for each of its states")
    if len(states) > len(model.moves):  # It names some of them twice, and would not fit the desk.
        chances = np.bincount(states, chances).astype(np.float64)
        states = np.arange(len(chances))
    return (states, chances) if chances.all() else (states[chances > 0], chances[chances > 0])


def checked_walks(
    model: Model, observations: ArrayLike, actions: ArrayLike, lengths: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """The same three, with zeros beyond each walk's length."""
    seen = _shaped(model, observations, 3)
    walks, steps, _ = seen.shape
    lengths = indices(np.full(walks, steps) if lengths is None else lengths, steps + 1, "lengths")
    if lengths.shape != (walks,):
        raise ValueError(f"lengths must have shape ({walks},), not {lengths.shape}")
    counted = np.arange(steps) < lengths[:, None]
    taken = checked_actions(model, actions, (walks, steps - 1), counted[:, 1:])
    return checked_observations(model, seen * counted[..., None], 3), taken, lengths.tolist()


def checked_observations(model: Model, observations: ArrayLike, axes: int) -> np.ndarray:
    """Readings with the last `axes` of the shape (walks, steps, sensors)."""
    seen = plain(_shaped(model, observations, axes), np.int64)
    if ((seen < 0) | (seen >= model.sensors)).any():
        for sensor, size in enumerate(model.sensors):
            indices(seen[..., sensor], size, f"the readings of sensor {sensor + 1}")
    return seen


def checked_actions(
    model: Model, actions: ArrayLike, shape: tuple[int, ...], counted: ArrayLike = True
) -> np.ndarray:
    """Actions of this shape, with zeros where they are not `counted`."""
    taken = whole_numbers(actions, "actions")
    if taken.shape != shape:
        raise ValueError(
            f"actions must have shape {shape}, one between two observations, not {taken.shape}"
        )
    return plain(indices(taken * counted, model.moves.shape[1], "actions"), np.int64)


def _shaped(model: Model, observations: ArrayLike, axes: int) -> np.ndarray:
    seen, sensors = whole_numbers(observations, "observations"), len(model.sensors)
    if seen.ndim != axes or seen.shape[-1] != sensors or 0 in seen.shape[-2:]:
        wanted = ", ".join(["walks", "steps", f"{sensors} sensors"][-axes:])
        raise ValueError(f"observations must have shape ({wanted}), not {seen.shape}")
    return seen
