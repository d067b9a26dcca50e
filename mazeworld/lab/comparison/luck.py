"""Finds agents that are random, but seed themselves, so that every run has the same luck."""

import copy
import gc
import random
import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from ..engine.agent_sources import AgentError, AgentSource
from ..engine.candidate import Candidate
from ..engine.drivers import driver_for
from ..engine.running import Run
from .copies import fresh

_STEPS_OF_A_PROBE = 256


def seeds_itself(source: AgentSource, run: Run) -> bool:
    """Whether two seeds give it a generator in the same state, and the same walk in one world.

    An agent with no chance in it also takes the same walk, but it leaves the global generators
    as the run seeded them, and draws from none of its own.
    """
    if run.steering or run.place.is_recorded:
        return False
    try:
        one, other = (
            Candidate(fresh(source, seed), run.spec, run.place, np.random.default_rng(seed), seed)
            for seed in (run.seed, run.seed + 1)
        )
        seeds_globals = bool(_global_draws(one) & _global_draws(other))
        shared = _own_draws(one) & _own_draws(other)
        if not (seeds_globals or shared) or _actions(one, run) != _actions(other, run):
            return False
    except AgentError:  # If its runs fail too, they say why.
        return False
    has_drawn = not shared <= _own_draws(one)
    return seeds_globals or has_drawn


def _global_draws(candidate: Candidate) -> set[float]:
    with candidate.living():
        draws = {library.random() for library in (random, np.random)}
        if torch := sys.modules.get("torch"):
            draws.add(torch.rand((), dtype=torch.float64).item())
    return draws


def _own_draws(candidate: Candidate) -> set[float]:
    """The number that each of its generators would give next."""
    generators = _generators_in(candidate.agent)
    return {copy.deepcopy(g).random() for g in generators if type(g) is not random.SystemRandom}


def _generators_in(agent: Any) -> Iterator[Any]:
    waiting, seen = [agent], set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen or issubclass(type(part), type | ModuleType | FunctionType):
            continue
        seen.add(id(part))
        if issubclass(type(part), np.random.Generator | np.random.RandomState | random.Random):
            yield part
        else:
            waiting += gc.get_referents(part)


def _actions(candidate: Candidate, run: Run) -> list[int]:
    walker, driver = run.place.walker(np.random.default_rng(0)), driver_for(candidate)
    with run.place.stepped_by(walker), candidate.living():
        driver.begin_episode()
        return driver.move_without_learning(walker, _STEPS_OF_A_PROBE, None).actions.tolist()
