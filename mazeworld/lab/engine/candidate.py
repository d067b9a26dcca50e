"""An agent in a run, with the randomness that it lives and answers by."""

import copy
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from ..our_agents import agents
from .abilities import keeps_tables
from .agent_sources import AgentSource, build_agent, coding_of, is_built_in, label_of
from .places.place import Place
from .randomness import GlobalGenerators, Stream


class Candidate:
    def __init__(
        self,
        source: AgentSource,
        spec: "agents.Spec",
        place: Place,
        rng: np.random.Generator,
        seed: int,
    ) -> None:
        self.label, self.spec = label_of(source), spec
        self._generators: GlobalGenerators | None = None
        _check_coding(source, place)
        self.is_built_in = is_built_in(source)
        if self.is_built_in:
            self.agent = build_agent(source, spec, rng, place.rules)
        else:
            seeds = Stream.AGENTS_GLOBALS.of(seed).generate_state(2).tolist()
            self._generators, self._exam_seed = GlobalGenerators(seeds[0]), seeds[1]
            self.agent = self._generators.build(
                lambda: build_agent(source, spec, copy.deepcopy(rng), place.rules)
            )
        if place.kept_coding and keeps_tables(self.agent):
            self.agent.coding = place.kept_coding.as_json()

    def living(self) -> AbstractContextManager[None]:
        return self._generators.lent() if self._generators else nullcontext()

    def answering(self) -> AbstractContextManager[None]:
        """What an agent draws in an exam is the same each time, and not missed from its life."""
        return GlobalGenerators(self._exam_seed).lent() if self._generators else nullcontext()


def _check_coding(source: AgentSource, place: Place) -> None:
    """The same reading would mean something else to an agent that learnt under another coding."""
    known = coding_of(source)
    here, learnt = place.kept_coding, f"agent {label_of(source)} has learnt from"
    if known is None or known == here:
        return
    if here and here.difference and not known.difference:
        raise ValueError(
            f"{learnt} a series' values, not its changes from row to row; leave out --difference "
            "(in Python, difference=True), or train a new agent with it"
        )
    if place.is_recorded and here and known.difference and not here.difference:
        raise ValueError(
            f"{learnt} a series' changes from row to row, not its values; add --difference "
            "(in Python, difference=True), or train a new agent without it"
        )
    raise ValueError(
        f"{learnt} other sensors than those of {place.name} ({known.in_words()}); train a new one"
    )
