"""Runs a session on its own thread, so that a slow agent or exam never delays a frame."""

import math
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...user_code import AgentError
from .session import Session

_SECONDS_PER_BATCH = 0.002
_LONGEST_CATCH_UP = 0.25
_LARGEST_BATCH = 100_000
Job = Callable[[], str | None]
"""Changes the session, and may return a message for the user."""

_SECONDS_BETWEEN_SCENES = 1 / 70
_STEPPING_PER_SCENE_COST = 2
"""Stepping gets at least this many times the time that making scenes does."""
_SECONDS_BETWEEN_CHECKS = 3.0
_SECONDS_BEFORE_EXAMINING = 0.2
_IDLE_WAIT_SECONDS = 0.004
_LONGEST_SWEEP, _SHORTEST_SWEEP = 30, 2
_SWITCH_INTERVAL = 0.0005


class Pacer:
    """Keeps a run at the chosen speed, in batches that are short enough to interrupt."""

    def __init__(self) -> None:
        self._steps_due, self._batch = 0.0, 1
        self.pace = 0.0
        """The steps a second that were really taken in the last second."""
        self._steps, self._seconds = 0, 0.0

    @property
    def is_behind(self) -> bool:
        """Whether a step is due."""
        return self._steps_due >= 1

    def keep_up(self, advance: Callable[[int], None], speed: float, seconds: float) -> int:
        """Take one batch of the steps that are due.

        Args:
            advance: Takes a given number of steps.
            speed: The wanted steps a second.
            seconds: The time since the last call.

        Returns:
            How many steps were taken.
        """
        self._steps_due = min(
            speed * _LONGEST_CATCH_UP + 1, self._steps_due + speed * max(seconds, 1e-9)
        )
        self._seconds += seconds
        if self._seconds >= 1:
            self.pace, self._steps, self._seconds = self._steps / self._seconds, 0, 0.0
        if not self.is_behind:
            return 0
        steps, began = int(min(self._steps_due, self._batch)), time.perf_counter()
        advance(steps)
        self._steps_due -= steps
        self._steps += steps
        fitting = steps * _SECONDS_PER_BATCH / max(time.perf_counter() - began, 1e-6)
        self._batch = max(int(min(fitting, 2 * self._batch, _LARGEST_BATCH)), 1)
        return steps


