"""An endless plane of random cells, which is new in every episode."""

from typing import Any

import numpy as np
from numpy import uint64

from measures.checks import Floats, Ints
from measures.jit import inner_kernel, lean_kernel

from ...mazes import rules
from ...mazes.cells import EMPTY, REWARD, WALL
from ..our_agents import agents
from ..settings import Conditions
from .place import ExactPlace, digest

CELL_PROBABILITIES = np.array([0.55, 0.30, 0.15])
"""Of an empty cell, a wall and a reward."""

_ROW = 1 << 32
"""A position is row * _ROW + column, counted from the start."""
_LOOKS, _MOVES = rules.GEOMETRY.looks @ (_ROW, 1), rules.GEOMETRY.steps @ (_ROW, 1)
_TURNS = rules.GEOMETRY.turns
_TRUNCATED = agents.trajectory.TRUNCATED
# The columns of a walker's log: the readings before and after a step, and then these.
_SENSORS = len(rules.SENSORS)
_ACTION, _REWARD, _ENDING = range(2 * _SENSORS, 2 * _SENSORS + 3)


class PlanePlace(ExactPlace):
    """Moves and sensors are a maze's. A cell that the walk has shown is certain, and any other has
    `CELL_PROBABILITIES`. The agent's episodes are cut at the length of an exam's walks.
    """

    rules = rules.GEOMETRY

    def __init__(self, name: str, conditions: Conditions) -> None:
        super().__init__(name, rules.SENSORS, len(rules.ACTION_LETTERS), conditions)
        self.note = f"In {name} the agent gets a new plane every {conditions.walk_length:,} steps."

    @property
    def identity(self) -> str:
        return digest(b"plane", CELL_PROBABILITIES.astype("<f8").tobytes())

    def walker(self, rng: np.random.Generator, state: int | None = None) -> "agents.Walker":
        if state is not None:
            raise ValueError(f"{self.name} has no numbered states to start from")
        return PlaneWalker(rng, self.conditions.walk_length)

    def exam_walker(self, rng: np.random.Generator, step_limit: int) -> "agents.Walker":
        return PlaneWalker(rng, step_limit)

    def forecasts(self, observations: Any, actions: Any, lengths: Any, horizon: int) -> Floats:
        return self.recent_forecasts(observations, actions, lengths, [actions.shape[1]], horizon)[0]

    def recent_forecasts(
        self, observations: Any, actions: Any, lengths: Any, ages: list[int], horizon: int
    ) -> Floats:
        if horizon > 1:
            raise ValueError(f"{self.name} has exact forecasts for horizon 1 only, not {horizon}")
        unseen = np.tile(CELL_PROBABILITIES, _SENSORS)
        shown = (shown_cells(observations, actions, lengths, age) for age in ages)
        return np.array([np.where(np.isnan(each), unseen, each) for each in shown])


def shown_cells(observations: Ints, actions: Ints, lengths: Ints, age: int | None = None) -> Floats:
    """One-step forecasts that are certain of the cells that a walk has shown, and NaN for others.

    The arguments and the result are as for `ExactPlace.forecasts`. With `age`, only that many of
    the last steps count.
    """
    readings = agents.reckoner.remembered_readings(observations, actions, age, rules=rules.GEOMETRY)
    readings = readings[np.arange(readings.shape[1]) < lengths[:, None]]
    # A cell that was not shown reads -1, which is the last row.
    rows = np.vstack([np.eye(3), np.full(3, np.nan)])
    return rows.take(readings, axis=0).reshape(*readings.shape[:2], -1)


class PlaneWalker:
    """A `Walker` that moves to a new plane every `step_limit` steps."""

    state = agents.contexts.NOTHING

    def __init__(self, rng: np.random.Generator, step_limit: int) -> None:
        # The plane's number, the position, the heading, and the steps taken on this plane.
        self._pose = np.array([int(rng.random() * 2**53), 0, 0, 0])
        self._limit, self._log = step_limit, np.empty((0, _ENDING + 1), np.int64)

    @property
    def observation(self) -> tuple[int, ...]:
        readings = np.empty(_SENSORS, np.int64)
        _sense(self._pose, readings)
        return tuple(readings.tolist())

    def stepper(self, steps: int) -> "agents.trajectory.Stepper":
        self._log = np.empty((steps, _ENDING + 1), np.int64)
        rows = iter(self._log[:, None])

        def step(action: int) -> tuple[tuple[int, ...], float, int, tuple[int, ...]]:
            row = next(rows)
            row[0, _ACTION] = action
            _take_steps(self._pose, self._limit, row)
            *after, _, reward, ending = row[0, _SENSORS:].tolist()
            return tuple(after), float(reward), ending, self.observation if ending else tuple(after)

        return step

    def walk(self, actions: Ints) -> "agents.Trajectory":
        self._log = np.empty((len(actions), _ENDING + 1), np.int64)
        self._log[:, _ACTION] = actions
        _take_steps(self._pose, self._limit, self._log)
        return self.trajectory()

    def trajectory(self) -> "agents.Trajectory":
        before, after = (x.astype(np.int32) for x in np.hsplit(self._log[:, :_ACTION], 2))
        actions, rewards, endings = self._log[:, _ACTION:].T.copy()
        states = np.full((2, len(actions)), self.state)
        return agents.Trajectory(before, actions, rewards.astype(float), after, endings, *states)


@inner_kernel
def _hash(number: int) -> uint64:
    """The output function of the SplitMix64 generator."""
    bits = uint64(number) * uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))


@inner_kernel
def _cell(plane: int, position: int) -> int:
    """A cell is a hash of where it is, so no plane needs to be stored. The start is no wall."""
    draw = (_hash(_hash(plane) + uint64(position)) >> uint64(11)) / 2**53
    wall = CELL_PROBABILITIES[WALL] if position else 0.0
    draw *= CELL_PROBABILITIES[EMPTY] + CELL_PROBABILITIES[REWARD] + wall
    return WALL if draw < wall else EMPTY if draw < wall + CELL_PROBABILITIES[EMPTY] else REWARD


@lean_kernel
def _sense(pose: Ints, readings: Ints) -> None:
    for sensor in range(_SENSORS):
        readings[sensor] = _cell(pose[0], pose[1] + _LOOKS[pose[2], sensor])


@lean_kernel
def _take_steps(pose: Ints, limit: int, log: Ints) -> None:
    """Take the action in each row of `log`, fill in the rest of the row, and update `pose`."""
    for row in log:
        plane, position, heading, elapsed = pose
        action = row[_ACTION]
        if action < 0 or action >= _MOVES.shape[1]:
            raise ValueError("the policy proposed an action that the world does not have")
        _sense(pose, row)
        target = position + _MOVES[heading, action]
        cell = _cell(plane, target)
        pose[1] = position if cell == WALL else target
        pose[2], pose[3] = _TURNS[heading, action], elapsed + 1
        _sense(pose, row[_SENSORS:])
        row[_REWARD], row[_ENDING] = cell == REWARD and target != position, 0
        if pose[3] == limit:
            pose[0], pose[1:], row[_ENDING] = plane + 1, 0, _TRUNCATED
