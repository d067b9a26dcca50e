"""The seven worlds of the suite `memory-v1`. Each needs one kind of memory.

Nothing here may change without a new name for the suite, or old scores would lose their meaning.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from measures.checks import Floats, Ints, one_of

from ...mazes.catalog import load_maze
from ...worlds.memory_tasks import cups_world, dice_world, slot_world
from ...worlds.pomdp import LabeledWorld
from ..settings import Conditions, Stream
from .maze import MazePlace
from .place import ExactPlace
from .plane import PlanePlace, shown_cells
from .pomdp import PomdpPlace

PREFIX = "suite/"
TEST_WALKS = 256

_MAP = (
    "..R......#./.#####.#.#./.....#.#.../##.###.#.#./...#...#.../.#.#.#####./"
    ".#.......#./##.#.#.###./.....#v..../.#####.#.##/.......#..."
)


def _no_memory(walks: Any) -> Floats:
    return walks.memoryless


@dataclass(frozen=True)
class Task:
    """One world of the suite, with its walk policy and the floor of its score."""

    name: str
    needs: str
    """The kind of memory, in a phrase."""
    build: Callable[[str, Conditions], ExactPlace]
    """Makes the place, given its name and its conditions."""
    walk_policy: Any = "uniform"
    floor: Callable[[Any], Floats] = _no_memory
    """Takes `ExactWalks`. Returns the predictions that score 0, laid out as their `truth` is."""

    def place(self, conditions: Conditions | None = None) -> ExactPlace:
        """The world. A walk policy or a walk length in `conditions` replaces the suite's own."""
        conditions = conditions or Conditions()
        policy = conditions.walk_policy or self.walk_policy
        build = self.build if callable(policy) else partial(_built, self.build)
        return build(PREFIX + self.name, replace(conditions, walk_policy=policy))

    def test_rng(self) -> Any:
        """The generator of the test walks, on a stream that no training seed gives."""
        return StableGenerator(Stream.SUITE_WALKS.of(int.from_bytes(self.name.encode())))


class StableGenerator:
    """The methods of NumPy's `Generator` that walks are drawn with.

    A new NumPy may change what its `Generator` returns, but not the raw bits of `PCG64`.
    """

    def __init__(self, seed: np.random.SeedSequence) -> None:
        self._seed, self._bits = seed, np.random.PCG64(seed)

    def spawn(self, count: int) -> list["StableGenerator"]:
        return [StableGenerator(seed) for seed in self._seed.spawn(count)]

    def random(self, size: Any = None) -> Any:
        return (self._bits.random_raw(size) >> 11) / 2**53

    def integers(self, high: int, size: int) -> Ints:
        return (self.random(size) * high).astype(np.int64)


@lru_cache(maxsize=16)
def _built(build: Callable[..., ExactPlace], name: str, conditions: Conditions) -> ExactPlace:
    return build(name, conditions)


def _pomdp(make: Callable[..., LabeledWorld], **settings: Any) -> Callable[..., ExactPlace]:
    return lambda name, conditions: PomdpPlace(make(name, **settings), conditions)


def _maze(source: str, **settings: Any) -> Callable[..., ExactPlace]:
    def build(name: str, conditions: Conditions) -> ExactPlace:
        return MazePlace(load_maze(source), replace(conditions, **settings)).renamed(name)

    return build


def _shown_cells(walks: Any) -> Floats:
    """Certain of the cells that this walk has shown, so that only knowledge of the maze counts."""
    shown = walks.at_entries(shown_cells(*walks.shown))
    return np.where(np.isnan(shown), walks.memoryless, shown)


def _last_four_steps(walks: Any) -> Floats:
    return walks.at_entries(walks.place.recent_forecasts(*walks.shown, [4], 1)[0])


_DELAY = _pomdp(slot_world, slots=1, symbols=4, can_wait=True)
_SLOTS = _pomdp(slot_world, slots=8, symbols=2, can_wait=False)
_CUPS = _pomdp(cups_world, cups=5)
_DICE = _pomdp(dice_world, dice=3, bias=0.5, stay=0.98)
_FOG = _maze("x", slip=0.1, sensor_noise=0.1)
_TABLE = (
    Task("delay", "holding one item among distractions", _DELAY, walk_policy=(1 / 32, 31 / 32)),
    Task("slots", "holding several items", _SLOTS),
    Task("cups", "tracking a hidden state", _CUPS, walk_policy=(15 / 64,) * 4 + (1 / 16,)),
    Task("dice", "adding up weak evidence", _DICE),
    Task("fog", "finding oneself through noise", _FOG, walk_policy="roam"),
    Task("map", "knowing one maze", _maze(_MAP), walk_policy="roam", floor=_shown_cells),
    Task("unseen", "learning a new maze within one walk", PlanePlace, floor=_last_four_steps),
)
TASKS = {task.name: task for task in _TABLE}


def suite_place(name: str, conditions: Conditions) -> ExactPlace:
    """The world with a name such as "suite/cups"."""
    one_of(name, "world of the suite", [PREFIX + each for each in TASKS])
    return TASKS[name.removeprefix(PREFIX)].place(conditions)
