"""The tables of an env that publishes `P` and `initial_state_distrib`, as FrozenLake does."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ..world import World

MAX_MOVES = 20_000_000


def publishes_tables(env: gymnasium.Env) -> bool:
    """Whether `env` has discrete spaces, `P` and `initial_state_distrib`."""
    core = env.unwrapped
    both = core.observation_space, core.action_space
    is_discrete = all(isinstance(space, spaces.Discrete) for space in both)
    return is_discrete and hasattr(core, "P") and hasattr(core, "initial_state_distrib")


def published_world(core: Any, name: str) -> World:
    """Build a world from an env's transition table.

    `P[state][action]` lists (probability, next state, reward, terminated), or holds the probability
    of each next state. Each level is a dict, a list or an array. In `P` it is a transition that
    terminates, so each state gets a terminal copy.

    Args:
        core: The unwrapped env.
        name: The world's name.
    """
    states, actions = int(core.observation_space.n), int(core.action_space.n)
    try:
        listed = [
            _outcomes(by_state, core.observation_space)
            for by_action in _in_order(core.P, core.observation_space)
            for by_state in _in_order(by_action, core.action_space)
        ]
        start_list = _in_order(core.initial_state_distrib, core.observation_space)
        start_chances = np.array(start_list, np.float64).reshape(states)
    except (LookupError, TypeError, ValueError):
        raise ValueError("P or initial_state_distrib is not laid out as in FrozenLake") from None
    shape = 2 * states, actions, max(map(len, listed))
    if np.prod(shape) > MAX_MOVES:
        raise ValueError(f"they need more than {MAX_MOVES:,} moves")
    table = np.zeros((*shape, 4))
    for padded, outcomes in zip(table.reshape(-1, shape[2], 4), listed, strict=False):
        padded[: len(outcomes)] = outcomes
    chances, targets, rewards, ended = np.moveaxis(table, 3, 0)
    if not np.isin(targets, np.arange(states)).all():
        raise ValueError("P leads to a state that is not in the observation space")
    targets += states * (ended != 0)
    targets[states:], chances[states:, :, 0] = np.arange(states, 2 * states)[:, None, None], 1
    for distributions in (chances, start_chances):
        if not np.allclose(distributions.sum(axis=-1), 1) or distributions.min() < 0:
            raise ValueError("their probabilities are not distributions")
    starts = np.flatnonzero(start_chances).astype(np.int32)
    world = World(
        name=name,
        sensors=(states,),
        observations=np.tile(np.arange(states, dtype=np.int32), 2),
        moves=targets.astype(np.int32),
        chances=chances.copy(),
        rewards=rewards.astype(np.float32),
        terminal=np.arange(2 * states) >= states,
        starts=starts,
        start_chances=start_chances[starts],
        reachable=starts,
    )
    return world.limited()


def _in_order(table: Any, space: spaces.Discrete) -> list[Any]:
    """List a table's entry for each member of the space, which need not start at 0."""
    start, size = int(space.start), int(space.n)
    if isinstance(table, Mapping):
        by_own_number = start in table and start + size - 1 in table
    else:
        by_own_number = len(table) > size
    return [table[place + start * by_own_number] for place in range(size)]


def _outcomes(listed: Any, space: spaces.Discrete) -> np.ndarray:
    """Rows of (probability, next state counted from 0, reward, terminated)."""
    outcomes = np.array(listed, np.float64)
    if outcomes.shape == (space.n,):
        (targets,) = outcomes.nonzero()
        return np.column_stack([outcomes[targets], targets, np.zeros((len(targets), 2))])
    outcomes = outcomes.reshape(len(outcomes), 4)
    outcomes[:, 1] -= space.start
    return outcomes[outcomes[:, 0] != 0]
