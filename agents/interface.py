"""What an agent is: three methods, and the few types that they use."""

import math
import operator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from measures.checks import sensor_sizes, whole_number

Observation = tuple[int, ...]
"""One reading for each sensor."""
Plan = tuple[int, ...]
"""A sequence of 1 to `horizon` actions."""
Context = tuple[Observation | int, ...]
"""(observation, action, ..., observation), oldest first, with `memory` actions in it."""

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


class Step(NamedTuple):
    """One step of experience."""

    observation: Observation
    action: int
    reward: float
    next_observation: Observation
    terminated: bool = False
    truncated: bool = False
    examples: tuple[tuple[Context, Plan, Observation], ...] = ()
    """(context, plan, outcome) for each plan that this step completed: data to learn from."""


class Agent(Protocol):
    """Any object with these three methods is an agent. Three more are used where they exist:

    - `changed()` returns the (context, plan) pairs whose predictions the last `learn` changed.
      With it, an agent is measured at every step. Without, it is asked for everything each time.
    - `predict_all(contexts, plans)` returns shape (contexts, plans, sensors, values) in one call.
    - `begin_episode()` is called before the first action in each episode and each maze.
    """

    def act(self, observation: Observation) -> int:
        """Choose an action."""

    def learn(self, step: Step) -> None:
        """Learn from one step. Not called while learning is off."""

    def predict(self, context: Context, plan: Plan) -> ArrayLike:
        """Each sensor's distribution after `plan`, as (sensors, values). Changes nothing."""


@dataclass(frozen=True)
class Spec:
    """What an agent is told about its world and about the questions that it will be asked."""

    sensors: tuple[int, ...]
    """How many values each sensor can read."""
    actions: int
    memory: int = 0
    horizon: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "sensors", sensor_sizes(self.sensors))
        for name, least in (("actions", 1), ("memory", 0), ("horizon", 1)):
            object.__setattr__(self, name, whole_number(getattr(self, name), name, least))

    @cached_property
    def plans(self) -> list[Plan]:
        """Every plan, in table order."""
        lengths = range(1, self.horizon + 1)
        return [plan for n in lengths for plan in product(range(self.actions), repeat=n)]

    # Kernels know an observation, a context and a plan each by one number: its code.

    @cached_property
    def spans(self) -> Ints:
        """How many contexts are possible with 0, 1, ... `memory` past steps."""
        sights = math.prod(self.sensors)
        spans = [sights * (self.actions * sights) ** depth for depth in range(self.memory + 1)]
        if sights > 2**40 or spans[-1] >= 2**62:
            raise ValueError(
                f"these sensors with memory {self.memory} have too many possible contexts"
            )
        return np.array(spans, dtype=np.int64)

    @cached_property
    def plan_codes(self) -> dict[Plan, int]:
        return {plan: code for code, plan in enumerate(self.plans)}

    def observation_code(self, observation: ArrayLike) -> int:
        readings = np.ravel(observation).tolist()
        if len(readings) != len(self.sensors):
            raise ValueError(f"{observation!r} is not a reading of {len(self.sensors)} sensors")
        code = 0
        for reading, size in zip(readings, self.sensors, strict=True):
            if reading not in range(size):
                raise ValueError(f"{observation!r} is out of range for sensors of {self.sensors}")
            code = code * size + int(reading)
        return code

    def action_code(self, action: Any) -> int:
        try:
            code = operator.index(action)
        except TypeError:
            code = -1
        if not 0 <= code < self.actions:
            last = self.actions - 1
            raise ValueError(f"action {action!r} is not a whole number from 0 to {last}")
        return code

    def context_code(self, context: Context) -> int:
        if len(context) != 2 * self.memory + 1:
            raise ValueError(f"{context} is not a context with memory {self.memory}")
        code = self.observation_code(context[0])
        for action, observation in zip(context[1::2], context[2::2], strict=True):
            code = (code * self.actions + self.action_code(action)) * int(self.spans[0])
            code += self.observation_code(observation)
        return code

    def observation_of(self, code: int) -> Observation:
        return _observation_of(code, self.sensors)

    def context_of(self, code: int) -> Context:
        return _context_of(code, self.sensors, self.actions, self.memory)


@lru_cache(maxsize=1 << 16)
def _observation_of(code: int, sensors: tuple[int, ...]) -> Observation:
    return tuple(int(reading) for reading in np.unravel_index(code, sensors))


@lru_cache(maxsize=1 << 16)
def _context_of(code: int, sensors: tuple[int, ...], actions: int, memory: int) -> Context:
    if memory == 0:
        return (_observation_of(code, sensors),)
    rest, latest = divmod(code, math.prod(sensors))
    earlier, action = divmod(rest, actions)
    before = _context_of(earlier, sensors, actions, memory - 1)
    return (*before, action, _observation_of(latest, sensors))
