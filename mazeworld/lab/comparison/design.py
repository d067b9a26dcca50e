"""What a comparison is to run."""

import hashlib
import inspect
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from measures.checks import whole_number

from ..._base.checks import flag
from ...mazes.formats import Legend
from ...mazes.maze import Maze
from ..engine.agent_sources import AgentError, AgentSource, build_agent, file_of, is_agent, label_of
from ..engine.arenas import Arena, Envs, Mazes, check_alike, listed, numbered, open_arenas
from ..engine.curves import check_points
from ..engine.drivers import driver_for
from ..engine.settings import Settings

MAX_RUNS = 1_000_000
CURVE_POINTS = 64


@dataclass(frozen=True, eq=False)
class Design:
    agents: dict[str, AgentSource]
    arenas: list[Arena]
    held_out: list[Arena]
    seeds: Sequence[int]
    steps: int
    carry: bool
    settings: Settings
    command: str
    """The command that repeats it."""

    @cached_property
    def groups(self) -> list[list[Arena]]:
        """The arenas of each run: one, or with `carry` all of them."""
        return [self.arenas] if self.carry else [[arena] for arena in self.arenas]

    @cached_property
    def group_names(self) -> list[str]:
        return ["all"] if self.carry else [arena.name for arena in self.arenas]

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.agents), len(self.groups), len(self.seeds)

    @cached_property
    def curve_steps(self) -> np.ndarray:
        """The measured steps that are kept of each curve: densest early, when most is learnt."""
        last, every = self.steps * len(self.groups[0]), self.settings.every or 1
        spread = np.linspace(0, 1, CURVE_POINTS) ** 2 * last
        return np.unique(np.append(spread.astype(np.int64) // every * every, last))

    def identity(self) -> dict[str, Any]:
        """All that the results depend on, to tell whether a folder holds this comparison."""
        return {
            "agents": [[label, _agent_digest(source)] for label, source in self.agents.items()],
            "mazes": [[arena.name, _arena_digest(arena)] for arena in self.arenas],
            "held_out": [[arena.name, _arena_digest(arena)] for arena in self.held_out],
            "seeds": list(self.seeds),
            "steps": self.steps,
            "carry": self.carry,
            **asdict(self.settings),
        }


def make_design(
    maze: Mazes | None,
    env: Envs | None,
    held_out: Mazes | None,
    legend: Legend,
    agents: AgentSource | Iterable[AgentSource] | Mapping[str, AgentSource],
    steps: int,
    seeds: Iterable[int],
    carry: bool,
    settings: Settings,
) -> Design:
    """Check everything that can be checked before the first run."""
    if settings.log:
        raise ValueError("a comparison has no `log`: the logarithm would change no ranking")
    labelled, seeds = _labelled(agents), _seeds(seeds)
    steps, carry = whole_number(steps, "steps", 1), flag(carry, "carry")
    arenas = open_arenas(maze, env, settings, legend)
    unseen = open_arenas(held_out, None, settings, legend) if listed(held_out) else []
    if carry or unseen:
        check_alike([*arenas, *unseen])
    for arena in unseen:
        if any(_same_truth(arena, other) for other in arenas):
            raise ValueError(
                f"{arena.name} cannot be held out, as the agents train in the same maze"
            )
    if (runs := len(labelled) * len(seeds) * (1 if carry else len(arenas))) > MAX_RUNS:
        raise ValueError(f"that makes {runs:,} runs, and the limit is {MAX_RUNS:,}")

    tellers = [_names_changes(source, label, arenas[0]) for label, source in labelled.items()]
    entries = [arena.truth.probabilities[..., 0].size for arena in arenas]
    settled = settings.settled(0 if all(tellers) else sum(entries) if carry else max(entries))
    check_points(steps * (len(arenas) if carry else 1) // (settled.every or 1))
    options: dict[str, list] = {
        "agent": list(labelled.values()),
        "maze": listed(maze),
        "env": listed(env),
    }
    options |= {"held-out": listed(held_out), "legend": [legend] * bool(legend), "steps": [steps]}
    command = _command(options, seeds, carry, settings)
    return Design(labelled, arenas, unseen, seeds, steps, carry, settled, command)


def _same_truth(one: Arena, other: Arena) -> bool:
    """True also of a maze that is only rotated, or whose start has moved."""
    tables = one.truth.probabilities, other.truth.probabilities
    return np.array_equal(one.truth.codes, other.truth.codes) and np.allclose(*tables, 0, 1e-12)


def _labelled(agents: Any) -> dict[str, AgentSource]:
    if not isinstance(agents, Mapping):
        sources = (
            [agents]
            if isinstance(agents, str) or is_agent(agents) or not isinstance(agents, Iterable)
            else list(agents)
        )
        agents = dict(zip(numbered(map(label_of, sources)), sources, strict=True))
    if not agents:
        raise ValueError("give at least one agent")
    return {str(label): source for label, source in agents.items()}


def _seeds(seeds: Iterable[int]) -> Sequence[int]:
    if isinstance(seeds, range) and seeds and min(seeds[0], seeds[-1]) >= 0:
        return seeds
    chosen = [whole_number(seed, "a seed", 0) for seed in seeds]
    if not chosen or len(set(chosen)) < len(chosen):
        raise ValueError("seeds must be a count, or at least one seed and no seed twice")
    return chosen


def _names_changes(source: AgentSource, label: str, arena: Arena) -> bool:
    try:
        agent = build_agent(source, arena.spec, np.random.default_rng(0))
    except AgentError:  # Its runs will fail too, and say why.
        return True
    return driver_for(agent, label, arena.spec).names_changes


def _command(
    options: dict[str, list], seeds: Sequence[int], carry: bool, settings: Settings
) -> str:
    """The command line; or nothing, if only Python can say what was compared."""
    if list(seeds) != list(range(seeds[0], seeds[0] + len(seeds))):
        return ""
    options |= {"seeds": [len(seeds)], "seed": [seeds[0]] * bool(seeds[0])}
    for field in fields(settings):
        if (value := getattr(settings, field.name)) != field.default:
            options[field.name.replace("_", "-")] = [value]
    words = ["mazeworld", "compare", *["--carry"] * carry]
    for name, values in options.items():
        for value in values:
            if not isinstance(value, str | int | float) and not hasattr(value, "__fspath__"):
                return ""
            words += [f"--{name}", str(value)]
    return shlex.join(words)


def _arena_digest(arena: Arena) -> str:
    if isinstance(arena.place, Maze):
        maze = arena.place
        return _digest(maze.grid.tobytes(), repr((maze.grid.shape, maze.starts)).encode())
    # Coarse enough to be the same on every machine.
    return _digest(arena.truth.probabilities.round(6).tobytes(), arena.truth.codes.tobytes())


def _agent_digest(source: AgentSource) -> str:
    if path := file_of(source):
        return _digest(path.read_bytes(), label_of(source).encode())
    if isinstance(source, str):
        return source
    code: Any = type(source) if is_agent(source) else getattr(source, "func", source)
    module = sys.modules.get(code.__module__)
    # A script or a notebook also holds the analysis, which may change without harm.
    home = code if module is None or module.__name__ == "__main__" else module
    text = getattr(code, "__qualname__", type(code).__qualname__)
    with suppress(OSError, TypeError):
        text += inspect.getsource(home)
    return _digest(text.encode())


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
