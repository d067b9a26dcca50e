"""From what a user asked for to a design, with all checks that can come before the first run."""

import math
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np

from measures.checks import flag, one_of, whole_number

from ...mazes.catalog import BUILT_IN, list_mazes
from ...mazes.formats import Legend
from ..exams.evaluation_set import EvaluationSet
from ..exams.exam import Exam
from ..exams.metrics import METRICS
from ..our_agents import agents as our_agents
from ..places.live import with_shared_coding
from ..places.maze import as_maze
from ..places.opening import Columns, Envs, Mazes, list_envs, open_places
from ..places.place import Place, check_alike
from ..runs.curves import check_points
from ..runs.experiment import checked_changes
from ..runs.policy import BehaviorPolicy, PolicySource
from ..runs.run import choose_exam
from ..settings import DEFAULT_STEPS, Conditions, Settings
from . import entrants
from .design import Design
from .unseen import check_unseen

MAX_RUNS = 1_000_000


class Defaults(NamedTuple):
    agents: tuple[str, ...]
    mazes: tuple[str, ...]
    steps: int


DEFAULTS = Defaults(("count", "curious", "qlearning", "noise"), tuple(BUILT_IN), DEFAULT_STEPS)
DEFAULTS_BY_EXAM = {"walks": Defaults(("count", "clones", "mapper"), ("x", "perfect:9x9"), 5000)}
"""For a comparison in mazes that names its exam."""
DEFAULTS_FOR_A_SERIES = DEFAULTS._replace(agents=("count", "persistence", "uniform"))


