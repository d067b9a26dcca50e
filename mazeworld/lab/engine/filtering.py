"""The Bayes filter of a maze or an env, by the names that `run` takes."""

from typing import Any

import measures

from ...mazes.catalog import MazeSource
from ...mazes.formats import Legend
from .places.opening import open_places
from .settings import Conditions


class BayesFilter(measures.BayesFilter):
    """Knows a world's rules, but not where a walk began. No agent can predict better.

    `conditions` are `slip`, `sensor_noise` and `door_period`. `env` must have tables.
    """

    def __init__(
        self,
        maze: MazeSource | None = None,
        *,
        env: Any = None,
        legend: Legend = None,
        **conditions: Any,
    ) -> None:
        maze = "t" if maze is None and env is None else maze
        self._place, *others = open_places(maze, env, Conditions(**conditions), legend)
        if others:
            raise ValueError("a filter is for one maze or env")
        super().__init__(self._place.world)

    def whereabouts(self, belief: measures.Belief) -> dict[Any, float]:
        """The chance of each pose in a maze, or of each of an env's own states."""
        chances: dict[Any, float] = {}
        for state, chance in zip(belief.states.tolist(), belief.chances.tolist(), strict=True):
            where = self._place.locate(state)
            chances[where] = chances.get(where, 0.0) + chance
        return chances
