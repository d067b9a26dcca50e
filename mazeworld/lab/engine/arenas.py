"""The places in which agents are measured: a maze or an env, together with its truth."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain, count
from typing import Any

import gymnasium
import numpy as np

import measures

from ...mazes.catalog import MazeSource, lists_mazes, load_maze
from ...mazes.formats import Legend
from ...mazes.maze import Maze
from ...mazes.rules import maze_world
from ...worlds.foreign import env_name, published_world
from ...worlds.oracle import sweep_world
from ...worlds.truth import MAX_PROBABILITIES, Truth
from ...worlds.world import World
from ..our_agents import agents
from .sampling import LiveWalker, sampled_truth
from .settings import Settings

Mazes = MazeSource | Sequence[MazeSource]
Envs = str | gymnasium.Env | Sequence[str | gymnasium.Env]

# A large maze's tables take a hundred times its grid, so only the latest are kept.
_tables_of = lru_cache(maxsize=2)(maze_world)


@lru_cache(maxsize=2)
def _truth_of(maze: Maze, slip: float, memory: int, horizon: int) -> Truth:
    return sweep_world(_tables_of(maze, slip), memory, horizon)


@dataclass(frozen=True, eq=False)
class Arena:
    name: str
    place: Maze | World | gymnasium.Env
    slip: float
    truth: Truth

    @cached_property
    def spec(self) -> "agents.Spec":
        truth = self.truth
        return agents.Spec(truth.sensors, truth.actions, truth.memory, truth.horizon)

    @cached_property
    def description(self) -> bytes:
        return measures.describe(self.truth.contexts, self.truth.probabilities)

    @cached_property
    def oracle(self) -> measures.Score[float]:
        return measures.Tracker(self.truth.probabilities, self.truth.sensors).ceiling

    @property
    def caveat(self) -> str:
        """What a reader must know if the truth is only an estimate."""
        if not self.truth.samples:
            return ""
        error, room = self.truth.pm_error, self.oracle.pm_max - self.oracle.pm_chance
        return (
            f"The truth of {self.name} is estimated from {self.truth.samples:,} random steps, so "
            f"Þc* is uncertain by about {error * self.oracle.complexity:.2f} and skill by about "
            f"{error / room if room else math.nan:.3f}."
        )

    def summary(self) -> dict[str, Any]:
        truth = self.truth
        sampled = {"truth": "sampled", "samples": truth.samples, "pm_error": truth.pm_error}
        return {"name": self.name} | (sampled if truth.samples else {"truth": "exact"})

    @property
    def world(self) -> World:
        assert not isinstance(self.place, gymnasium.Env)
        return _tables_of(self.place, self.slip) if isinstance(self.place, Maze) else self.place

    def walker(
        self, rng: np.random.Generator, state: int | None = None
    ) -> "agents.walk.Walker | LiveWalker":
        if isinstance(self.place, gymnasium.Env):
            return LiveWalker(self.place, rng)
        return agents.walk.Walker(self.world, rng, state)


def open_arenas(
    maze: Mazes | None, env: Envs | None, settings: Settings, legend: Legend = None
) -> list[Arena]:
    """The arenas for these mazes and envs, with names that tell them apart."""
    mazes = [load_maze(source, legend) for source in listed(maze)]
    arenas: list[Arena] = []
    size = 0
    opening = chain(
        (maze_arena(each, settings) for each in mazes),
        (_env_arena(each, settings) for each in listed(env)),
    )
    for arena in opening:
        arenas.append(arena)
        size += arena.truth.probabilities.size
        if size > MAX_PROBABILITIES:
            raise ValueError(
                f"the tables together pass the limit of {MAX_PROBABILITIES:,} probabilities; "
                "use fewer mazes, or lower the memory or the horizon"
            )
    if not arenas:
        raise ValueError("give at least one maze or env")
    names = numbered(arena.name for arena in arenas)
    return [replace(arena, name=name) for arena, name in zip(arenas, names, strict=True)]


def numbered(names: Iterable[str]) -> list[str]:
    """The names, with (2), (3) and so on after those that repeat."""
    distinct: dict[str, None] = {}
    for name in names:
        options = (f"{name} ({n})" if n > 1 else name for n in count(1))
        distinct[next(option for option in options if option not in distinct)] = None
    return list(distinct)


def check_alike(arenas: Sequence[Arena]) -> None:
    """Refuse arenas that one agent could not move between."""
    for arena in arenas:
        if arena.spec != arenas[0].spec:
            raise ValueError(
                f"{arenas[0].name} and {arena.name} differ in their sensors or actions, "
                "so one agent cannot be measured in both"
            )


def maze_arena(maze: Maze, settings: Settings) -> Arena:
    truth = _truth_of(maze, settings.slip, settings.memory, settings.horizon)
    return Arena(maze.name, maze, settings.slip, truth)


def _env_arena(env: str | gymnasium.Env, settings: Settings) -> Arena:
    if settings.slip:
        raise ValueError("slip is for mazes; an env brings its own rules")
    if isinstance(env, str):
        try:
            env = gymnasium.make(env)
        except gymnasium.error.Error as error:
            raise ValueError(f"cannot make the env {env}: {error}") from None
    if not isinstance(env, gymnasium.Env):
        raise ValueError(f"env must be a Gymnasium id or environment, not {env!r}")
    if world := published_world(env):
        return Arena(world.name, world, 0.0, sweep_world(world, settings.memory, settings.horizon))
    truth = sampled_truth(env, settings.memory, settings.horizon, settings.samples)
    return Arena(env_name(env), env, 0.0, truth)


def listed(sources: Mazes | Envs | None) -> list:
    """One maze or env, or several, as a list. A list of a maze's rows is one maze."""
    if sources is None:
        return []
    if not isinstance(sources, list | tuple):
        return [sources]
    is_drawn = all(isinstance(row, str) and set(row) <= set(" .#R^>v<") for row in sources)
    is_rows = is_drawn or not all(isinstance(item, str | gymnasium.Env) for item in sources)
    return [sources] if sources and is_rows and not lists_mazes(sources) else list(sources)
