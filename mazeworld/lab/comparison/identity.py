"""Tells whether a stored comparison is the one that is asked for."""

import json
from dataclasses import asdict
from typing import Any

from ..places.maze import MazePlace
from ..places.place import Place, TabularPlace
from ..report import output
from ..settings import Conditions, Settings
from .design import Design
from .entrants import arguments_of, digest_of, digest_of_policy

Identity = dict[str, Any]

_LISTS = ("agents", "mazes", "held_out", "changes")
_SAMPLES_OF_FORMAT_1 = 50_000


def identity_of(design: Design) -> Identity:
    """All that the results depend on, as JSON holds it."""
    changes = zip(design.changes, design.changed_places, strict=True)
    identity = {
        "agents": [[label, digest_of(source)] for label, source in design.agents.items()],
        "arguments": {label: arguments_of(source) for label, source in design.agents.items()},
        "mazes": [[place.name, place.identity] for place in design.places],
        "held_out": [[place.name, place.identity] for place in design.held_out],
        "changes": [[f"the change at step {step}", place.identity] for step, place in changes],
        "seeds": list(design.seeds),
        "steps": design.steps,
        "carry": design.carry,
        "policy": digest_of_policy(design.policy, design.places[0]),
        "exam": design.exam.name,
        **design.options,
    }
    return json.loads(output.to_json(identity))


def difference(stored: Identity, now: Identity) -> str | None:
    """The first difference, in words. A setting that was not stored had its default."""
    defaults: Identity = {"changes": []} | asdict(Settings()) | asdict(Conditions())
    defaults["arguments"] = now["arguments"]  # Without them, only the repeated runs can tell.
    for name, value in now.items():
        if (before := stored.get(name, defaults.get(name))) != value:
            return _in_words(name, before, value)
    return None


def from_format_1(stored: Identity, now: Identity, places: list[Place]) -> Identity:
    """An identity of format 1 in today's terms. What it cannot be held to is taken from `now`:
    digests of code and of envs, and what was chosen for the user by rules that have changed.
    """
    upgraded = stored | {name: now[name] for name in ("every", "half_window")}
    upgraded["exam"] = (
        "table" if all(isinstance(place, TabularPlace) for place in places) else now["exam"]
    )
    if stored.get("samples") == _SAMPLES_OF_FORMAT_1 and now["samples"] is None:
        upgraded["samples"] = None
    codes = dict(now["agents"])
    pairs = zip(now["mazes"], places, strict=True)
    envs = {name: digest for (name, digest), place in pairs if not isinstance(place, MazePlace)}
    for key, digests in (("agents", codes), ("mazes", envs)):
        upgraded[key] = [[name, digests.get(name, digest)] for name, digest in stored[key]]
    return upgraded


def _in_words(name: str, before: Any, now: Any) -> str:
    if name in _LISTS and isinstance(before, list):
        for old, new in zip(before, now, strict=False):
            if old != new and isinstance(old, list) and old[:1] == new[:1]:
                return f"{new[0]} has changed since"
        return f"its {name.replace('held_out', 'held-out mazes')} differ"
    if name == "arguments" and isinstance(before, dict):
        for label in (label for label in now if before.get(label) != now[label]):
            return f"{label} was given ({before.get(label)}), not ({now[label]})"
    if name == "policy":
        return "its policy differs"
    return "its seeds differ" if name == "seeds" else f"its {name} was {before}, not {now}"
