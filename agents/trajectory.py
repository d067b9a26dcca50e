"""Steps that were taken, as arrays."""

from typing import NamedTuple

import numpy as np

from measures.jit import kernel

from .interface import Floats, Ints, Spec, Step
from .keys import NOTHING, Readings

GOES_ON, TERMINATED, TRUNCATED = range(3)


def ending_of(terminated: bool, truncated: bool) -> int:
    return TERMINATED if terminated else TRUNCATED if truncated else GOES_ON


class Trajectory(NamedTuple):
    """Each array has a line for each step. The step after an ending begins a new episode."""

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
        """A user's step, checked."""
        before, after = spec.readings(step.observation), spec.readings(step.next_observation)
        action, ending = spec.action_code(step.action), (step.terminated, step.truncated)
        return cls.of([Step(tuple(before), action, step.reward, tuple(after), *ending)], len(after))

    @classmethod
    def joined(cls, *trails: "Trajectory") -> "Trajectory":
        return cls(*map(np.concatenate, zip(*trails, strict=True)))

    @property
    def steps(self) -> int:
        return len(self.actions)

    def last(self, steps: int) -> "Trajectory":
        first = max(self.steps - steps, 0)
        return Trajectory(*(column[first:] for column in self))  # type: ignore[arg-type]


# The columns of `plans_in`. START and OUTCOME are steps of the trail.
END, START, PLAN, OUTCOME = range(4)


@kernel
def plans_in(actions: Ints, endings: Ints, first: int, horizon: int, choices: int) -> Ints:
    """A line for each plan that ends at step `first` or later, by its end and then its length.

    A truncation cuts a plan. One that runs past a termination holds the last observation, and goes
    on with the next episode's actions: counting all its continuations would overweight endings.
    """
    plans, found = np.empty(((len(actions) - first) * horizon, 4), dtype=np.int64), np.uint64(0)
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
    return plans[:found]
