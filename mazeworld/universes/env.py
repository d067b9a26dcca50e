"""A universe as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete

from measures.checks import one_of

from ..envs.specs import KeepsPortableSpec
from .catalog import UniverseSource, load_universe

_MOST_PUBLISHED_TRANSITIONS = 2**20
_PIXELS_A_BIT = 32


class UniverseEnv(KeepsPortableSpec, gymnasium.Env[int, int]):
    """The agent looks at a universe. There is no reward, only something to predict.

    The observation is the number of a pattern, drawn afresh at each step. Its bits are
    `env.unwrapped.universe.patterns[observation]`.

    The one action, 0, is to look again.

    An episode never ends. Unless the table would be huge, the transitions are published as `P` and
    `initial_state_distrib`, in the form of Gymnasium's toy-text environments.
    """

    metadata = {"render_modes": ["rgb_array", "ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, universe: UniverseSource = "grumpy", render_mode: str | None = None) -> None:
        if render_mode is not None:
            one_of(render_mode, "render_mode", self.metadata["render_modes"])
        self.render_mode, self._seen = render_mode, 0
        self.universe = load_universe(universe)
        chances, possible = self.universe.probabilities, self.universe.possible.tolist()
        self.observation_space: gymnasium.Space[Any] = Discrete(len(chances))
        self.action_space: gymnasium.Space[Any] = Discrete(1)
        if len(chances) * len(possible) <= _MOST_PUBLISHED_TRANSITIONS:
            outcomes = [(float(chances[pattern]), pattern, 0.0, False) for pattern in possible]
            self.P = {pattern: {0: outcomes} for pattern in range(len(chances))}
            self.initial_state_distrib = chances.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        return self._look(), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if action != 0:
            raise ValueError(f"the only action in a universe is 0, not {action!r}")
        return self._look(), 0.0, False, False, {}

    def render(self) -> Any:
        """The latest pattern: its bits as text, or as squares that are black for 1."""
        if self.render_mode != "rgb_array":
            return self.universe.label(self._seen) + "\n" if self.render_mode else None
        bits = self.universe.patterns[self._seen].reshape(-1, self.universe.columns, 1)
        return np.kron(1 - bits, np.full((_PIXELS_A_BIT, _PIXELS_A_BIT, 3), 255, np.uint8))

    def _look(self) -> int:
        self._seen = int(self.universe.draw(1, self.np_random)[0])
        return self._seen
