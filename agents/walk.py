"""Where an agent is in a world, and how it takes steps there."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Protocol

import numba
import numpy as np
from numpy import uint64 as unsigned
from numpy.typing import NDArray

from measures.checks import whole_number
from measures.jit import lean_kernel

from .interface import Floats, Ints, Observation
from .keys import NOTHING
from .trajectory import GOES_ON, TERMINATED, TRUNCATED, Trajectory

# The lines of a course's log. Its last column holds the present, in the first three.
SIGHT, STATE, ELAPSED, ACTION, NEXT_SIGHT, NEXT_STATE, ENDING = range(7)

Stepper = Callable[[int], tuple[Observation, float, int, Observation]]
"""Takes an action. Gives what it led to, the reward, the ending, and what the agent sees now."""


class Walker(Protocol):
    """An agent's whereabouts. A new episode begins by itself when one ends."""

    @property
    def state(self) -> int:
        """The state of the world's tables, or NOTHING."""

    @property
    def observation(self) -> Observation: ...

    def stepper(self, steps: int) -> Stepper:
        """A function to be called this many times, and then `trail`."""

    def trail(self) -> Trajectory: ...

    def walk(self, actions: Ints) -> Trajectory:
        """Take all these actions."""


class Course(NamedTuple):
    """A world's tables, the random numbers for a block of steps, and the block's log."""

    sights: np.ndarray
    moves: np.ndarray
    chances: Floats
    payoffs: np.ndarray
    terminal: NDArray[np.bool_]
    starts: np.ndarray
    start_odds: Floats
    step_limit: int
    emission_odds: Floats
    """[sight, sensor, value]: cumulative chances, then infinity. Empty if sensors never err."""
    draws: Floats
    log: Ints
    rewards: Floats


class TableWalker:
    """A `Walker` in a world of tables: any object with the arrays of mazeworld's `World`."""

    def __init__(
        self, world: Any, rng: np.random.Generator, state: int | None = None, elapsed: int = 0
    ) -> None:
        self._rng, self._sensors = rng, world.sensors
        start_odds, emission_odds = np.cumsum(world.start_chances), _emission_odds(world)
        self._tables = (
            world.observations, world.moves, world.chances, world.rewards, world.terminal,
            world.starts, start_odds, world.step_limit or NOTHING, emission_odds,
        )  # fmt: skip
        # A step may need random numbers for its outcome, for the next start, and for each sensor
        # after each of those.
        self._draws = 2 if len(world.starts) > 1 else int(world.moves.shape[2] > 1)
        if state is None:
            state = world.starts[start_odds[:-1].searchsorted(rng.random(), side="right")]
        elif whole_number(state, "state", 0) >= len(world.moves):
            raise ValueError(f"the world has no state {state}")
        sight = world.observations[state]
        if len(emission_odds):
            self._draws = 2 + 2 * len(world.sensors)
            sight = _read(emission_odds, sight, rng.random(len(world.sensors)))
        self._log = np.zeros((ENDING + 1, 1), dtype=np.int64)
        self._log[: ELAPSED + 1, 0] = sight, state, elapsed
        self._rewards = np.empty(0)

    @property
    def state(self) -> int:
        return self._log.item(STATE, -1)

    @property
    def elapsed(self) -> int:
        """The steps since the episode began."""
        return self._log.item(ELAPSED, -1)

    @property
    def observation(self) -> Observation:
        return _observations(self._sensors)[self._log.item(SIGHT, -1)]

    def course(self, steps: int) -> Course:
        """Prepare a block, for a kernel that calls `take_steps`. Then ask for the `trail`."""
        present = self._log[:, -1]
        self._log, self._rewards = np.empty((len(present), steps + 1), np.int64), np.empty(steps)
        self._log[:, -1] = present
        draws = self._rng.random((steps, self._draws))
        return Course._make((*self._tables, draws, self._log, self._rewards))

    def walk(self, actions: Ints) -> Trajectory:
        course = self.course(len(actions))
        self._log[ACTION, :-1] = actions
        take_steps(course, 0, len(actions))
        return self.trail()

    def stepper(self, steps: int) -> Stepper:
        course, observations = self.course(steps), _observations(self._sensors)
        # Finding the compiled version once spares each step the typing of a dozen arrays.
        take = take_steps.compile((numba.typeof(course), numba.int64, numba.int64))
        sights, _, _, actions, next_sights, _, endings = (line.data for line in course.log)
        rewards, times = course.rewards.data, iter(range(steps))

        def step(action: int) -> tuple[Observation, float, int, Observation]:
            t = next(times)
            actions[t] = action
            take(course, t, t + 1)
            return observations[next_sights[t]], rewards[t], endings[t], observations[sights[steps]]

        return step

    def trail(self) -> Trajectory:
        sights, states, _, actions, next_sights, next_states, endings = self._log[:, :-1]
        read = _readings(self._sensors).take
        return Trajectory(
            read(sights, 0),
            actions,
            self._rewards,
            read(next_sights, 0),
            endings,
            states,
            next_states,
        )


