"""All that a run remembers of itself: its curves, what happened to it, and where it went."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from measures import Score

from ...our_agents import agents
from ..exams.scoreboard import Scoreboard
from ..places.place import Place
from ..settings import Settings
from .curves import SCORE_CURVES
from .record import Record

Callback = Callable[[int, dict[str, float]], object]
"""Called with a measured step and its figures."""

_POINTS_FOR_ALL_PLACES = 1 << 20
_FEWEST_POINTS_FOR_A_PLACE = 256


class Event(NamedTuple):
    """Something that was done to a run between two steps."""

    step: int
    label: str
    before: Score[float]
    after: Score[float]
    oracle: Score[float]
    """The oracle's score from then on."""
    changed_to: Place | None = None
    """The new place, if the world changed under the agent."""


class Journey:
    def __init__(
        self,
        board: Scoreboard,
        settings: Settings,
        step: int,
        reward: float,
        capacity: int | None,
        callback: Callback | None,
    ) -> None:
        if not (callback is None or callable(callback)):
            raise ValueError(f"callback is a function of a step and its figures, not {callback!r}")
        scores, self._callback = board.scores, callback
        self.record = Record(settings, step, board.combined(scores), capacity)
        share = max(_POINTS_FOR_ALL_PLACES // len(scores), _FEWEST_POINTS_FOR_A_PLACE)
        self.each = [Record(settings, step, s, share) for s in scores] if len(scores) > 1 else []
        """With several places, a record of each. Those of a long run are thinned."""
        self.first_oracle = board.ceiling
        self.events: list[Event] = []
        if step % self.record.every == 0:
            self.add(board, np.array([step]), scores, np.array([reward]))

    def add(
        self, board: Scoreboard, steps: np.ndarray, scores: list[Score], rewards: np.ndarray
    ) -> None:
        """Take each place's scores at these steps."""
        combined = board.combined(scores)
        self.record.add(steps, combined, rewards)
        for record, score in zip(self.each, scores, strict=False):
            record.add(steps, score, rewards)
        if self._callback:
            columns = np.broadcast_arrays(*(getattr(combined, n) for n in SCORE_CURVES), rewards)
            for step, values in zip(steps.tolist(), np.transpose(columns).tolist(), strict=True):
                self._callback(step, dict(zip((*SCORE_CURVES, "reward"), values, strict=True)))


class Footprints:
    """Where an agent has been."""

    def __init__(self) -> None:
        self.visits: dict[Place, np.ndarray] = {}
        """For each place, a flag for each state."""
        self.listener: Callable[[agents.trail.Trail], None] | None = None
        """Hears every step, a block at a time."""

    def arrive(self, place: Place, state: int, *, from_changed: Place | None = None) -> None:
        """A new walk begins. After a change, visits are kept to the states that look the same."""
        earlier = self.visits.pop(from_changed or place, None)
        fresh = place.new_visits()
        self.visits[place] = (
            earlier if earlier is not None and len(earlier) == len(fresh) else fresh
        )
        if from_changed and self.visits[place] is earlier:
            self.visits[place] &= from_changed.world.observations == place.world.observations
        self.visits[place][state] = True

    def add(self, place: Place, trail: "agents.trail.Trail") -> None:
        place.note_visits(self.visits[place], trail)
        if self.listener:
            self.listener(trail)
