"""An agent made of a predictor and a policy. All the built-in agents are of this kind."""

from typing import Any

import numpy as np

from .history import History, ending_of
from .interface import Context, Floats, Observation, Plan, Step
from .policies import Policy
from .predictors import Predictor


class Learner:
    """Has the `Agent` interface, for use in any loop. A run drives its two parts in blocks."""

    def __init__(self, predictor: Predictor, policy: Policy, name: str = "learner") -> None:
        if predictor.spec != policy.spec:
            raise ValueError("the predictor and the policy were made for different specs")
        self.predictor, self.policy, self.name = predictor, policy, name
        self.spec = predictor.spec
        self.history = History(self.spec)
        self._unwatched = predictor.watch(np.empty(0, dtype=np.int64))

    def act(self, observation: Observation) -> int:
        return self.policy.act(observation)

    def learn(self, step: Step) -> None:
        spec = self.spec
        before, after = map(spec.observation_code, (step.observation, step.next_observation))
        ending = ending_of(step.terminated, step.truncated)
        trail = np.array([[before, spec.action_code(step.action), after, ending]], dtype=np.int64)
        self.predictor.learn(self.history.examples(trail), self._unwatched)
        self.policy.learn(step)

    def predict(self, context: Context, plan: Plan) -> Floats | list[Floats]:
        """Shape (sensors, values), or a list where the sensors differ in size."""
        spec = self.spec
        if tuple(plan) not in spec.plan_codes:
            raise ValueError(f"{plan} is not a plan of 1 to {spec.horizon} actions")
        table = self.predictor.table(np.array([spec.context_code(context)]))
        rows = np.split(table[0, spec.plan_codes[tuple(plan)]], np.cumsum(spec.sensors)[:-1])
        return np.array(rows) if len(set(spec.sensors)) == 1 else rows

    def blank(self) -> "Learner":
        """An agent with the same options that has learnt nothing."""
        parts: list[Any] = [self.predictor, self.policy]
        predictor, policy = (type(p)(p.spec, p.rng.spawn(1)[0], **p.options) for p in parts)
        return Learner(predictor, policy, self.name)

    def begin_episode(self) -> None:
        """Call this after a reset that the last step's `terminated` or `truncated` did not tell."""
        self.history.clear()
        self.policy.begin_episode()
