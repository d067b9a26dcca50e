"""Trajectories: how they are sampled from a world's tables and cut into training examples."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, NamedTuple, Protocol

import numba
import numpy as np
from numpy import uint64 as unsigned
from numpy.typing import NDArray

from measures.checks import Floats, Ints, whole_number
from measures.jit import lean_kernel

from .contexts import NOTHING, Readings, keys_along, weights_for
from .interface import Context, Observation, Plan, Spec, Step

GOES_ON, TERMINATED, TRUNCATED = range(3)


def ending_of(terminated: bool, truncated: bool) -> int:
    """Combine the flags `terminated` and `truncated` into one code."""
    return TERMINATED if terminated else TRUNCATED if truncated else GOES_ON


class Trajectory(NamedTuple):
    """Consecutive steps, with one row of each array for each step.

    `endings` holds GOES_ON, TERMINATED or TRUNCATED. The step after an ending starts a new episode.
    """

    observations: Readings
    actions: Ints
    rewards: Floats
    next_observations: Readings
    endings: Ints
    states: Ints
    """The true state before each step, or NOTHING in a world that has no tables."""
    next_states: Ints

    @classmethod
    def of(cls, steps: list[Step], sensors: int) -> "Trajectory":
        """Stack a list of `steps` whose observations have `sensors` readings each."""
        before, actions, rewards, after, terminated, truncated, _ = (
            zip(*steps, strict=True) if steps else [()] * len(Step._fields)
        )
        return cls(
            np.array(before, np.int32).reshape(-1, sensors),
            np.array(actions, np.int64),
            np.array(rewards, np.float64),
            np.array(after, np.int32).reshape(-1, sensors),
            np.array(list(map(ending_of, terminated, truncated)), np.int64),
            *np.full((2, len(steps)), NOTHING, np.int64),
        )

    @classmethod
    def of_one(cls, step: Step, spec: Spec) -> "Trajectory":
        """Check a user's `step` against `spec`, and return it as a trajectory."""
        before, after = spec.readings(step.observation), spec.readings(step.next_observation)
        action, ending = spec.action_code(step.action), (step.terminated, step.truncated)
        return cls.of([Step(tuple(before), action, step.reward, tuple(after), *ending)], len(after))

    @classmethod
    def joined(cls, *parts: "Trajectory") -> "Trajectory":
        """Concatenate the trajectories `parts`."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def steps(self) -> int:
        return len(self.actions)

    def last(self, steps: int) -> "Trajectory":
        """Return the last `steps` steps."""
        first = max(self.steps - steps, 0)
        return Trajectory(*(column[first:] for column in self))  # type: ignore[arg-type]


# The columns of `plans_in`. END, START and OUTCOME are indices of steps.
END, START, PLAN, OUTCOME = range(4)


def plans_in(actions: Ints, endings: Ints, first: int, horizon: int, choices: int) -> Ints:
    """List the plans that a trajectory carried out.

    A plan that crosses a truncation is dropped. A plan that crosses a termination has the terminal
    observation as its outcome, and takes its remaining actions from the next episode. Counting all
    possible continuations instead would give endings too much weight.

    Args:
        actions: Shape (steps,).
        endings: Shape (steps,).
        first: Only plans that end at this step or later are listed.
        horizon: The length of the longest plan.
        choices: The number of actions in the world.

    Returns:
        Shape (plans, 4), with the columns named above, sorted by end and then by length.
    """
    plans = np.empty(((len(actions) - first) * horizon, 4), dtype=np.int64)
    return plans[: _list_plans(actions, endings, first, horizon, choices, plans)]


@lean_kernel
def _list_plans(
    actions: Ints, endings: Ints, first: int, horizon: int, choices: int, plans: Ints
) -> np.uint64:
    found = np.uint64(0)
    for end in range(first, len(actions)):
        outcome, plan, weight = end, -1, 1
        for start in range(end, max(end - horizon, -1), -1):
            plan += (actions[np.uint64(start)] + 1) * weight
            weight *= choices
            if start < end and endings[start] != GOES_ON:
                outcome = start if endings[start] == TERMINATED else NOTHING
            if outcome != NOTHING:
                plans[found, END], plans[found, START] = end, start
                plans[found, PLAN], plans[found, OUTCOME] = plan, outcome
                found += np.uint64(1)
    return found


Example = tuple[Context, Plan, Observation]


class ExampleBlock(NamedTuple):
    """The training examples that a block of steps completed."""

    plans: Ints
    """The result of `plans_in`. Its steps index the rows of `keys` and `outcomes`."""
    keys: Ints
    outcomes: Readings
    earlier_steps: int
    """How many of those rows come from before the block."""


class History:
    """Turns blocks of steps into examples. The result does not depend on the block sizes."""

    def __init__(self, spec: Spec) -> None:
        self._spec, self._weights = spec, weights_for(spec.sensors, spec.actions, spec.memory)
        self._recent: Trajectory | None = None

    def clear(self) -> None:
        """Forget the recent steps, so that no example spans the break."""
        self._recent = None

    def examples(self, trajectory: Trajectory) -> ExampleBlock:
        """Return the examples that `trajectory`, the next block of steps, completes."""
        spec, earlier = self._spec, 0
        if self._recent is not None:
            earlier, trajectory = self._recent.steps, Trajectory.joined(self._recent, trajectory)
        if needed := spec.memory + spec.horizon - 1:
            self._recent = trajectory.last(needed)
        actions, endings = trajectory.actions, trajectory.endings
        plans = plans_in(actions, endings, earlier, spec.horizon, spec.actions)
        keys = keys_along(trajectory.observations, actions, endings, self._weights)
        return ExampleBlock(plans, keys, trajectory.next_observations, earlier)


class StepHistory:
    """Builds `Step.examples` one step at a time, for agents written in plain Python."""

    def __init__(self, spec: Spec) -> None:
        self._length, self._horizon = 2 * spec.memory + 1, spec.horizon
        self.clear()

    def clear(self) -> None:
        self._past: Context = ()
        # Each unfinished plan, with the terminal observation if its episode has terminated.
        self._unfinished: list[tuple[Context, Plan, Observation | None]] = []

    def examples(
        self, before: Observation, action: int, after: Observation, ending: int
    ) -> tuple[Example, ...]:
        """Return the examples completed by the step from `before` by `action` to `after`."""
        context = (*self._past, before)
        is_whole = len(context) == self._length
        self._past = () if ending else (*context, action)[2 if is_whole else 0 :]
        if self._horizon == 1:
            return ((context, (action,), after),) if is_whole else ()
        begun = [(context, (), None), *self._unfinished] if is_whole else self._unfinished
        plans = [(start, (*plan, action), held) for start, plan, held in begun]
        self._unfinished = [
            (start, plan, held or (after if ending == TERMINATED else None))
            for start, plan, held in plans
            if len(plan) < self._horizon and (held or ending in (GOES_ON, TERMINATED))
        ]
        return tuple((start, plan, held or after) for start, plan, held in plans)


# The rows of `StepBlock.log`. The last column of the first three holds the current values.
OBS_ID, STATE, ELAPSED, ACTION, NEXT_OBS_ID, NEXT_STATE, ENDING = range(7)

Stepper = Callable[[int], tuple[Observation, float, int, Observation]]
"""Takes an action. Returns the next observation, the reward, the ending, and the current
observation, which differs from the next one after a reset.
"""


class Walker(Protocol):
    """An agent's position in a world. It resets automatically when an episode ends."""

    @property
    def state(self) -> int:
        """The current index into the world's states, or NOTHING if it has no tables."""

    @property
    def observation(self) -> Observation: ...

    def stepper(self, steps: int) -> Stepper:
        """Return a function that takes one step. Call it `steps` times, then call `trajectory`."""

    def trajectory(self) -> Trajectory: ...

    def walk(self, actions: Ints) -> Trajectory:
        """Take `actions`, shape (steps,), and return the trajectory."""


