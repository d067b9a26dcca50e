"""The adapter for a function of whole walks, with its checks that the function is causal."""

import inspect
from contextlib import suppress
from typing import Any, cast

import numpy as np

from measures.checks import Floats

from ..our_agents import agents
from ..user_code import AgentError, as_agent_error
from .adapters import Adapter, Model, as_numbers
from .evaluation_set import EvaluationSet
from .walk_arrays import WalkArrays
from .walk_sets import ExactWalks, WalkSet

_WALKS_IN_A_BATCH, _STEPS_IN_A_BATCH = 64, 1 << 16
_CHECKED_WALKS = 8
_ROUNDING, _ROUNDING_IN_16_BITS = 1e-4, 2e-2
_LEAK_IN_STANDARD_ERRORS = 6
_LEAK_IN_NATS = 16  # An honest model gets this far ahead with a probability under exp(-16).
_OFF_BY_ONE = (
    "an off-by-one: the prediction at step t is for observation t + 1, and may use only the "
    "observations up to t"
)


class BatchAdapter(Adapter):
    """Calls `model(observations, actions)` on batches of walks.

    Args:
        model: The function.
        walks: Walks on which it is tried at once, to find its form and to check it.

    Attributes:
        answers_taken: Whether it predicts only the outcomes of the actions that were taken.
    """

    def __init__(self, model: Model, walks: WalkSet) -> None:
        super().__init__(model)
        self._role = "the" if self.label == "model" else "model"
        self._name = f"{self._role} {self.label}"
        self.answers_taken = self._find_form(walks)

    def predict(self, sets: tuple[EvaluationSet, ...]) -> list[np.ndarray]:
        return [self._predict(each) for each in sets]

    def _find_form(self, walks: WalkSet) -> bool:
        longest = np.argsort(-walks.lengths, kind="stable")
        count = min(_CHECKED_WALKS, max(_STEPS_IN_A_BATCH // walks.steps, 2))
        batch = walks.arrays(walks.steps).part(longest[:count])
        answers = self._call(batch)
        self._check_causal(batch, answers)
        return answers.ndim == 3

    def _answers(self, arrays: WalkArrays, batch: slice) -> np.ndarray:
        return self._call(arrays.part(batch))

    def _call(self, batch: WalkArrays) -> np.ndarray:
        more = {"lengths": batch.lengths.copy()} if names_argument(self.agent, "lengths") else {}
        with as_agent_error(self.label, self._role):
            answers = self.agent(batch.observations.copy(), batch.actions.copy(), **more)
        return self._shaped(answers, *batch.asked.shape)

    def _shaped(self, answers: Any, walks: int, steps: int) -> np.ndarray:
        """Shape (walks, steps, plans, sum(sensors)), or (walks, steps - 1, sum(sensors))."""
        array, found = as_numbers(answers)
        forms = [(walks, steps, len(self.spec.plans)), (walks, steps - 1)]
        for form in forms[: 1 + (self.spec.horizon == 1)]:
            for row in ((self._width,), self._row_shape):
                if array is not None and row and array.shape == (*form, *row):
                    return array.reshape(*form, self._width)
        taken = "; or, with horizon 1, for the actions taken, (walks, steps - 1, sum(sensors)) = "
        raise AgentError(
            f"{self._name} gave {found}, and must give (walks, steps, plans, sum(sensors)) = "
            f"{(*forms[0], self._width)}{taken}{(*forms[1], self._width)}"
        )

    def _predict(self, questions: EvaluationSet) -> np.ndarray:
        walks = cast(WalkSet, questions.whole)
        arrays, rows = walks.arrays(walks.steps), np.full((len(walks.entries), self._width), np.nan)
        asked, plans = np.divmod(walks.entries, len(self.spec.plans))
        walk_of, ages = walks.walk_of[asked], walks.histories.ages[asked]
        size = max(min(_WALKS_IN_A_BATCH, _STEPS_IN_A_BATCH // walks.steps), 1)
        for first in range(0, len(arrays), size):
            answers = self._answers(arrays, slice(first, first + size))
            own = np.arange(*walk_of.searchsorted([first, first + size]))
            if self.answers_taken:
                own = own[walks.is_taken[own] & (ages[own] < walks.steps - 1)]
            rows[own] = answers[(walk_of[own] - first, ages[own], plans[own])[: answers.ndim - 1]]
        kept = np.arange(len(rows))[questions.kept]
        checked = self._distributions(rows[kept], walk_of[kept], ages[kept])
        if isinstance(walks, ExactWalks):
            self._check_no_leak(walks, rows)
        return checked

    def _distributions(self, rows: np.ndarray, walks: np.ndarray, ages: np.ndarray) -> np.ndarray:
        try:
            return self.checked(rows, lambda row: f"walk {walks[row]} at step {ages[row]}")
        except AgentError as error:
            hint = "; apply a softmax to each sensor's values"
            hint = "; these look like logits, so" + hint[1:] if (rows < 0).any() else hint
            message = str(error).replace("agent", self._role, 1)
            raise AgentError(message + hint * (not np.isnan(rows).any())) from None

    def _check_causal(self, batch: WalkArrays, answers: np.ndarray) -> None:
        """Ask again: the same, then with other neighbours, and then with other endings."""
        is_short = np.frexp(np.nan_to_num(answers))[0] * 2**11 % 1 == 0
        rounding = _ROUNDING_IN_16_BITS if is_short.all() else _ROUNDING
        steps = answers.shape[1]
        is_real = np.arange(steps) < batch.lengths[:, None] - (answers.ndim == 3)

        def changed(other: WalkArrays) -> np.ndarray:
            gaps = np.abs(self._call(other) - answers).reshape(*is_real.shape, -1)
            return (gaps > rounding).any(axis=2) & is_real

        if changed(batch).any():
            raise AgentError(
                f"{self._name} predicts the same walks in two ways. It is probably in train "
                "mode, with dropout: call eval()"
            )
        if changed(batch.part(np.full(len(batch), -1)))[-1].any():
            raise AgentError(
                f"{self._name}'s predictions depend on the other walks in the batch. It is "
                "probably in train mode, with batch norm: call eval(). Or it takes the first axis "
                "for time: set batch_first=True"
            )
        for share in (0.1, 0.4, 0.8):
            cuts = np.maximum(batch.lengths * share, 1).astype(np.intp)
            early = np.zeros(is_real.shape, np.bool_)
            with suppress(AgentError):  # A model may refuse a walk that cannot have happened.
                early = changed(self._spliced(batch, cuts, answers.ndim == 3))
            if (early & (np.arange(steps) < cuts[:, None])).any():
                is_far = (early & (np.arange(steps) < cuts[:, None] - 1)).any()
                cause = "a missing causal mask, or a bidirectional layer" if is_far else _OFF_BY_ONE
                raise AgentError(
                    f"{self._name} sees the future: its predictions change with later steps "
                    f"of the walk. The likely cause is {cause}"
                )

    def _spliced(self, batch: WalkArrays, cuts: np.ndarray, keeps_action: bool) -> WalkArrays:
        """The walks with other readings from observation `cuts` on, and other actions before those.

        A model that answers for the action taken may see the action that leads to that observation.
        """
        other, steps = batch.part(slice(None)), np.arange(batch.asked.shape[1])
        rng, is_real = np.random.default_rng(0), steps < batch.lengths[:, None]
        later = is_real & (steps >= cuts[:, None])
        seen = batch.observations[is_real]
        other.observations[later] = seen[rng.integers(len(seen), size=later.sum())]
        later = (is_real & (steps >= cuts[:, None] + keeps_action))[:, 1:]
        other.actions[later] = (other.actions[later] + 1) % self.spec.actions
        return other

    def _check_no_leak(self, walks: ExactWalks, rows: np.ndarray) -> None:
        """For an honest model, P - T is uncorrelated with the surprise Y - T."""
        taken, sensors = walks.is_taken, self.spec.sensors
        steps = walks.histories.asked[walks.entries[taken] // len(self.spec.plans)]
        outcomes = agents.learner.one_hot(walks.trajectory.next_observations[steps], sensors)
        truth = walks.truth[taken]
        gaps = np.nan_to_num(rows[taken] - truth, posinf=0, neginf=0)
        products = ((outcomes - truth) * gaps).sum(axis=1)
        firsts = np.cumsum([0, *sensors[:-1]])
        means = np.add.reduceat(truth * gaps, firsts, axis=1)
        variance = np.square(products).sum() + (truth * gaps**2).sum() - np.square(means).sum()
        is_correlated = products.sum() > _LEAK_IN_STANDARD_ERRORS * np.sqrt(max(variance, 1e-12))
        if is_correlated or _log_odds(truth + gaps, truth, outcomes, firsts) > _LEAK_IN_NATS:
            raise AgentError(
                f"{self._name} sees the future: it predicts outcomes better than any past "
                f"allows. The likely cause is a missing causal mask, or {_OFF_BY_ONE}"
            )


class ArrayAdapter(BatchAdapter):
    """For predictions that were made already. The model is their array."""

    def _find_form(self, walks: WalkSet) -> bool:
        self._array = self._shaped(self.agent, len(walks.lengths), walks.steps)
        return self._array.ndim == 3

    def _answers(self, arrays: WalkArrays, batch: slice) -> np.ndarray:
        return self._array[batch]


def _log_odds(rows: Floats, truth: Floats, outcomes: Floats, firsts: np.ndarray) -> float:
    """The log of how much likelier `rows` make a sensor's outcomes than the oracle does, at most.

    It needs fewer surprises than a correlation does. `firsts` has each sensor's first column.
    """
    rows = rows.clip(1e-12)
    given, total, exact = (
        np.add.reduceat(each, firsts, axis=1) for each in (rows * outcomes, rows, truth * outcomes)
    )
    return np.log(given / total / exact).sum(axis=0).max()


def names_argument(function: Any, name: str) -> bool:
    """Whether it has an argument of this name. A torch module has those of its `forward`."""
    with suppress(ValueError):  # Compiled code, such as a traced module, may have no signature.
        return name in inspect.signature(getattr(function, "forward", function)).parameters
    return False
