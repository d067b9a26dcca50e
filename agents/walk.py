"""Walks a world's tables, a block of steps at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from measures.checks import whole_number
from measures.jit import kernel

from .history import (
    ACTION,
    ENDING,
    GOES_ON,
    NEXT_OBSERVATION,
    NOTHING,
    OBSERVATION,
    STATE,
    TERMINATED,
    TRUNCATED,
)
from .interface import Floats, Ints
from .planning import Planner, choose, follow


class Walker:
    """An agent's place in a world. `world` has the arrays of a `mazeworld.worlds.world.World`.

    A new episode begins by itself when one ends.
    """

    def __init__(self, world: Any, rng: np.random.Generator, state: int | None = None) -> None:
        self._rng = rng
        # Random numbers in a step: one for the outcome and one for the next start, if needed.
        self._draws = 2 if len(world.starts) > 1 else int(world.moves.shape[2] > 1)
        self._observations = world.observations
        start_odds = np.cumsum(world.start_chances)
        self._tables = (
            world.observations, world.moves, world.chances, world.rewards, world.terminal,
            world.starts, start_odds, world.step_limit or NOTHING,
        )  # fmt: skip
        if state is None:
            state = world.starts[np.searchsorted(start_odds[:-1], rng.random(), side="right")]
        elif whole_number(state, "state", 0) >= len(world.moves):
            raise ValueError(f"the world has no state {state}")
        self._place = np.array([state, 0], dtype=np.int64)

    @property
    def state(self) -> int:
        return int(self._place[0])

    @property
    def observation(self) -> int:
        return int(self._observations[self._place[0]])

    def walk(
        self, proposals: Ints, planner: Planner | None = None, learning: bool = True
    ) -> tuple[Ints, Floats]:
        """The trail and the rewards of these actions."""
        draws = self._rng.random((len(proposals), self._draws))
        return _walk(self._place, proposals, draws, planner, learning, *self._tables)


@kernel
def _walk(
    place: Ints,
    proposals: Ints,
    draws: Floats,
    planner: Planner | None,
    learning: bool,
    observations: NDArray[np.int32],
    moves: NDArray[np.int32],
    chances: Floats,
    payoffs: NDArray[np.float32],
    terminal: NDArray[np.bool_],
    starts: NDArray[np.int32],
    start_odds: Floats,
    step_limit: int,
) -> tuple[Ints, Floats]:
    trail, rewards = np.empty((len(proposals), 5), dtype=np.int64), np.empty(len(proposals))
    state, elapsed = place[0], place[1]
    for t in range(len(proposals)):
        sight, action = np.int64(observations[state]), proposals[t]
        if not (0 if planner is None else -moves.shape[1]) <= action < moves.shape[1]:
            raise ValueError("the policy proposed an action that the world does not have")
        if planner is not None:
            action = choose(planner, sight, action)
        outcome, odds = 0, 0.0
        for passed in range(moves.shape[2] - 1):
            odds += chances[state if len(chances) > 1 else 0, action, passed]
            outcome += draws[t, 0] >= odds
        move = np.uint64(state), np.uint64(action), np.uint64(outcome)
        rewards[t], state, elapsed = payoffs[move], moves[move], elapsed + 1
        seen = np.int64(observations[state])
        ending = TERMINATED if terminal[state] else TRUNCATED if elapsed == step_limit else GOES_ON
        trail[t, OBSERVATION], trail[t, ACTION], trail[t, NEXT_OBSERVATION] = sight, action, seen
        trail[t, ENDING], trail[t, STATE] = ending, state
        if planner is not None:
            follow(planner, action, rewards[t], seen, ending, learning)
        if ending != GOES_ON:
            start = 0
            while start < len(starts) - 1 and start_odds[start] <= draws[t, 1]:
                start += 1
            state, elapsed = starts[start], 0
    place[0], place[1] = state, elapsed
    return trail, rewards
