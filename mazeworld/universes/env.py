"""A universe as a Gymnasium environment."""

from typing import Any

import gymnasium
from gymnasium.spaces import Discrete

from .catalog import UniverseSource, load_universe

_MOST_PUBLISHED_TRANSITIONS = 2**20


class UniverseEnv(gymnasium.Env[int, int]):
    """The agent looks at a universe. There is no reward, only something to predict.

    The observation is the number of a pattern, drawn afresh at each step. Its bits are
    `env.unwrapped.universe.patterns[observation]`.

    The one action, 0, is to look again.

    An episode never ends. Unless the table would be huge, the transitions are published as `P` and
    `initial_state_distrib`, in the form of Gymnasium's toy-text environments.
    """

    def __init__(self, universe: UniverseSource = "grumpy", render_mode: None = None) -> None:
        if render_mode is not None:
            raise ValueError(f"a universe has no render modes, so not {render_mode!r}")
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

    def _look(self) -> int:
        return int(self.universe.draw(1, self.np_random)[0])
