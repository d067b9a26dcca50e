"""The oracle sweep, one trial at a time: each action in each state in turn."""

from dataclasses import replace

import numpy as np

from ....worlds.oracle import Truth, sweep_world
from ...places.place import as_known
from ...runs.run import Run
from .forecasts import Forecast, forecast_in

_MOST_STATES_TO_TALLY_LIVE = 5000


class Sweep:
    """Each trial takes two beats: one in the state, and one where the action leads."""

    def __init__(self, run: Run) -> None:
        self._run, self._world = run, as_known(run.place).world
        self.states = len(self._world.reachable)
        self.beats, self.beat = self.states * self._world.actions * 2, 0.0
        self._tally: tuple[int, Truth] | None = None

    @property
    def done(self) -> bool:
        return self.beat >= self.beats

    @property
    def tried(self) -> int:
        """How many states have been tried before this one."""
        return int(self.beat) // (2 * self._world.actions)

    @property
    def action(self) -> int:
        return int(self.beat) // 2 % self._world.actions

    @property
    def origin(self) -> int:
        return int(self._world.reachable[self.tried])

    @property
    def state(self) -> int:
        has_acted = int(self.beat) % 2
        return int(self._world.moves[self.origin, self.action, 0]) if has_acted else self.origin

    def tally(self) -> Truth:
        """The truth as far as the sweep has come. In a large world, all of it at once."""
        states = self.tried + 1 if self.states <= _MOST_STATES_TO_TALLY_LIVE else self.states
        if self._tally is None or self._tally[0] != states:
            so_far = replace(self._world, reachable=self._world.reachable[:states])
            self._tally = states, sweep_world(so_far)
        return self._tally[1]

    def forecast(self) -> Forecast:
        """The tally for what the origin shows. An agent with memory cannot be asked about that."""
        world, tally = self._world, self.tally()
        context = np.array(np.unravel_index(world.observations[self.origin], world.sensors))
        rows = tally.probabilities[(tally.contexts == context).all(axis=1).argmax()]
        true = rows.reshape(world.actions, -1)
        if self._run.spec.memory:
            return Forecast(None, true)
        return forecast_in(self._run, context, true)
