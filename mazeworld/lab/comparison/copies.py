"""Agents that were handed in as objects: a fresh copy for each run."""

import copy
import random
import sys
from typing import Any

import numpy as np

from ..runs.seeded_agent import AgentSource, is_agent, label_of
from ..user_code import as_agent_error


def fresh(source: AgentSource, seed: int) -> AgentSource:
    """A source that starts anew. An agent is copied, and all its generators follow the seed."""
    if not is_agent(source):
        return source
    # The memo lets modules through uncopied, and afterwards lists every object that was copied.
    memo: dict[int, Any] = {id(module): module for module in list(sys.modules.values())}
    shared, rng = len(memo), np.random.default_rng(seed)
    with as_agent_error(f"{label_of(source)}, as it was copied for a run,"):
        agent = copy.deepcopy(source, memo)
    torch = sys.modules.get("torch")
    for part in list(memo.values())[shared:]:
        kind = type(part)
        if issubclass(kind, np.random.Generator):
            part.bit_generator.state = type(part.bit_generator)(rng.integers(2**31)).state
        elif issubclass(kind, random.Random | np.random.RandomState):
            part.seed(int(rng.integers(2**31)))
        elif torch and issubclass(kind, torch.Generator):
            part.manual_seed(int(rng.integers(2**31)))
    return agent
