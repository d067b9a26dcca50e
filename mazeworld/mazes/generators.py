"""Seeded random mazes of any size, and the parsing of names such as "perfect:21x21:seed=3"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from types import ModuleType
from typing import NamedTuple

import numpy as np

from measures.checks import whole_number

from .cells import Grid
from .maze import Maze, Pose, check_size, unchecked_maze

DEFAULT_SIZE = 15


class GeneratorSetting(NamedTuple):
    """A generator's numeric parameter, with its default and its allowed range."""

    name: str
    default: float
    least: float
    most: float


GENERATORS: dict[str, GeneratorSetting | None] = {
    "perfect": None,
    "loops": GeneratorSetting("openings", 0.2, 0, 1),
    "rooms": GeneratorSetting("room", 7, 2, 4096),
    "obstacles": GeneratorSetting("density", 0.25, 0, 1),
}
DOORS = GeneratorSetting("doors", 0, 0, 1)
"""The share of passages that become doors, for every kind."""


@dataclass(frozen=True)
class MazeGenerator:
    """A kind and size of maze, which gives one maze for each seed.

    Attributes:
        kind: A key of `GENERATORS`.
        rows: The height in cells.
        columns: The width in cells.
        setting: The value of this kind's own parameter, such as `density`.
        doors: The share of passages that become doors.
        seed: The seed in the generator's name, if there was one.
    """

    kind: str
    rows: int
    columns: int
    setting: float = 0.0
    doors: float = 0.0
    seed: int | None = None

    def make(self, seed: int) -> Maze:
        """The maze for this seed, with a name that loads the same maze again."""
        grids, (start,) = self.carve([seed])
        return unchecked_maze(grids[0], (Pose(*start),), f"{self._name}:seed={seed}")

    def carve(self, seeds: Sequence[int]) -> tuple[Grid, list[tuple[int, int, int]]]:
        """The grids, of shape (seeds, rows, columns), and each start's row, column and heading."""
        carving, size = _carving(), (self.rows + 2) * (self.columns + 2)
        grids = np.empty((len(seeds), self.rows, self.columns), np.int8)
        is_new, todo = np.zeros(size, np.uint8), np.empty(size, np.int32)
        generator, random, starts = getattr(carving, self.kind), np.empty(1, np.uint64), []
        for index, seed in enumerate(seeds):
            random[0] = seed
            starts.append(start := generator(grids[index], self.setting, random, is_new, todo))
            if self.doors:
                random[0] = ~seed % 2**64
                carving.add_doors(grids[index], start[0], start[1], self.doors, random)
        return grids, starts

    @cached_property
    def _name(self) -> str:
        name = f"{self.kind}:{self.rows}x{self.columns}"
        for setting, value in ((GENERATORS[self.kind], self.setting), (DOORS, self.doors)):
            if setting and value != setting.default:
                name += f":{setting.name}={str(value).removesuffix('.0')}"
        return name


@cache
def _carving() -> ModuleType:
    from . import carving  # Not at the top: it loads numba.

    return carving


def parse_generator(name: object) -> MazeGenerator | None:
    """Parse a name such as "perfect:21x31:seed=3". Returns None if it names no generator."""
    text = name[:500].lower() if isinstance(name, str) else ""
    kind, *parts = (part.strip() for part in text.split(":"))
    if kind not in GENERATORS:
        return None
    setting = GENERATORS[kind]
    given: dict[str, str] = {}
    patterns = {"size": r"(\d+(?:[x×]\d+)?)", "seed": r"seed=(\d+)"}
    for each in filter(None, (setting, DOORS)):
        patterns[each.name] = rf"{each.name}=(-?\d*\.?\d+(?:e-\d+)?)"
    for part in parts:
        found = {key: m[1] for key, regex in patterns.items() if (m := re.fullmatch(regex, part))}
        if not found or found.keys() & given.keys():
            example = f"{kind}:21x31:seed=3" + (f":{setting[0]}={setting[1]}" if setting else "")
            example += ":doors=0.1"
            raise ValueError(f"cannot use {part!r} in {name!r}; a full name looks like {example}")
        given |= found

    sides = [int(side) for side in re.split("[x×]", given.get("size", str(DEFAULT_SIZE)))]
    rows, columns = sides[0], sides[-1]
    if rows * columns < 2:
        raise ValueError(f"{name!r} is too small: a start and a reward need two cells")
    check_size(rows, columns)
    seed = whole_number(int(given["seed"]), "seed") if "seed" in given else None
    value = _value_of(setting, given) if setting else 0.0
    return MazeGenerator(kind, rows, columns, value, _value_of(DOORS, given), seed)


def _value_of(setting: GeneratorSetting, given: dict[str, str]) -> float:
    value = float(given.get(setting.name, setting.default))
    if not setting.least <= value <= setting.most:
        raise ValueError(f"{setting.name} is from {setting.least} to {setting.most}, not {value:g}")
    return value
