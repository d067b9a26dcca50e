"""An agent made of a predictor and a policy."""

from typing import Any

import numpy as np

from .history import History
from .interface import Context, Floats, Observation, Plan, Step
from .part import withdraw_shortcuts
from .policies import Policy
from .predictors import Predictor
from .questions import Questions, Watch
from .trajectory import Trajectory

_PREDICTING = ("predict", "predict_all")


class Learner:
    """Has the `Agent` interface, for use in any loop, and shortcuts that work on blocks of steps.

    A run takes the shortcuts, unless a subclass has changed a method that they would skip.
    """

    def __init__(self, predictor: Predictor, policy: Policy, name: str = "learner") -> None:
        if predictor.spec != policy.spec:
            raise ValueError("the predictor and the policy were made for different specs")
        self.predictor, self.policy, self.name = predictor, policy, name
        self.spec = predictor.spec
        self._history = History(self.spec)

    def __init_subclass__(cls) -> None:
        living = ("act", "learn", "begin_episode", "changed", *_PREDICTING)
        shortcuts = {"walk_block": living, "predict_block": _PREDICTING}
        withdraw_shortcuts(cls, shortcuts | {"copy_answers": _PREDICTING})

    def act(self, observation: Observation) -> int:
        return self.policy.act(observation)

    def learn(self, step: Step) -> None:
        self.learn_block(Trajectory.of_one(step, self.spec), None)
        self.policy.learn(step)

    def predict(self, context: Context, plan: Plan) -> Floats | list[Floats]:
        """Shape (sensors, values), or a list where the sensors differ in size."""
        spec = self.spec
        if tuple(plan) not in spec.plan_codes:
            raise ValueError(f"{plan} is not a plan of 1 to {spec.horizon} actions")
        line, entry = np.array([spec.line_of(context)]), np.array([spec.plan_codes[tuple(plan)]])
        (answer,) = self.predictor.answer(Questions(spec, line, entry))
        rows = np.split(answer, np.cumsum(spec.sensors)[:-1])
        return np.array(rows) if len(set(spec.sensors)) == 1 else rows

    def begin_episode(self) -> None:
        """Call this after a reset that the last step's `terminated` or `truncated` did not tell."""
        self._history.clear()
        self.policy.begin_episode()

    def missed_steps(self) -> None:
        """Steps were taken that it did not learn from, so its history is broken."""
        self._history.clear()

    def blank(self) -> "Learner":
        """An agent with the same options that has learnt nothing."""
        return Learner(self.predictor.blank(), self.policy.blank(), self.name)

    @property
    def walk_block(self) -> Any:
        return self.policy.walk_block

    def learn_block(self, trail: Trajectory, watch: Watch | None) -> None:
        self.predictor.learn(self._history.examples(trail), watch)

    def watch_block(self, questions: Questions) -> Watch:
        return self.predictor.watch(questions)

    def predict_block(self, questions: Questions) -> Floats:
        return self.predictor.answer(questions)

    @property
    def copy_answers(self) -> Any:
        return getattr(self.predictor, "copy_answers", None)
