"""An agent in a run, with the randomness that it lives and answers by."""

import copy
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from ..our_agents import agents
from .agent_sources import AgentSource, build_agent, is_built_in, label_of
from .randomness import GlobalGenerators

_STREAM = 3  # Of a run's seed. The agent, the world and the exam's walks have the first three.


class Candidate:
    def __init__(
        self,
        source: AgentSource,
        spec: "agents.Spec",
        rules: Any,
        rng: np.random.Generator,
        seed: int,
    ) -> None:
        self.label, self.spec = label_of(source), spec
        self._generators: GlobalGenerators | None = None
        if is_built_in(source):
            self.agent = build_agent(source, spec, rng, rules)
            return
        seeds = np.random.SeedSequence(seed, spawn_key=[_STREAM]).generate_state(2).tolist()
        self._generators, self._exam_seed = GlobalGenerators(seeds[0]), seeds[1]
        self.agent = self._generators.build(
            lambda: build_agent(source, spec, copy.deepcopy(rng), rules)
        )

    def living(self) -> AbstractContextManager[None]:
        return self._generators.lent() if self._generators else nullcontext()

    def answering(self) -> AbstractContextManager[None]:
        """What an agent draws in an exam is the same each time, and not missed from its life."""
        return GlobalGenerators(self._exam_seed).lent() if self._generators else nullcontext()
