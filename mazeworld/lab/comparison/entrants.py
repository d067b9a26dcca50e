"""The agents of a comparison: their labels, descriptions and digests."""

import inspect
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np

from ..our_agents import agents
from ..places.opening import numbered
from ..places.place import Place, digest
from ..runs.policy import BehaviorPolicy, PolicySource, load_policy, policy_file
from ..runs.seeded_agent import AgentSource, SeededAgent, file_of, is_agent, is_built_in, label_of
from ..settings import Settings
from ..user_code import AgentError

Agents = AgentSource | Iterable[AgentSource] | Mapping[str, AgentSource]

_STEPS_OF_A_PROBE = 1024


def labelled(given: Agents) -> dict[str, AgentSource]:
    if not isinstance(given, Mapping):
        is_one = isinstance(given, str) or is_agent(given) or not isinstance(given, Iterable)
        sources = [given] if is_one else list(given)
        given = dict(zip(numbered(map(label_of, sources)), sources, strict=True))
    if not given:
        raise ValueError("give at least one agent")
    return {str(label): source for label, source in given.items()}


def built(source: AgentSource, place: Place, settings: Settings) -> Any:
    """An agent to look at, or None if building it fails. Its runs will fail too, and say why."""
    rng = np.random.default_rng(0)
    try:
        return SeededAgent(source, place.spec(settings), place, rng, 0).agent
    except AgentError:
        return None


def description(source: AgentSource, agent: Any, *, acts: bool) -> str:
    """A line from the catalog, or the first of the docstring of the user's function or class."""
    name = getattr(agent, "name", None)
    entry = agents.catalog.BUILT_IN.get(name.partition(":")[0]) if isinstance(name, str) else None
    if entry and agents.catalog.can_save(agent):
        saved = " It begins with what was saved." if is_built_in(source) and file_of(source) else ""
        return (entry.description if acts else entry.predicting) + saved
    own = source.__doc__ if inspect.isfunction(source) else None
    text = own or (None if agent is None else type(agent).__doc__)
    return (text or "").strip().partition("\n")[0]


def digest_of(source: AgentSource) -> str:
    """Changes when the agent's own file or module does."""
    if path := file_of(source):
        return digest(path.read_bytes(), label_of(source).encode())
    if isinstance(source, str):
        return source
    code: Any = type(source) if is_agent(source) else getattr(source, "func", source)
    module = sys.modules.get(code.__module__)
    # A script or a notebook also holds the analysis, which may change without harm.
    home = code if module is None or module.__name__ == "__main__" else module
    text = getattr(code, "__qualname__", type(code).__qualname__)
    with suppress(OSError, TypeError):
        text += inspect.getsource(home)
    return digest(text.encode())


def arguments_of(source: AgentSource) -> str:
    """The numbers, strings and tuples of them that a `partial` gives its agent."""
    if not isinstance(source, partial):
        return ""
    named = [(f"{name}=", value) for name, value in sorted(source.keywords.items())]
    given = [*(("", value) for value in source.args), *named]
    return ", ".join(name + str(value) for name, value in given if _is_constant(value))


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return value is None or np.isscalar(value)


def digest_of_policy(source: PolicySource, place: Place) -> str | None:
    """Changes with the policy's code, with a model's weights, and with the steps that it takes."""
    if source is None:
        return None
    is_in_a_file = isinstance(source, str | os.PathLike)
    parts = [policy_file(source)[0].read_bytes() if is_in_a_file else digest_of(source).encode()]
    network: Any = getattr(load_policy(source), "policy", None)
    if hasattr(network, "parameters_to_vector"):
        parts.append(network.parameters_to_vector().tobytes())
    walker = place.walker(np.random.default_rng(0))
    with getattr(walker, "in_control", nullcontext)():
        _, actions = BehaviorPolicy(source, place, 0).take_steps(place, walker, _STEPS_OF_A_PROBE)
    return digest(*parts, actions.astype("<i8").tobytes())