def in_control(walker: Walker) -> AbstractContextManager[None]:
    """The context in which a walker's `stepper` is used. One that steps a real env has its own."""
    return getattr(walker, "in_control", nullcontext)()


class StepBlock(NamedTuple):
    """The arguments of `take_steps`: a world's tables, random numbers, and the log to fill in."""

    obs_ids: np.ndarray
    moves: np.ndarray
    probabilities: Floats
    move_rewards: np.ndarray
    terminal: NDArray[np.bool_]
    starts: np.ndarray
    start_cdf: Floats
    step_limit: int
    emission_cdf: Floats
    """Cumulative probabilities, shape (observation ids, sensors, values), padded with infinity. It
    is empty if the sensors have no noise.
    """
    draws: Floats
    log: Ints
    rewards: Floats


class TableWalker:
    """A `Walker` that samples from a world's tables.

    Args:
        world: Any object with the arrays of mazeworld's `World`.
        rng: The source of the world's randomness.
        state: The first state. By default it is drawn from the start distribution.
        elapsed: The steps already taken in this episode.
    """

    def __init__(
        self, world: Any, rng: np.random.Generator, state: int | None = None, elapsed: int = 0
    ) -> None:
        self._rng, self._sensors = rng, world.sensors
        start_cdf, emission_cdf = np.cumsum(world.start_chances), _emission_cdf(world)
        self._tables = (
            world.observations, world.moves, world.chances, world.rewards, world.terminal,
            world.starts, start_cdf, world.step_limit or NOTHING, emission_cdf,
        )  # fmt: skip
        # A step may need random numbers for the transition and for a reset, and one for each sensor
        # after each of those.
        self._draws = 2 if len(world.starts) > 1 else int(world.moves.shape[2] > 1)
        if state is None:
            state = world.starts[start_cdf[:-1].searchsorted(rng.random(), side="right")]
        elif whole_number(state, "state", 0) >= len(world.moves):
            raise ValueError(f"the world has no state {state}")
        obs_id = world.observations[state]
        if len(emission_cdf):
            self._draws = 2 + 2 * len(world.sensors)
            obs_id = _add_noise(emission_cdf, obs_id, rng.random(len(world.sensors)))
        self._log = np.zeros((ENDING + 1, 1), dtype=np.int64)
        self._log[: ELAPSED + 1, 0] = obs_id, state, elapsed
        self._rewards = np.empty(0)
        self._block_type: Any = None

    @property
    def state(self) -> int:
        return self._log.item(STATE, -1)

    @property
    def elapsed(self) -> int:
        """The steps since the episode began."""
        return self._log.item(ELAPSED, -1)

    @property
    def observation(self) -> Observation:
        return _observations(self._sensors)[self._log.item(OBS_ID, -1)]

    def begin_block(self, steps: int) -> StepBlock:
        """Prepare `steps` steps for a kernel that calls `take_steps`. Afterwards, call
        `trajectory`.
        """
        present = self._log[:, -1]
        self._log, self._rewards = np.empty((len(present), steps + 1), np.int64), np.empty(steps)
        self._log[:, -1] = present
        draws = self._rng.random((steps, self._draws))
        return StepBlock._make((*self._tables, draws, self._log, self._rewards))

    def walk(self, actions: Ints) -> Trajectory:
        block = self.begin_block(len(actions))
        self._log[ACTION, :-1] = actions
        take_steps(block, 0, len(actions))
        return self.trajectory()

    def follow(self, cdf: Floats, draws: Floats) -> Trajectory:
        """Take a step for each of the uniform `draws`, which choose the actions.

        `cdf` holds the cumulative probabilities of the actions, with a row for each observation.
        """
        _follow(self.begin_block(len(draws)), cdf, draws)
        return self.trajectory()

    def stepper(self, steps: int) -> Stepper:
        block, observations = self.begin_block(steps), _observations(self._sensors)
        # Looking up the compiled function once saves typing a dozen arrays at every step.
        self._block_type = self._block_type or numba.typeof(block)
        take = take_steps.compile((self._block_type, numba.int64, numba.int64))
        obs_ids, _, _, actions, next_ids, _, endings = (row.data for row in block.log)
        rewards, times = block.rewards.data, iter(range(steps))

        def step(action: int) -> tuple[Observation, float, int, Observation]:
            t = next(times)
            actions[t] = action
            take(block, t, t + 1)
            return observations[next_ids[t]], rewards[t], endings[t], observations[obs_ids[steps]]

        return step

    def trajectory(self) -> Trajectory:
        obs_ids, states, _, actions, next_ids, next_states, endings = self._log[:, :-1]
        readings = _readings(self._sensors)
        before, after = readings.take(obs_ids, 0), readings.take(next_ids, 0)
        return Trajectory(before, actions, self._rewards, after, endings, states, next_states)


