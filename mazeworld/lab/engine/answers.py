"""Asks a user's agent for predictions, and names the row when one is not a distribution."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from measures.checks import check_sensors

from ..our_agents import agents
from .agent_sources import AgentError, blaming

Question = tuple[Any, Any]


def describe_row(context: Any, plan: Any) -> str:
    return f"context {context}, plan {plan}"


class Answers:
    def __init__(self, agent: Any, label: str, spec: "agents.Spec") -> None:
        self._agent, self._label, self._spec = agent, label, spec
        self._width = sum(spec.sensors)
        even = len(set(spec.sensors)) == 1
        self._shape = (len(spec.sensors), spec.sensors[0]) if even else None

    def ask(self, context: Any, plan: Any) -> np.ndarray:
        """A copy of one prediction, with the sensors side by side."""
        answer = self._agent.predict(context, plan)
        sensors = self._spec.sensors
        try:
            if self._shape:
                rows = np.array(answer, dtype=np.float64)
                if rows.shape == self._shape or rows.shape == sensors == (self._width,):
                    return rows.ravel()
                found = f"shape {rows.shape}" if answer is not None else "None"
            else:
                parts = [np.array(part, dtype=np.float64) for part in answer]
                if [part.shape for part in parts] == [(size,) for size in sensors]:
                    return np.concatenate(parts)
                found = f"shapes {[part.shape for part in parts]}"
        except (TypeError, ValueError):
            found = f"a {type(answer).__name__} that is no table of numbers"
        wanted = f"shape {self._shape}" if self._shape else f"distributions of lengths {sensors}"
        raise AgentError(
            f"agent {self._label} gave {found} for {describe_row(context, plan)}; "
            f"predict must return {wanted}"
        )

    def table(self, contexts: Sequence[Any]) -> np.ndarray:
        """All predictions for these contexts, with shape (contexts, plans, sum(sensors))."""
        plans = self._spec.plans
        with blaming(self._label):
            if self._shape and hasattr(self._agent, "predict_all"):
                answers: Any = np.array(self._agent.predict_all(contexts, plans), dtype=np.float64)
                if answers.shape != (wanted := (len(contexts), len(plans), *self._shape)):
                    raise AgentError(
                        f"agent {self._label} gave shape {answers.shape}; "
                        f"predict_all must return shape {wanted}"
                    )
            else:
                answers = [self.ask(context, plan) for context in contexts for plan in plans]
        table = self.checked(answers, lambda i: (contexts[i // len(plans)], plans[i % len(plans)]))
        return table.reshape(len(contexts), len(plans), self._width)

    def checked(self, answers: Any, question: Callable[[int], Question]) -> np.ndarray:
        """Answers as one array, once they are known to be distributions."""
        lines = np.reshape(np.asarray(answers, dtype=np.float64), (-1, self._width))

        def describe(line: int, sensor: int) -> str:
            row = describe_row(*question(line))
            return f"agent {self._label}'s prediction for {row}, sensor S{sensor + 1},"

        try:
            check_sensors(lines, self._spec.sensors, describe)
        except ValueError as error:
            raise AgentError(str(error)) from None
        return lines
