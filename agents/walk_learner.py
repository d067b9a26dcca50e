"""The base class of agents that act at random and learn from short walks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from measures.checks import Ints, whole_numbers

from .interface import Observation, Part, Plan, Spec, Step

WALK_LENGTH = 128
"""The most steps in a training walk. It equals the default length of an exam's walks."""


class WalkLearner(Part):
    """Acts at random, and cuts its experience into walks of at most `WALK_LENGTH` steps.

    A walk is an int array with a row for each observation: the action that led to it (0 in the
    first row), and then its readings. A subclass implements `learn_walk`.

    Args:
        spec: The sensors, actions, memory and horizon.
        rng: A random generator, or a seed.
    """

    def __init__(self, spec: Spec, rng: np.random.Generator | int = 0) -> None:
        super().__init__(spec, rng)
        self._walk: list[tuple[int, ...]] = []

    def act(self, observation: Observation) -> int:
        """Return a random action, whatever the `observation`."""
        return int(self.rng.random() * self.spec.actions)

    def learn(self, step: Step) -> None:
        """Add one `step` to the current walk, or begin a walk if it does not follow from that."""
        spec = self.spec
        row = (spec.action_code(step.action), *spec.readings(step.next_observation))
        if not self._walk or self._walk[-1][1:] != tuple(step.observation):
            self.begin_episode()
            self._walk.append((0, *spec.readings(step.observation)))
        self._walk.append(row)
        if step.terminated or step.truncated or len(self._walk) > WALK_LENGTH:
            self._end_walk(step.terminated)

    def begin_episode(self) -> None:
        """End the current walk, because the next step may be anywhere."""
        self._end_walk(False)

    missed_steps = begin_episode

    def learn_walk(self, walk: Ints, terminated: bool) -> None:
        """Learn from a finished `walk`, whose last observation is terminal if `terminated`."""
        raise NotImplementedError

    def _end_walk(self, terminated: bool) -> None:
        walk, self._walk = self._walk, []
        if walk:
            self.learn_walk(np.array(walk, dtype=np.int64), terminated)

    def _checked_rows(self, actions: ArrayLike | None, observations: ArrayLike) -> Ints:
        """Return the arguments of `observe` as one row for each walk. Kernels check no bounds."""
        readings, sensors = whole_numbers(observations, "observations"), self.spec.sensors
        if readings.shape[1:] != (len(sensors),):
            raise ValueError(f"observations must have shape (walks, {len(sensors)})")
        rows = np.empty((len(readings), 1 + len(sensors)), dtype=np.int64)
        rows[:, 0] = 0 if actions is None else whole_numbers(actions, "actions")
        rows[:, 1:] = readings
        if ((rows < 0) | (rows >= (self.spec.actions, *sensors))).any():
            raise ValueError(f"an action or a reading is out of range for {self.spec}")
        return rows

    def _plan_codes(self, plans: Sequence[Plan]) -> list[int]:
        try:
            return [self.spec.plan_codes[tuple(plan)] for plan in plans]
        except KeyError as error:
            raise ValueError(f"{error} is not a plan of {self.spec}") from None
