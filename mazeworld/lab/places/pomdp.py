"""A POMDP as a place."""

from dataclasses import replace
from typing import Any

import numpy as np

from measures.checks import one_of

from ..._base.text import counted
from ...worlds.pomdp import LabeledWorld
from ..our_agents import agents
from ..settings import Conditions
from .place import KnownPlace


class PomdpPlace(KnownPlace):
    """Episodes end after `walk_length` steps, or an absorbing state would hold the agent."""

    noun = "POMDP"

    def __init__(self, pomdp: LabeledWorld, conditions: Conditions) -> None:
        super().__init__(pomdp.world, conditions)
        episode_length = conditions.walk_length
        self._pomdp, self._in_episodes = pomdp, replace(pomdp.world, step_limit=episode_length)
        sensors = "one sensor" if len(self.sensors) == 1 else f"{len(self.sensors)} sensors"
        self.note = (
            f"{self.name} has {counted(len(pomdp.states), 'hidden state')}, "
            f"{counted(self.actions, 'action')} and {sensors} with "
            f"{' x '.join(f'{size:,}' for size in self.sensors)} values. The agent starts again "
            f"every {episode_length:,} steps."
        )

    def walker(self, rng: np.random.Generator, state: int | None = None) -> "agents.Walker":
        return agents.TableWalker(self._in_episodes, rng, state)

    def locate(self, state: int) -> str | int:
        return self._pomdp.states[self._pomdp.state_of[state]]

    def raw_observation(self, walker: Any) -> Any:
        return walker.observation[0] if len(self.sensors) == 1 else np.array(walker.observation)

    def action_code(self, action: Any) -> int:
        if isinstance(action, str):
            names = list(map(str, self._pomdp.actions))
            return names.index(one_of(action, "action", names))
        return super().action_code(action)
