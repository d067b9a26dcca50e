"""Seeded mazes of any size, and the names that ask for them."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from .._base.checks import whole_number
from .maze import Maze, Pose, check_size

DEFAULT_SIZE = 15


class Setting(NamedTuple):
    """The number that shapes one kind of maze."""

    name: str
    default: float
    least: float
    most: float


GENERATORS: dict[str, Setting | None] = {
    "perfect": None,
    "loops": Setting("openings", 0.2, 0, 1),
    "rooms": Setting("room", 7, 2, 4096),
    "obstacles": Setting("density", 0.25, 0, 1),
}


@dataclass(frozen=True)
class Recipe:
    """A kind and size of maze. With a seed, it gives one maze."""

    kind: str
    rows: int
    columns: int
    setting: float = 0.0
    seed: int | None = None

    def make(self, seed: int) -> Maze:
        grid, row, column, heading = self._carve(self.rows, self.columns, self.setting, seed)
        return Maze._unchecked(grid, (Pose(row, column, heading),), f"{self._name}:seed={seed}")

    @property
    def _carve(self) -> Any:
        from . import carving

        return getattr(carving, self.kind)

    @cached_property
    def _name(self) -> str:
        name = f"{self.kind}:{self.rows}x{self.columns}"
        setting = GENERATORS[self.kind]
        if setting and self.setting != setting.default:
            name += f":{setting.name}={str(self.setting).removesuffix('.0')}"
        return name


def recipe_for(name: object) -> Recipe | None:
    """What a name such as "perfect:21x31:seed=3" asks for; None if it names no generator."""
    if not isinstance(name, str):
        return None
    kind, *parts = (part.strip() for part in name[:500].lower().split(":"))
    if kind not in GENERATORS:
        return None
    setting = GENERATORS[kind]
    given: dict[str, str] = {}
    patterns = {"size": r"(\d+(?:[x×]\d+)?)", "seed": r"seed=(\d+)"}
    if setting:
        patterns[setting.name] = rf"{setting.name}=(-?\d*\.?\d+(?:e-\d+)?)"
    for part in parts:
        found = {key: m[1] for key, regex in patterns.items() if (m := re.fullmatch(regex, part))}
        if not found or found.keys() & given.keys():
            example = f"{kind}:21x31:seed=3" + (f":{setting[0]}={setting[1]}" if setting else "")
            raise ValueError(f"cannot use {part!r} in {name!r}; a full name looks like {example}")
        given |= found

    sides = [int(side) for side in re.split("[x×]", given.get("size", str(DEFAULT_SIZE)))]
    rows, columns = sides[0], sides[-1]
    if rows * columns < 2:
        raise ValueError(f"{name!r} is too small: a start and a reward need two cells")
    check_size(rows, columns)
    value = float(given.get(setting.name, setting.default)) if setting else 0.0
    if setting and not setting.least <= value <= setting.most:
        raise ValueError(f"{setting.name} is from {setting.least} to {setting.most}, not {value:g}")
    seed = whole_number(int(given["seed"]), "seed") if "seed" in given else None
    return Recipe(kind, rows, columns, value, seed)
