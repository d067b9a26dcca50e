"""The built-in agents by name, and their files."""

import difflib
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from .archive import FilePath, read_archive, write_archive
from .counts import Backoff, Counts
from .interface import Spec
from .learner import Learner
from .part import Part
from .policies import Curious, Policy, QLearning, RandomWalk, Script
from .predictors import Noise, Oracle, Predictor, Uniform

PREDICTORS: dict[str, type[Predictor]] = {
    "count": Counts,
    "backoff": Backoff,
    "uniform": Uniform,
    "noise": Noise,
    "oracle": Oracle,
}
POLICIES: dict[str, type[Policy]] = {
    "random": RandomWalk,
    "script": Script,
    "curious": Curious,
    "qlearning": QLearning,
}
BUILT_IN = {
    "count": ("count", "random"),
    "curious": ("count", "curious"),
    "backoff": ("backoff", "random"),
    "qlearning": ("count", "qlearning"),
    "uniform": ("uniform", "random"),
    "noise": ("noise", "random"),
    "oracle": ("oracle", "random"),
}
"""Each agent's predictor and policy."""

_KIND = "maze agent"
_ROLES: dict[str, Any] = {"predictor": PREDICTORS, "policy": POLICIES}


def make(name: str, spec: Spec, rng: np.random.Generator | int = 0, /, **options: Any) -> Learner:
    """A built-in agent. Options go to its parts, and `policy=NAME` swaps the way it acts."""
    predictor_name, policy_name = BUILT_IN[_known(name, BUILT_IN, "agent")]
    policy_name = _known(options.pop("policy", policy_name), POLICIES, "policy")
    kinds = PREDICTORS[predictor_name], POLICIES[policy_name]
    allowed = [*kinds[0].option_names(), *kinds[1].option_names(), "policy"]
    for option in options:
        _known(option, allowed, f"{name} option")
    parts: list[Any] = [
        kind(spec, stream, **{k: v for k, v in options.items() if k in kind.option_names()})
        for kind, stream in zip(kinds, np.random.default_rng(rng).spawn(2), strict=True)
    ]
    return Learner(parts[0], parts[1], name)


def can_save(agent: Any) -> bool:
    return type(agent) is Learner and all(
        type(getattr(agent, role)) in kinds.values() for role, kinds in _ROLES.items()
    )


def save(agent: Learner, path: FilePath, *, overwrite: bool = False) -> None:
    """Save a built-in agent's options and all that it has learnt."""
    if not can_save(agent):
        raise ValueError("only agents made of built-in parts can be saved")
    settings: dict[str, Any] = {"name": agent.name, "spec": asdict(agent.spec)}
    arrays: dict[str, np.ndarray] = {}
    for role, kinds in _ROLES.items():
        part: Part = getattr(agent, role)
        name = next(name for name, kind in kinds.items() if type(part) is kind)
        settings[role] = {"name": name, "options": part.options}
        arrays |= {f"{role}.{key}": array for key, array in part.knowledge().items()}
    write_archive(path, _KIND, settings, arrays, overwrite=overwrite)


def load(path: FilePath, rng: np.random.Generator | int = 0) -> Learner:
    """A saved agent. `rng` drives its choices from here on."""
    settings, arrays = read_archive(path, _KIND)
    parts = []
    try:
        spec = Spec(**settings["spec"])
        for (role, kinds), stream in zip(
            _ROLES.items(), np.random.default_rng(rng).spawn(2), strict=True
        ):
            part = kinds[settings[role]["name"]](spec, stream, **settings[role]["options"])
            part.restore({key.removeprefix(f"{role}."): array for key, array in arrays.items()})
            parts.append(part)
        return Learner(parts[0], parts[1], str(settings["name"]))
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def _known(name: Any, names: Iterable[str], kind: str) -> str:
    names = list(names)
    if name not in names:
        nearest = difflib.get_close_matches(str(name).lower(), names)
        hint = f"did you mean {' or '.join(nearest)}? " if nearest else ""
        raise ValueError(f"unknown {kind} {name!r}; {hint}the choices are {', '.join(names)}")
    return name
