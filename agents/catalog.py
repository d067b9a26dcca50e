"""The built-in agents by name, and their files."""

import difflib
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from .archive import FilePath, read_archive, write_archive
from .clones import Clones
from .counts import Backoff, Counts
from .curiosity import Curious
from .interface import Spec
from .learner import Learner
from .mapper import Mapper
from .part import Part
from .policies import RandomWalk, Script
from .predictors import Noise, Oracle, Persistence, Uniform
from .qlearning import QLearning

PARTS: dict[str, dict[str, type[Part]]] = {
    "predictor": {
        "count": Counts,
        "backoff": Backoff,
        "uniform": Uniform,
        "persistence": Persistence,
        "noise": Noise,
        "oracle": Oracle,
    },
    "policy": {"random": RandomWalk, "script": Script, "curious": Curious, "qlearning": QLearning},
    "whole": {"clones": Clones, "mapper": Mapper},
}
"""By role. An agent is a predictor and a policy in a `Learner`, or one whole part."""


class Entry(NamedTuple):
    parts: dict[str, str]
    """The name of its part for each role."""
    predicting: str
    acting: str = ""

    @property
    def description(self) -> str:
        return f"{self.predicting} {self.acting}".strip()


def _learner(predictor: str, policy: str, predicting: str, acting: str = "") -> Entry:
    return Entry({"predictor": predictor, "policy": policy}, predicting, acting)


BUILT_IN = {
    "count": _learner("count", "random", "Counts what follows each context.", "Walks at random."),
    "curious": _learner("count", "curious", "Counts.", "Heads for what it has tried least."),
    "backoff": _learner("backoff", "random", "Counts, using the longest history that it has met."),
    "qlearning": _learner("count", "qlearning", "Counts.", "Seeks reward by Q-learning."),
    "mapper": Entry({"whole": "mapper"}, "Draws a map of a maze, and finds itself on it."),
    "clones": Entry({"whole": "clones"}, "Counts over hidden copies of each observation."),
    "uniform": _learner("uniform", "random", "Baseline: every reading is equally likely."),
    "persistence": _learner("persistence", "random", "Baseline: nothing will change."),
    "noise": _learner("noise", "random", "Baseline: fixed predictions, drawn at random."),
    "oracle": _learner("oracle", "random", "Baseline: is handed the right answers."),
}

_KIND = "maze agent"


def make(name: str, spec: Spec, rng: np.random.Generator | int = 0, /, **options: Any) -> Any:
    """A built-in agent. Options go to its parts, and `policy=NAME` swaps the way it acts."""
    names = dict(BUILT_IN[_known(name, BUILT_IN, "agent")].parts)
    if "policy" in names:
        names["policy"] = _known(options.pop("policy", names["policy"]), PARTS["policy"], "policy")
    kinds = [PARTS[role][part] for role, part in names.items()]
    allowed = [option for kind in kinds for option in kind.option_names()]
    for option in options:
        _known(option, [*allowed, *names.keys() & {"policy"}], f"{name} option")
    parts = [
        kind(spec, stream, **{k: v for k, v in options.items() if k in kind.option_names()})
        for kind, stream in zip(kinds, np.random.default_rng(rng).spawn(len(kinds)), strict=True)
    ]
    return _assembled(parts, name)


def can_save(agent: Any) -> bool:
    return all(type(part) in PARTS[role].values() for role, part in _parts_of(agent).items())


def save(agent: Any, path: FilePath, *, overwrite: bool = False) -> None:
    """Save a built-in agent's options and all that it has learnt."""
    if not can_save(agent):
        raise ValueError("only agents made of built-in parts can be saved")
    settings: dict[str, Any] = {"spec": asdict(agent.spec)}
    if coding := getattr(agent, "coding", None):
        settings["coding"] = coding
    arrays: dict[str, np.ndarray] = {}
    for role, part in _parts_of(agent).items():
        name = next(name for name, kind in PARTS[role].items() if type(part) is kind)
        settings |= {"name": agent.name or name}
        settings[role] = {"name": name, "options": part.options}
        arrays |= {f"{role}.{key}": array for key, array in part.knowledge().items()}
    write_archive(path, _KIND, settings, arrays, overwrite=overwrite)


def load(path: FilePath, rng: np.random.Generator | int = 0) -> Any:
    """A saved agent. `rng` drives its choices from here on."""
    settings, arrays = read_archive(path, _KIND)
    parts = []
    try:
        spec = Spec(**settings["spec"])
        roles = ["whole"] if "whole" in settings else ["predictor", "policy"]
        for role, stream in zip(roles, np.random.default_rng(rng).spawn(len(roles)), strict=True):
            part = PARTS[role][settings[role]["name"]](spec, stream, **settings[role]["options"])
            part.restore({key.removeprefix(f"{role}."): array for key, array in arrays.items()})
            parts.append(part)
        agent = _assembled(parts, str(settings["name"]))
        agent.coding = settings.get("coding")
        return agent
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def saved_coding(path: FilePath) -> Any:
    """A saved agent's `coding`: plain data, in which the lab notes how its sensors were coded."""
    settings, _ = read_archive(path, _KIND)
    return settings.get("coding") if isinstance(settings, dict) else None


def _assembled(parts: list[Any], name: str) -> Any:
    agent = Learner(*parts) if len(parts) > 1 else parts[0]
    agent.name = name
    return agent


def _parts_of(agent: Any) -> dict[str, Any]:
    # A subclass's own methods and attributes would be lost, so it counts as an unknown whole.
    if type(agent) is Learner:
        return {"predictor": agent.predictor, "policy": agent.policy}
    return {"whole": agent}


def _known(name: Any, names: Iterable[str], kind: str) -> str:
    names = list(names)
    if name not in names:
        nearest = difflib.get_close_matches(str(name).lower(), names)
        hint = f"did you mean {' or '.join(nearest)}? " if nearest else ""
        choices = f"the choices are {', '.join(names)}" if names else "there are none"
        raise ValueError(f"unknown {kind} {name!r}; {hint}{choices}")
    return name
