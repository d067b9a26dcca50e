"""Holds the tables that an env publishes against steps that it really took."""

from collections.abc import Callable

import numpy as np

from ....worlds.world import World
from ...our_agents import agents
from .walks import ages

# Right tables stay well inside this many standard deviations, plus as many counts, in every cell.
_LEEWAY = 6


def check_against_steps(
    world: World, trail: "agents.trail.Trail", locate: Callable[[int], object]
) -> None:
    """Raise unless the starts, the moves and the endings are as the tables say."""
    before, after = _states(world, trail)
    was_cut, has_ended = trail.endings == agents.trail.TRUNCATED, trail.endings > 0
    is_last = ages(trail.endings) + 1 == world.step_limit
    if (was_cut & ~is_last).any():
        raise ValueError("it cuts episodes short by a rule of its own")
    openings = before[np.append(True, has_ended[:-1])]
    if not _could_give(world.starts, world.start_chances, openings, len(world.moves)):
        raise ValueError("its episodes do not start as initial_state_distrib says")
    for state, action in np.unique(np.column_stack([before, trail.actions]), axis=0).tolist():
        met = after[(before == state) & (trail.actions == action)]
        if not _could_give(
            world.moves[state, action], world.chances[state, action], met, len(world.moves)
        ):
            raise ValueError(f"its steps from state {locate(state)} do not follow P")


def pays_as_told(world: World, trail: "agents.trail.Trail") -> bool:
    before, after = _states(world, trail)
    is_taken = world.moves[before, trail.actions] == after[:, None]
    is_paid = np.isclose(world.rewards[before, trail.actions], trail.rewards[:, None])
    return bool((is_taken & is_paid).any(axis=1).all())


def _states(world: World, trail: "agents.trail.Trail") -> tuple[np.ndarray, np.ndarray]:
    twins = world.sensors[0] * (trail.endings == agents.trail.TERMINATED)
    return trail.observations[:, 0], trail.next_observations[:, 0] + twins


def _could_give(states: np.ndarray, chances: np.ndarray, met: np.ndarray, size: int) -> bool:
    expected = np.bincount(states, chances * len(met), size)
    counts = np.bincount(met, minlength=size)
    spread = np.sqrt(expected * np.abs(1 - expected / len(met)))
    is_near = np.abs(counts - expected) <= _LEEWAY * (spread + 1)
    return bool(is_near.all() and expected[met].all())
