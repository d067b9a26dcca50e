"""An env's episodes as tables: a `World` for the lab, and sparse arrays for planning."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..mazes.cells import REWARD
from ..mazes.rules import MazeConditions, clocks, maze_world
from ..worlds.world import World
from .episodes import NO_LIMIT, EpisodeLayout

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Tables(NamedTuple):
    """A Markov decision process. A terminal state leads to itself and pays nothing."""

    transitions: "list[csr_array]"
    """For each action, the probability of going from [state] to [next state]."""
    rewards: "csr_array"
    """[state, action]: the expected reward, `step_reward` included."""
    terminal: NDArray[np.bool_]
    """[state]: whether the episode ends there."""
    start_chances: NDArray[np.float64]
    """[state]: the probability of starting there."""


def episode_world(
    layout: EpisodeLayout, conditions: MazeConditions, task: str, step_reward: float = 0.0
) -> World:
    """The maze's world, with the starts, the endings and the rewards of an env's episodes."""
    starts = np.array(layout.starts, dtype=np.int32)
    world = replace(
        maze_world(layout.maze, *conditions),
        starts=starts,
        start_chances=np.full(len(starts), 1 / len(starts)),
        walks_start_anywhere=False,
    )
    if task == "goal":
        on_a_reward = (layout.maze.grid == REWARD).repeat(4)
        world = _ending_at(world, np.tile(on_a_reward, clocks(layout.maze, conditions.door_period)))
    if step_reward:
        world.rewards[~world.terminal] += step_reward
    return world.limited(None if layout.step_limit == NO_LIMIT else layout.step_limit)


def sparse_tables(world: World, step_reward: float) -> Tables:
    """The tables of a world, with `step_reward` added here, where rewards have full precision."""
    from scipy.sparse import csr_array

    states, _, outcomes = world.moves.shape
    probabilities = np.broadcast_to(world.chances, world.moves.shape)
    origins = np.arange(states).repeat(outcomes)
    shape = (states, states)
    entries = zip(probabilities.swapaxes(0, 1), world.moves.swapaxes(0, 1), strict=True)
    transitions = [csr_array((p.ravel(), (origins, to.ravel())), shape) for p, to in entries]
    rewards = (probabilities * world.rewards).sum(axis=2) + step_reward * ~world.terminal[:, None]
    start_chances = np.bincount(world.starts, world.start_chances, states)
    return Tables(transitions, csr_array(rewards), world.terminal, start_chances.astype(np.float64))


def _ending_at(world: World, on_a_reward: NDArray[np.bool_]) -> World:
    terminal, moves, rewards = on_a_reward, world.moves, world.rewards
    if on_a_reward[world.starts].any():
        # Starting on a reward does not end the episode, so each state gets a terminal copy.
        count = len(moves)
        terminal = np.arange(2 * count) >= count
        world = replace(world, observations=np.tile(world.observations, 2))
        moves = np.tile(np.where(rewards > 0, moves + count, moves), (2, 1, 1))
        rewards = np.tile(rewards, (2, 1, 1))
    moves[terminal], rewards[terminal] = np.flatnonzero(terminal)[:, None, None], 0
    return replace(world, moves=moves, rewards=rewards, terminal=terminal)
