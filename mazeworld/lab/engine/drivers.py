"""The two ways to make an agent act and learn: its parts in blocks, or its methods step by step."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..our_agents import agents
from .agent_sources import AgentError, blaming
from .answers import Answers

if TYPE_CHECKING:
    from agents.predictors import Changes

    from .sampling import LiveWalker

    Walker = agents.walk.Walker | LiveWalker

_BLOCK = 8000
_PROBABILITIES_IN_A_BLOCK = 1 << 21


def driver_for(agent: Any, label: str, spec: "agents.Spec") -> "BlockDriver | StepDriver":
    # A subclass may have overridden a method, which the block driver would never call.
    if type(agent) is agents.Learner and agent.policy.runs_in_blocks:
        return BlockDriver(agent)
    return StepDriver(agent, label, spec)


class BlockDriver:
    """Drives a `Learner`: the policy walks a block of steps, then the predictor learns from it."""

    names_changes = True

    def __init__(self, agent: "agents.Learner") -> None:
        self.agent = agent

    def watch(self, contexts: np.ndarray) -> None:
        spec = self.agent.spec
        self._watch = self.agent.predictor.watch(contexts)
        per_step = spec.horizon * self._watch.most_changes * sum(spec.sensors)
        self.block = min(max(_PROBABILITIES_IN_A_BLOCK // per_step, 1), _BLOCK)

    def begin_episode(self) -> None:
        self.agent.begin_episode()

    def table(self, contexts: np.ndarray) -> np.ndarray:
        return self.agent.predictor.table(contexts)

    def advance(
        self, walker: "Walker", steps: int, actions: np.ndarray | None, learning: bool, marks: Any
    ) -> tuple[np.ndarray, np.ndarray, "Changes"]:
        """The trail, the rewards, and the changes in the watched contexts."""
        agent = self.agent
        proposals = agent.policy.propose(steps) if actions is None else actions
        if np.shape(proposals) != (steps,) or proposals.dtype != np.int64:
            raise AgentError(f"agent {agent.name}'s policy must propose {steps} actions as int64")
        trail, rewards = walker.walk(proposals, agent.policy.planner(steps), learning)
        if learning:
            changes = agent.predictor.learn(agent.history.examples(trail), self._watch)
        else:
            agent.history.clear()
            changes = agents.predictors.Changes.none(agent.spec)
        return trail, rewards, changes


class StepDriver:
    """Drives any object with the `Agent` interface, and checks all that it returns."""

    block = 256

    def __init__(self, agent: Any, label: str, spec: "agents.Spec") -> None:
        self.agent, self._label, self._spec = agent, label, spec
        self._answers = Answers(agent, label, spec)
        self._history = agents.history.History(spec)
        self.names_changes = callable(getattr(agent, "changed", None))

    def watch(self, contexts: np.ndarray) -> None:
        self._watched = {self._spec.context_of(code): i for i, code in enumerate(contexts.tolist())}

    def begin_episode(self) -> None:
        self._history.clear()
        self._tell_of_episode()

    def table(self, contexts: np.ndarray) -> np.ndarray:
        return self._answers.table([self._spec.context_of(code) for code in contexts.tolist()])

    def advance(
        self, walker: "Walker", steps: int, actions: np.ndarray | None, learning: bool, marks: Any
    ) -> tuple[np.ndarray, np.ndarray, "Changes"]:
        """Like `BlockDriver.advance`. Changed rows are asked for at `marks` and at the end."""
        spec, agent = self._spec, self.agent
        lines, rewards = [], np.empty(steps)
        asking_times = {*marks.tolist(), steps}
        changed: set[Any] = set()
        times, questions, answers = [], [], []
        chosen = np.zeros(1, dtype=np.int64)
        if not learning:
            self._history.clear()
            if isinstance(agent, agents.Learner):
                agent.history.clear()
        with blaming(self._label):
            for t in range(steps):
                before = spec.observation_of(walker.observation)
                chosen[0] = self._action(agent.act, before) if actions is None else actions[t]
                trail, paid = walker.walk(chosen)
                lines += trail.tolist()
                _, action, seen, ending, _ = lines[-1]
                rewards[t] = reward = paid.item()
                if learning:
                    ended = ending == agents.history.TERMINATED, ending == agents.history.TRUNCATED
                    after, examples = spec.observation_of(seen), self._examples(trail)
                    agent.learn(agents.Step(before, action, reward, after, *ended, examples))
                    if self.names_changes:
                        changed.update(agent.changed() or ())
                if changed and t + 1 in asking_times:
                    for context, plan in changed:
                        if context in self._watched and plan in spec.plan_codes:
                            times.append(t + 1)
                            questions.append((context, plan))
                            answers.append(self._answers.ask(context, plan))
                    changed.clear()
                if ending:
                    self._tell_of_episode()
        entries = [self._watched[c] * len(spec.plans) + spec.plan_codes[p] for c, p in questions]
        changes = agents.predictors.Changes(
            np.array(times, dtype=np.int64),
            np.array(entries, dtype=np.int64),
            self._answers.checked(answers, questions.__getitem__),
        )
        return np.array(lines, dtype=np.int64), rewards, changes

    def _action(self, act: Callable[[Any], Any], observation: tuple[int, ...]) -> int:
        action = act(observation)
        try:
            return self._spec.action_code(action)
        except ValueError as error:
            raise AgentError(f"agent {self._label}: {error}") from None

    def _examples(self, trail: np.ndarray) -> tuple[Any, ...]:
        spec = self._spec
        return tuple(
            (spec.context_of(context), spec.plans[plan], spec.observation_of(outcome))
            for _, context, depth, plan, outcome in self._history.examples(trail).tolist()
            if depth == spec.memory
        )

    def _tell_of_episode(self) -> None:
        if hasattr(self.agent, "begin_episode"):
            with blaming(self._label):
                self.agent.begin_episode()
