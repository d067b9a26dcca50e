"""Builds the agent that a user named: a built-in one, a saved one, or the user's own."""

import hashlib
import inspect
import json
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..._base.inputs import note_input
from ...worlds.coding import Coding
from ..interrupts import caused_by_interrupt
from ..our_agents import agents
from .abilities import can, keeps_tables, missing_methods
from .randomness import GlobalGenerators

AgentSource = Any
"""`"name:option=value,..."`, `"file.py:Class"`, a saved agent's path, a class, or an agent."""

_IN_A_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>\w*)(?::(?P<options>.*))?)?")
_METHODS = ("act", "learn", "predict", "observe", "forecast")


class AgentError(ValueError):
    """An agent raised an exception, or broke the interface."""


@contextmanager
def as_agent_error(
    label: str, role: str = "agent", kind: type[AgentError] = AgentError
) -> Iterator[None]:
    """Report whatever the user's code raises as this agent's fault, with where it happened."""
    try:
        yield
    except AgentError:
        raise
    except (Exception, SystemExit) as error:
        if caused_by_interrupt(error):
            raise KeyboardInterrupt from None
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not _is_library(frame.filename)]
        where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
        raise kind(f"{role} {label} raised {type(error).__name__}: {error}{where}") from error


def label_of(source: AgentSource) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    source = source.func if isinstance(source, partial) else source
    names = (getattr(source, attribute, None) for attribute in ("name", "__name__"))
    return next((name for name in names if name and isinstance(name, str)), type(source).__name__)


def file_of(source: AgentSource) -> Path | None:
    """The file that a source names, if it names one."""
    if not isinstance(source, str | os.PathLike):
        return None
    text = os.fspath(source)
    if match := _IN_A_FILE.fullmatch(text):
        return Path(match["path"])
    saved = text.lower().endswith(".npz") or not isinstance(source, str)
    return Path(text) if saved else None


def options_of(source: AgentSource) -> dict[str, Any]:
    """The options that a source gives its agent."""
    if not isinstance(source, str):
        return dict(source.keywords) if isinstance(source, partial) else {}
    if match := _IN_A_FILE.fullmatch(source):
        return _parse_options(match["options"])
    return {} if file_of(source) else _parse_options(source.partition(":")[2])


def coding_of(source: AgentSource) -> Coding | None:
    """How the sensors that a trained agent has learnt from were coded, if by a sample."""
    stored = getattr(source, "coding", None) if keeps_tables(source) else None
    if is_built_in(source) and (path := file_of(source)):
        stored = agents.catalog.saved_coding(path)
    return None if stored is None else Coding.from_json(stored)


def is_agent(source: AgentSource) -> bool:
    """Whether this is an agent already, and not a way to make one."""
    return not inspect.isclass(source) and any(hasattr(source, method) for method in _METHODS)


def is_built_in(source: AgentSource) -> bool:
    """Whether the source names one of our agents, or a saved one: no code of the user's runs."""
    return isinstance(source, str | os.PathLike) and not _IN_A_FILE.fullmatch(label_of(source))


def build_agent(
    source: AgentSource, spec: "agents.Spec", rng: np.random.Generator, rules: Any = None
) -> Any:
    """The agent for a source. One that is an agent already is used as it is.

    `rules` are its place's, for an agent that takes them.
    """
    label = label_of(source)
    if is_agent(source):
        agent = source
    elif callable(source):
        agent = _construct(source, label, spec, rng, {})
    elif not isinstance(source, str | os.PathLike):
        raise ValueError(f"{source!r} is not an agent, nor the name, file or class of one")
    elif match := _IN_A_FILE.fullmatch(label):
        factory = _find_in_file(Path(match["path"]), match["name"])
        agent = _construct(factory, label, spec, rng, _parse_options(match["options"]))
    elif path := file_of(source):
        note_input(path)
        agent = agents.load(path, rng)
    else:
        name, _, options = label.partition(":")
        agent = agents.make(name, spec, rng, **_parse_options(options))
        agent.name = label
    if missing := missing_methods(agent):
        raise AgentError(f"agent {label} has no {' or '.join(missing)} method")
    # Kernels check no bounds, so an agent that has some must be in the world that it was made for.
    if keeps_tables(agent) and getattr(agent, "spec", spec) != spec:
        raise ValueError(f"agent {label} was made for {agent.spec}, but this is {spec}")
    if can(agent, "take_rules"):
        agent.take_rules(rules)
    return agent


def _construct(
    factory: Any, label: str, spec: "agents.Spec", rng: np.random.Generator, options: dict[str, Any]
) -> Any:
    """Call a class or function with those of `spec`, `rng` and `seed` that it names."""
    with as_agent_error(label):
        offered = {"spec": spec, "seed": int(rng.integers(2**31)), "rng": rng}
        wanted = inspect.signature(factory).parameters
        return factory(**{name: offered[name] for name in offered if name in wanted} | options)


def _parse_options(text: str | None) -> dict[str, Any]:
    options = {}
    for item in filter(str.strip, (text or "").split(",")):
        name, equals, value = map(str.strip, item.partition("="))
        if not equals:
            raise ValueError(f"an agent's options look like name=value,name=value, not {item!r}")
        options[name] = _literal(value)
    return options


def _literal(text: str) -> Any:
    for parse in (int, float, lambda word: json.loads(word.lower())):
        try:
            return parse(text)
        except ValueError:
            continue
    return text


def _find_in_file(path: Path, name: str | None) -> Any:
    module = import_file(path)
    if name and callable(found := getattr(module, name, None)):
        return found
    classes = [
        key for key, value in vars(module).items() if inspect.isclass(value) and can(value, "act")
    ]
    fault = f"has no class {name}" if name else "needs a class after it"
    raise ValueError(f"{path} {fault}; write {path}:{classes[0] if classes else 'ClassName'}")


def import_file(path: Path) -> ModuleType:
    note_input(path)
    return _import(path.resolve(), path.read_bytes())


@cache
def _import(path: Path, source: bytes) -> ModuleType:
    """Run the file once for each content, with its neighbours importable, as for a script."""
    module = ModuleType(f"{path.stem}_{hashlib.sha256(source).hexdigest()[:8]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    # Every run shares the module, so what it draws as it loads must not depend on which came first.
    with as_agent_error(str(path.name), "file"), GlobalGenerators(0).lent():
        exec(compile(source, path, "exec"), vars(module))
    return module


def users_modules() -> list[ModuleType]:
    """The modules that are loaded from outside Python, the installed packages and mazeworld."""
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and vars(module).get("__name__") == name
        and not _is_library(vars(module).get("__file__") or os.__file__)
    ]


@cache
def _is_library(filename: str) -> bool:
    root, path = Path(__file__).parents[3], Path(filename)
    ours = [root / package for package in ("mazeworld", "agents", "measures")]
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_installed or any(map(path.is_relative_to, [*ours, Path(os.__file__).parent]))
