"""Builds the agent that a user named: a built-in one, a saved one, or the user's own."""

import copy
import inspect
import json
import os
import re
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._base.inputs import note_input
from ...worlds.coding import Coding
from ..exams.adapters import Model
from ..our_agents import agents
from ..places.place import Place
from ..places.series import SeriesPlace
from ..randomness import GlobalGenerators
from ..settings import Stream
from ..user_code import AgentError, as_agent_error, import_file

AgentSource = Any
"""`"name:option=value,..."`, `"file.py:Class"`, a saved agent's path, a class, or an agent."""

_IN_A_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>\w*)(?::(?P<options>.*))?)?")
_METHODS = ("act", "learn", "predict", "observe", "forecast")


class SeededAgent(Model):
    """An agent in a run, with separate random state for training and for evaluation.

    Args:
        source: The agent, or the way to make it.
        spec: What it is told about its place and its questions.
        place: Where it starts.
        rng: The generator that it is offered. None for an agent that will only be asked.
        seed: The run's seed, which also fixes the global generators for a user's agent.
        label: Its name. By default, that of the source.
    """

    def __init__(
        self,
        source: AgentSource,
        spec: "agents.Spec",
        place: Place,
        rng: np.random.Generator | None,
        seed: int,
        label: str | None = None,
    ) -> None:
        _check_coding(source, place)
        self.is_trusted = is_built_in(source)
        if self.is_trusted:
            agent = build_agent(source, spec, rng, place.rules)
        else:
            seeds = Stream.AGENTS_GLOBALS.of(seed).generate_state(2).tolist()
            self._generators, self._exam_seed = GlobalGenerators(seeds[0]), seeds[1]
            agent = self._generators.build(
                lambda: build_agent(source, spec, copy.deepcopy(rng), place.rules)
            )
        super().__init__(agent, label or label_of(source), spec)
        if place.coding and agents.has_fixed_spec(agent) and rng is not None:
            agent.coding = place.coding.as_json()

    def training(self) -> AbstractContextManager[None]:
        """It acts and learns inside this context."""
        return nullcontext() if self.is_trusted else self._generators.in_use()

    def evaluating(self) -> AbstractContextManager[None]:
        """What it draws in an exam is the same each time, and does not change its training."""
        return nullcontext() if self.is_trusted else GlobalGenerators(self._exam_seed).in_use()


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


def code_of(source: AgentSource) -> Any:
    """The class or function that a source names in a file. Any other source is returned as is."""
    match = isinstance(source, str | os.PathLike) and _IN_A_FILE.fullmatch(os.fspath(source))
    return _find_in_file(Path(match["path"]), match["name"]) if match else source


def options_of(source: AgentSource) -> dict[str, Any]:
    """The options that a source gives its agent."""
    if not isinstance(source, str):
        return dict(source.keywords) if isinstance(source, partial) else {}
    if match := _IN_A_FILE.fullmatch(source):
        return _parse_options(match["options"])
    return {} if file_of(source) else _parse_options(source.partition(":")[2])


def coding_of(source: AgentSource) -> Coding | None:
    """How the sensors that a trained agent has learnt from were coded, if by a sample."""
    stored = getattr(source, "coding", None) if agents.has_fixed_spec(source) else None
    if is_built_in(source) and (path := file_of(source)):
        stored = agents.catalog.saved_coding(path)
    return None if stored is None else Coding.from_json(stored)


def is_agent(source: AgentSource) -> bool:
    """Whether this is an agent already, and not a way to make one."""
    return not inspect.isclass(source) and any(hasattr(source, method) for method in _METHODS)


def is_built_in(source: AgentSource) -> bool:
    """Whether the source names one of our agents, or a saved one: no code of the user's runs."""
    return isinstance(source, str | os.PathLike) and not _IN_A_FILE.fullmatch(label_of(source))


def build_agent(source: AgentSource, spec: "agents.Spec", rng: Any, rules: Any = None) -> Any:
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
    elif not is_built_in(source):
        agent = _construct(code_of(label), label, spec, rng, options_of(label))
    elif path := file_of(source):
        note_input(path)
        agent = agents.load(path, rng)
    else:
        agent = agents.make(label.partition(":")[0], spec, rng, **options_of(label))
        agent.name = label
    if rng is not None and (missing := agents.missing_methods(agent)):
        raise AgentError(f"agent {label} has no {' or '.join(missing)} method")
    # Kernels check no bounds, so an agent that has some must be in the world that it was made for.
    if agents.has_fixed_spec(agent) and getattr(agent, "spec", spec) != spec:
        raise ValueError(f"agent {label} was made for {_difference(agent.spec, spec)}")
    if agents.has_method(agent, "take_rules"):
        agent.take_rules(rules)
    return agent


def _difference(own: "agents.Spec", here: "agents.Spec") -> str:
    """What an agent was made for that is different here, and the options that settle it."""
    names = [name for name, value in vars(own).items() if value != getattr(here, name)]
    made, found = (" and ".join(f"{n}={getattr(spec, n)}" for n in names) for spec in (own, here))
    if {"sensors", "actions"} & {*names}:
        return f"a world with {made}, but this one has {found}"
    flags = " ".join(f"--{name} {getattr(own, name)}" for name in names)
    return f"{made}, but this exam has {found}; give {made} ({flags} on the command line)"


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
        with suppress(ValueError):
            return parse(text)
    return text


def _find_in_file(path: Path, name: str | None) -> Any:
    module = import_file(path)
    if name and callable(found := getattr(module, name, None)):
        return found
    classes = [
        key
        for key, value in vars(module).items()
        if inspect.isclass(value) and agents.has_method(value, "act")
    ]
    fault = f"has no class or function {name}" if name else "needs a class or function after it"
    raise ValueError(f"{path} {fault}; write {path}:{classes[0] if classes else 'NAME'}")


def _check_coding(source: AgentSource, place: Place) -> None:
    """The same reading would mean something else to an agent that learnt under another coding."""
    known = coding_of(source)
    here, learnt = place.coding, f"agent {label_of(source)} has learnt from"
    if known is None or known == here:
        return
    if here and here.difference and not known.difference:
        raise ValueError(
            f"{learnt} a series' values, not its changes from row to row; leave out --difference "
            "(in Python, difference=True), or train a new agent with it"
        )
    if isinstance(place, SeriesPlace) and here and known.difference and not here.difference:
        raise ValueError(
            f"{learnt} a series' changes from row to row, not its values; add --difference "
            "(in Python, difference=True), or train a new agent without it"
        )
    raise ValueError(
        f"{learnt} other sensors than those of {place.name} ({known.in_words()}); train a new one"
    )
