"""The mazes and counters of many envs, packed into arrays for the kernels."""

import numpy as np
from numpy.typing import NDArray

from ...mazes.cells import Pose
from ...mazes.maze import Maze
from ...mazes.rules import ACTION_LETTERS, PAYS, READINGS, Conditions, shifts
from ..episodes import Episodes, Layout
from ..observations import Observer
from ..streams import DRAWS, INCREMENT, MULTIPLIER, Stream
from . import kernels
from .kernels import COLUMNS, DRAWN, FIRST_START, HOME, OFFSET, SOURCE, STREAM
from .shelf import CELLS_AT_ONCE, Shelf

_READINGS = READINGS.reshape(-1, READINGS.shape[-1])
# A shift is linear in the maze's width, so one table serves mazes of every width.
_EFFECTS = np.stack([shifts(0), shifts(1) - shifts(0), PAYS], axis=-1).astype(np.int8)
_EFFECTS = _EFFECTS.reshape(len(_READINGS), len(ACTION_LETTERS), -1)


class Batch:
    def __init__(
        self,
        count: int,
        episodes: Episodes,
        observer: Observer,
        conditions: Conditions,
        *,
        restarts: bool,
        cap: int,
    ) -> None:
        """With `restarts`, the step after an episode's end begins the next; `cap` limits steps."""
        self.episodes, self._cap, self._door_period = episodes, cap, conditions.door_period
        self._goes_home = bool(episodes.fixed) and not episodes.new_maze
        self.envs = np.zeros((kernels.ENV_FIELDS, count), dtype=np.int64)
        self.shelf = shelf = Shelf([home.maze for home in episodes.fixed], observer)
        self._home_offsets: dict[Maze, int] = {}
        self._drawn: dict[int, Maze] = {}
        homes, starts, first_start = [], [np.empty(0, np.int64)], 0
        for offset, (maze, states, limit) in zip(shelf.home_offsets, episodes.fixed, strict=True):
            self._home_offsets[maze] = offset
            fields = self._fields(maze.grid.shape, maze.has_doors, limit)
            homes.append((offset, *fields, first_start, len(states)))
            starts.append(shelf.shelved(np.asarray(states), maze.grid.shape[1]))
            first_start += len(states)
        if not episodes.fixed:
            shelf.widen_slots(max(map(shelf.room_for, episodes.mazes)), self.envs[OFFSET])
        self.arrays = kernels.Arrays(
            envs=self.envs,
            around=shelf.around,
            homes=np.array(homes, dtype=np.int64).reshape(-1, FIRST_START + 2),
            starts=np.concatenate(starts, dtype=np.int64),
            effects=_EFFECTS,
            readings=_READINGS,
            slip_below=round(conditions.slip * DRAWS),
            door_period=self._door_period if any(m.has_doors for m in episodes.mazes) else 0,
            step_reward=episodes.step_reward,
            ends_at_reward=episodes.task == "goal",
            restarts=restarts and self._goes_home,
            multiplier=MULTIPLIER,
            increment=INCREMENT,
        )

    def begin(self, chosen: NDArray[np.int64], episodes: Episodes) -> None:
        """Start a new episode in each of the chosen envs."""
        if episodes is self.episodes and self._goes_home:
            kernels.restart(chosen, self.arrays)
        elif episodes is self.episodes and episodes.as_generated:
            self._generate(chosen)
        else:
            self._draw(chosen, episodes)

    def maze(self, env: int) -> Maze:
        source, fixed = int(self.envs[SOURCE, env]), self.episodes.fixed
        if source == HOME:
            return fixed[env % len(fixed)].maze
        if source != DRAWN:
            assert self.episodes.recipe
            self._drawn[env], self.envs[SOURCE, env] = self.episodes.recipe.make(source), DRAWN
        return self._drawn[env]

    def pose(self, env: int, field: int) -> Pose:
        """The pose in an env's STATE or START."""
        cell, heading = divmod(int(self.envs[field, env]), 4)
        row, column = divmod(cell, int(self.envs[COLUMNS, env]))
        return Pose(row - self.shelf.margin, column - self.shelf.margin, heading)

    def _generate(self, chosen: NDArray[np.int64]) -> None:
        """Carve straight onto the shelf. A `Maze` is made only if someone asks for it."""
        recipe, shelf = self.episodes.recipe, self.shelf
        assert recipe
        shape, has_doors = (recipe.rows, recipe.columns), recipe.doors > 0
        area = shelf.area(shape)
        self._make_room(area * (2 if has_doors else 1), has_doors)
        fields = self._fields(shape, has_doors, self.episodes.limit_for(shape[0] * shape[1]))
        at_once = max(1, CELLS_AT_ONCE // area)
        for first in range(0, len(chosen), at_once):
            some = chosen[first : first + at_once]
            streams = Stream(self.envs[STREAM, some].astype(np.uint64))
            seeds = self.episodes.draw_seeds(streams)
            grids, *poses = zip(*recipe.carve(seeds), strict=True)
            shelf.write(shelf.slots(some), np.array(grids), has_doors)
            starts = shelf.shelved(np.ravel_multi_index(poses, (*shape, 4)), recipe.columns)
            values = (shelf.slots(some), *fields, starts, starts, streams.state, 0, seeds)
            for row, value in zip(self.envs, values, strict=True):
                row[some] = value

    def _draw(self, chosen: NDArray[np.int64], episodes: Episodes) -> None:
        draws: list[tuple[int, Layout, int, int, int | None]] = []
        for env, state in zip(chosen.tolist(), self.envs[STREAM, chosen].tolist(), strict=True):
            stream = Stream(state)
            layout, start = episodes.draw(env, stream)
            home = self._home_offset(env, layout.maze) if episodes.fixed else None
            draws.append((env, layout, start, stream.state, home))
        homeless = [layout.maze for _, layout, _, _, home in draws if home is None]
        has_doors = any(maze.has_doors for maze in homeless)
        self._make_room(max(map(self.shelf.room_for, homeless), default=0), has_doors)

        columns, own = [], []
        for env, (maze, _, limit), start, state, offset in draws:
            self._drawn[env] = maze
            if offset is None:
                offset = self.shelf.slots(env)
                own.append((offset, maze))
            fields = self._fields(maze.grid.shape, maze.has_doors, limit)
            start = self.shelf.shelved(start, maze.grid.shape[1])
            columns.append((offset, *fields, start, start, state, 0, DRAWN))
        self.shelf.write_mazes(own)
        self.envs.T[chosen] = columns

    def _fields(self, shape: tuple[int, ...], has_doors: bool, limit: int) -> tuple[int, ...]:
        """COLUMNS to DOORS_STAY, as an episode begins."""
        columns = shape[1] + 2 * self.shelf.margin
        doors_shift = self.shelf.area(shape) if has_doors else 0
        return columns, min(limit, self._cap), doors_shift, self._door_period

    def _make_room(self, cells: int, has_doors: bool) -> None:
        self.shelf.widen_slots(cells, self.envs[OFFSET])
        door_period = self._door_period if has_doors else self.arrays.door_period
        self.arrays = self.arrays._replace(around=self.shelf.around, door_period=door_period)

    def _home_offset(self, env: int, maze: Maze) -> int | None:
        """Where this maze's cells already are, if it is a home maze or one with another start."""
        if fixed := self.episodes.fixed:
            home = fixed[env % len(fixed)].maze
            return self._home_offsets.get(home if home.grid is maze.grid else maze)
        return None