@cache
def _readings(sensors: tuple[int, ...]) -> NDArray[np.int32]:
    """The readings of each observation id, shape (observation ids, sensors)."""
    return np.indices(sensors, np.int32).reshape(len(sensors), -1).T.copy()


@cache
def _observations(sensors: tuple[int, ...]) -> list[Observation]:
    return list(map(tuple, _readings(sensors).tolist()))


def _emission_cdf(world: Any) -> Floats:
    if world.emissions is None:
        return np.empty((0, 0, 0))
    cdf = np.full((len(world.emissions), len(world.sensors), max(world.sensors)), np.inf)
    for sensor, probs in enumerate(np.split(world.emissions, np.cumsum(world.sensors)[:-1], 1)):
        totals = probs.cumsum(axis=1)
        cdf[:, sensor, : probs.shape[1]] = totals / totals[:, -1:]
    return cdf


@lean_kernel
def _add_noise(cdf: Floats, obs_id: int, draws: Floats) -> int:
    """Apply sensor noise to `obs_id`, and return the id of the noisy observation."""
    read = 0
    for sensor in range(cdf.shape[1]):
        values = reading = 0
        for total in cdf[obs_id, sensor]:
            values += total <= 1
            reading += total <= draws[sensor]
        read = read * values + reading
    return read


