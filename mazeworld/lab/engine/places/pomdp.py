"""A POMDP file as a place."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...._base.checks import one_of
from ....worlds.pomdp import Pomdp
from ...our_agents import agents
from .place import Place
from .tabular import WorldPlace


class PomdpPlace(WorldPlace):
    """Episodes end after `episode_length` steps, or an absorbing state would hold the agent."""

    noun = "POMDP"
    has_exact_table = False
    table, coverage = Place.table, Place.coverage  # type: ignore[assignment]

    def __init__(self, pomdp: Pomdp, episode_length: int) -> None:
        super().__init__(pomdp.world)
        self._pomdp, self._lived = pomdp, replace(pomdp.world, step_limit=episode_length)
        self.note = (
            f"{self.name} has {len(pomdp.states):,} hidden states, {len(pomdp.actions):,} actions "
            f"and one sensor with {len(pomdp.observations):,} values. The agent starts again "
            f"every {episode_length:,} steps."
        )

    def walker(self, rng: np.random.Generator, state: int | None = None) -> "agents.walk.Walker":
        return agents.walk.TableWalker(self._lived, rng, state)

    def locate(self, state: int) -> str:
        return self._pomdp.states[self._pomdp.state_of[state]]

    def own_observation(self, walker: Any) -> int:
        return walker.observation[0]

    def action_code(self, action: Any) -> int:
        names = self._pomdp.actions
        if isinstance(action, str):
            return names.index(one_of(action, "action", names))
        return super().action_code(action)
