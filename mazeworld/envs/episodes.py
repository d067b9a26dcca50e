"""How an episode is laid out: its maze, rewards, start and step limit. Both envs draw from here."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.checks import flag, one_of, whole_number

from ..mazes.catalog import MazeSource, list_mazes, lists_mazes, load_maze
from ..mazes.formats import Legend
from ..mazes.generators import Recipe, recipe_for
from ..mazes.maze import DOOR, EMPTY, REWARD, Maze, rearranged
from ..mazes.rules import state_of
from .streams import DRAWS, Stream

Start = Sequence[int] | str | None
Rewards = Iterable[Sequence[int]] | str | None

NO_LIMIT = 2**62
_STEPS_PER_CELL = 40
_OPTIONS = ("maze", "start", "rewards")


class Layout(NamedTuple):
    maze: Maze
    starts: Sequence[int] | NDArray[np.intp]
    """The states from which the start is drawn."""
    step_limit: int


class Episodes:
    """The arguments that lay out episodes, checked. `MazeEnv` describes them."""

    def __init__(
        self,
        maze: MazeSource | Sequence[MazeSource],
        task: str,
        start: Start,
        rewards: Rewards,
        new_maze: bool,
        maze_seeds: Sequence[int] | None,
        step_limit: int | str | None,
        step_reward: float,
        legend: Legend,
    ) -> None:
        is_number = isinstance(step_reward, Real) and not isinstance(step_reward, bool)
        if not is_number or not math.isfinite(step_reward):
            raise ValueError(f"step_reward is a finite number, such as -0.01, not {step_reward!r}")
        self.step_reward = float(step_reward)
        self.task = one_of(task, "task", ("goal", "explore"))
        if step_limit is not None and step_limit != "auto":
            step_limit = whole_number(step_limit, 'step_limit (or "auto", or None)', 1, NO_LIMIT)
        self._step_limit, self._legend = step_limit, legend
        self._seeds = _checked_seeds(maze_seeds)
        self.new_maze = flag(new_maze, "new_maze") or maze_seeds is not None
        self._choose_mazes(maze)
        if maze_seeds is not None and not self.recipe:
            raise ValueError("maze_seeds needs a generator, such as maze='perfect:21x21'")
        self._choose_places(start, rewards)

    def but(self, options: Mapping[str, Any] | None) -> "Episodes":
        """These episodes, changed by the options of one `reset`."""
        if not options:
            return self
        if not isinstance(options, Mapping):
            raise ValueError(f"options is a dict, such as {{'start': (0, 0)}}, not {options!r}")
        for key in options:
            one_of(key, "reset option", _OPTIONS)
        changed = copy.copy(self)
        if "maze" in options:
            changed.new_maze = False
            changed._choose_mazes(options["maze"])
        changed._choose_places(
            options.get("start", self._start), options.get("rewards", self._rewards)
        )
        return changed

    def check_count(self, envs: int) -> None:
        if len(self.mazes) > envs and not self.new_maze:
            raise ValueError(
                f"{len(self.mazes)} mazes are too many for {envs} env(s); "
                "pass new_maze=True to draw one of them at each reset"
            )

    def draw(self, env: int, stream: Stream) -> tuple[Layout, int]:
        """The next layout for the env with this number, and the state in which it starts."""
        if self.recipe:
            maze = self.recipe.make(int(self._seeds[stream.below(len(self._seeds))]))
            layout = self._lay_out(maze, stream)
        else:
            index = stream.below(len(self.mazes)) if self.new_maze else env % len(self.mazes)
            layout = self.fixed[index] if self.fixed else self._lay_out(self.mazes[index], stream)
        return layout, int(layout.starts[stream.below(len(layout.starts))])

    def draw_seeds(self, streams: Stream) -> list[int]:
        """For the streams of many envs whose mazes are `as_generated`, the draws of `draw`."""
        seeds = [int(self._seeds[index]) for index in streams.below(len(self._seeds)).tolist()]
        streams.below(1)  # Of the one start.
        return seeds

    def limit_for(self, cells: int) -> int:
        """The step limit in a maze of this size."""
        if self._step_limit == "auto" and self.task == "goal":
            return _STEPS_PER_CELL * cells
        return self._step_limit if isinstance(self._step_limit, int) else NO_LIMIT

    def _choose_mazes(self, maze: Any) -> None:
        self.recipe: Recipe | None = None
        if self.new_maze and not lists_mazes(maze, self._legend):
            self.recipe = recipe_for(maze)
            if self.recipe is None or self.recipe.seed is not None:
                raise ValueError(
                    "a new maze at each reset needs a list of mazes, or a generator's name without "
                    "a seed, such as 'perfect:21x21'. For this one maze, pass new_maze=False"
                )
            maze = self.recipe.make(int(self._seeds[0]))
        sources = list_mazes(maze, self._legend) or [maze]  # load_maze says why none is no maze.
        self.mazes = [load_maze(source, self._legend) for source in sources]

    def _choose_places(self, start: Any, rewards: Any) -> None:
        if isinstance(start, str) and start != "random":
            raise ValueError(f"start is (row, column[, heading]) or 'random', not {start!r}")
        if isinstance(rewards, Iterable) and not isinstance(rewards, str):
            rewards = list(rewards)
        elif rewards not in (None, "random"):
            raise ValueError(f"rewards is a list of (row, column) or 'random', not {rewards!r}")
        self._start, self._rewards = start, rewards
        self.as_generated = self.recipe is not None and start is None and rewards is None
        # Laying each maze out now reports mistakes now, even if the layouts cannot be kept.
        layouts = [self._lay_out(maze, Stream(0)) for maze in self.mazes]
        self.fixed = [] if self.recipe or rewards == "random" else layouts
        """Each maze's layout, unless layouts change from one episode to the next."""

    def _lay_out(self, maze: Maze, stream: Stream) -> Layout:
        random_start = isinstance(self._start, str)
        if self._start is not None and not random_start:
            maze = rearranged(maze, maze.grid, (maze.pose_at(self._start),))
        if self._rewards is not None:
            grid = np.where(maze.grid == REWARD, EMPTY, maze.grid)
            for row, column in self._reward_cells(maze, stream, spare_starts=not random_start):
                grid[row, column] = REWARD
            maze = rearranged(maze, grid, maze.starts)
        if self.task == "goal" and not self.as_generated:
            _check_solvable(maze)
        starts = _every_start(maze) if random_start else [state_of(maze, s) for s in maze.starts]
        return Layout(maze, starts, self.limit_for(maze.grid.size))

    def _reward_cells(self, maze: Maze, stream: Stream, spare_starts: bool) -> list[Sequence[int]]:
        if self._rewards != "random":
            return [maze.pose_at(cell, "reward")[:2] for cell in self._rewards]
        regions = maze.regions.copy()
        with_a_start = sorted({regions[start[:2]] for start in maze.starts})
        regions[maze.grid == DOOR] = 0
        for start in maze.starts if spare_starts else ():
            regions[start[:2]] = 0
        cells: list[Sequence[int]] = []
        for region in with_a_start:
            free = np.flatnonzero(regions == region)
            if not len(free):
                raise ValueError(f"maze {maze.name!r} has no free cell for a random reward")
            cells.append(divmod(int(free[stream.below(len(free))]), regions.shape[1]))
        return cells


