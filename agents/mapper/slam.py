"""Mapping during one episode: the beam on a growing map, and the inference of the doors' period."""

import math

import numpy as np

from measures.checks import Floats, Ints
from measures.jit import kernel

from ..interface import Observation
from . import beam as beams
from .beam import NEVER, NO_ACTION, WINDOW
from .exploring import NO_TARGET, BfsBuffers, SearchGoal, next_action
from .geometry import DOOR, FRONT, JUMP, KINDS, LEFT, SENSORS, UNKNOWN, MazeRules, Pose
from .maps import GridMap, overlap

LONGEST_PERIOD = 128

_CYCLES = 2 * np.arange(1, LONGEST_PERIOD + 1)
# There is one hypothesis for each period and each phase of its cycle.
_PERIODS = np.repeat(_CYCLES // 2, _CYCLES)
# The probability that an observed cell really was a door and was read correctly.
_RELIABILITY = 0.9
_FLOOR = 1e-9
_KNOWN = 0.95
# If the doors are not periodic, a cell seen a few steps ago is probably unchanged. After longer,
# both states are equally likely.
_RECENT_STEPS, _UNCHANGED = 3, 0.8


class DoorClock:
    """A posterior over the doors' period and phase. The remaining probability is for no period.

    Args:
        period: The period if it is already known, or else 0. The phase starts unknown.
    """

    def __init__(self, period: int = 0) -> None:
        self._is_aperiodic = not period
        periods = 0.01 / _CYCLES**2
        if period:
            periods[period - 1] = 0.99
        self._belief = np.repeat(periods / _CYCLES, _CYCLES)
        self._last_time, self._was_open = -_RECENT_STEPS, False

    @property
    def period(self) -> int:
        """The period, or 0 while it is not known."""
        periods = np.bincount(_PERIODS, self._belief)
        return int(periods.argmax()) if periods.max() > _KNOWN else 0

    def open_prob(self, time: int) -> float:
        """Return the probability that the doors are open at `time`. It is never exactly 0 or 1."""
        if self._is_aperiodic:
            return 0.5
        return 0.5 + 0.98 * float(self._belief @ _by_state(time, 0.5, -0.5))

    def update(self, time: int, is_open: bool) -> None:
        """Condition on a door seen at `time`, which was open if `is_open` and otherwise shut."""
        aperiodic = max(1 - self._belief.sum(), _FLOOR)
        if time - self._last_time > _RECENT_STEPS:
            aperiodic /= 2
        else:
            aperiodic *= _UNCHANGED if is_open == self._was_open else 1 - _UNCHANGED
        belief = self._belief + _FLOOR / len(_PERIODS)
        if_open = _RELIABILITY if is_open else 1 - _RELIABILITY
        belief *= _by_state(time, if_open, 1 - if_open)
        total = belief.sum()
        self._belief = belief * (1 / (total + aperiodic))
        self._is_aperiodic = total / (total + aperiodic) < 1 - _KNOWN
        self._last_time, self._was_open = time, is_open


@kernel
def _by_state(time: int, if_open: float, if_shut: float) -> Floats:
    """Return `if_open` or `if_shut` for each period and phase, by its door state at `time`."""
    values = np.empty(LONGEST_PERIOD * (LONGEST_PERIOD + 1))
    for period in range(1, LONGEST_PERIOD + 1):
        cycle, clock = values[period * (period - 1) :], time % (2 * period)
        for phase in range(2 * period):
            is_open = clock + phase < period or 2 * period <= clock + phase < 3 * period
            cycle[phase] = if_open if is_open else if_shut
    return values


# Pseudo-counts for the prior over kinds of cell.
_KIND_PSEUDO_COUNTS = np.array([5, 5, 0.1, 0.1])
_PRIOR_INTERVAL = 32
_FINDS_BETWEEN_CHECKS, _MAX_CHECKING_STEPS = 5, 40
# The log loss in nats that is allowed for each step, and the total excess at which the map is given
# up.
_ALLOWED_LOSS, _LOSS_WHEN_LOST = 2.0, 60.0
_STORED_MAP_ERROR = np.array([0.005, 0.005, 0.005, 0.0])


class Slam:
    """Builds one map from consecutive steps, and chooses actions to explore it.

    Args:
        rules: The rules of movement and sensing.
        counts: The counts of slips and misreadings so far, shape (4,).
        period: The doors' period, or 0 if it is not known.
        seen: The first observation.
    """

    def __init__(self, rules: MazeRules, counts: Floats, period: int, seen: Observation) -> None:
        self._rules, self.door_clock = rules, DoorClock(period)
        self._beam = beams.initial_beam(counts, _KIND_PSEUDO_COUNTS / _KIND_PSEUDO_COUNTS.sum())
        self._children = beams.empty_children()
        self._search = _bfs_buffers(self._beam.last_seen.shape)
        self._best = self._searches = self._finds = self._checks = 0
        self._excess_loss, self._front_is_open = 0.0, 0.5
        self._round_began, self._origin = NEVER, np.zeros(2, dtype=np.int64)
        # True while the best hypothesis needs no slip or misreading.
        self._is_exact = True
        self.steps, self.observation = 0, seen
        self.rounds = 0
        """How often all reachable cells have been visited, since the start or `fill_in`."""
        self.follow(NO_ACTION, seen)

    @property
    def counts(self) -> Floats:
        """The best hypothesis's counts of slips and misreadings."""
        return self._beam.counts[self._best]

    @property
    def pose(self) -> Pose:
        """The best hypothesis's pose, in coordinates that do not shift when the map grows."""
        row, column, heading = (self._beam.poses[self._best] - (*self._origin, 0)).tolist()
        return row, column, heading

    @property
    def is_lost(self) -> bool:
        """Whether the map has recently predicted the readings worse than no map would have."""
        return self._excess_loss > _LOSS_WHEN_LOST

    def follow(self, action: int, observation: Observation) -> None:
        """Update the beam with `action` and the `observation` after it."""
        self.steps += 1
        open_prob = self.door_clock.open_prob(self.steps)
        step = beams.SlamStep(self.steps, action, observation, self._front_is_open, open_prob)
        blocked = action == JUMP and bool(self._rules.blocks[self.observation[FRONT]])
        exact = 2 * self._best + (blocked or action == NO_ACTION) if self._is_exact else UNKNOWN
        self._best, self._is_exact, likelihood, noise, sensor, near_edge = beams.advance(
            self._beam, self._children, self._rules, step, self._best, exact
        )
        self.observation = observation

        allowed = _ALLOWED_LOSS + SENSORS * noise * math.log(6 / noise)
        self._excess_loss = max(self._excess_loss - math.log(likelihood) - allowed, 0)

        as_open, as_shut = self._rules.shown[:, DOOR].tolist()
        if sensor != UNKNOWN and observation[sensor] in (as_open, as_shut):
            self.door_clock.update(self.steps, observation[sensor] == as_open)
        # If the cell in front is a door, its reading tells whether the next jump can pass.
        if_open = open_prob * (noise if observation[FRONT] == as_shut else 1)
        if_shut = (1 - open_prob) * (noise if observation[FRONT] == as_open else 1)
        self._front_is_open = if_open / (if_open + if_shut)

        if near_edge:
            self._grow_map()
        if self.steps % _PRIOR_INTERVAL == 0:
            self._update_prior()

    def next_action(self) -> int:
        """Head for a cell not yet seen in this round, and occasionally for a disputed cell."""
        if self._finds >= _FINDS_BETWEEN_CHECKS:
            action, _ = self._toward(checking=True)
            self._checks += 1
            if action != NO_TARGET and self._checks < _MAX_CHECKING_STEPS:
                return action
            self._finds = self._checks = 0
        action, is_near = self._toward(checking=False)
        self._finds += is_near
        if action == NO_TARGET:
            self._round_began, self.rounds = self.steps + 1, self.rounds + 1
            return LEFT
        return action

    def grid(self, *, seen_only: bool = False) -> GridMap:
        """Return the best hypothesis's map. `seen_only` leaves out cells from `fill_in`."""
        beam = self._beam
        evidence = beam.evidence.copy()
        evidence[tuple(beam.held.T)] = beam.windows[self._best]
        known = evidence @ np.ones(KINDS, dtype=np.float32) > 0
        if seen_only:
            known &= beam.last_seen != NEVER
        cells = np.full(known.shape, UNKNOWN, dtype=np.int8)
        cells[known] = (evidence[known] * beam.prior).argmax(axis=1)
        row, column, heading = beam.poses[self._best].tolist()
        return GridMap(cells, (row, column, heading)).trimmed()

    def fill_in(self, grid: GridMap) -> None:
        """Copy `grid`, which must be aligned with this map, into the cells that are still
        unknown.
        """
        known = np.argwhere(grid.cells != UNKNOWN)
        kinds, offsets = grid.cells[tuple(known.T)], known - grid.pose[:2]
        self._grow_map(np.stack([offsets.min(axis=0), offsets.max(axis=0)]))
        beam, held = self._beam, tuple(self._beam.held.T)
        beam.evidence[held] = beam.windows[self._best]
        cells = offsets + beam.poses[self._best, :2]
        new = ~beam.evidence[tuple(cells.T)].any(axis=1)
        told = (np.eye(KINDS) + _STORED_MAP_ERROR) / beam.prior
        beam.evidence[tuple(cells[new].T)] = told[kinds[new]]
        beam.windows[self._best] = beam.evidence[held]
        beam.weights[:] = np.arange(beams.BEAM_WIDTH) == self._best
        # The copied cells are checked in the next round, so that unknown cells come first.
        self._round_began, self.rounds = NEVER, 0

    def contradicts(self, grid: GridMap, pose: Pose) -> bool:
        """Return whether the map now differs from `grid`, which was filled in at this `pose`."""
        row, column, heading = self.pose
        here = grid.pose[0] + row - pose[0], grid.pose[1] + column - pose[1], heading
        return overlap(self.grid(), GridMap(grid.cells, here)).differing > 0

    def _toward(self, checking: bool) -> tuple[int, bool]:
        self._searches += 1
        goal = SearchGoal(self._searches, checking, self._round_began)
        return next_action(self._beam, self._rules, self._search, goal, self._best)

    def _update_prior(self) -> None:
        """Estimate how common each kind of cell is, from the cells nearby."""
        prior, window = self._beam.prior, self._beam.windows[self._best]
        totals = window @ prior
        counts = prior * (1 / totals[totals > 0] @ window[totals > 0]) + _KIND_PSEUDO_COUNTS
        prior[:] = counts / counts.sum()

    def _grow_map(self, offsets: Ints | int = 0) -> None:
        """Widen the map until every pose, and these offsets from it, lie clear of the margin.

        It grows by whole windows, so that each cell keeps its place in them.
        """
        beam, shape = self._beam, np.array(self._beam.last_seen.shape)
        cells = (beam.poses[beam.weights > 0, None, :2] + offsets).reshape(-1, 2)
        lacking = beams.MARGIN + np.stack(
            [-cells.min(axis=0), cells.max(axis=0) + 1 - shape], axis=1
        )
        wanted = np.where(lacking > 0, np.maximum(lacking, shape[:, None] // 4), 0)
        added = -(-wanted // WINDOW) * WINDOW
        for positions in (beam.poses[:, :2], beam.held, self._origin):
            positions += added[:, 0]
        self._beam = beam._replace(
            evidence=np.pad(beam.evidence, [*added, (0, 0)]),
            last_seen=np.pad(beam.last_seen, added, constant_values=NEVER),
        )
        self._search = _bfs_buffers(self._beam.last_seen.shape)


def _bfs_buffers(shape: tuple[int, ...]) -> BfsBuffers:
    return BfsBuffers(
        np.zeros(shape, dtype=np.int64), np.zeros((math.prod(shape), 3), dtype=np.int64)
    )
