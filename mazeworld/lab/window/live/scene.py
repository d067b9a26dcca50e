"""All that the screen shows of a run at one moment, as plain values that never change."""

from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np

from ....mazes.maze import Maze, Pose
from ....mazes.rules import READINGS, surroundings
from ...our_agents import agents
from ...places.maze import MazePlace
from ...places.place import Coverage
from ...runs.run import Run
from ...settings import Conditions, Settings
from ...user_code import as_agent_error
from .forecasts import Forecast, Outlook, outlook_for
from .sweep import Sweep
from .timeline import Probes, Timeline

_FAINTEST = 1e-3
"""Of the likeliest state's chance. Under noise no state is ever ruled out."""
_NEARLY_ALL = 0.95
_FADING = 0.8


class Cloud(NamedTuple):
    """Where the Bayes filter thinks that the agent could be."""

    cells: np.ndarray
    chances: np.ndarray
    poses: np.ndarray
    pose_chances: np.ndarray
    likely: int
    """The fewest cells that hold nearly all of its belief."""


class DrawnMap(NamedTuple):
    cells: np.ndarray
    """As in a maze, with -1 where the agent does not know."""
    pose: Pose | None


class Trial(NamedTuple):
    """Where the oracle sweep has come to."""

    origin: Pose
    action: int
    number: int
    states: int


class Mind(NamedTuple):
    """The parts that the agent itself is asked for."""

    forecast: Forecast = Forecast()
    knowledge: np.ndarray | None = None
    """For each kind of surroundings, its skill there from 0 to 1, over all headings."""
    drawn_map: DrawnMap | None = None


class Scene(NamedTuple):
    label: str
    settings: Settings
    conditions: Conditions
    learning: bool
    reward: float
    maze: Maze
    surroundings: np.ndarray
    """For each cell its kind of surroundings, while the doors are open and while they are shut."""
    doors_open: bool
    pose: Pose
    readings: tuple[int, ...]
    misread: dict[int, int]
    visited: np.ndarray
    coverage: Coverage
    unmet: np.ndarray
    """The cells in which a situation waits that the agent has not met."""
    walked: int
    """The steps since the agent arrived, or its maze changed."""
    cloud: Cloud | None
    trial: Trial | None
    mind: Mind
    timeline: Timeline


class Watcher:
    """Makes the scenes of one walk, by one agent in one maze and exam."""

    def __init__(self, run: Run, earlier: "Watcher | None" = None) -> None:
        self._run = run
        self._outlook: Outlook = outlook_for(run, earlier._outlook if earlier else None)
        self._place = cast(MazePlace, run.place)
        self._unmet: tuple[Coverage, np.ndarray] | None = None
        self._knowledge: tuple[int, np.ndarray | None] | None = None
        self._turns: int = earlier._turns if earlier else 0
        self._votes = np.zeros(4)

    def _mind(self, sweep: Sweep | None, measured_at: int) -> Mind:
        # Skills need an exam, so they are renewed only as often as the score is.
        if self._knowledge is None or self._knowledge[0] != measured_at:
            self._knowledge = measured_at, _knowledge(self._outlook)
        return Mind((sweep or self._outlook).forecast(), self._knowledge[1], self._drawn_map())

    def scene(self, sweep: Sweep | None, probes: Probes, asks: bool = True) -> Scene:
        """A sweep borrows the agent's picture without moving it."""
        run, place, timeline = self._run, self._place, Timeline(self._run, probes)
        state = sweep.state if sweep else run.state
        true = place.readings(sweep.origin if sweep else state)
        readings = true if sweep else run.observation
        coverage, unmet = self._coverage()
        return Scene(
            label=run.label,
            settings=run.settings,
            conditions=run.conditions,
            learning=run.learning,
            reward=run.reward,
            maze=place.maze,
            surroundings=_surroundings(place.maze),
            doors_open=place.doors_open(state),
            pose=place.locate(state),
            readings=readings,
            misread={n: read for n, read in enumerate(readings) if read != true[n]},
            visited=place.visited_cells(run.visited.flags[place]),
            coverage=coverage,
            unmet=unmet,
            walked=self._outlook.steps,
            cloud=self._cloud(),
            trial=self._trial(sweep) if sweep else None,
            mind=self._mind(sweep, timeline.measured_at) if asks else Mind(),
            timeline=timeline,
        )

    def _trial(self, sweep: Sweep) -> Trial:
        return Trial(self._place.locate(sweep.origin), sweep.action, sweep.tried + 1, sweep.states)

    def _coverage(self) -> tuple[Coverage, np.ndarray]:
        coverage = self._outlook.coverage
        assert coverage
        if self._unmet is None or self._unmet[0] is not coverage:
            poses = self._place.locate_all(coverage.unmet_states)
            self._unmet = coverage, self._by_cell(poses)[0]
        return self._unmet

    def _cloud(self) -> Cloud | None:
        if (belief := self._outlook.belief) is None:
            return None
        shows = belief.chances >= _FAINTEST * belief.chances.max()
        poses, pose_chances = self._place.locate_all(belief.states[shows]), belief.chances[shows]
        cells, chances = self._by_cell(poses, pose_chances)
        likely = int((np.sort(chances)[::-1].cumsum() < _NEARLY_ALL).sum()) + 1
        return Cloud(cells, chances, poses, pose_chances, likely)

    def _by_cell(
        self, poses: np.ndarray, weights: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        shape = self._place.maze.grid.shape
        flat, which = np.unique(np.ravel_multi_index(poses.T[:2], shape), return_inverse=True)
        return np.column_stack(np.unravel_index(flat, shape)), np.bincount(which, weights)

    def _drawn_map(self) -> DrawnMap | None:
        """An agent has no compass, so its map is turned to lie as the maze does."""
        run = self._run
        if not agents.has_method(run.agent, "drawn_map"):
            return None
        with as_agent_error(run.label):
            cells, pose = run.agent.drawn_map()
            cells, pose = np.array(cells, np.int8, ndmin=2).clip(-1, 3), pose and Pose(*pose)
        if pose:
            # By vote, or the map would spin whenever the agent mistook its heading for a step.
            self._votes *= _FADING
            self._votes[(pose.heading - run.pose.heading) % 4] += 1
            self._turns = int(self._votes.argmax())
        for _ in range(self._turns):
            cells = np.rot90(cells)
            pose = pose and Pose(len(cells) - 1 - pose.column, pose.row, (pose.heading - 1) % 4)
        return DrawnMap(cells, pose)


def _knowledge(outlook: Outlook) -> np.ndarray | None:
    if (skills := outlook.skills()) is None:
        return None
    return skills[tuple(np.moveaxis(READINGS, -1, 0))].mean(axis=1).clip(0, 1)


@lru_cache(maxsize=1)
def _surroundings(maze: Maze) -> np.ndarray:
    return np.stack([surroundings(maze.grid, are_open) for are_open in (True, False)], axis=-1)