def _every_start(maze: Maze) -> NDArray[np.intp]:
    states = np.flatnonzero((maze.reachable & (maze.grid == EMPTY)).repeat(4))
    if not len(states):
        raise ValueError(f"maze {maze.name!r} has no empty cell for a random start")
    return states


def _check_solvable(maze: Maze) -> None:
    with_a_reward = set(maze.regions[maze.grid == REWARD].tolist())
    for row, column, _ in maze.starts:
        region = maze.regions[row, column]
        # A reward underfoot pays only if the agent can step off it and come back.
        stuck = maze.grid[row, column] == REWARD and (maze.regions == region).sum() == 1
        if stuck or region not in with_a_reward:
            raise ValueError(
                f"task='goal' needs a reward, and in maze {maze.name!r} none can be reached from "
                f"the start at {(row, column)}.\nPlace one with rewards=[(row, column)] or "
                "rewards='random', mark one with R in the maze, or pass task='explore'"
            )


def _checked_seeds(seeds: Any) -> Sequence[int]:
    if seeds is None:
        return range(DRAWS)
    if isinstance(seeds, Mapping):  # A range, as `spec.to_json` writes it.
        with suppress(KeyError, TypeError):
            seeds = range(seeds["start"], seeds["stop"], seeds["step"])
    elif isinstance(seeds, Iterable) and not isinstance(seeds, range):
        seeds = list(seeds)
    if not isinstance(seeds, range | list) or not seeds or seeds[DRAWS:]:
        raise ValueError(f"maze_seeds holds 1 to 2**32 seeds, such as range(100), not {seeds!r}")
    for seed in (seeds[0], seeds[-1]) if isinstance(seeds, range) else seeds:
        whole_number(seed, "each of maze_seeds")
    return seeds