@cache
def _readings(sensors: tuple[int, ...]) -> NDArray[np.int32]:
    """[sight, sensor]."""
    return np.indices(sensors, np.int32).reshape(len(sensors), -1).T.copy()


@cache
def _observations(sensors: tuple[int, ...]) -> list[Observation]:
    return list(map(tuple, _readings(sensors).tolist()))


def _emission_odds(world: Any) -> Floats:
    if world.emissions is None:
        return np.empty((0, 0, 0))
    odds = np.full((len(world.emissions), len(world.sensors), max(world.sensors)), np.inf)
    for sensor, chances in enumerate(np.split(world.emissions, np.cumsum(world.sensors)[:-1], 1)):
        totals = chances.cumsum(axis=1)
        odds[:, sensor, : chances.shape[1]] = totals / totals[:, -1:]
    return odds


@lean_kernel
def _read(odds: Floats, sight: int, draws: Floats) -> int:
    """What sensors that may err read of a sight, as one number."""
    read = 0
    for sensor in range(odds.shape[1]):
        values = reading = 0
        for total in odds[sight, sensor]:
            values += total <= 1
            reading += total <= draws[sensor]
        read = read * values + reading
    return read


@lean_kernel
def take_steps(course: Course, first: int, stop: int) -> None:
    """Take these steps of the course. Their actions are in its log."""
    sights, moves, chances, payoffs, terminal, starts, start_odds, limit = course[:8]
    emission_odds, draws, log, rewards = course[8:]
    sight, state, elapsed = log[SIGHT, -1], log[STATE, -1], log[ELAPSED, -1]
    for t in range(unsigned(first), unsigned(stop)):
        action = unsigned(log[ACTION, t])
        if action >= unsigned(moves.shape[1]):
            raise ValueError("the policy proposed an action that the world does not have")
        outcome, odds = 0, 0.0
        for passed in range(moves.shape[2] - 1):
            odds += chances[state if len(chances) > 1 else 0, action, passed]
            outcome += draws[t, 0] >= odds
        move = unsigned(state), action, unsigned(outcome)
        log[SIGHT, t], log[STATE, t], rewards[t] = sight, state, payoffs[move]
        state, elapsed = np.int64(moves[move]), elapsed + 1
        sight = np.int64(sights[unsigned(state)])
        if len(emission_odds):
            sight = _read(emission_odds, sight, draws[t, 2:])
        ending = TRUNCATED if elapsed == limit else GOES_ON
        ending = TERMINATED if terminal[unsigned(state)] else ending
        log[NEXT_SIGHT, t], log[NEXT_STATE, t], log[ENDING, t] = sight, state, ending
        if ending != GOES_ON:
            start, last = 0, len(starts) - 1
            while start < last:
                middle = (start + last) // 2
                is_past = start_odds[middle] <= draws[t, 1]
                start, last = (middle + 1, last) if is_past else (start, middle)
            state, elapsed = np.int64(starts[start]), 0
            sight = np.int64(sights[state])
            if len(emission_odds):
                sight = _read(emission_odds, sight, draws[t, 2 + emission_odds.shape[1] :])
    log[SIGHT, -1], log[STATE, -1], log[ELAPSED, -1] = sight, state, elapsed
