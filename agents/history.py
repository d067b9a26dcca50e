"""Turns a stream of steps into examples: which plan, from which context, led to what."""

from typing import NamedTuple

from .interface import Context, Ints, Observation, Plan, Spec
from .keys import Readings, keys_along, weights_for
from .trajectory import GOES_ON, TERMINATED, Trajectory, plans_in

Example = tuple[Context, Plan, Observation]


class Examples(NamedTuple):
    """The plans that a block of steps completed."""

    plans: Ints
    """As `plans_in` gives them. Their steps are lines of the next two arrays."""
    keys: Ints
    outcomes: Readings
    earlier_steps: int
    """How many of those lines are from before the block."""


class History:
    """The recent past. It gives the same examples however a trail is cut into blocks."""

    def __init__(self, spec: Spec) -> None:
        self._spec, self._weights = spec, weights_for(spec.sensors, spec.actions, spec.memory)
        self._recent: Trajectory | None = None

    def clear(self) -> None:
        self._recent = None

    def examples(self, trail: Trajectory) -> Examples:
        spec, earlier = self._spec, 0
        if self._recent is not None:
            earlier, trail = self._recent.steps, Trajectory.joined(self._recent, trail)
        if needed := spec.memory + spec.horizon - 1:
            self._recent = trail.last(needed)
        return Examples(
            plans_in(trail.actions, trail.endings, earlier, spec.horizon, spec.actions),
            keys_along(trail.observations, trail.actions, trail.endings, self._weights),
            trail.next_observations,
            earlier,
        )


class StepHistory:
    """Builds `Step.examples`, the tuples that an agent written in plain Python learns from."""

    def __init__(self, spec: Spec) -> None:
        self._length, self._horizon = 2 * spec.memory + 1, spec.horizon
        self.clear()

    def clear(self) -> None:
        self._past: Context = ()
        # Each unfinished plan, with the observation that it holds if its episode has terminated.
        self._unfinished: list[tuple[Context, Plan, Observation | None]] = []

    def examples(
        self, before: Observation, action: int, after: Observation, ending: int
    ) -> tuple[Example, ...]:
        context = (*self._past, before)
        is_whole = len(context) == self._length
        self._past = () if ending else (*context, action)[2 if is_whole else 0 :]
        if self._horizon == 1:
            return ((context, (action,), after),) if is_whole else ()
        begun = [(context, (), None), *self._unfinished] if is_whole else self._unfinished
        plans = [(start, (*plan, action), held) for start, plan, held in begun]
        self._unfinished = [
            (start, plan, held or (after if ending == TERMINATED else None))
            for start, plan, held in plans
            if len(plan) < self._horizon and (held or ending in (GOES_ON, TERMINATED))
        ]
        return tuple((start, plan, held or after) for start, plan, held in plans)
