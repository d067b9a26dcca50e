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
from ...mazes.catalog import list_mazes
from ...mazes.formats import Legend
from ..engine.agent_sources import AgentError, AgentSource, file_of, is_agent, label_of
from ..engine.candidate import Candidate
from ..engine.exams.choosing import choose_exam
from ..engine.exams.exam import Exam
from ..engine.exams.following import names_changes
from ..engine.exams.scoreboard import papers_for
from ..engine.exams.table import TableExam
from ..engine.places.opening import Envs, Mazes, check_alike, list_envs, numbered, open_places
from ..engine.places.place import Place
from ..engine.results.record import check_points
from ..engine.settings import Conditions, Settings

MAX_RUNS = 1_000_000
CURVE_POINTS = 64


@dataclass(frozen=True, eq=False)
class Design:
    agents: dict[str, AgentSource]
    places: list[Place]
    held_out: list[Place]
    seeds: Sequence[int]
    steps: int
    carry: bool
    settings: Settings
    conditions: Conditions
    exam: Exam
    command: str
    """The command that repeats it."""

    @cached_property
    def groups(self) -> list[list[Place]]:
        """The places of each run: one, or with `carry` all of them."""
        return [self.places] if self.carry else [[place] for place in self.places]

    @cached_property
    def group_names(self) -> list[str]:
        return ["all"] if self.carry else [place.name for place in self.places]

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
            "mazes": [[place.name, place.identity] for place in self.places],
            "held_out": [[place.name, place.identity] for place in self.held_out],
            "seeds": list(self.seeds),
            "steps": self.steps,
            "carry": self.carry,
            **asdict(self.settings),
            **asdict(self.conditions),
        }

    def oracle(self, place: Place) -> Any:
        return self.exam.paper(place, self.seeds[0]).ceiling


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
    conditions: Conditions,
) -> Design:
    """Check everything that can be checked before the first run."""
    if settings.log:
        raise ValueError("a comparison has no `log`: the logarithm would change no ranking")
    labelled, seeds = _labelled(agents), _seeds(seeds)
    steps, carry = whole_number(steps, "steps", 1), flag(carry, "carry")
    places = open_places(maze, env, conditions, legend)
    unseen = open_places(held_out, None, conditions, legend) if list_mazes(held_out) else []
    built = [_built(source, places[0], settings) for source in labelled.values()]
    exam = choose_exam(settings, [*places, *unseen], built)
    if carry or unseen:
        check_alike([*places, *unseen])
    for place in unseen:
        if any(_same_truth(place, other, settings) for other in places):
            raise ValueError(
                f"{place.name} cannot be held out, as the agents train in the same maze"
            )
    if (runs := len(labelled) * len(seeds) * (1 if carry else len(places))) > MAX_RUNS:
        raise ValueError(f"that makes {runs:,} runs, and the limit is {MAX_RUNS:,}")

    tellers = [agent is None or names_changes(agent) for agent in built]
    entries = [len(paper.entries) for paper in papers_for(exam, places, seeds[0])]
    asked = 0 if all(tellers) else sum(entries) if carry else max(entries)
    settled = settings.settled(exam.name, exam.every(steps * (len(places) if carry else 1), asked))
    check_points(steps * (len(places) if carry else 1) // (settled.every or 1))
    options: dict[str, list] = {
        "agent": list(labelled.values()),
        "maze": list_mazes(maze, legend),
        "env": list_envs(env),
    }
    options |= {
        "held-out": list_mazes(held_out, legend),
        "legend": [legend] * bool(legend),
        "steps": [steps],
    }
    command = _command(options, seeds, carry, settings, conditions)
    return Design(labelled, places, unseen, seeds, steps, carry, settled, conditions, exam, command)


def _same_truth(one: Place, other: Place, settings: Settings) -> bool:
    """True also of a maze that is only rotated, or whose start has moved."""
    ours, theirs = (TableExam(settings).paper(place) for place in (one, other))
    same_contexts = np.array_equal(ours.contexts, theirs.contexts)
    return same_contexts and np.allclose(ours.truth, theirs.truth, 0, 1e-12)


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


def _built(source: AgentSource, place: Place, settings: Settings) -> Any:
    try:
        return Candidate(source, place.spec(settings), place, np.random.default_rng(0), 0).agent
    except AgentError:  # Its runs will fail too, and say why.
        return None


def _command(options: dict[str, list], seeds: Sequence[int], carry: bool, *settings: Any) -> str:
    """The command line; or nothing, if only Python can say what was compared."""
    if list(seeds) != list(range(seeds[0], seeds[0] + len(seeds))):
        return ""
    options |= {"seeds": [len(seeds)], "seed": [seeds[0]] * bool(seeds[0])}
    for group, field in ((g, f) for g in settings for f in fields(g)):
        if (value := getattr(group, field.name)) != field.default:
            options[field.name.replace("_", "-")] = [value]
    words = ["mazeworld", "compare", *["--carry"] * carry]
    for name, values in options.items():
        for value in values:
            if not isinstance(value, str | int | float) and not hasattr(value, "__fspath__"):
                return ""
            words += [f"--{name}", str(value)]
    return shlex.join(words)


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
