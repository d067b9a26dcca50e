"""The edits that the mouse can make. Each gives a new maze, or says why it cannot."""

import copy
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ....mazes.catalog import MazeSource, load_maze
from ....mazes.formats import Legend
from ....mazes.maze import EMPTY, WALL, Maze, Pose
from ...our_agents import agents
from ...runs.run import Run, choose_exam
from ...runs.seeded_agent import AgentSource, file_of, is_agent, label_of
from .forecasts import Sweep
from .scene import Scene, SceneBuilder
from .timeline import ExtraScores

Cell = tuple[int, int]
CAPACITY = 1 << 17
"""The most measurements that are kept."""
MORE_MAZES = {
    "t": "Gamez's T, with a reward at one end.",
    "line": "Gamez's straight corridor.",
    "u": "Gamez's loop around a U, with a reward inside.",
    "square": "Gamez's empty room.",
    "s": "Gamez's winding corridor.",
    "x": "Gamez's X of five pillars.",
    "rooms:15x21": "Open rooms, where most cells look alike.",
    "perfect:15x21": "Corridors, with one way between any two cells.",
    "rooms:201x301": "Large, with one distant reward.",
    "perfect:7x9:doors=0.15": "With doors that open and shut.",
}

_EDITS_TO_UNDO = 50


@dataclass
class Stroke:
    """The cells under one drag of the mouse, and what they are to become."""

    maze: Maze
    content: int
    last: Cell
    cells: set[Cell] = field(default_factory=set)

    def extend_to(self, cell: Cell) -> None:
        """A quick mouse skips cells, so the stroke goes on from the last one."""
        path = np.linspace(self.last, cell, np.abs(np.subtract(cell, self.last)).max() + 1)
        self.cells.update(map(tuple, path.round().astype(int).tolist()))
        self.last = cell

    def painted(self, agent: Pose) -> np.ndarray:
        """The grid with the stroke on it. It passes over the cells that it may not fill."""
        grid = self.maze.grid.copy()
        for cell in self.cells:
            if not self._obstacle(cell, agent):
                grid[cell] = self.content
        return grid

    def applied(self, agent: Pose) -> Maze:
        if all(self._obstacle(cell, agent) for cell in self.cells):
            raise ValueError(self._obstacle(self.last, agent))
        edited = Maze(self.painted(agent), self.maze.starts, self.maze.name)
        if not edited.reachable[agent[:2]]:
            raise ValueError("That would bury the agent: it could not get back to the start.")
        return edited

    def _obstacle(self, cell: Cell, agent: Pose) -> str:
        if self.content == WALL and cell == agent[:2]:
            return "That would bury the agent."
        if self.content != EMPTY and any(cell == start[:2] for start in self.maze.starts):
            return "The start is there. Move it first, with the Start tool."
        return ""


def with_start(maze: Maze, cell: Cell) -> Maze:
    """The start moves to the cell, or turns right if it is there already."""
    if maze.grid[cell] != EMPTY:
        raise ValueError("The start needs an empty cell.")
    old = maze.starts[0]
    return Maze(maze.grid, [(*cell, (old.heading + (cell == old[:2])) % 4)], maze.name)


