"""What an agent is: three methods, and the few types that they use."""

import operator
from dataclasses import dataclass
from functools import cached_property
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

MAX_PLANS = 1 << 20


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

    An agent with a memory of its own has the two methods of `SequenceAgent` in place of `predict`.
    """

    def act(self, observation: Observation) -> int:
        """Choose an action."""

    def learn(self, step: Step) -> None:
        """Learn from one step. Not called while learning is off."""

    def predict(self, context: Context, plan: Plan) -> ArrayLike:
        """Each sensor's distribution after `plan`, as (sensors, values). Changes nothing."""


class SequenceAgent(Protocol):
    """An agent that is shown many walks at once, a step at a time. It also acts and learns."""

    def observe(self, state: Any, actions: Ints | None, observations: Ints) -> Any:
        """The state after one more step. At the first, `state` and `actions` are None.

        `actions` has shape (walks,) and `observations` (walks, sensors). If the method has an
        argument `running`, that is True for each walk that has not ended: shape (walks,).
        """

    def forecast(self, state: Any, plans: list[Plan]) -> ArrayLike:
        """Shape (walks, plans, sensors, values), or (walks, plans, sum(sensors))."""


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
        if self.actions ** min(self.horizon, 64) > MAX_PLANS:
            raise ValueError(
                f"horizon {self.horizon} with {self.actions:,} actions makes more than "
                f"{MAX_PLANS:,} plans, which is the limit; lower the horizon"
            )

    @cached_property
    def plans(self) -> list[Plan]:
        """Every plan, in table order."""
        lengths = range(1, self.horizon + 1)
        return [plan for n in lengths for plan in product(range(self.actions), repeat=n)]

    @cached_property
    def plan_codes(self) -> dict[Plan, int]:
        return {plan: code for code, plan in enumerate(self.plans)}

    def readings(self, observation: ArrayLike) -> list[int]:
        """An observation as a list, once it is known to fit the sensors."""
        readings = np.ravel(observation).tolist()
        if len(readings) != len(self.sensors):
            raise ValueError(f"{observation!r} is not a reading of {len(self.sensors)} sensors")
        if not all(map(operator.contains, map(range, self.sensors), readings)):
            raise ValueError(f"{observation!r} is out of range for sensors of {self.sensors}")
        return [int(reading) for reading in readings]

    def action_code(self, action: Any) -> int:
        try:
            code = operator.index(action)
        except TypeError:
            code = -1
        if not 0 <= code < self.actions:
            last = self.actions - 1
            raise ValueError(f"action {action!r} is not a whole number from 0 to {last}")
        return code

    def line_of(self, context: Context) -> list[int]:
        """A checked context as one line: readings, action, readings and so on."""
        if len(context) != 2 * self.memory + 1:
            raise ValueError(f"{context} is not a context with memory {self.memory}")
        line = self.readings(context[0])
        for action, observation in zip(context[1::2], context[2::2], strict=True):
            line += [self.action_code(action), *self.readings(observation)]
        return line

    def context_of(self, line: list[int]) -> Context:
        """The inverse of `line_of`."""
        width = len(self.sensors)
        context: list[Observation | int] = [tuple(line[:width])]
        for start in range(width, len(line), width + 1):
            context += [line[start], tuple(line[start + 1 : start + 1 + width])]
        return tuple(context)


def has_method(agent: Any, method: str) -> bool:
    """Whether an object has a method of this name."""
    return callable(getattr(agent, method, None))


def is_sequence_agent(agent: Any) -> bool:
    """Whether it keeps a memory of its own along a walk."""
    return has_method(agent, "observe") and has_method(agent, "forecast")


def learns_in_blocks(agent: Any) -> bool:
    """Whether it acts, learns and names its changes many steps at a time, as a `Learner` does."""
    return has_method(agent, "walk_block")


def reports_changes(agent: Any) -> bool:
    """Whether it says which of its predictions each step changes."""
    return learns_in_blocks(agent) or (
        has_method(agent, "changed") and has_method(agent, "predict")
    )


def has_fixed_spec(agent: Any) -> bool:
    """Whether it is built as ours are: for one `spec` and `coding`, and able to give a `blank`."""
    return has_method(agent, "blank") and (
        has_method(agent, "learn_block") or has_method(agent, "option_names")
    )


def missing_methods(agent: Any) -> list[str]:
    """What an object lacks to be an agent."""
    missing = [method for method in ("act", "learn") if not has_method(agent, method)]
    if has_method(agent, "predict") or is_sequence_agent(agent):
        return missing
    pair = [method for method in ("observe", "forecast") if not has_method(agent, method)]
    return missing + (pair if len(pair) == 1 else ["predict"])
