"""The Bayes filter: the belief over states after a history, and the forecast that follows."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..checks import Floats, whole_number
from .arguments import checked_actions, checked_belief, checked_observations, checked_walks
from .model import model_of
from .outlook import NO_OUTLOOK, Outlook, check_size, outlook_of
from .steps import STAY, Desk, Walk, advance, fill_forecast, new_desk

MAX_WORK = 20_000_000_000
"""The states in each step's belief, times the outcomes of an action, summed over one call."""


class Belief(NamedTuple):
    """The states that are still possible, in rising order, and the chance of each."""

    states: NDArray[np.int64]
    chances: Floats


@dataclass
class _Job:
    """One call's belief, and how far the call has come."""

    desk: Desk
    steps: int
    outlook: Outlook = NO_OUTLOOK
    size: int = 0
    done: int = 0
    work: int = 0

    def hold(self, states: np.ndarray, chances: Floats) -> None:
        self.size = len(states)
        self.desk.states[: self.size], self.desk.chances[: self.size] = states, chances

    def held(self) -> tuple[np.ndarray, Floats]:
        return self.desk.states[: self.size].copy(), self.desk.chances[: self.size].copy()

    def check_pace(self) -> None:
        """How wide the beliefs stay shows only on the way, so a little of the work is risked."""
        expected = self.work * self.steps // self.done
        if self.work > MAX_WORK // 50 and expected > MAX_WORK:
            raise ValueError(
                f"the Bayes filter would follow about {expected:.1e} moves of a possible state in "
                f"these {self.steps:,} steps, and its limit is {MAX_WORK:.0e}; "
                "use fewer steps or a smaller world"
            )


class BayesFilter:
    """The best that can be predicted in `world`, which has the tables of a `mazeworld` world.

    A walk starts from the world's `prior`. One that goes on has not terminated, and the belief
    takes that in; a plan that runs past a termination holds the last observation. Forecasts have
    shape (plans, sum(sensors)), with the plans by length and then in lexicographic order.
    """

    def __init__(self, world: Any) -> None:
        self._model = model_of(world)
        self._prior = checked_belief(self._model, world.prior, "the world's prior")
        self._outlooks: dict[int, Outlook] = {}

    def start(self, observation: ArrayLike) -> Belief:
        """The belief after a walk's first observation."""
        return self.belief(checked_observations(self._model, observation, 1)[None], [])

    def update(self, belief: Belief, action: int, observation: ArrayLike) -> Belief:
        """The belief after one more action and observation. `belief` itself stays as it is."""
        seen = checked_observations(self._model, observation, 1)
        walk = Walk(checked_actions(self._model, action, ()).reshape(1), seen[None])
        return self._after(checked_belief(self._model, belief, "the belief"), walk, first_step=None)

    def update_all(self, belief: Belief, actions: ArrayLike, observations: ArrayLike) -> Belief:
        """`update` for many steps: `actions` (steps,), and the `observations` that they led to."""
        seen = checked_observations(self._model, observations, 2)
        walk = Walk(checked_actions(self._model, actions, (len(seen),)), seen)
        return self._after(checked_belief(self._model, belief, "the belief"), walk, first_step=1)

    def belief(self, observations: ArrayLike, actions: ArrayLike) -> Belief:
        """The belief after `observations` (steps, sensors), and the `actions` between them."""
        seen = checked_observations(self._model, observations, 2)
        walk = Walk(np.append(STAY, checked_actions(self._model, actions, (len(seen) - 1,))), seen)
        return self._after(self._prior, walk, first_step=0)

    def forecast(self, belief: Belief, horizon: int = 1) -> Floats:
        """What each sensor will read at the end of each plan of 1 to `horizon` actions."""
        job = _Job(new_desk(self._model), 1, self._outlook(horizon))
        job.hold(*checked_belief(self._model, belief, "the belief"))
        row = np.empty(job.outlook.rows.shape[1])
        fill_forecast(job.outlook, job.desk, job.size, row)
        return row.reshape(-1, self._model.sensors.sum())

    def forecasts(
        self,
        observations: ArrayLike,
        actions: ArrayLike,
        lengths: ArrayLike | None = None,
        horizon: int = 1,
    ) -> Floats:
        """A forecast after every observation, walk by walk: (sum(lengths), plans, sum(sensors)).

        `observations` has shape (walks, steps, sensors) and `actions` (walks, steps - 1). `lengths`
        is each walk's number of observations, by default all; what lies beyond is ignored.
        """
        seen, taken, lengths = checked_walks(self._model, observations, actions, lengths)
        ends, outlook = np.cumsum([0, *lengths]).tolist(), self._outlook(horizon)
        check_size(ends[-1] * outlook.rows.shape[1], f"{ends[-1]:,} forecasts hold")
        rows = np.empty((ends[-1], outlook.rows.shape[1]))
        job = _Job(new_desk(self._model), len(rows), outlook)
        # The first step starts from the widest belief, so walks that begin alike share it.
        beginning_with: dict[bytes, list[int]] = {}
        for walk in np.flatnonzero(lengths).tolist():
            beginning_with.setdefault(seen[walk, 0].tobytes(), []).append(walk)
        for walks in beginning_with.values():
            one, first_row = walks[0], rows[ends[walks[0]] :][:1]
            job.hold(*self._prior)
            self._follow(job, Walk(np.array([STAY]), seen[one, :1]), first_row, f"walk {one}", 0)
            start, job.done = job.held(), job.done + len(walks) - 1
            for walk in walks:
                own = rows[ends[walk] : ends[walk + 1]]
                own[0] = first_row[0]
                if len(own) > 1:
                    job.hold(*start)
                    rest = Walk(taken[walk, : len(own) - 1], seen[walk, 1 : len(own)])
                    self._follow(job, rest, own[1:], f"walk {walk}", 1)
        width = self._model.sensors.sum()
        return rows.reshape(len(rows), rows.shape[1] // width, width)

    def _after(self, belief: tuple, walk: Walk, first_step: int | None) -> Belief:
        job = _Job(new_desk(self._model), len(walk.actions))
        job.hold(*belief)
        self._follow(job, walk, NO_OUTLOOK.rows, "the walk", first_step)
        states, chances = job.held()
        order = np.argsort(states)
        return Belief(states[order].astype(np.int64), chances[order])

    def _follow(self, job: _Job, walk: Walk, rows: Floats, name: str, step: int | None) -> None:
        """`name` and `step` say, for an error, whose steps these are and where they begin."""
        at = 0
        while at < len(walk.actions):
            rest = Walk(walk.actions[at:], walk.observations[at:])
            job.size, steps, work = advance(
                self._model, job.outlook, job.desk, job.size, rest, rows[at:]
            )
            at, job.done, job.work = at + steps, job.done + steps, job.work + work
            if not job.size:
                where = "this step" if step is None else f"step {step + at}"
                raise ValueError(
                    f"{name} is impossible at {where}: no state that it can be in shows "
                    f"{walk.observations[at].tolist()}"
                    + (" and goes on" if self._model.terminal.any() else "")
                )
            job.check_pace()

    def _outlook(self, horizon: int) -> Outlook:
        if whole_number(horizon, "horizon", 1) not in self._outlooks:
            self._outlooks[horizon] = outlook_of(self._model, int(horizon))
        return self._outlooks[horizon]
