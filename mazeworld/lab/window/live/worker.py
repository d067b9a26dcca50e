"""Runs a session on a thread of its own, so that a slow agent or exam never holds up a frame."""

import math
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ...user_code import AgentError
from .pacing import Pacer
from .session import Session

Job = Callable[[], str | None]
"""Does something to the session, and may have something to say."""

_SECONDS_BETWEEN_SCENES = 1 / 70
_WORK_FOR_A_SCENE = 2
"""Stepping gets at least this many times the time that making scenes does."""
_SECONDS_BETWEEN_AUDITS = 3.0
_SECONDS_BEFORE_EXAMINING = 0.2
_SECONDS_OF_A_NAP = 0.004
_LONGEST_SWEEP, _SHORTEST_SWEEP = 30, 2
_SECONDS_OF_A_THREADS_TURN = 0.0005


class Notice(NamedTuple):
    text: str
    is_refusal: bool = False


class Worker:
    """Other threads set `exploring`, `is_held` and `speed`, `send` jobs, and read the rest.

    Until it is `running`, a job is done at once, and time passes only by `turn`.
    """

    def __init__(self, session: Session, speed: float = 30) -> None:
        if not speed > 0:
            raise ValueError(f"speed must be above 0 steps a second, not {speed}")
        self.session, self.speed = session, speed
        self.exploring, self.is_held = True, False
        self.scene, self.pacer = session.scene(), Pacer()
        self.notice: Notice | None = None
        self.fault = ""
        """What the agent did wrong. It stands until the agent next does something right."""
        self.crash: BaseException | None = None
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._may_go_on = threading.Event()
        self._may_go_on.set()
        self._turn_began: float | None = None
        self._is_shown, self._next_scene = True, 0.0
        self._unaudited = self._idle = 0.0

    @property
    def seconds_busy(self) -> float:
        """How long it has been at one piece of work."""
        began = self._turn_began
        return 0.0 if began is None else time.perf_counter() - began

    @property
    def has_jobs(self) -> bool:
        return not self._jobs.empty()

    def send(self, job: Job) -> None:
        if self._thread:
            self._jobs.put(job)
        else:
            self._do(job)

    def turn(self, seconds: float) -> None:
        """Let this much time pass, as far as one short piece of work allows."""
        goes_on = self.exploring and not self.is_held
        self._idle = 0.0 if goes_on else self._idle + seconds
        if goes_on:
            if not self._attempt(lambda: self._explore(seconds)):
                self.exploring = False
        elif self._idle > _SECONDS_BEFORE_EXAMINING and self._has_an_old_score():
            self._do(self.session.examine)
        if not self._is_shown and (not self._thread or time.perf_counter() >= self._next_scene):
            self.show()

    def show(self) -> None:
        """Make a new scene."""
        began = time.perf_counter()
        try:
            self.scene = self.session.scene(asks=not self.fault)
        except AgentError as error:
            self._stop_for(error)
            self.scene = self.session.scene(asks=False)
        cost = time.perf_counter() - began
        self._next_scene = began + max(_SECONDS_BETWEEN_SCENES, (1 + _WORK_FOR_A_SCENE) * cost)
        self._is_shown = True

    @contextmanager
    def running(self) -> Iterator[None]:
        # An agent in plain Python lets go of the interpreter only when its turn is up.
        usual_turn = sys.getswitchinterval()
        sys.setswitchinterval(_SECONDS_OF_A_THREADS_TURN)
        self._thread = threading.Thread(target=self._work, name="mazeworld run", daemon=True)
        self._thread.start()
        try:
            yield
        finally:
            self.exploring = False
            self._jobs.put(None)
            self._thread.join(1)  # An agent that hangs must not keep the window open.
            self._thread = None
            sys.setswitchinterval(usual_turn)

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """No new piece of work begins inside this block, so drawing has the interpreter."""
        self._may_go_on.clear()
        try:
            yield
        finally:
            self._may_go_on.set()

    def _work(self) -> None:
        last = time.perf_counter()
        try:
            while job := self._next_job():
                self._may_go_on.wait()
                self._turn_began = now = time.perf_counter()
                if job is _nothing:
                    self.turn(now - last)
                    last = now
                else:
                    self._do(job)
                self._turn_began = None
        except BaseException as error:
            self.crash = error

    def _next_job(self) -> Job | None:
        hurries = self.exploring and not self.is_held and not self.session.sweep
        with suppress(queue.Empty):
            return self._jobs.get(not (hurries and self.pacer.is_behind), _SECONDS_OF_A_NAP)
        return _nothing

    def _do(self, job: Job) -> None:
        self.fault, self._idle = "", 0.0
        self._attempt(job)
        self.show()

    def _attempt(self, job: Job) -> bool:
        try:
            if text := job():
                self.notice = Notice(text)
            return True
        except AgentError as error:
            self._stop_for(error)
            self.session.begin_walk()  # It may have moved unseen.
        except (ValueError, OSError) as error:
            self.notice = Notice(refusal_of(error), is_refusal=True)
        return False

    def _stop_for(self, error: AgentError) -> None:
        self.exploring, self.fault, self._is_shown = False, str(error), False

    def _explore(self, seconds: float) -> str | None:
        session, self.fault = self.session, ""
        if sweep := session.sweep:
            self._is_shown = False
            slowest, fastest = sweep.beats / _LONGEST_SWEEP, sweep.beats / _SHORTEST_SWEEP
            return session.play_sweep(seconds * min(max(self.speed / 2, slowest), fastest))
        if self.pacer.keep_up(session.advance, self.speed, seconds):
            self._is_shown = False
        self._unaudited += seconds
        if self._unaudited > _SECONDS_BETWEEN_AUDITS:
            self._unaudited = 0.0
            session.run.scorer.verify()
        return None

    def _has_an_old_score(self) -> bool:
        timeline = self.scene.timeline
        return timeline.measured_at < timeline.now and not self.fault and not self.is_held

    @property
    def real_speed(self) -> float | None:
        """The steps a second, if they fall short of the chosen speed."""
        pace = self.pacer.pace
        is_short = math.isinf(self.speed) or 0 < pace < 0.8 * self.speed - 1
        return pace if self.exploring and is_short and not self.scene.trial else None


def refusal_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)


def _nothing() -> None:
    pass
