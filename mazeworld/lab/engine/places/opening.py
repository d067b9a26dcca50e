"""Opens the places that a user named."""

from collections.abc import Iterable, Sequence
from itertools import count

import gymnasium

from ....mazes.catalog import MazeSource, list_mazes
from ....mazes.formats import Legend
from ....worlds.foreign import published_world
from ..settings import Conditions
from .live import LivePlace
from .maze import maze_place
from .place import Place
from .tabular import WorldPlace

Mazes = MazeSource | Sequence[MazeSource]
Envs = str | gymnasium.Env | Sequence[str | gymnasium.Env]

_FOR_MAZES = ("slip", "sensor_noise", "door_period")


def open_places(
    maze: Mazes | None, env: Envs | None, conditions: Conditions, legend: Legend = None
) -> list[Place]:
    """The places for these mazes and envs, with names that tell them apart."""
    places: list[Place] = [maze_place(m, conditions, legend) for m in list_mazes(maze, legend)]
    places += [_env_place(each, conditions) for each in list_envs(env)]
    if not places:
        raise ValueError("give at least one maze or env")
    names = numbered(place.name for place in places)
    return [place.renamed(name) for place, name in zip(places, names, strict=True)]


def list_envs(env: Envs | None) -> list:
    return [] if env is None else list(env) if isinstance(env, list | tuple) else [env]


def numbered(names: Iterable[str]) -> list[str]:
    """The names, with (2), (3) and so on after those that repeat."""
    distinct: dict[str, None] = {}
    for name in names:
        options = (f"{name} ({n})" if n > 1 else name for n in count(1))
        distinct[next(option for option in options if option not in distinct)] = None
    return list(distinct)


def check_alike(places: Sequence[Place]) -> None:
    """Refuse places that one agent could not move between."""
    first = places[0]
    for place in places:
        if (place.sensors, place.actions) != (first.sensors, first.actions):
            raise ValueError(
                f"{first.name} and {place.name} differ in their sensors or actions, "
                "so one agent cannot be measured in both"
            )


def _env_place(env: str | gymnasium.Env, conditions: Conditions) -> Place:
    conditions.refuse(_FOR_MAZES, "mazes; an env brings its own rules")
    if isinstance(env, str):
        try:
            env = gymnasium.make(env)
        except gymnasium.error.Error as error:
            raise ValueError(f"cannot make the env {env}: {error}") from None
    if not isinstance(env, gymnasium.Env):
        raise ValueError(f"env must be a Gymnasium id or environment, not {env!r}")
    world = published_world(env)
    return WorldPlace(world) if world else LivePlace(env)
