"""The two ways to make an agent act and learn: in blocks of steps, or step by step."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..our_agents import agents
from .abilities import can, lives_in_blocks
from .agent_sources import AgentError, as_agent_error
from .candidate import Candidate


class Driver:
    """Moves an agent. It asks it nothing but what to do."""

    block: int
    """The most steps that it should be asked to take at once."""

    def __init__(self, candidate: Candidate) -> None:
        self._candidate, self._agent = candidate, candidate.agent

    def begin_episode(self) -> None:
        self._tell("begin_episode")

    def move(
        self, walker: "agents.walk.Walker", steps: int, actions: np.ndarray | None, watch: Any
    ) -> "agents.trail.Trail":
        """Act and learn. `actions` overrule the agent's own, and `watch` hears of its learning."""
        raise NotImplementedError

    def move_without_learning(
        self, walker: "agents.walk.Walker", steps: int, actions: np.ndarray | None
    ) -> "agents.trail.Trail":
        raise NotImplementedError

    def _tell(self, method: str) -> None:
        if can(self._agent, method):
            with as_agent_error(self._candidate.label):
                getattr(self._agent, method)()


class BlockDriver(Driver):
    """The agent walks a block of steps, and then learns from it."""

    block = 8000

    def move(
        self, walker: "agents.walk.Walker", steps: int, actions: np.ndarray | None, watch: Any
    ) -> "agents.trail.Trail":
        trail = self._agent.walk_block(walker, steps, actions, True)
        self._agent.learn_block(trail, watch)
        return trail

    def move_without_learning(
        self, walker: "agents.walk.Walker", steps: int, actions: np.ndarray | None
    ) -> "agents.trail.Trail":
        self._tell("missed_steps")
        return self._agent.walk_block(walker, steps, actions, False)


class StepDriver(Driver):
    """Calls `act` and `learn` at each step, and checks each action."""

    block = 1024

    def __init__(self, candidate: Candidate) -> None:
        super().__init__(candidate)
        self._history = agents.history.StepHistory(candidate.spec)

    def begin_episode(self) -> None:
        self._history.clear()
        super().begin_episode()

    def move(
        self, walker: "agents.walk.Walker", steps: int, actions: np.ndarray | None, watch: Any
    ) -> "agents.trail.Trail":
        return self._steps(walker, steps, actions, self._agent.learn, watch)

    def move_without_learning(
        self, walker: "agents.walk.Walker", steps: int, actions: np.ndarray | None
    ) -> "agents.trail.Trail":
        self._tell("missed_steps")
        trail = self._steps(walker, steps, actions, lambda step: None, None)
        self._history.clear()
        return trail

    def _steps(
        self,
        walker: "agents.walk.Walker",
        steps: int,
        actions: np.ndarray | None,
        learn: Callable[["agents.Step"], Any],
        watch: Callable[[int], None] | None,
    ) -> "agents.trail.Trail":
        script = None if actions is None else iter(actions.tolist())
        act = self._agent.act if script is None else lambda _: next(script)
        take, examples = walker.stepper(steps), self._history.examples
        choices, now = self._candidate.spec.actions, walker.observation
        flags = [(False, False), (True, False), (False, True)]
        new, step_type = tuple.__new__, agents.Step  # A third of the time of calling Step.
        with as_agent_error(self._candidate.label):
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
        return walker.trail()

    def _checked(self, action: Any) -> int:
        try:
            return self._candidate.spec.action_code(action)
        except ValueError as error:
            raise AgentError(f"agent {self._candidate.label}: {error}") from None


def driver_for(candidate: Candidate) -> Driver:
    return (BlockDriver if lives_in_blocks(candidate.agent) else StepDriver)(candidate)
