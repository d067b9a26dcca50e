"""The `Reckoner` agent, which remembers the cells of the present walk but never learns the maze."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from measures.checks import Floats, Ints, indices, whole_number
from measures.jit import inner_kernel, kernel

from .interface import Plan, Spec, checked_array
from .mapper.geometry import ACTIONS, FRONT, READINGS, SENSORS, UNKNOWN, MazeRules
from .walk_learner import WalkLearner

_ROW = 1 << 32
"""A cell's position is row * _ROW + column, counted from where the walk began."""
_NO_WINDOW = 1 << 62
_DIGITS = READINGS ** np.arange(SENSORS)
_PRIOR_STEPS = 4.0
"""How many steps the counts of all observations together are worth to each single observation."""


class WalkState(NamedTuple):
    """What a batch of walks has shown so far."""

    poses: Ints
    """(walks, 4): the position, the heading, the number of cells shown, and the step."""
    cells: Ints
    """(walks, 3, room for cells): each cell's position, latest reading, and the step of that."""
    observations: Ints
    """(walks, sensors): the latest observation."""
    remembered: Ints
    """(walks, latest steps, plans, sensors): the reading expected after each plan, or UNKNOWN."""


@inner_kernel
def _find(cells: Ints, shown: int, position: int) -> int:
    """Return the index of `position` among the first `shown` cells, or `shown` if it is new."""
    for cell in range(shown - 1, -1, -1):
        if cells[0, cell] == position:
            return cell
    return shown


@inner_kernel
def _reading(cells: Ints, shown: int, position: int, since: int) -> int:
    cell = _find(cells, shown, position)
    return cells[1, cell] if cell < shown and cells[2, cell] >= since else UNKNOWN


