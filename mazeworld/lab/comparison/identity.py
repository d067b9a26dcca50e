"""Tells whether the comparison that is stored in a folder is the one that is asked for."""

import inspect
import os
import sys
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from ..our_agents import agents
from ..places.maze import MazePlace
from ..places.place import Place, TabularPlace, digest
from ..runs.policy import BehaviorPolicy, PolicySource, load_policy, policy_file
from ..runs.seeded_agent import AgentSource, file_of, is_agent, label_of
from ..settings import Conditions, Settings
from .design import Design
from .folder import Identity

FORMAT = 3

REPORTS = (
    *("summary.json", "summary.csv", "runs.csv", "curves.csv", "report.html"),
    *("curves.png", "curves.pdf", "intervals.png", "intervals.pdf", "recall.csv"),
)
_SAMPLES_OF_FORMAT_1 = 50_000
_STEPS_OF_A_PROBE = 1024


class DesignIdentity(Identity):
    """All that the results of a design depend on."""

    def __init__(self, design: Design) -> None:
        agents, changes = design.agents, design.changed_places.items()
        values = {
            "agents": [[label, agent_digest(source)] for label, source in agents.items()],
            "arguments": {label: _arguments_of(source) for label, source in agents.items()},
            "mazes": [[place.name, place.identity] for place in design.places],
            "held_out": [[place.name, place.identity] for place in design.held_out],
            "changes": [[f"the change at step {step}", place.identity] for step, place in changes],
            "seeds": list(design.seeds),
            "steps": design.steps,
            "carry": design.carry,
            "policy": _policy_digest(design.policy, design.places[0]),
            "exam": design.exam.name,
            **design.options,
        }
        reports = (*REPORTS, "held_out.csv") if design.held_out else REPORTS
        super().__init__("comparison", FORMAT, values, reports, design.command)
        self._places = design.places

    def upgraded(self, stored: dict[str, Any], version: int) -> dict[str, Any]:
        # A setting that was not stored had its default. Without the arguments of the agents, only
        # the repeated runs can show a change.
        defaults = {"changes": [], "arguments": self.values["arguments"]}
        stored = defaults | asdict(Settings()) | asdict(Conditions()) | stored
        stored |= {
            name: list(map(list, dict(stored[name]).items())) for name in ("agents", "mazes")
        }
        return self._from_format_1(stored) if version == 1 else stored

    def is_outdated(self, stored: dict[str, Any], version: int) -> bool:
        return version < (2 if stored.get("exam") == "table" else 3)

    def in_words(self, name: str, before: Any, now: Any) -> str:
        if name in ("agents", "mazes", "held_out", "changes") and isinstance(before, list):
            for old, new in zip(before, now, strict=False):
                if old != new and isinstance(old, list) and old[:1] == new[:1]:
                    return f"{new[0]} has changed since"
            return f"its {name.replace('held_out', 'held-out mazes')} differ"
        if name == "arguments" and isinstance(before, dict):
            for label in (label for label in now if before.get(label) != now[label]):
                return f"{label} was given ({before.get(label)}), not ({now[label]})"
        without_values = {"policy": "its policy differs", "seeds": "its seeds differ"}
        return without_values.get(name) or super().in_words(name, before, now)

    def _from_format_1(self, stored: dict[str, Any]) -> dict[str, Any]:
        """Format 1 had other digests of code and of envs, and other defaults. Those are taken from
        the present design, since they cannot be compared.
        """
        now, are_tabular = self.values, all(isinstance(p, TabularPlace) for p in self._places)
        stored |= {name: now[name] for name in ("every", "half_window")}
        stored["exam"] = "table" if are_tabular else now["exam"]
        if stored["samples"] == _SAMPLES_OF_FORMAT_1 and now["samples"] is None:
            stored["samples"] = None
        envs = {p.name: p.identity for p in self._places if not isinstance(p, MazePlace)}
        for key, digests in (("agents", dict(now["agents"])), ("mazes", envs)):
            stored[key] = [[name, digests.get(name, old)] for name, old in stored[key]]
        return stored


def agent_digest(source: AgentSource) -> str:
    """A digest that changes when the agent's own file or module does."""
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


def _arguments_of(source: AgentSource) -> str:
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


def _policy_digest(source: PolicySource, place: Place) -> str | None:
    """Changes with the policy's code, with a model's weights, and with the steps that it takes."""
    if source is None:
        return None
    is_in_a_file = isinstance(source, str | os.PathLike)
    parts = [policy_file(source)[0].read_bytes() if is_in_a_file else agent_digest(source).encode()]
    network: Any = getattr(load_policy(source), "policy", None)
    if hasattr(network, "parameters_to_vector"):
        parts.append(network.parameters_to_vector().tobytes())
    walker = place.walker(np.random.default_rng(0))
    with agents.trajectory.in_control(walker):
        _, actions = BehaviorPolicy(source, place, 0).take_steps(place, walker, _STEPS_OF_A_PROBE)
    return digest(*parts, actions.astype("<i8").tobytes())
