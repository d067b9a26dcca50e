"""The map being drawn, from one unbroken stretch of steps."""

import math

import numpy as np

from measures.checks import Floats, Ints

from ..interface import Observation
from .beam import GUESSES, NEVER, WINDOW, adopt, blank_beam, blank_branches, rates, thin
from .charts import Chart, overlap
from .exploring import NOWHERE, Search, Wish, next_action
from .geometry import DOOR, FRONT, JUMP, KINDS, LEFT, SENSORS, UNKNOWN, Geometry, Pose
from .reckoning import MARGIN, NO_ACTION, Event, branch, favor_exact, look_around
from .rhythm import Rhythm

_USUAL_CELLS = np.array([5, 5, 0.1, 0.1])  # Imagined cells of each kind, beside those seen.
_STEPS_BETWEEN_CENSUSES = 32
_FINDS_BETWEEN_CHECKS, _MOST_STEPS_OF_CHECKING = 5, 40
_BEARABLE_SURPRISE, _SURPRISE_WHEN_LOST = 2.0, 60.0  # In nats: for each step, and in all.
_DOUBT_OF_A_CHART = np.array([0.005, 0.005, 0.005, 0.0])


class Survey:
    """A beam of guesses on a map that grows, and the way to explore it."""

    def __init__(self, geometry: Geometry, tallies: Floats, period: int, seen: Observation) -> None:
        self._geometry, self.rhythm = geometry, Rhythm(period)
        self._beam = blank_beam(tallies, _USUAL_CELLS / _USUAL_CELLS.sum())
        self._branches = blank_branches()
        self._search = _search_over(self._beam.last_seen.shape)
        self._best = self._searches = self._finds = self._checks = 0
        self._surprise, self._front_is_open = 0.0, 0.5
        self._round_began, self._origin = NEVER, np.zeros(2, dtype=np.int64)
        self._is_exact = True  # Whether the best guess explains all with no slip or misreading.
        self.steps, self.observation = 0, seen
        self.rounds = 0
        """How many times it has been to all that it can reach, since it began or filled in."""
        self.follow(NO_ACTION, seen)

    @property
    def tallies(self) -> Floats:
        return self._beam.tallies[self._best]

    @property
    def pose(self) -> Pose:
        """In a frame that stays put as the map grows."""
        row, column, heading = (self._beam.poses[self._best] - (*self._origin, 0)).tolist()
        return row, column, heading

    @property
    def is_lost(self) -> bool:
        """Whether the map has lately foretold the readings worse than no map would have."""
        return self._surprise > _SURPRISE_WHEN_LOST

    def follow(self, action: int, observation: Observation) -> None:
        """Take in an action and what was seen after it."""
        self.steps += 1
        open_chance = self.rhythm.open_chance(self.steps)
        event = Event(action, observation, self._front_is_open, open_chance)
        branch(self._beam, self._branches, self._geometry, event, self._best)
        if self._is_exact:
            blocked = action == JUMP and bool(self._geometry.blocks[self.observation[FRONT]])
            line = 2 * self._best + (blocked or action == NO_ACTION)
            self._is_exact = favor_exact(self._beam, self._branches, line, observation)
        self.observation = observation
        likelihood = thin(self._branches)
        self._best = adopt(self._beam, self._branches)
        sensor, cramped = look_around(self._beam, self._geometry, self.steps, self._best)

        noise = rates(self.tallies)[1]
        bearable = _BEARABLE_SURPRISE + SENSORS * noise * math.log(6 / noise)
        self._surprise = max(self._surprise - math.log(likelihood) - bearable, 0)

        as_open, as_shut = self._geometry.shown[:, DOOR].tolist()
        if sensor != UNKNOWN and observation[sensor] in (as_open, as_shut):
            self.rhythm.hear(self.steps, observation[sensor] == as_open)
        # If the cell in front is a door, its reading tells whether the next jump can pass.
        if_open = open_chance * (noise if observation[FRONT] == as_shut else 1)
        if_shut = (1 - open_chance) * (noise if observation[FRONT] == as_open else 1)
        self._front_is_open = if_open / (if_open + if_shut)

        if cramped:
            self._make_room()
        if self.steps % _STEPS_BETWEEN_CENSUSES == 0:
            self._take_census()

    def next_action(self) -> int:
        """Go to what this round has not seen, and now and then go back to settle a dispute."""
        if self._finds >= _FINDS_BETWEEN_CHECKS:
            action, _ = self._toward(checking=True)
            self._checks += 1
            if action != NOWHERE and self._checks < _MOST_STEPS_OF_CHECKING:
                return action
            self._finds = self._checks = 0
        action, at_hand = self._toward(checking=False)
        self._finds += at_hand
        if action == NOWHERE:
            self._round_began, self.rounds = self.steps + 1, self.rounds + 1
            return LEFT
        return action

    def chart(self, *, first_hand: bool = False) -> Chart:
        """The best guess's map. `first_hand` leaves out what was only filled in."""
        beam = self._beam
        evidence = beam.evidence.copy()
        evidence[tuple(beam.held.T)] = beam.windows[self._best]
        known = evidence @ np.ones(KINDS, dtype=np.float32) > 0
        if first_hand:
            known &= beam.last_seen != NEVER
        cells = np.full(known.shape, UNKNOWN, dtype=np.int8)
        cells[known] = (evidence[known] * beam.prior).argmax(axis=1)
        row, column, heading = beam.poses[self._best].tolist()
        return Chart(cells, (row, column, heading)).trimmed()

    def fill_in(self, chart: Chart) -> None:
        """Take over a chart that lies as this map does, wherever nothing is known yet."""
        known = np.argwhere(chart.cells != UNKNOWN)
        kinds, offsets = chart.cells[tuple(known.T)], known - chart.pose[:2]
        self._make_room(np.stack([offsets.min(axis=0), offsets.max(axis=0)]))
        beam, held = self._beam, tuple(self._beam.held.T)
        beam.evidence[held] = beam.windows[self._best]
        cells = offsets + beam.poses[self._best, :2]
        new = ~beam.evidence[tuple(cells.T)].any(axis=1)
        told = (np.eye(KINDS) + _DOUBT_OF_A_CHART) / beam.prior
        beam.evidence[tuple(cells[new].T)] = told[kinds[new]]
        beam.windows[self._best] = beam.evidence[held]
        beam.weights[:] = np.arange(GUESSES) == self._best
        # What the chart shows can wait for the next round, so that unknown ground comes first.
        self._round_began, self.rounds = NEVER, 0

    def contradicts(self, chart: Chart, pose: Pose) -> bool:
        """Whether the map now differs from a chart that it filled in when its pose was `pose`."""
        row, column, heading = self.pose
        here = chart.pose[0] + row - pose[0], chart.pose[1] + column - pose[1], heading
        return overlap(self.chart(), Chart(chart.cells, here)).differing > 0

    def _toward(self, checking: bool) -> tuple[int, bool]:
        self._searches += 1
        wish = Wish(self._searches, checking, self._round_began)
        return next_action(self._beam, self._geometry, self._search, wish, self._best)

    def _take_census(self) -> None:
        """Estimate how common each kind of cell is, from the cells nearby."""
        prior, window = self._beam.prior, self._beam.windows[self._best]
        totals = window @ prior
        counts = prior * (1 / totals[totals > 0] @ window[totals > 0]) + _USUAL_CELLS
        prior[:] = counts / counts.sum()

    def _make_room(self, offsets: Ints | int = 0) -> None:
        """Widen the map until every pose, and these offsets from it, lie clear of the margin.

        It grows by whole windows, so that each cell keeps its place in them.
        """
        beam, shape = self._beam, np.array(self._beam.last_seen.shape)
        cells = (beam.poses[beam.weights > 0, None, :2] + offsets).reshape(-1, 2)
        lacking = MARGIN + np.stack([-cells.min(axis=0), cells.max(axis=0) + 1 - shape], axis=1)
        wanted = np.where(lacking > 0, np.maximum(lacking, shape[:, None] // 4), 0)
        added = -(-wanted // WINDOW) * WINDOW
        for positions in (beam.poses[:, :2], beam.held, self._origin):
            positions += added[:, 0]
        self._beam = beam._replace(
            evidence=np.pad(beam.evidence, [*added, (0, 0)]),
            last_seen=np.pad(beam.last_seen, added, constant_values=NEVER),
        )
        self._search = _search_over(self._beam.last_seen.shape)


def _search_over(shape: tuple[int, ...]) -> Search:
    return Search(np.zeros(shape, dtype=np.int64), np.zeros((math.prod(shape), 3), dtype=np.int64))