@kernel
def _reckon(rules: tuple[np.ndarray, ...], state: WalkState, rows: Ints, window: int) -> None:
    """Follow `rows`, shape (walks, steps, 1 + sensors), and update `state` in place."""
    looks, moves, turns, blocks = rules
    # The position and heading now and after each plan, and whether they are known. In the order of
    # `Spec.plans`, plan p takes action p % ACTIONS from the pose in row p // ACTIONS.
    ahead = np.empty((1 + state.remembered.shape[2], 3), dtype=np.int64)
    for walk in range(len(rows)):
        position, heading, shown, step = state.poses[walk]
        cells, front = state.cells[walk], state.observations[walk, FRONT]
        for t in range(rows.shape[1]):
            row, readings = rows[walk, t], state.remembered[walk, t]
            if step:
                position += 0 if blocks[front] else moves[heading, row[0]]
                heading = turns[heading, row[0]]
            for sensor in range(SENSORS):
                seen = position + looks[heading, sensor]
                cell = _find(cells, shown, seen)
                cells[0, cell], cells[1, cell], cells[2, cell] = seen, row[1 + sensor], step
                shown = max(shown, cell + 1)
            ahead[0, 0], ahead[0, 1], ahead[0, 2] = position, heading, True
            for plan in range(len(readings)):
                (at, facing, is_known), action = ahead[plan // ACTIONS], plan % ACTIONS
                move = moves[facing, action]
                if move:
                    target = _reading(cells, shown, at + move, step - window)
                    is_known &= target != UNKNOWN
                    at += 0 if blocks[target] else move
                facing = turns[facing, action]
                ahead[plan + 1, 0], ahead[plan + 1, 1], ahead[plan + 1, 2] = at, facing, is_known
                for sensor in range(SENSORS):
                    reading = _reading(cells, shown, at + looks[facing, sensor], step - window)
                    readings[plan, sensor] = reading if is_known else UNKNOWN
            front, step = row[1 + FRONT], step + 1
        pose = state.poses[walk]
        pose[0], pose[1], pose[2], pose[3] = position, heading, shown, step


def _follow(
    rules: MazeRules, before: WalkState | None, rows: Ints, plans: int, window: int = _NO_WINDOW
) -> WalkState:
    """Return the state after `rows`, shape (walks, steps, 1 + sensors). `before` is not changed."""
    walks, steps, _ = rows.shape
    zeros = np.zeros((walks, 4), dtype=np.int64)
    poses, known, latest, _ = before or (zeros, np.zeros((walks, 3, 0), np.int64), zeros, None)
    if len(poses) != walks:
        raise ValueError(f"the state is of {len(poses)} walks, but the observations of {walks}")
    shown = poses[:, 2].max(initial=0)
    cells = np.empty((walks, 3, shown + SENSORS * steps), dtype=np.int64)
    cells[..., :shown] = known[..., :shown]
    remembered = np.empty((walks, steps, plans, SENSORS), dtype=np.int64)
    state = WalkState(poses.copy(), cells, latest, remembered)
    offsets = rules.looks @ (_ROW, 1), rules.steps @ (_ROW, 1)
    _reckon((*offsets, rules.turns, rules.blocks), state, rows, window)
    return state._replace(observations=rows[:, -1, 1:].copy())


def remembered_readings(
    observations: ArrayLike, actions: ArrayLike, window: int | None = None, *, rules: Any
) -> Ints:
    """Return what each sensor would read after each action, by the cells that a walk has shown.

    It assumes that no move slips, and the latest reading of a cell wins.

    Args:
        observations: A maze's readings, shape (walks, steps, 4).
        actions: Shape (walks, steps - 1). `actions[:, t]` leads from observation t to t + 1.
        window: Use only the last `window` steps, which are `window` + 1 observations.
        rules: `mazeworld.mazes.rules.GEOMETRY`.

    Returns:
        Readings with shape (walks, steps, 3 actions, 4 sensors), or -1 for a cell not shown.
    """
    window = _NO_WINDOW if window is None else whole_number(window, "window")
    rows = _rows(observations, actions)
    return _follow(MazeRules(*rules), None, rows, ACTIONS, window).remembered


def _rows(observations: ArrayLike, actions: ArrayLike) -> Ints:
    readings = indices(observations, READINGS, "observations")
    moves = indices(actions, ACTIONS, "actions")
    if moves.ndim != 2 or readings.shape != (len(moves), moves.shape[1] + 1, SENSORS):
        raise ValueError("observations must be (walks, steps, 4), and actions (walks, steps - 1)")
    return np.dstack([np.pad(moves, ((0, 0), (1, 0))), readings]).astype(np.int64, order="C")


class Reckoner(WalkLearner):
    """An agent that remembers the cells of the present walk, by dead reckoning.

    It counts outcomes by observation, plan, sensor and remembered reading (or none). So it learns
    what unseen cells tend to hold, and how far to trust its memory under slip or noise. Outside
    the lab, call `take_rules` before the first step.

    Args:
        spec: The sensors, actions, memory and horizon.
        rng: A random generator, or a seed.
    """

    name: str | None = "reckoner"

    def __init__(self, spec: Spec, rng: np.random.Generator | int = 0) -> None:
        super().__init__(spec, rng)
        if spec.sensors != (READINGS,) * SENSORS or spec.actions != ACTIONS:
            self.take_rules(None)
        self._rules: MazeRules | None = None
        # A remembered reading of UNKNOWN, which is -1, indexes the last entry of its axis.
        shape = READINGS**SENSORS, len(spec.plans), SENSORS, READINGS + 1, READINGS
        self._counts = np.zeros(shape)
        self._last_walks: tuple[Any, Any] = None, None

    def take_rules(self, rules: Any) -> None:
        """Receive `rules`, which is `mazeworld.mazes.rules.GEOMETRY`, or None outside mazes."""
        if rules is None:
            raise ValueError("reckoner needs a maze; in any other world, try clones or hmm")
        self._rules = MazeRules(*rules)

    def learn_walk(self, walk: Ints, terminated: bool) -> None:
        self._count(walk, self._counts)

    def observe(
        self, state: tuple[Floats, WalkState] | None, actions: Any, observations: ArrayLike
    ) -> tuple[Floats, WalkState]:
        """Advance a batch of walks by one step. See `SequenceAgent.observe` for the arguments."""
        table, walks = state or (self._probabilities(), None)
        return table, self._follow(walks, self._checked_rows(actions, observations)[:, None])

    def forecast(self, state: tuple[Floats, WalkState], plans: Sequence[Plan]) -> Floats:
        """Return probabilities for `plans` in a `state`, shape (walks, plans, sensors, values)."""
        table, walks = state
        codes = np.array(self._plan_codes(plans), dtype=np.int64)
        seen = (walks.observations @ _DIGITS)[:, None, None]
        return table[seen, codes[:, None], np.arange(SENSORS), walks.remembered[:, -1, codes]]

    def forecast_walks(self, observations: ArrayLike, actions: ArrayLike) -> Floats:
        """Predict every plan at every step of whole walks. See `Clones.forecast_walks`."""
        rows, table = _rows(observations, actions), self._probabilities()
        # What a walk has shown does not depend on learning, and a run repeats its exam's walks.
        if not np.array_equal(rows, self._last_walks[0]):
            seen = (rows[..., 1:] @ _DIGITS)[..., None, None]
            remembered = self._follow(None, rows).remembered
            cells = seen, np.arange(table.shape[1])[:, None], np.arange(SENSORS), remembered
            self._last_walks = rows, np.ravel_multi_index(cells, table.shape[:-1], mode="wrap")
        forecasts = table.reshape(-1, READINGS).take(self._last_walks[1], axis=0)
        return forecasts.reshape(*forecasts.shape[:3], -1)

    def knowledge(self) -> dict[str, np.ndarray]:
        counts = self._counts.copy()
        if self._walk:
            self._count(np.array(self._walk, dtype=np.int64), counts)
        return {"counts": counts}

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        self._counts = checked_array(knowledge["counts"], self._counts, len(self._counts)).copy()
        if (self._counts < 0).any():
            raise ValueError("it has negative counts")

    def inherit(self, earlier: Self) -> bool:
        """Keep the counts of the plans that remain."""
        old = earlier.knowledge()["counts"][:, : len(self.spec.plans)]
        self._counts[:, : old.shape[1]] = old
        return True

    def _follow(self, before: WalkState | None, rows: Ints) -> WalkState:
        if self._rules is None:
            raise ValueError("reckoner needs take_rules(mazeworld.mazes.rules.GEOMETRY) first")
        return _follow(self._rules, before, rows, len(self.spec.plans))

    def _count(self, walk: Ints, counts: Floats) -> None:
        """Add to `counts` the outcome of every plan that `walk` carried out."""
        remembered = self._follow(None, walk[None]).remembered[0]
        seen, plans = walk[:, 1:] @ _DIGITS, np.full(len(walk), -1)
        for length in range(1, self.spec.horizon + 1):
            plans = (plans[:-1] + 1) * ACTIONS + walk[length:, 0]
            starts = np.arange(len(plans))
            row = seen[starts, None], plans[:, None], np.arange(SENSORS), remembered[starts, plans]
            np.add.at(counts, (*row, walk[length:, 1:]), 1.0)

    def _probabilities(self) -> Floats:
        counts = self.knowledge()["counts"]
        pooled = counts.sum(axis=0) + 1e-3
        counts += _PRIOR_STEPS * pooled / pooled.sum(axis=-1, keepdims=True)
        return counts / counts.sum(axis=-1, keepdims=True)
