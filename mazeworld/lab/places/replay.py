"""A walker that replays recorded steps."""

import numpy as np

from ..our_agents import agents


class Replay:
    """A `Walker` that follows a trajectory whatever it is told to do, and then starts it again.

    `then` is what it sees after the last step: by default, the first observation.
    """

    state = agents.contexts.NOTHING

    def __init__(
        self, trajectory: "agents.Trajectory", then: tuple[int, ...] | None = None
    ) -> None:
        self._trajectory = trajectory
        self._upcoming = np.vstack(
            [trajectory.observations[1:], then or trajectory.observations[0]]
        )
        self._block, self._next = np.arange(0), 0
        self.observation: tuple[int, ...] = tuple(trajectory.observations[0].tolist())

    def stepper(self, steps: int) -> "agents.trajectory.Stepper":
        self._block = self._ahead(steps)
        trajectory = self._taking()
        after, now = (
            map(tuple, rows.tolist())
            for rows in (trajectory.next_observations, self._upcoming[self._block])
        )
        outcomes = zip(
            after, trajectory.rewards.tolist(), trajectory.endings.tolist(), now, strict=True
        )
        return lambda action: next(outcomes)

    def trajectory(self) -> "agents.Trajectory":
        if len(self._block):
            self._next = (self._block[-1] + 1) % self._trajectory.steps
            self.observation = tuple(self._upcoming[self._block[-1]].tolist())
        return self._taking()

    def walk(self, actions: np.ndarray) -> "agents.Trajectory":
        self._block = self._ahead(len(actions))
        return self.trajectory()

    def _ahead(self, steps: int) -> np.ndarray:
        return (self._next + np.arange(steps)) % self._trajectory.steps

    def _taking(self) -> "agents.Trajectory":
        return agents.Trajectory._make(column[self._block] for column in self._trajectory)
