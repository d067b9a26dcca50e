"""The state of `mazeworld play`, and all that the user can do to it. No pygame in here."""

import copy
import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...mazes.catalog import BUILT_IN, MazeSource, load_maze
from ...mazes.formats import Legend
from ...mazes.maze import Maze, Pose
from ...mazes.rules import surroundings
from ..engine.abilities import can
from ..engine.agent_sources import AgentSource, is_agent, label_of
from ..engine.results.curves import Curves
from ..engine.running import Run
from ..our_agents import agents
from . import editing
from .pacing import Pacer
from .sweeping import Sweep

CAPACITY = 1 << 17
"""The most measurements that are kept."""
SPEEDS = (1, 2, 5, 10, 30, 100, 300, 1000, 10_000, 100_000, math.inf)
HALF_WINDOWS = (5, 10, 20, 50, 100, 200, 500)
MORE_MAZES = (*BUILT_IN, "rooms:15x21", "perfect:15x21")

_SECONDS_OF_A_MESSAGE = 5.0
_SECONDS_BETWEEN_CHECKS = 3.0
_EDITS_TO_UNDO = 50


class Session:
    """A run that is scored in the maze that the agent is in now."""

    def __init__(
        self,
        mazes: Sequence[MazeSource] = (),
        agent: AgentSource = "count",
        seed: int = 0,
        *,
        speed: float = 30,
        folder: Path = Path(),
        legend: Legend = None,
        **settings: Any,
    ) -> None:
        if not speed > 0:
            raise ValueError(f"speed must be above 0 steps a second, not {speed}")
        chosen = [load_maze(source, legend) for source in mazes]
        others = [name for name in MORE_MAZES if all(name != maze.name for maze in chosen)]
        self._mazes: deque[MazeSource] = deque([*chosen, *others])
        built_in = [name for name in agents.catalog.BUILT_IN if name != label_of(agent)]
        self._agents = deque([copy.deepcopy(agent), *built_in])
        self.run = Run(self._mazes[0], agent, seed, capacity=CAPACITY, **settings)
        self.speed, self.folder = speed, folder
        self.half_window = self.run.settings.half_window or 0
        self.exploring, self.shows_knowledge = True, True
        self.dot: int | None = None
        """The step of the red dot. None keeps it as late as the window allows."""
        self.sweep: Sweep | None = None
        self.message, self.is_refusal, self._message_seconds = "", False, 0.0
        self.pace = 0.0
        """The steps a second that it really takes."""
        self._pacer, self._unchecked_seconds = Pacer(), 0.0
        self._undoable: deque[Maze] = deque(maxlen=_EDITS_TO_UNDO)
        self._arrive()

    @property
    def maze(self) -> Maze:
        return self.run.place.maze  # type: ignore[attr-defined]

    @property
    def pose(self) -> Pose:
        """Where to draw the agent. A sweep borrows it without moving it."""
        return self.run.place.locate(self.sweep.state) if self.sweep else self.run.pose

    @property
    def visited(self) -> np.ndarray:
        """For each cell, whether the agent has been there."""
        visits = self.run.footprints.visits[self.run.place]
        return np.asarray(visits.view(np.uint32).reshape(-1, *self.maze.grid.shape).any(axis=0))

    def tick(self, seconds: float) -> None:
        """Let this much time pass. It stops short of the speed rather than hold up the frame."""
        self._message_seconds -= seconds
        if self._message_seconds < 0:
            self.message = ""
        self._unchecked_seconds += seconds
        if self._unchecked_seconds > _SECONDS_BETWEEN_CHECKS:
            self._unchecked_seconds = 0.0
            self.run.board.audit()
        before = self.run.steps
        if self.exploring and self.sweep:
            self.sweep.play(seconds, self.speed)
            self._end_sweep_if_done()
        elif self.exploring and seconds > 0:
            self._pacer.keep_up(self.run.advance, self.speed, seconds)
        if seconds > 0:
            self.pace += ((self.run.steps - before) / seconds - self.pace) * min(2 * seconds, 1)

    def say(self, message: str, *, refusal: bool = False) -> None:
        self.message, self.is_refusal = message, refusal
        self._message_seconds = _SECONDS_OF_A_MESSAGE

    def drive(self, action: int) -> None:
        self.exploring, self.sweep = False, None
        self.run.advance(1, [action])

    def step_once(self) -> None:
        self.exploring = False
        if self.sweep:
            self.sweep.beat += 1
            self._end_sweep_if_done()
        else:
            self.run.advance(1)

    def toggle_exploring(self) -> None:
        self.exploring = not self.exploring

    def toggle_knowledge(self) -> None:
        self.shows_knowledge = not self.shows_knowledge

    def toggle_learning(self) -> None:
        self.run.learning = not self.run.learning
        self.run.mark(f"learning {'on' if self.run.learning else 'off'}")

    def toggle_sweep(self) -> None:
        self.sweep = None if self.sweep else Sweep(self.run.place.world)
        self.exploring |= self.sweep is not None

    def change_speed(self, direction: int) -> None:
        self.speed, self._pacer = _next_of(SPEEDS, self.speed, direction), Pacer()

    def change_window(self, direction: int) -> None:
        self.half_window = int(_next_of(HALF_WINDOWS, self.half_window, direction))

    def move_dot(self, step: float | None) -> None:
        """Put the dot on a step. Past the last that has a whole window, it follows the run."""
        follows = step is None or step >= self.run.steps - self.half_window
        self.dot = None if step is None or follows else max(int(step), 0)

    def nudge_dot(self, direction: int) -> None:
        now = self.run.steps - self.half_window if self.dot is None else self.dot
        spacing = self.run.journey.record.spacing(now)
        self.move_dot(now + direction * max(self.half_window // 10, spacing))

    def curves(self, first: float = 0, last: float = math.inf) -> Curves:
        return self.run.journey.record.curves(first, last, half_window=self.half_window)

    def forget(self) -> None:
        self._start_agent("forgot")
        is_ours = can(self.run.agent, "blank")
        self.say(
            f"The agent {'has forgotten everything' if is_ours else 'is back to how it began'}."
        )

    def next_agent(self, direction: int) -> None:
        self._agents.rotate(-direction)
        self._start_agent(label_of(self._agents[0]))
        self.say(f"Now a new {self.run.label} agent takes over.")

    def next_maze(self, direction: int) -> None:
        self._mazes[0] = self.maze
        self._mazes.rotate(-direction)
        self._undoable.clear()
        maze = load_maze(self._mazes[0])
        self.run.move_to(maze)
        self._arrive()
        self.say(f"Now in {maze.name}. The agent keeps what it knows.")

    def set_cells(self, cells: Iterable[editing.Cell], content: int) -> None:
        self._edit(editing.with_cells(self.maze, cells, content, self.run.pose), self.run.change)

    def set_start(self, cell: editing.Cell) -> None:
        self._edit(editing.with_start(self.maze, cell), self.run.move_to)

    def undo(self) -> None:
        if not self._undoable:
            raise ValueError("There is no edit to undo.")
        maze = self._undoable.pop()
        may_stay = maze.reachable[self.run.pose[:2]]
        (self.run.change if may_stay else self.run.move_to)(maze, "undo")
        self._arrive()

    def _edit(self, maze: Maze, apply: Callable[[Maze, str], None]) -> None:
        if maze != (before := self.maze):
            apply(maze, "edit")
            self._undoable.append(before)
            self._arrive()

    def _start_agent(self, label: str) -> None:
        run, source = self.run, self._agents[0]
        run.take_on(copy.deepcopy(source) if is_agent(source) else source, label)
        if can(run.agent, "blank"):  # A saved agent comes with knowledge.
            run.take_on(run.agent.blank(), label)
        self._arrive()

    def _arrive(self) -> None:
        self.sweep, self._pacer = None, Pacer()
        self.surroundings = surroundings(self.maze.grid)

    def _end_sweep_if_done(self) -> None:
        if self.sweep and self.sweep.done:
            self.sweep = None
            self.say("The sweep is done. Those tallies are the truth that the agent is held to.")


def _next_of(choices: Sequence[float], current: float, direction: int) -> float:
    beyond = [choice for choice in choices[::direction] if (choice - current) * direction > 0]
    return beyond[0] if beyond else current
