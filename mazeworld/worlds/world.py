"""Any finite world, as the tables that the oracle and the agents' kernels read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class World:
    """Action `a` in state `s` has outcome `k` with probability `chances[s, a, k]`. That outcome
    leads to state `moves[s, a, k]` and pays `rewards[s, a, k]`.
    """

    name: str
    sensors: tuple[int, ...]
    """How many values each sensor can read."""
    observations: NDArray[np.int32]
    """For each state, its *sight*: what it shows, as `np.ravel_multi_index(readings, sensors)`.

    With `emissions`, the sight is a line of that table instead.
    """
    moves: NDArray[np.int32]
    chances: NDArray[np.float64]
    """Has a first axis of length 1 where all states share the same chances."""
    rewards: NDArray[np.float32]
    terminal: NDArray[np.bool_]
    """The states that end an episode. Every move from one leads back to it."""
    starts: NDArray[np.int32]
    start_chances: NDArray[np.float64]
    reachable: NDArray[np.int32]
    """The states that an agent can get to and act from."""
    step_limit: int | None = None
    emissions: NDArray[np.float64] | None = None
    """Shape (sights, sum(sensors)): the distribution from which each sensor, on its own, draws
    its reading. None where sensors never err. In a maze, sights keep their numbers.
    """
    walks_start_anywhere: bool = False
    """Whether an exam's walks start evenly over `reachable`, and not where episodes do."""

    @property
    def actions(self) -> int:
        return self.moves.shape[1]

    @property
    def prior(self) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """The states in which a walk can start, and their chances."""
        if self.walks_start_anywhere:
            return self.reachable, np.broadcast_to(1 / len(self.reachable), len(self.reachable))
        return self.starts, self.start_chances

    def acted_from(self, after: int = 0) -> NDArray[np.int32]:
        """The reachable states from which an agent can take `after` steps and then one more,
        within the step limit.
        """
        if self.step_limit is None or self.step_limit - after >= len(self.reachable):
            return self.reachable
        return self.reachable[self.distances()[self.reachable] + after < self.step_limit]

    def distances(self) -> NDArray[np.float64]:
        """For each state, the fewest steps to it from a start; infinite if there is no way."""
        from scipy.sparse import csgraph, csr_array

        own = np.arange(len(self.moves), dtype=np.int32)[:, None, None]
        targets = np.where(self.chances > 0, self.moves, own).ravel()
        offsets = np.arange(0, len(targets) + 1, self.moves[0].size)
        graph = csr_array((np.ones(len(targets)), targets, offsets), (len(own),) * 2)
        return csgraph.dijkstra(graph, indices=self.starts, unweighted=True, min_only=True)
