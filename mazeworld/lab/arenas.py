"""The places in which agents are measured: a maze or an env, together with its truth."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import gymnasium
import numpy as np

import measures

from ..catalog import MazeSource, load_maze
from ..foreign import Coding, env_name, published_world
from ..maze import Maze
from ..oracle import sweep_world
from ..rules import maze_world
from ..truth import MAX_PROBABILITIES, Truth
from ..world import World
from .our_agents import agents
from .sampling import LiveWalker, sampled_truth
from .settings import Settings

Mazes = MazeSource | Sequence[MazeSource]
Envs = str | gymnasium.Env | Sequence[str | gymnasium.Env]

# A large maze's tables take a hundred times its grid, so only the latest are kept.
_tables_of = lru_cache(maxsize=2)(maze_world)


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


def open_arenas(maze: Mazes | None, env: Envs | None, settings: Settings) -> list[Arena]:
    """The arenas for these mazes and envs, which one agent must be able to live in."""
    mazes = [load_maze(source) for source in _each(maze)]
    arenas: list[Arena] = []
    size = 0
    for place in [*mazes, *_each(env)]:
        opened = maze_arena if isinstance(place, Maze) else _env_arena
        arenas.append(opened(place, settings))
        size += arenas[-1].truth.probabilities.size
        if size > MAX_PROBABILITIES:
            raise ValueError(
                f"the tables together pass the limit of {MAX_PROBABILITIES:,} probabilities; "
                "use fewer mazes, or lower the memory or the horizon"
            )
    if not arenas:
        raise ValueError("give at least one maze or env")
    return arenas


def check_alike(arenas: Sequence[Arena]) -> None:
    """Refuse arenas that one agent could not move between."""
    for arena in arenas:
        if arena.spec != arenas[0].spec:
            raise ValueError(
                f"{arenas[0].name} and {arena.name} differ in their sensors or actions, "
                "so one agent cannot be measured in both"
            )


def maze_arena(maze: Maze, settings: Settings) -> Arena:
    truth = sweep_world(_tables_of(maze, settings.slip), settings.memory, settings.horizon)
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
    Coding(env)
    if world := published_world(env):
        return Arena(world.name, world, 0.0, sweep_world(world, settings.memory, settings.horizon))
    truth = sampled_truth(env, settings.memory, settings.horizon, settings.samples)
    return Arena(env_name(env), env, 0.0, truth)


def _each(sources: Mazes | Envs | None) -> list:
    """One source or several, as a list. A list of lists of cells is one maze."""
    if sources is None:
        return []
    if isinstance(sources, str | np.ndarray) or not isinstance(sources, Iterable):
        return [sources]
    items = list(sources)
    kinds = str | os.PathLike | Maze | gymnasium.Env
    several = all(isinstance(item, kinds) or np.ndim(item) == 2 for item in items)
    return items if several else [items]
