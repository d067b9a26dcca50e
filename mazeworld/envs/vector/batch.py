"""The mazes and counters of many envs, packed into arrays for the kernels."""

from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from ...mazes.maze import Maze
from ...mazes.rules import surroundings
from .. import streams
from ..episodes import Episodes, Layout
from . import kernels
from .kernels import IS_HOME, OFFSET, STREAM

MAX_CELLS_IN_ALL = 2**31
_CELLS_AT_ONCE = 2**20


class Batch:
    """`around` holds the surroundings of the *home* mazes, which never change and which envs share.

    If some env needs a maze of its own, a slot for each env follows them.
    """

    def __init__(
        self, count: int, episodes: Episodes, slip: float, restarts: bool, cap: int
    ) -> None:
        """With `restarts`, the step after an episode's end begins the next; `cap` limits steps."""
        self.episodes, self._cap = episodes, cap
        self.goes_home = bool(episodes.fixed) and not episodes.new_maze
        self.envs = np.zeros((kernels.ENV_FIELDS, count), dtype=np.int64)
        self.settings = np.array(
            [
                round(slip * streams.DRAWS),
                episodes.task == "goal",
                restarts and self.goes_home,
                streams.MULTIPLIER,
                streams.INCREMENT,
            ],
            dtype=np.int64,
        )
        self._pack_homes(episodes.fixed)
        self._slot_cells = 0
        self._drawn: dict[int, Layout] = {}
        if not episodes.fixed:
            self._make_slots(max(maze.grid.size for maze in episodes.mazes))

    def begin(self, chosen: NDArray[np.int64], episodes: Episodes) -> None:
        """Start a new episode in each of the chosen envs."""
        if episodes is self.episodes and self.goes_home:
            kernels.restart(chosen, self.envs, self.homes, self.starts, self.settings)
            return
        draws = []
        for env, state in zip(chosen.tolist(), self.envs[STREAM, chosen].tolist(), strict=True):
            stream = streams.Stream(state)
            layout, start = episodes.draw(env, stream)
            home = self._home_offset(env, layout.maze) if episodes.fixed else None
            draws.append((env, layout, start, stream.state, home))
        self._make_slots(max(draw[1].maze.grid.size if draw[4] is None else 0 for draw in draws))

        columns, own = [], []
        for env, layout, start, state, offset in draws:
            maze, _, limit = self._drawn[env] = layout
            if offset is None:
                offset = self._home_cells + env * self._slot_cells
                own.append((offset, maze))
            columns.append(
                (offset, maze.grid.shape[1], min(limit, self._cap), start, start, state, 0, 0)
            )
        self._write(own)
        self.envs.T[chosen] = columns

    def maze(self, env: int) -> Maze:
        fixed = self.episodes.fixed
        return (fixed[env % len(fixed)] if self.envs[IS_HOME, env] else self._drawn[env]).maze

    def _home_offset(self, env: int, maze: Maze) -> int | None:
        """Where this maze's cells already are, if it is a home maze or one with another start."""
        if fixed := self.episodes.fixed:
            home = fixed[env % len(fixed)].maze
            return self._home_offsets.get(home if home.grid is maze.grid else maze)
        return None

    def _pack_homes(self, layouts: list[Layout]) -> None:
        homes, placed, offset, first_start = [], [], 0, 0
        for maze, starts, limit in layouts:
            columns = maze.grid.shape[1]
            homes.append((offset, columns, min(limit, self._cap), first_start, len(starts)))
            placed.append((offset, maze))
            offset, first_start = offset + maze.grid.size, first_start + len(starts)
        self.homes = np.array(homes, dtype=np.int64).reshape(-1, 5)
        self.starts = np.concatenate([home.starts for home in layouts] or [[0]], dtype=np.int64)
        self.around = np.empty(offset, dtype=np.uint8)
        self._write(placed)
        self._home_cells = offset
        self._home_offsets = {maze: offset for offset, maze in placed}

    def _make_slots(self, cells: int) -> None:
        """Make sure that each env has a slot for a maze of this size."""
        if cells <= self._slot_cells:
            return
        count, first = self.envs.shape[1], self._home_cells
        if count * cells > MAX_CELLS_IN_ALL:
            raise ValueError(
                f"{count:,} envs that each have their own maze of {cells:,} cells are past the "
                f"limit of {MAX_CELLS_IN_ALL:,} cells in all; use fewer envs or smaller mazes"
            )
        around = np.zeros(first + count * cells, dtype=np.uint8)
        around[:first] = self.around[:first]
        if self._slot_cells:
            slots = around[first:].reshape(count, cells)
            slots[:, : self._slot_cells] = self.around[first:].reshape(count, -1)
            in_a_slot = np.flatnonzero(self.envs[OFFSET] >= first)
            self.envs[OFFSET, in_a_slot] = first + in_a_slot * cells
        self.around, self._slot_cells = around, cells

    def _write(self, mazes: list[tuple[int, Maze]]) -> None:
        """Put mazes into `around` at these offsets. Those of one shape are done together."""
        for (rows, columns), group in groupby(mazes, key=lambda placed: placed[1].grid.shape):
            alike, cells = list(group), rows * columns
            at_once = max(1, _CELLS_AT_ONCE // cells)
            for first in range(0, len(alike), at_once):
                some = alike[first : first + at_once]
                done = surroundings(np.array([maze.grid for _, maze in some])).reshape(-1, cells)
                for (offset, _), around in zip(some, done, strict=True):
                    self.around[offset : offset + cells] = around
