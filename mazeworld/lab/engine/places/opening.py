"""Opens the places that a user named."""

import os
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import gymnasium

from ....mazes.catalog import MazeSource, list_mazes
from ....mazes.formats import Legend
from ....worlds.coding import Coding
from ....worlds.pomdp import read_pomdp
from ....worlds.series import read_series
from ..settings import Conditions, Settings
from .envs import env_place
from .maze import maze_place
from .place import Place
from .pomdp import PomdpPlace
from .series import SeriesPlace

Mazes = MazeSource | Sequence[MazeSource]
EnvSource = str | os.PathLike[str] | gymnasium.Env
Envs = EnvSource | Sequence[EnvSource]
Columns = str | int | Sequence[str | int] | None

_FOR_MAZES = ("slip", "sensor_noise", "door_period")


def open_places(
    maze: Mazes | None,
    env: Envs | None,
    conditions: Conditions,
    legend: Legend = None,
    *,
    series: Any = None,
    column: Columns = None,
    walk_length: int = Settings.walk_length,
    coding: Coding | None = None,
) -> list[Place]:
    """The places for these mazes and envs, with names that tell them apart, or for one series.

    `coding` is that of a trained agent. The places that it fits are coded with it.
    """
    if coding is not None and coding.bins != conditions.bins:
        conditions.refuse(("bins",), f"new agents; this one has learnt with {coding.bins} bins")
    if series is not None:
        if maze is not None or list_envs(env):
            raise ValueError("a series is measured alone, with no maze or env beside it")
        conditions.refuse(_FOR_MAZES, "mazes, not for a series")
        time, missing = conditions.time or (), conditions.missing or ()
        read = read_series(series, column, time, conditions.time_format, missing)
        return [SeriesPlace(read, conditions.bins, conditions.difference, coding)]
    if column is not None:
        raise ValueError("column is for a series")
    conditions.refuse(("difference", "time", "time_format", "missing"), "a series")
    places: list[Place] = [maze_place(m, conditions, legend) for m in list_mazes(maze, legend)]
    for each in list_envs(env):
        conditions.refuse(_FOR_MAZES, "mazes; an env brings its own rules")
        if _names_a_file(each):
            places.append(PomdpPlace(read_pomdp(each), walk_length))
        else:
            places.append(env_place(each, conditions.bins, coding))
    if not places:
        raise ValueError("give at least one maze or env")
    if not any(place.kept_coding for place in places):
        conditions.refuse(("bins",), "a series, or an env whose observations hold a Box")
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


def coded_alike(places: Sequence[Place]) -> list[Place]:
    """The places with one coding for all, where they can have one, for one agent's tour."""
    return list(places[0].coded_with(places[1:]) if len(places) > 1 else places)


def check_alike(places: Sequence[Place]) -> None:
    """Refuse places that one agent could not move between."""
    first = places[0]
    for place in places:
        is_alike = (place.sensors, place.actions) == (first.sensors, first.actions)
        if not is_alike or place.kept_coding != first.kept_coding:
            raise ValueError(
                f"{first.name} and {place.name} differ in their sensors or actions, "
                "so one agent cannot be measured in both"
            )


def _names_a_file(env: Any) -> bool:
    if isinstance(env, str):
        return env.lower().endswith(".pomdp") or (
            env not in gymnasium.registry and Path(env).is_file()
        )
    return isinstance(env, os.PathLike)
