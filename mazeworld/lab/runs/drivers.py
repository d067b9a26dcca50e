"""The two ways to make an agent act and learn: in blocks of steps, or step by step."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..our_agents import agents
from ..user_code import AgentError, as_agent_error
from .seeded_agent import SeededAgent


class Driver:
    """Has an agent act and learn. It never asks for a prediction."""

    block: int
    """The most steps that it should be asked to take at once."""

    def __init__(self, model: SeededAgent) -> None:
        self._model, self._agent = model, model.agent

    def begin_episode(self) -> None:
        self._tell("begin_episode")

    def move(
        self, walker: "agents.Walker", steps: int, actions: np.ndarray | None, watch: Any
    ) -> "agents.Trajectory":
        """Act and learn. `actions` overrule the agent's own, and `watch` is told of each step."""
        raise NotImplementedError

    def move_without_learning(
        self, walker: "agents.Walker", steps: int, actions: np.ndarray | None
    ) -> "agents.Trajectory":
        raise NotImplementedError

    def _tell(self, method: str) -> None:
        if agents.has_method(self._agent, method):
            with as_agent_error(self._model.label):
                getattr(self._agent, method)()


class BlockDriver(Driver):
    """The agent walks a block of steps, and then learns from it."""

    block = 8000

    def move(
        self, walker: "agents.Walker", steps: int, actions: np.ndarray | None, watch: Any
    ) -> "agents.Trajectory":
        trajectory = self._agent.walk_block(walker, steps, actions, True)
        self._agent.learn_block(trajectory, watch)
        return trajectory

    def move_without_learning(
        self, walker: "agents.Walker", steps: int, actions: np.ndarray | None
    ) -> "agents.Trajectory":
        self._tell("missed_steps")
        return self._agent.walk_block(walker, steps, actions, False)


class StepDriver(Driver):
    """Calls `act` and `learn` at each step, and checks each action."""

    block = 1024

    def __init__(self, model: SeededAgent) -> None:
        super().__init__(model)
        self._history = agents.trajectory.StepHistory(model.spec)

    def begin_episode(self) -> None:
        self._history.clear()
        super().begin_episode()

    def move(
        self, walker: "agents.Walker", steps: int, actions: np.ndarray | None, watch: Any
    ) -> "agents.Trajectory":
        return self._steps(walker, steps, actions, self._agent.learn, watch)

    def move_without_learning(
        self, walker: "agents.Walker", steps: int, actions: np.ndarray | None
    ) -> "agents.Trajectory":
        self._tell("missed_steps")
        trajectory = self._steps(walker, steps, actions, lambda step: None, None)
        self._history.clear()
        return trajectory

    def _steps(
        self,
        walker: "agents.Walker",
        steps: int,
        actions: np.ndarray | None,
        learn: Callable[["agents.Step"], Any],
        watch: Callable[[int], None] | None,
    ) -> "agents.Trajectory":
        script = None if actions is None else iter(actions.tolist())
        act = self._agent.act if script is None else lambda _: next(script)
        take, examples = walker.stepper(steps), self._history.examples
        choices, now = self._model.spec.actions, walker.observation
        flags = [(False, False), (True, False), (False, True)]
        new, step_type = tuple.__new__, agents.Step  # A third of the time of calling Step.
        with as_agent_error(self._model.label):
            for time in range(1, steps + 1):
                before, action = now, act(now)
                if type(action) is not int or not 0 <= action < choices:
                    action = self._checked(action)
                after, reward, ending, now = take(action)
                terminated, truncated = flags[ending]
                found = examples(before, action, after, ending)
                learn(new(step_type, (before, action, reward, after, terminated, truncated, found)))
                if watch:
                    watch(time)
                if ending:
                    self._tell("begin_episode")
        return walker.trajectory()

    def _checked(self, action: Any) -> int:
        try:
            return self._model.spec.action_code(action)
        except ValueError as error:
            raise AgentError(f"agent {self._model.label}: {error}") from None


def driver_for(model: SeededAgent) -> Driver:
    return (BlockDriver if agents.learns_in_blocks(model.agent) else StepDriver)(model)
