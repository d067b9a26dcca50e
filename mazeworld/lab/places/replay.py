"""A walker that replays recorded steps."""

import numpy as np

from ..our_agents import agents


class Replay:
    """A `Walker` that follows a trajectory whatever it is told to do, and then starts it again.

    `then` is what it sees after the last step: by default, the first observation.
    """

    state = agents.contexts.NOTHING

    def __init__(self, recorded: "agents.Trajectory", then: tuple[int, ...] | None = None) -> None:
        self._recorded, self._block, self._next = recorded, np.arange(0), 0
        self.observation: tuple[int, ...] = tuple(recorded.observations[0].tolist())
        self._upcoming = np.vstack([recorded.observations[1:], then or recorded.observations[0]])

    def stepper(self, steps: int) -> "agents.trajectory.Stepper":
        taken = self._begin_block(steps)
        after = map(tuple, taken.next_observations.tolist())
        now = map(tuple, self._upcoming[self._block].tolist())
        outcomes = zip(after, taken.rewards.tolist(), taken.endings.tolist(), now, strict=True)
        return lambda action: next(outcomes)

    def trajectory(self) -> "agents.Trajectory":
        if len(self._block):
            self._next = self._block[-1] + 1
            self.observation = tuple(self._upcoming[self._block[-1]].tolist())
        return self._taken

    def walk(self, actions: np.ndarray) -> "agents.Trajectory":
        self._begin_block(len(actions))
        return self.trajectory()

    def _begin_block(self, steps: int) -> "agents.Trajectory":
        self._block = (self._next + np.arange(steps)) % self._recorded.steps
        self._taken = agents.Trajectory._make(column[self._block] for column in self._recorded)
        return self._taken