@lean_kernel
def take_steps(block: StepBlock, first: int, stop: int) -> None:
    """Simulate the steps of `block` from `first` up to `stop`, with the actions in its log."""
    obs_ids, moves, probs, move_rewards, terminal, starts, start_cdf, limit = block[:8]
    emission_cdf, draws, log, rewards = block[8:]
    obs_id, state, elapsed = log[OBS_ID, -1], log[STATE, -1], log[ELAPSED, -1]
    for t in range(unsigned(first), unsigned(stop)):
        action = unsigned(log[ACTION, t])
        if action >= unsigned(moves.shape[1]):
            raise ValueError("the policy proposed an action that the world does not have")
        outcome, cdf = 0, 0.0
        for passed in range(moves.shape[2] - 1):
            cdf += probs[state if len(probs) > 1 else 0, action, passed]
            outcome += draws[t, 0] >= cdf
        move = unsigned(state), action, unsigned(outcome)
        log[OBS_ID, t], log[STATE, t], rewards[t] = obs_id, state, move_rewards[move]
        state, elapsed = np.int64(moves[move]), elapsed + 1
        obs_id = np.int64(obs_ids[unsigned(state)])
        if len(emission_cdf):
            obs_id = _add_noise(emission_cdf, obs_id, draws[t, 2:])
        ending = TRUNCATED if elapsed == limit else GOES_ON
        ending = TERMINATED if terminal[unsigned(state)] else ending
        log[NEXT_OBS_ID, t], log[NEXT_STATE, t], log[ENDING, t] = obs_id, state, ending
        if ending != GOES_ON:
            start, last = 0, len(starts) - 1
            while start < last:
                middle = (start + last) // 2
                is_past = start_cdf[middle] <= draws[t, 1]
                start, last = (middle + 1, last) if is_past else (start, middle)
            state, elapsed = np.int64(starts[start]), 0
            obs_id = np.int64(obs_ids[state])
            if len(emission_cdf):
                obs_id = _add_noise(emission_cdf, obs_id, draws[t, 2 + emission_cdf.shape[1] :])
    log[OBS_ID, -1], log[STATE, -1], log[ELAPSED, -1] = obs_id, state, elapsed


@lean_kernel
def _follow(block: StepBlock, cdf: Floats, draws: Floats) -> None:
    for t in range(len(draws)):
        action = 0
        for total in cdf[block.log[OBS_ID, -1]]:
            action += total <= draws[t]
        block.log[ACTION, t] = action
        take_steps(block, t, t + 1)
