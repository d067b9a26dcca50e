"""The mapper as an agent: which map it is on, what it keeps, and how it is asked."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from measures.checks import Floats

from ..interface import Observation, Part, Plan, Spec, Step
from .beam import rates
from .charts import Chart, recognise, with_chart
from .geometry import ACTIONS, READINGS, SENSORS, UNKNOWN, Cells, Geometry, Pose
from .locating import Locator, Walks
from .saving import Knowledge, knowledge_in, no_knowledge
from .survey import Survey

_OBSERVATIONS = {readings: readings for readings in product(range(READINGS), repeat=SENSORS)}
_DAWDLING = 0.1  # Without random actions it can keep time with a door, and never see it open.
_FIRST_LOOK_BACK, _LOOK_BACK_GROWTH = 12, 1.4
_ROUNDS_TO_CONFIRM = 2  # One for new ground, and one for what the old chart showed.


class Mapper(Part):
    """Draws a map of each maze by dead reckoning, and answers by finding itself on its maps.

    It is told how actions and sensors work (`take_rules`), and works out the rest: the maze, its
    own pose, the slip, the sensor noise and the doors' rhythm.

    Each episode starts a new map. Once that is plainly a part of an old one, the old one is
    *borrowed* to fill it in, and is given back if the maze turns out to be only a similar one.
    """

    def __init__(self, spec: Spec, rng: np.random.Generator | int = 0) -> None:
        super().__init__(spec, rng)
        self._geometry: Geometry | None = None
        self._kept = no_knowledge()
        self._survey: Survey | None = None
        self._borrowed: list[tuple[Chart, Pose]] = []
        self._next_look_back = 0
        self._awaits_outcome = False
        self._locator: Locator | None = None

    def take_rules(self, rules: Any) -> None:
        """Be told `mazeworld.mazes.rules.GEOMETRY`. The lab does this, with None outside mazes."""
        fits = self.spec.sensors == (READINGS,) * SENSORS and self.spec.actions == ACTIONS
        if rules is None or not fits:
            raise ValueError("mapper needs a maze; in any other world, try clones")
        self._geometry = Geometry(*rules)

    def begin_episode(self) -> None:
        """Put the map away: the next step may be anywhere."""
        if self._survey is not None:
            (*charts, latest), tallies, period = self._known()
            if self._misled_by():
                charts = [*self._kept.charts, *(chart for chart, _ in self._borrowed)]
                latest = self._survey.chart(first_hand=True)
            self._kept, self._locator = Knowledge(with_chart(charts, latest), tallies, period), None
        self._survey, self._borrowed, self._awaits_outcome = None, [], False

    def missed_steps(self) -> None:
        """It has been moved while learning was off."""
        self.begin_episode()

    def act(self, observation: Observation) -> int:
        if self._awaits_outcome:  # Learning is off, so it has lost track of itself.
            self.begin_episode()
        self._awaits_outcome = True
        if self._survey is None or self.rng.random() < _DAWDLING:
            return int(self.rng.random() * ACTIONS)
        return self._survey.next_action()

    def learn(self, step: Step) -> None:
        before, after = _readings(step.observation), _readings(step.next_observation)
        if step.action not in range(ACTIONS):
            raise ValueError(f"action {step.action!r} is not a whole number from 0 to 2")
        if self._survey is None or self._survey.observation != before:
            self.begin_episode()
            self._survey = Survey(self._rules, self._kept.tallies, self._kept.period, before)
            self._next_look_back = _FIRST_LOOK_BACK
        survey = self._survey
        survey.follow(int(step.action), after)
        self._locator, self._awaits_outcome = None, False

        if step.terminated or step.truncated or survey.is_lost:
            self.begin_episode()
        elif self._borrowed and survey.rounds >= _ROUNDS_TO_CONFIRM:
            self._kept.charts.extend(self._misled_by())
            self._borrowed = []
        elif survey.steps >= self._next_look_back:
            self._next_look_back = int(survey.steps * _LOOK_BACK_GROWTH)
            self._look_back(survey)

    def observe(
        self, state: Walks | None, actions: ArrayLike | None, observations: ArrayLike
    ) -> Walks:
        """One more step of many walks. They are answered from the maps as these were at first."""
        if state is not None:
            return state.locator.observe(state, actions, observations)
        if self._locator is None:
            charts, tallies, period = self._known()
            slip, noise = rates(tallies)
            self._locator = Locator(charts, self._rules, slip, noise, period)
        return self._locator.begin(observations)

    def forecast(self, state: Walks, plans: Sequence[Plan]) -> Floats:
        """Shape (walks, plans, sum(sensors))."""
        return state.locator.forecast(state, plans)

    def drawn_map(self) -> tuple[Cells, Pose | None]:
        """The map that it is on, with -1 for unknown cells, and its (row, column, heading) there.

        The top of the map is the way that it first faced. While it follows no map (before its first
        step in an episode, or with learning off), this is the map last put away, and no pose.
        """
        if self._survey is not None:
            return self._survey.chart()
        if self._kept.charts:
            return self._kept.charts[-1].cells.copy(), None
        return np.full((1, 1), UNKNOWN, dtype=np.int8), None

    def knowledge(self) -> dict[str, np.ndarray]:
        return self._known().arrays()

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        self._kept = knowledge_in(knowledge)
        self._survey, self._borrowed, self._locator = None, [], None

    @property
    def _rules(self) -> Geometry:
        if self._geometry is None:
            raise ValueError("mapper needs a maze: call take_rules(mazeworld.mazes.rules.GEOMETRY)")
        return self._geometry

    def _known(self) -> Knowledge:
        """What it has kept, and last the map in hand."""
        survey = self._survey
        if survey is None:
            return self._kept
        charts = [*self._kept.charts, *self._misled_by(), survey.chart()]
        return Knowledge(charts, survey.tallies.copy(), survey.rhythm.period)

    def _misled_by(self) -> list[Chart]:
        """The borrowed charts that have proved to be of other mazes."""
        survey = self._survey
        return [old for old, pose in self._borrowed if survey and survey.contradicts(old, pose)]

    def _look_back(self, survey: Survey) -> None:
        if self._kept.charts and (fit := recognise(survey.chart(), self._kept.charts)):
            del self._kept.charts[fit.number]
            self._borrowed.append((fit.chart, survey.pose))
            survey.fill_in(fit.chart)


def _readings(observation: Observation) -> Observation:
    """As plain ints, which the kernels can trust."""
    if (readings := _OBSERVATIONS.get(tuple(observation))) is None:
        raise ValueError(f"{observation!r} is not a maze's four readings")
    return readings