@dataclass(frozen=True)
class Where:
    """The arguments that say which places are opened."""

    maze: Mazes | None
    env: Envs | None
    held_out: Mazes | None
    legend: Legend
    named: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For options whose mazes are loaded already, what they were called."""
    series: Any = None
    column: Columns = None

    @property
    def only_mazes(self) -> bool:
        return self.env is None and self.series is None

    def open(self, settings: Settings, conditions: Conditions) -> tuple[list[Place], list[Place]]:
        """The places that agents live in, and those that are held out."""
        places = open_places(self.maze, self.env, conditions, self.legend, self.series, self.column)
        if not list_mazes(self.held_out, self.legend):
            return places, []
        return places, open_places(self.held_out, None, conditions, self.legend)

    def options(self) -> dict[str, Sequence[Any]]:
        """The same as options of the command, each with its values."""
        return {
            "maze": list_mazes(self.maze, self.legend),
            "env": list_envs(self.env),
            "series": [] if self.series is None else [self.series],
            "column": [] if self.column is None else np.ravel(self.column).tolist(),
            "held-out": list_mazes(self.held_out, self.legend),
            "legend": [self.legend] if self.legend else [],
        } | {option: names for option, names in self.named.items() if names}


def make_design(
    where: Where,
    agents: entrants.Agents | None,
    steps: int | None,
    seeds: Sequence[int],
    settings: Settings,
    conditions: Conditions,
    *,
    carry: bool,
    changes: Any,
    rank_by: str | None,
    policy: PolicySource,
) -> Design:
    if settings.log:
        raise ValueError("a comparison has no `log`: the logarithm would change no ranking")
    defaults = DEFAULTS_BY_EXAM.get(settings.exam or "", DEFAULTS) if where.only_mazes else DEFAULTS
    defaults = defaults if where.series is None else DEFAULTS_FOR_A_SERIES
    if where.only_mazes and where.maze is None:
        where = replace(where, maze=list(defaults.mazes))
    labelled = entrants.labelled(defaults.agents if agents is None else agents)
    places, held_out = where.open(settings, conditions)
    default_steps = defaults.steps if where.only_mazes else places[0].default_steps
    steps = whole_number(default_steps if steps is None else steps, "steps", 1)
    if policy is not None:
        BehaviorPolicy(policy, places[0], seeds[0])  # To refuse a bad one before the first run.
    if flag(carry, "carry") or held_out:
        places = with_shared_coding(places)
        check_alike([*places, *held_out])
    if (runs := len(labelled) * len(seeds) * (1 if carry else len(places))) > MAX_RUNS:
        raise ValueError(f"that makes {runs:,} runs, and the limit is {MAX_RUNS:,}")
    group = places if carry else places[:1]
    changes = dict(sorted(checked_changes(changes, group, steps).items()))
    for place in places if changes else ():
        as_maze(place).changed_to(next(iter(changes.values())))

    built = {label: entrants.built(each, places[0], settings) for label, each in labelled.items()}
    exam = choose_exam(settings, [*places, *held_out], list(built.values()))
    changed = [as_maze(places[0]).changed_to(maze) for maze in changes.values()]
    check_unseen(held_out, [*places, *changed], exam, settings)
    sets = exam.evaluation_sets(places, seeds[0])
    entries = [len(questions.entries) for questions in sets]
    are_followed = all(
        agent is None or our_agents.reports_changes(agent) for agent in built.values()
    )
    asked = 0 if are_followed else sum(entries) if carry else max(entries)
    settled = settings.with_defaults(exam.name, exam.default_every(steps * len(group), asked))
    check_points(steps * len(group) // (settled.every or 1))

    options = {"agent": list(labelled.values()), **where.options(), "steps": [steps]}
    options["change"] = [f"{at}:{maze}" if _is_word(maze) else maze for at, maze in changes.items()]
    options["policy"] = [] if policy is None else [policy]
    options["rank-by"] = [rank_by] if rank_by else []
    acts = policy is None and places[0].actions > 1
    descriptions = {k: entrants.description(labelled[k], built[k], acts=acts) for k in built}
    return Design(
        labelled, places, held_out, seeds, steps, carry, changes, settled, conditions, exam,
        rank_by=_ranking_key(rank_by, exam, sets),
        descriptions=descriptions,
        command=_command(options, seeds, carry, settings, conditions),
        policy=policy, can_travel=_can_travel(where, places, policy),
    )  # fmt: skip


def chosen_seeds(seeds: int | Iterable[int], first: int) -> Sequence[int]:
    if not isinstance(seeds, Iterable):
        return range(whole_number(first, "seed", 0), first + whole_number(seeds, "seeds", 1))
    if first:
        raise ValueError(
            "seed is the first of a count of seeds; with a list of seeds, leave it out"
        )
    if isinstance(seeds, range) and seeds and min(seeds[0], seeds[-1]) >= 0:
        return seeds
    chosen = [whole_number(seed, "a seed", 0) for seed in seeds]
    if not chosen or len(set(chosen)) < len(chosen):
        raise ValueError("seeds must be a count, or at least one seed and no seed twice")
    return chosen


def _can_travel(where: Where, places: list[Place], policy: PolicySource) -> bool:
    """A policy may look into the user's own env, and would not find it in another process."""
    has_instances = not all(map(_is_word, list_envs(where.env)))
    if policy is not None and has_instances:
        return False
    return all(place.can_be_sent for place in places)


def _ranking_key(rank_by: str | None, exam: Exam, sets: Sequence[EvaluationSet]) -> str:
    if rank_by is None:
        return exam.ranks_by
    title = METRICS[one_of(rank_by, "metric to rank by", METRICS)].title
    if all(math.isnan(getattr(questions.ceiling, rank_by, 0)) for questions in sets):
        raise ValueError(f"this {exam.name} exam gives no {title}, so it cannot rank by that")
    return rank_by


def _command(
    options: dict[str, Sequence[Any]], seeds: Sequence[int], carry: bool, *settings: Any
) -> str:
    """The command line; or nothing, if only Python can say what was compared."""
    if list(seeds) != list(range(seeds[0], seeds[0] + len(seeds))):
        return ""
    options |= {"seeds": [len(seeds)], "seed": [seeds[0]] if seeds[0] else []}
    for group in settings:
        for setting in fields(group):
            if (value := getattr(group, setting.name)) != setting.default:
                options[setting.name.replace("_", "-")] = value if type(value) is tuple else [value]
    words = ["mazeworld", "compare", "--carry"] if carry else ["mazeworld", "compare"]
    for name, values in options.items():
        for value in values:
            if not _is_word(value):
                return ""
            words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
    return shlex.join(words)


def _is_word(value: Any) -> bool:
    return isinstance(value, str | int | float | os.PathLike)
