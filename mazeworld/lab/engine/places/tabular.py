"""Places whose rules are known, as tables."""

from dataclasses import replace

import numpy as np

from ....worlds.oracle import sweep_world
from ....worlds.world import World
from ...our_agents import agents
from ..settings import Settings
from .place import Coverage, Place, Table, digest


class TabularPlace(Place):
    """A subclass gives the `world`."""

    has_exact_table = has_filter = True

    def walker(self, rng: np.random.Generator, state: int | None = None) -> "agents.walk.Walker":
        return agents.walk.TableWalker(self.world, rng, state)

    def exam_walker(self, rng: np.random.Generator, step_limit: int) -> "agents.walk.Walker":
        world = self.world
        starts, chances = world.prior
        limit = min(step_limit, world.step_limit or step_limit)
        walked = replace(world, starts=starts, start_chances=chances, step_limit=limit)
        return agents.walk.TableWalker(walked, rng)

    def table(self, settings: Settings) -> Table:
        truth = sweep_world(self.world, settings.memory, settings.horizon)
        return Table(truth.contexts, truth.probabilities, {"truth": "exact"})

    def new_visits(self) -> np.ndarray:
        return np.zeros(len(self.world.moves), dtype=np.bool_)

    def coverage(self, visits: np.ndarray) -> Coverage:
        world = self.world
        sights = world.observations[world.reachable]
        exists, is_met = np.zeros((2, int(world.observations.max()) + 1), dtype=np.bool_)
        exists[sights], is_met[world.observations[visits]] = True, True
        unmet = world.reachable[~is_met[sights]]
        return Coverage(int((is_met & exists).sum()), int(exists.sum()), unmet)


class WorldPlace(TabularPlace):
    """An env that publishes its transitions."""

    noun = "env"

    def __init__(self, world: World) -> None:
        super().__init__(world.name, world.sensors, world.actions)
        self._world = world

    @property
    def world(self) -> World:
        return self._world

    @property
    def identity(self) -> str:
        world = self._world
        tables = world.observations, world.moves, world.chances, world.rewards, world.terminal
        starts = world.starts, world.start_chances, world.step_limit or 0
        emissions = () if world.emissions is None else world.emissions
        parts = (np.asarray(part, "<f8").round(6) for part in (*tables, *starts, emissions))
        return digest(*(part.tobytes() for part in parts))