class Session:
    """A run that is scored in the maze that the agent is in now.

    A method that returns text has something to tell the user. `options` are those of `Run`.
    """

    def __init__(
        self,
        mazes: Sequence[MazeSource] = (),
        agent: AgentSource = "count",
        seed: int = 0,
        *,
        legend: Legend = None,
        **options: Any,
    ) -> None:
        chosen = [load_maze(source, legend) for source in mazes]
        others = [name for name in MORE_MAZES if all(name != maze.name for maze in chosen)]
        self.mazes: list[MazeSource] = [*chosen, *others]
        built_in = [name for name in agents.catalog.BUILT_IN if name != label_of(agent)]
        self.agents = [copy.deepcopy(agent), *built_in]
        self.maze_index = self.agent_index = 0
        self.run = Run(self.mazes[0], agent, seed, capacity=CAPACITY, **options)
        self.sweep: Sweep | None = None
        self.undoable: deque[Maze] = deque(maxlen=_EDITS_TO_UNDO)
        self._legend, self._has_chosen_exam = legend, options.get("exam") is not None
        self._extra_scores, self._scenes = ExtraScores(self.run), SceneBuilder(self.run)

    @property
    def maze(self) -> Maze:
        return self.run.place.maze  # type: ignore[attr-defined]

    def scene(self, asks: bool = True) -> Scene:
        """With `asks` off, it lacks whatever the agent would have to be asked."""
        return self._scenes.scene(self.sweep, self._extra_scores, asks)

    def advance(self, steps: int, action: int | None = None) -> None:
        run, self.sweep = self.run, None
        stop = run.steps + steps
        while run.steps < stop:
            due = max(self._extra_scores.due, run.steps + 1)
            run.advance(int(min(stop, due)) - run.steps, None if action is None else [action])
            if run.steps == due:
                self._extra_scores.take()

    def examine(self) -> None:
        """Bring the score up to the present."""
        self._extra_scores.take()

    def step_once(self) -> str | None:
        if self.sweep:
            return self.play_sweep(1)
        self.advance(1)
        return None

    def toggle_sweep(self) -> None:
        self.sweep = None if self.sweep else Sweep(self.run)

    def play_sweep(self, frames: float) -> str | None:
        assert self.sweep
        self.sweep.frame += frames
        if self.sweep.frame < self.sweep.frames:
            return None
        self.sweep = None
        return "The sweep is done. Those tallies are the truth of the table exam."

    def toggle_learning(self) -> None:
        self.run.learning = not self.run.learning
        self.run.mark(f"learning {'on' if self.run.learning else 'off'}")
        self._extra_scores.note_events()

    def drop(self) -> str:
        self.run.drop()
        self.begin_walk()
        return "The agent has been dropped at a random place, and is not told where."

    def forget(self) -> str:
        self._replace_agent(self.agent_index, "forgot")
        is_ours = agents.has_fixed_spec(self.run.agent)
        return f"The agent {'has forgotten everything' if is_ours else 'is back to how it began'}."

    def choose_agent(self, index: int) -> str:
        run, index = self.run, index % len(self.agents)
        self._replace_agent(index, label_of(self.agents[index]))
        usual = choose_exam(replace(run.settings, exam=None), [run.place], [run.agent]).name
        if self._has_chosen_exam or usual == run.settings.exam:
            return f"A new {run.label} agent takes over."
        self._switch_exam(usual)
        return f"A new {run.label} agent takes over, and sits the {usual} exam, which suits it."

    def choose_exam(self, name: str) -> str | None:
        self._has_chosen_exam = True
        if name == self.run.settings.exam:
            return None
        self._switch_exam(name)
        return f"Now the {name} exam. Its scores differ from the other's, so the plots begin anew."

    def choose_maze(self, index: int) -> str:
        index %= len(self.mazes)
        self.mazes[self.maze_index] = self.maze
        return self._enter(load_maze(self.mazes[index]), index)

    def open_maze(self, path: Path) -> str:
        maze = load_maze(path, self._legend)
        self.mazes[self.maze_index] = self.maze
        return self._enter(maze, len(self.mazes))

    def paint(self, stroke: Stroke) -> None:
        """The agent is told nothing."""
        self._check_shown(stroke.maze)
        stroke = replace(stroke, maze=self.maze)  # An earlier edit may have been queued.
        self._edit(stroke.applied(self.run.pose), self.run.change)

    def change(self, maze: MazeSource) -> None:
        self._edit(load_maze(maze, self._legend), self.run.change)

    def set_start(self, shown: Maze, cell: Cell) -> None:
        self._check_shown(shown)
        self._edit(with_start(self.maze, cell), self.run.move_to)

    def undo(self) -> None:
        if not self.undoable:
            raise ValueError("There is no edit to undo.")
        maze = self.undoable[-1]
        may_stay = maze.reachable[self.run.pose[:2]]
        (self.run.change if may_stay else self.run.move_to)(maze, "undo")
        self.undoable.pop()
        self.begin_walk()

    def begin_walk(self) -> None:
        """What was seen until now no longer tells where the agent is."""
        self.sweep, self._scenes = None, SceneBuilder(self.run, self._scenes)
        self._extra_scores.note_events()

    def _check_shown(self, shown: Maze) -> None:
        if (shown.name, shown.grid.shape) != (self.maze.name, self.maze.grid.shape):
            raise ValueError("That edit was for the maze before this one.")

    def _edit(self, maze: Maze, apply: Callable[[Maze, str], None]) -> None:
        if maze != (before := self.maze):
            apply(maze, "edit")
            self.undoable.append(before)
            self.begin_walk()

    def _enter(self, maze: Maze, index: int) -> str:
        self.run.move_to(maze, Path(maze.name).name)
        self.mazes[index : index + 1], self.maze_index = [maze], index
        self.undoable.clear()
        self.begin_walk()
        return f"Now in {maze.name}. The agent keeps what it knows."

    def _switch_exam(self, exam: str) -> None:
        self.run.sit(exam)
        self._extra_scores = ExtraScores(self.run)
        self.begin_walk()

    def _replace_agent(self, index: int, label: str) -> None:
        run, source = self.run, self.agents[index]
        run.take_on(copy.deepcopy(source) if is_agent(source) else source, label)
        if agents.has_fixed_spec(run.agent) and (is_agent(source) or file_of(source)):
            run.take_on(run.agent.blank(), label)  # It may have come with knowledge.
        self.agent_index = index
        self.begin_walk()
