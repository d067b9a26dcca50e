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
    """For each state, its readings as one number: `np.ravel_multi_index(readings, sensors)`."""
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

    @property
    def actions(self) -> int:
        return self.moves.shape[1]
