"""Any finite world, as the tables that the oracle and the agents' kernels read."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from measures.checks import Floats


@dataclass(frozen=True, eq=False)
class World:
    """A finite world, as tables.

    Action `a` in state `s` has outcome `k` with probability `chances[s, a, k]`. That outcome leads
    to state `moves[s, a, k]` and pays `rewards[s, a, k]`.
    """

    name: str
    sensors: tuple[int, ...]
    """How many values each sensor can read."""
    observations: NDArray[np.int32]
    """Shape (states,): each state's observation id, `np.ravel_multi_index(readings, sensors)`.

    With `emissions`, the id is a row of that table instead.
    """
    moves: NDArray[np.int32]
    """Shape (states, actions, outcomes): the next state."""
    chances: Floats
    """The shape of `moves`, or with a first axis of length 1 if all states share them."""
    rewards: NDArray[np.float32]
    terminal: NDArray[np.bool_]
    """Shape (states,): whether a state ends the episode. Every move from such a state stays there.
    """
    starts: NDArray[np.int32]
    """The states in which an episode can start."""
    start_chances: Floats
    """The probability of each of `starts`."""
    reachable: NDArray[np.int32]
    """The states that an agent can get to and act from."""
    step_limit: int | None = None
    """The number of steps after which an episode is truncated, if there is one."""
    emissions: Floats | None = None
    """Shape (observation ids, sum(sensors)): the distributions from which the sensors draw their
    readings, independently. None if the sensors are exact. In a maze, noise leaves the ids as they
    are.
    """
    walks_start_anywhere: bool = False
    """Whether an exam's walks start uniformly over `reachable`, instead of at `starts`."""

    @property
    def actions(self) -> int:
        """The number of actions."""
        return self.moves.shape[1]

    @property
    def prior(self) -> tuple[NDArray[np.int32], Floats]:
        """The states in which a walk can start, and their probabilities."""
        if self.walks_start_anywhere:
            return self.reachable, np.broadcast_to(1 / len(self.reachable), len(self.reachable))
        return self.starts, self.start_chances

    def acted_from(self, after: int = 0) -> NDArray[np.int32]:
        """The reachable states that leave time for `after` + 1 more steps before the step limit."""
        if self.step_limit is None or self.step_limit - after >= len(self.reachable):
            return self.reachable
        return self.reachable[self.distances()[self.reachable] + after < self.step_limit]

    def limited(self, step_limit: int | None = None) -> "World":
        """This world with one more limit on its episodes, if any, and `reachable` found anew."""
        limit = min(filter(None, (self.step_limit, step_limit)), default=None)
        acts = (self.distances() < (limit or np.inf)) & ~self.terminal
        return replace(self, step_limit=limit, reachable=np.flatnonzero(acts).astype(np.int32))

    def distances(self) -> Floats:
        """For each state, the fewest steps to it from a start; infinite if there is no way."""
        from scipy.sparse import csgraph, csr_array

        own = np.arange(len(self.moves), dtype=np.int32)[:, None, None]
        targets = np.where(self.chances > 0, self.moves, own).ravel()
        offsets = np.arange(0, len(targets) + 1, self.moves[0].size)
        graph = csr_array((np.ones(len(targets)), targets, offsets), (len(own),) * 2)
        return csgraph.dijkstra(graph, indices=self.starts, unweighted=True, min_only=True)
