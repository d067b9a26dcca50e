"""One agent living in its places, examined as it goes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from measures import Score

from ..._base.checks import flag, whole_number
from ...mazes.catalog import MazeSource
from ...mazes.formats import Legend
from ..interrupts import plain_interrupts
from ..our_agents import agents
from .agent_sources import AgentError, AgentSource, coding_of
from .candidate import Candidate
from .drivers import driver_for
from .exams.choosing import choose_exam
from .exams.exam import Exam
from .exams.scoreboard import UNKNOWN, Scoreboard
from .places.opening import Columns, Envs, Mazes, coded_alike, open_places
from .places.place import Place
from .randomness import Stream
from .results.curves import Curves
from .results.journey import Callback, Event, Footprints, Journey
from .scripts import parse_actions
from .settings import split_options
from .steering import PolicySource, steering_for


class Run:
    """Advances by one step or by a million, with the same numbers either way.

    The agent starts in the first maze and is scored on all of them. `settings` are the fields of
    `Settings` and `Conditions`. Set `learning` to switch learning off and on.

    `env` or `series` (with `column`) take the place of a maze. `policy` chooses the actions in the
    agent's stead.

    `places` are open already, and stand in for `maze` and `env`. `planned_steps`, in each place,
    lets the exam space its measurements. With `capacity`, at most so many points are kept.
    `chosen_exam` is one that other runs sit too.
    """

    @plain_interrupts
    def __init__(
        self,
        maze: Mazes | None = None,
        agent: AgentSource = "count",
        seed: int = 0,
        *,
        env: Envs | None = None,
        series: Any = None,
        column: Columns = None,
        policy: PolicySource = None,
        legend: Legend = None,
        callback: Callback | None = None,
        places: Sequence[Place] = (),
        planned_steps: int | Literal["usual"] | None = None,
        capacity: int | None = None,
        chosen_exam: Exam | None = None,
        **settings: Any,
    ) -> None:
        self._asked, self.conditions = split_options(settings)
        if not places:
            maze = "t" if maze is None and env is None and series is None else maze
            opened = open_places(
                maze, env, self.conditions, legend, series=series, column=column,
                walk_length=self._asked.walk_length, coding=coding_of(agent),
            )  # fmt: skip
            places = coded_alike(opened)
        self.seed, self.spec = whole_number(seed, "seed", 0), places[0].spec(self._asked)
        self.learning, self.steps, self.reward = True, 0, 0.0
        self._agent_rng = np.random.default_rng(Stream.AGENT.of(self.seed))
        self._world_rng = np.random.default_rng(Stream.WORLD.of(self.seed))
        planned = places[0].usual_steps if planned_steps == "usual" else planned_steps
        self._planned = None if planned is None else planned * len(places)
        self.steering = steering_for(policy, places[0], self.seed)
        self._keeping, self.footprints = (capacity, callback), Footprints()
        self._candidate = Candidate(agent, self.spec, places[0], self._agent_rng, self.seed)
        self._driver = driver_for(self._candidate)
        self._begin_exam(places, chosen_exam or choose_exam(self._asked, places, [self.agent]))
        self.enter(0)

    @property
    def agent(self) -> Any:
        return self._candidate.agent

    @property
    def label(self) -> str:
        return self._candidate.label

    @property
    def place(self) -> Place:
        """Where the agent is now."""
        return self.board.places[self._index]

    @property
    def state(self) -> int:
        """Where in it, as a state of the place's tables."""
        return self._walker.state

    @property
    def pose(self) -> Any:
        """The same as users know it: in a maze, (row, column, heading)."""
        return self.place.locate(self.state)

    @property
    def observation(self) -> tuple[int, ...]:
        return self._walker.observation

    @property
    def score(self) -> Score[float]:
        """The score now, across all the places."""
        return self.board.combined(self.scores)

    @property
    def scores(self) -> list[Score[float]]:
        """The score now in each place."""
        return self.board.scores

    @property
    def oracle(self) -> Score[float]:
        """The score of a perfect predictor. It holds NaN where nobody knows the truth."""
        return self.board.ceiling

    @property
    def curves(self) -> Curves:
        """All that has been measured so far."""
        self.board.audit()
        return self.journey.record.curves(ending=(self.steps, self.score, self.reward))

    def predictions(self) -> list[np.ndarray]:
        """The agent's answers in each place, with shape (questions, plans, sum(sensors)).

        A table's questions are its contexts. Where only the plans that were taken are asked, the
        shape is (answers, sum(sensors)).
        """
        each_plan = (len(self.spec.plans),) if self.board.exam.knows_truth else ()
        return [rows.reshape(-1, *each_plan, rows.shape[1]) for rows in self.board.answers()]

    def score_in(self, places: Sequence[Place], agent: AgentSource = None) -> Scoreboard:
        """The same exam in other places, or for another agent. The run stays as it is."""
        other = agent and self._new_candidate(agent)
        return Scoreboard(self.board.exam, places, self.seed, other or self._candidate)

    @plain_interrupts
    def advance(
        self,
        steps: int = 1,
        actions: str | Sequence[int] | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> None:
        """Take `steps` steps. `actions`, repeated as needed, overrule the agent's own choices.

        `progress` is called now and then with the number of steps since the run began.
        """
        stop = self.steps + whole_number(steps, "steps", 0)
        script = actions is not None and agents.Script(self.spec, actions=parse_actions(actions))
        flag(self.learning, "learning")
        self.journey.record.expect(steps)
        while self.steps < stop:
            to_mark = self.journey.record.every - self.steps % self.journey.record.every
            size = min(stop - self.steps, self._driver.block, self.board.reach(to_mark))
            marks = np.arange(to_mark, size + 1, self.journey.record.every)
            trail = self._move(size, script.propose(size) if script else None, marks)
            scores = self.board.scores_at(marks)
            self._note(trail, marks, scores)
            if progress:
                progress(self.steps)

    def enter(self, index: int, state: int | None = None) -> None:
        """Put the agent at the start of one of the places. It keeps what it knows."""
        places = self.board.places
        if whole_number(index, "index", 0) >= len(places):
            raise ValueError(f"this run has mazes 0 to {len(places) - 1}, not {index!r}")
        self._walker, self._index = places[index].walker(self._world_rng, state), index
        self.footprints.arrive(self.place, self.state)
        if self.steering:
            self.steering.begin_episode()
        with self._candidate.living():
            self._driver.begin_episode()

    def drop(self) -> None:
        """Put the agent down anywhere that an exam's walk could start."""
        states, chances = self.place.world.prior
        self.enter(self._index, int(self._world_rng.choice(states, p=chances)))

    def change(self, maze: MazeSource, label: str | None = None) -> None:
        """Swap the maze that the agent is in. It keeps its pose, and is told nothing."""
        old, new = self.place, self.place.changed_to(maze)
        try:
            walker = new.taking_over(old, self._walker, self._world_rng)
        except ValueError as error:
            raise ValueError(f"the change at step {self.steps:,} is refused: {error}") from None
        self._swap(new, label or new.name, changed_to=new)
        self._walker = walker
        self.footprints.arrive(new, self.state, from_changed=old)

    def move_to(self, maze: MazeSource, label: str | None = None) -> None:
        """Put the agent at the start of another maze, which it is scored in instead of this one."""
        old, new = self.place, self.place.changed_to(maze)
        self._swap(new, label or new.name)
        self.footprints.visits.pop(old, None)
        self.enter(self._index)

    def take_on(self, agent: AgentSource, label: str | None = None) -> None:
        """Go on from here with another agent."""
        candidate = self._new_candidate(agent)
        board = Scoreboard(self.board.exam, self.board.places, self.seed, candidate)
        self._go_on_with(board, label or candidate.label)
        self._candidate, self._driver = candidate, driver_for(candidate)
        self.journey.record.begin_agent(self.steps, self.score)
        self.footprints.visits.clear()
        self.enter(self._index, self.state)

    def sit(self, exam: str) -> None:
        """Go on with the other exam. Its scores are not comparable, so the curves begin anew."""
        places, asked = self.board.places, replace(self._asked, exam=exam)
        self._begin_exam(places, choose_exam(asked, places, [self.agent]))

    def mark(self, label: str) -> None:
        """Note that something happened at this step."""
        self._go_on_with(self.board, label)

    def _move(self, steps: int, actions: np.ndarray | None, marks: np.ndarray) -> Any:
        walker = self._walker
        with self.place.stepped_by(walker):
            if self.steering and actions is None:
                walker, actions = self.steering.go_ahead(self.place, walker, steps)
            with self._candidate.living():
                if not self.learning:
                    return self._driver.move_without_learning(walker, steps, actions)
                return self._driver.move(walker, steps, actions, self.board.watch(steps, marks))

    def _note(self, trail: "agents.trail.Trail", marks: np.ndarray, scores: list[Score]) -> None:
        trail.rewards[0] += self.reward
        totals, began = trail.rewards.cumsum(), self.steps
        self.steps, self.reward = began + trail.steps, float(totals[-1])
        self.footprints.add(self.place, trail)
        if len(marks):
            at_marks = totals[marks[0] - 1 :: self.journey.record.every]
            self.journey.add(self.board, marks + began, scores, at_marks)

    def _new_candidate(self, agent: AgentSource) -> Candidate:
        (rng,) = self._agent_rng.spawn(1)
        return Candidate(agent, self.spec, self.place, rng, self.seed)

    def _begin_exam(self, places: Sequence[Place], exam: Exam) -> None:
        board = Scoreboard(exam, places, self.seed, self._candidate)
        settings = self._asked.settled(exam.name, exam.every(self._planned, board.entries_asked))
        self.journey = Journey(board, settings, self.steps, self.reward, *self._keeping)
        self.board, self.settings = board, settings

    def _swap(self, place: Place, label: str, changed_to: Place | None = None) -> None:
        places = list(self.board.places)
        places[self._index] = place
        self._go_on_with(self.score_in(places), label, changed_to)

    def _go_on_with(self, board: Scoreboard, label: str, changed_to: Place | None = None) -> None:
        after = board.combined(board.scores)
        try:
            before = self.score
        except AgentError:  # An agent that cannot answer can still be replaced.
            before = UNKNOWN
        event = Event(self.steps, label, before, after, board.ceiling, changed_to)
        self.journey.events.append(event)
        self.board = board
