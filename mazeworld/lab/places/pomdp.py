"""A POMDP file as a place."""

from dataclasses import replace
from typing import Any

import numpy as np

from measures.checks import one_of

from ...worlds.pomdp import Pomdp
from ..our_agents import agents
from ..settings import Conditions
from .place import KnownPlace


class PomdpPlace(KnownPlace):
    """Episodes end after `walk_length` steps, or an absorbing state would hold the agent."""

    noun = "POMDP"

    def __init__(self, pomdp: Pomdp, conditions: Conditions) -> None:
        super().__init__(pomdp.world, conditions)
        episode_length = conditions.walk_length
        self._pomdp, self._in_episodes = pomdp, replace(pomdp.world, step_limit=episode_length)
        self.note = (
            f"{self.name} has {len(pomdp.states):,} hidden states, {len(pomdp.actions):,} actions "
            f"and one sensor with {len(pomdp.observations):,} values. The agent starts again "
            f"every {episode_length:,} steps."
        )

    def walker(self, rng: np.random.Generator, state: int | None = None) -> "agents.Walker":
        return agents.TableWalker(self._in_episodes, rng, state)

    def locate(self, state: int) -> str:
        return self._pomdp.states[self._pomdp.state_of[state]]

    def raw_observation(self, walker: Any) -> int:
        return walker.observation[0]

    def action_code(self, action: Any) -> int:
        names = self._pomdp.actions
        if isinstance(action, str):
            return names.index(one_of(action, "action", names))
        return super().action_code(action)