class Worker:
    """Advances a session, does jobs on it, and publishes its scenes.

    Other threads may `send` jobs, set `exploring`, `is_held` and `speed`, and read the rest.
    Outside `running`, a job is done at once, and time passes only by calls of `turn`.

    Args:
        session: The run.
        speed: Steps a second. It may be infinite.
        say: Shows a message to the user, and is told whether it is an error.

    Attributes:
        exploring: Whether the agent acts by itself.
        is_held: Whether steps wait, because the user is in the middle of an edit.
        scene: The latest snapshot.
        crash: An unexpected error that ended the thread.
    """

    def __init__(self, session: Session, speed: float, say: Callable[[str, bool], None]) -> None:
        if not speed > 0:
            raise ValueError(f"speed must be above 0 steps a second, not {speed}")
        self.session, self.speed, self._say = session, speed, say
        self.exploring, self.is_held = True, False
        self.scene, self.pacer = session.scene(), Pacer()
        self.fault = ""
        """The agent's last error. The next job or step clears it."""
        self.crash: BaseException | None = None
        self._jobs: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._may_go_on = threading.Event()
        self._may_go_on.set()
        self._busy_since: float | None = None
        self._is_shown, self._next_scene = True, 0.0
        self._unchecked = self._idle = 0.0

    @property
    def seconds_busy(self) -> float:
        """How long the current job or batch of steps has taken so far."""
        began = self._busy_since
        return 0.0 if began is None else time.perf_counter() - began

    @property
    def has_jobs(self) -> bool:
        """Whether any jobs are waiting."""
        return not self._jobs.empty()

    def send(self, job: Job) -> None:
        """Queue a job for the thread, or do it now if there is no thread."""
        if self._thread:
            self._jobs.put(job)
        else:
            self._do(job)

    def turn(self, seconds: float) -> None:
        """Do one batch of the work that is due after this many seconds."""
        goes_on = self.exploring and not self.is_held
        self._idle = 0.0 if goes_on else self._idle + seconds
        if goes_on:
            if not self._attempt(lambda: self._explore(seconds)):
                self.exploring = False
        elif self._idle > _SECONDS_BEFORE_EXAMINING and self._has_an_old_score():
            self._attempt(self.session.examine)
            self.show()
        if not self._is_shown and (not self._thread or time.perf_counter() >= self._next_scene):
            self.show()

    def show(self) -> None:
        """Publish a new scene."""
        began = time.perf_counter()
        try:
            self.scene = self.session.scene(asks=not self.fault)
        except AgentError as error:
            self._stop_for(error)
            self.scene = self.session.scene(asks=False)
        cost = time.perf_counter() - began
        self._next_scene = began + max(
            _SECONDS_BETWEEN_SCENES, (1 + _STEPPING_PER_SCENE_COST) * cost
        )
        self._is_shown = True

    @contextmanager
    def running(self) -> Iterator[None]:
        """A context in which the worker's thread runs."""
        # A short switch interval keeps an agent in plain Python from blocking the drawing.
        usual_interval = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        self._thread = threading.Thread(target=self._work, name="mazeworld run", daemon=True)
        self._thread.start()
        try:
            yield
        finally:
            self.exploring = False
            self._jobs.put(None)
            self._thread.join(1)  # An agent that hangs must not keep the window open.
            self._thread = None
            sys.setswitchinterval(usual_interval)

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """A context in which no new work starts, so that drawing need not share the GIL."""
        self._may_go_on.clear()
        try:
            yield
        finally:
            self._may_go_on.set()

    def _work(self) -> None:
        last = time.perf_counter()
        try:
            while True:
                is_exploring = self.exploring and not self.is_held and not self.session.sweep
                may_wait = not (is_exploring and self.pacer.is_behind)
                try:
                    if (job := self._jobs.get(may_wait, _IDLE_WAIT_SECONDS)) is None:
                        return
                except queue.Empty:
                    job = None
                self._may_go_on.wait()
                self._busy_since = now = time.perf_counter()
                if job:
                    self._do(job)
                else:
                    self.turn(now - last)
                    last = now
                self._busy_since = None
        except BaseException as error:
            self.crash = error

    def _do(self, job: Job) -> None:
        self.fault, self._idle = "", 0.0
        self._say("", False)  # The last message was about an earlier job.
        self._attempt(job)
        self.show()

    def _attempt(self, job: Job) -> bool:
        try:
            if text := job():
                self._say(text, False)
            return True
        except AgentError as error:
            self._stop_for(error)
            self.session.begin_walk()  # The agent may have moved before it failed.
        except (ValueError, OSError) as error:
            self._say(error_message(error), True)
        return False

    def _stop_for(self, error: AgentError) -> None:
        self.exploring, self.fault, self._is_shown = False, str(error), False

    def _explore(self, seconds: float) -> str | None:
        session, self.fault = self.session, ""
        if sweep := session.sweep:
            self._is_shown = False
            slowest, fastest = sweep.frames / _LONGEST_SWEEP, sweep.frames / _SHORTEST_SWEEP
            return session.play_sweep(seconds * min(max(self.speed / 2, slowest), fastest))
        if self.pacer.keep_up(session.advance, self.speed, seconds):
            self._is_shown = False
        self._unchecked += seconds
        if self._unchecked > _SECONDS_BETWEEN_CHECKS:
            self._unchecked = 0.0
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


def error_message(error: Exception) -> str:
    """An error as one sentence for the status line."""
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)
