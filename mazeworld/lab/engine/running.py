"""One agent living in its mazes, measured as it goes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from measures import Score
from measures.checks import whole_number

from ..._base.checks import flag
from ...mazes.formats import Legend
from ...mazes.rules import ACTION_LETTERS
from ..our_agents import agents
from ..report.output import Progress
from .agent_sources import AgentError, AgentSource, build_agent, label_of
from .answers import describe_row
from .arenas import Arena, Envs, Mazes, open_arenas
from .curves import Curves, FullRecord, Recorder
from .drivers import StepDriver, driver_for
from .scoreboard import Scoreboard
from .settings import Settings

# Generous enough for an agent that predicts in float32, in batches of different sizes.
_UNNAMED_CHANGE = 1e-3


class Run:
    """Advances by one step or by a million, with the same numbers either way.

    The agent starts in the first maze and is scored on all of them. `settings` are the fields of
    `Settings`. Set `learning` to switch learning off and on.
    """

    def __init__(
        self,
        maze: Mazes | None = None,
        agent: AgentSource = "count",
        seed: int = 0,
        *,
        env: Envs | None = None,
        legend: Legend = None,
        **settings: Any,
    ) -> None:
        chosen = Settings(**settings)
        arenas = open_arenas("t" if maze is None and env is None else maze, env, chosen, legend)
        self._start(arenas, agent, seed, chosen, FullRecord())

    @classmethod
    def in_arenas(
        cls,
        arenas: Sequence[Arena],
        agent: AgentSource,
        seed: int,
        settings: Settings,
        recorder: Recorder | None = None,
    ) -> "Run":
        """A run in arenas that are open already."""
        run = cls.__new__(cls)
        run._start(arenas, agent, seed, settings, recorder or FullRecord())
        return run

    def _start(
        self,
        arenas: Sequence[Arena],
        agent: AgentSource,
        seed: int,
        settings: Settings,
        recorder: Recorder,
    ) -> None:
        self.seed, self.spec = whole_number(seed, "seed", 0), arenas[0].spec
        self._agent_rng, self._world_rng = np.random.default_rng(self.seed).spawn(2)
        self.take_on(agent)
        self.learning = True
        self.steps, self.reward = 0, 0.0
        self._recorder, self.settings = recorder, settings
        self.score_in(arenas)
        entries = len(self._board.contexts) * len(self.spec.plans)
        self.settings = settings.settled(asked=0 if self.driver.names_changes else entries)
        self.enter(0)
        recorder.expect(1)
        recorder.record(np.zeros(1, np.int64), self.score, np.zeros(1), np.empty((0, 5), np.int64))

    @property
    def score(self) -> Score[float]:
        """The score now, across all the mazes."""
        return self.board.score

    @property
    def oracle(self) -> Score[float]:
        """The score of a perfect predictor."""
        return self._board.ceiling

    @property
    def scores(self) -> list[Score[float]]:
        """The score now in each maze."""
        return [tracker.score for tracker in self.board.trackers]

    @property
    def state(self) -> int:
        """Where the agent is, as a state of its world's tables."""
        return self._walker.state

    @property
    def curves(self) -> Curves:
        """All that has been measured so far."""
        self.check_named_changes()
        settings = self.settings
        assert isinstance(self._recorder, FullRecord) and settings.every and settings.half_window
        last = self.steps, self.score, self.reward
        return self._recorder.curves(settings.every, settings.half_window, settings.degree, last)

    def visit_each(
        self, steps: int, actions: Sequence[int] | None = None, progress: Progress | None = None
    ) -> None:
        """Take `steps` steps in each maze in turn, beginning in the first."""
        mazes, began = len(self._board.arenas), self.steps
        total = whole_number(steps, "steps", 0) * mazes
        self._recorder.expect(total // (self.settings.every or 1))
        report = (lambda step: progress(step - began, total)) if progress else None
        for index in range(mazes):
            if self.arena is not self._board.arenas[index]:
                self.enter(index)
            self.advance(steps, actions, report)

    def enter(self, index: int, state: int | None = None) -> None:
        """Put the agent at the start of one of the mazes. It keeps what it knows."""
        arenas = self._board.arenas
        if whole_number(index, "index", 0) >= len(arenas):
            raise ValueError(f"this run has mazes 0 to {len(arenas) - 1}, not {index!r}")
        self.arena: Arena = arenas[index]
        self._walker = self.arena.walker(self._world_rng, state)
        self.driver.begin_episode()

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
        script = (
            None if actions is None else agents.Script(self.spec, actions=parse_actions(actions))
        )
        every, driver = self.settings.every or 1, self.driver
        learning = flag(self.learning, "learning")
        self._recorder.expect(stop // every - self.steps // every)
        while self.steps < stop:
            to_mark = every - self.steps % every
            size = min(stop - self.steps, driver.block if driver.names_changes else to_mark)
            marks = np.arange(to_mark, size + 1, every)
            forced = script.propose(size) if script else None
            trail, rewards, changes = driver.advance(self._walker, size, forced, learning, marks)
            if driver.names_changes:
                score: Score = self._board.follow(changes, marks)
            else:
                self._stale |= learning
                # With no mark, none of the score is recorded, so the agent need not be asked.
                score = self.score if len(marks) else self._board.ceiling
            rewards[0] += self.reward
            totals = rewards.cumsum()
            self._recorder.record(marks + self.steps, score, totals[to_mark - 1 :: every], trail)
            self.steps, self.reward = self.steps + size, float(totals[-1])
            if progress:
                progress(self.steps)

    def predictions(self) -> list[np.ndarray]:
        """The agent's table for each maze, with shape (contexts, plans, sum(sensors))."""
        return list(self._board.tables(self.driver))

    def take_on(self, agent: AgentSource) -> None:
        """Go on with another agent. `score_in` must follow."""
        self.agent, self.label = build_agent(agent, self.spec, self._agent_rng), label_of(agent)
        self.driver = driver_for(self.agent, self.label, self.spec)

    def score_in(self, arenas: Sequence[Arena]) -> None:
        """Be scored in these arenas from now on."""
        self._board = Scoreboard(arenas, self.settings.log)
        self.driver.watch(self._board.contexts)
        self._stale = True
        self._catch_up()

    @property
    def board(self) -> Scoreboard:
        """The scores in each arena, up to date."""
        self._catch_up()
        return self._board

    def _catch_up(self) -> None:
        if self._stale:
            self._board.ask(self.driver)
            self._stale = False

    def check_named_changes(self) -> None:
        """An agent that leaves rows out of `changed()` would get a wrong score in silence."""
        if not (isinstance(self.driver, StepDriver) and self.driver.names_changes):
            return
        followed = [tracker.matches() for tracker in self._board.trackers]
        self._board.ask(self.driver)
        for arena, tracker, old in zip(
            self._board.arenas, self._board.trackers, followed, strict=True
        ):
            for context, plan in np.argwhere(abs(tracker.matches() - old) > _UNNAMED_CHANGE)[:1]:
                row = self.spec.context_of(int(arena.truth.codes[context])), self.spec.plans[plan]
                raise AgentError(
                    f"agent {self.label}'s prediction for {describe_row(*row)} changed, but its "
                    "changed() did not name it; name every row, or remove changed()"
                )


def parse_actions(actions: str | Sequence[int]) -> list[int]:
    """A script as numbers. In text, an action is L, R or J, or a digit; the rest is spacing."""
    if not isinstance(actions, str):
        return np.ravel(actions).tolist()
    numbers = {letter: n for n, letter in enumerate(ACTION_LETTERS)} | {
        f"{n}": n for n in range(10)
    }
    for place, symbol in enumerate(actions, start=1):
        if symbol.upper() not in numbers and not symbol.isspace() and symbol != ",":
            raise ValueError(
                f"unknown action {symbol!r} at place {place} of the script; "
                "use L (left), R (right), J (jump), or digits"
            )
    return [numbers[symbol] for symbol in actions.upper() if symbol in numbers]
