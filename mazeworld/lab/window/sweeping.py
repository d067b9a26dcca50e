"""The oracle sweep, slowed down to be watched: each action in each pose in turn."""

from dataclasses import replace

import numpy as np

from ...worlds.oracle import sweep_world
from ...worlds.truth import Truth
from ...worlds.world import World

_LONGEST_SECONDS, _SHORTEST_SECONDS = 30, 2
_MOST_POSES_TO_TALLY_LIVE = 5000


class Sweep:
    """Each trial takes two beats: one in the pose, and one where the action leads."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.poses = len(world.reachable)
        self._beats, self.beat = self.poses * world.actions * 2, 0.0
        self._tally: tuple[int, Truth] | None = None

    @property
    def done(self) -> bool:
        return self.beat >= self._beats

    @property
    def place(self) -> int:
        """How many poses have been tried before this one."""
        return int(self.beat) // (2 * self._world.actions)

    @property
    def action(self) -> int:
        return int(self.beat) // 2 % self._world.actions

    @property
    def origin(self) -> int:
        return int(self._world.reachable[self.place])

    @property
    def state(self) -> int:
        has_acted = int(self.beat) % 2
        return int(self._world.moves[self.origin, self.action, 0]) if has_acted else self.origin

    def play(self, seconds: float, speed: float) -> None:
        slowest, fastest = self._beats / _LONGEST_SECONDS, self._beats / _SHORTEST_SECONDS
        self.beat += seconds * float(np.clip(speed / 2, slowest, fastest))

    def tally(self) -> Truth:
        """The truth as far as the sweep has come. In a large maze, all of it at once."""
        poses = self.place + 1 if self.poses <= _MOST_POSES_TO_TALLY_LIVE else self.poses
        if self._tally is None or self._tally[0] != poses:
            so_far = replace(self._world, reachable=self._world.reachable[:poses])
            self._tally = poses, sweep_world(so_far)
        return self._tally[1]
