"""What each button and key of `mazeworld play` does."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from PIL import Image

from ..._base.inputs import writing
from ...mazes.drawing import pixels
from ...mazes.maze import Maze
from ...mazes.rules import JUMP, LEFT, RIGHT
from ..our_agents import agents
from ..report import output
from ..runs.seeded_agent import label_of
from .live.session import MORE_MAZES
from .live.worker import Job, Notice, Worker, refusal_of
from .panels.display import SPEEDS, Display, next_of
from .panels.lessons import LESSONS
from .screen import draw_screen, short_name
from .toolkit.widgets import Choice, Command, Widgets

_TOOLS = {
    "wall": "Click or drag in the maze to add walls, or to remove them.",
    "reward": "Click or drag to add rewards, or to remove them. A right-click always does.",
    "door": "Click or drag to add doors, or to remove them. All open and shut together.",
    "start": "Click to move the start, and the agent with it. Click again to turn it.",
    "pan": "Drag to move around a large maze. You can also drag in its small picture.",
}
_EXAMS = {
    "table": "What follows each situation? Memory is of no use.",
    "walks": "What comes next on a walk? Memory helps.",
}


class Commands:
    """Files are saved in `folder`."""

    def __init__(self, worker: Worker, display: Display, folder: Path) -> None:
        self._worker, self._session = worker, worker.session
        self._display, self.folder = display, folder
        self.ui = Widgets(
            self._for_the_run() | self._for_the_lists() | self._for_looking(), LESSONS
        )

    def _for_the_run(self) -> dict[str, Command]:
        session, job = self._session, self._job

        def drive(action: int, hint: str, keys: str) -> Command:
            return Command(
                partial(self._by_hand, lambda: session.advance(1, action)), hint, keys, True
            )

        step = partial(self._by_hand, session.step_once)
        return {
            "explore": Command(self._toggle_exploring, "Let the agent act, or pause.", "p return"),
            "step": Command(step, "Let the agent take one step.", "n", True),
            "slower": Command(partial(self._change_speed, -1), "Slower. Key: −", "-"),
            "faster": Command(partial(self._change_speed, 1), "Faster. Key: +", "+ ="),
            "left": drive(LEFT, "Turn the agent left. Key: ←", "left"),
            "jump": drive(JUMP, "Make the agent jump one cell forward. Keys: ↑, Space", "up space"),
            "right": drive(RIGHT, "Turn the agent right. Key: →", "right"),
            "drop": Command(job(session.drop), "Put the agent down at a random place.", "d"),
            "learning": Command(job(session.toggle_learning), "Switch learning off or on.", "l"),
            "forget": Command(job(session.forget), "Make the agent forget everything.", "f"),
            "sweep": Command(
                job(self._toggle_sweep), "Watch the oracle try every action everywhere.", "o"
            ),
            "undo": Command(job(session.undo), "Take back the last click or drag.", "u"),
        }

    def _for_the_lists(self) -> dict[str, Command]:
        session, job = self._session, self._job

        def menu(name: str, choices: Callable[[], list[Choice]], hint: str) -> dict[str, Command]:
            return {name: Command(lambda: self.ui.open_menu(name, choices()), hint)}

        def other_exam() -> str | None:
            return session.choose_exam(next(n for n in _EXAMS if n != session.run.settings.exam))

        by_key = {
            "m": job(lambda: session.choose_maze(session.maze_index + 1)),
            "M": job(lambda: session.choose_maze(session.maze_index - 1)),
            "a": job(lambda: session.choose_agent(session.agent_index + 1)),
            "A": job(lambda: session.choose_agent(session.agent_index - 1)),
            "e": job(other_exam),
            **{key: choice.do for key, choice in zip("wsc", self._saves(), strict=True)},
        }
        return {
            **menu("agents", self._agents, "Choose another agent, which starts anew. Key: A"),
            **menu("mazes", self._mazes, "Choose a maze, or drop a file on the window. Key: M"),
            **menu("exams", self._exams, "Choose how the agent is tested. Key: E"),
            **menu("saves", self._saves, "Save the maze, a screenshot or the curves."),
            **{f"key {key}": Command(do, keys=key) for key, do in by_key.items()},
        }

    def _for_looking(self) -> dict[str, Command]:
        display, worker = self._display, self._worker

        def nudge(direction: int, key: str) -> Command:
            return Command(
                lambda: display.nudge_dot(worker.scene.timeline, direction), "", key, True
            )

        tools = {
            name: Command(partial(setattr, display, "tool", name), f"{hint} Key: {key}", str(key))
            for key, (name, hint) in enumerate(_TOOLS.items(), start=1)
        }
        zoom, fit = display.camera.zoom, "Fit the red curve to {} steps. Key: {}"
        return tools | {
            "zoom in": Command(partial(zoom, 1.5), "Zoom in, or scroll. Key: Z", "z", True),
            "zoom out": Command(partial(zoom, 1 / 1.5), "Zoom out, or scroll. Key: X", "x", True),
            "view": Command(
                self._reframe, "Show the whole maze, or go back to the usual view.", "v"
            ),
            "overlay": Command(
                display.toggle_overlay, "Show or hide the colours in the maze.", "k"
            ),
            "narrower": Command(partial(display.change_window, -1), fit.format("fewer", "["), "["),
            "wider": Command(partial(display.change_window, 1), fit.format("more", "]"), "]"),
            "earlier": nudge(-1, ","),
            "later": nudge(1, "."),
            "now": Command(
                partial(setattr, display, "dot", None),
                "Let the dot follow the run. Key: End",
                "end",
            ),
        }

    def _job(self, job: Job) -> Callable[[], None]:
        return partial(self._worker.send, job)

    def _agents(self) -> list[Choice]:
        session, choices = self._session, []
        for index, source in enumerate(session.agents):
            entry = agents.catalog.BUILT_IN.get(label_of(source).partition(":")[0])
            choose = self._job(partial(session.choose_agent, index))
            note, label = entry.description if entry else "Yours.", short_name(label_of(source))
            choices.append(Choice(label, note, choose, index == session.agent_index))
        return choices

    def _mazes(self) -> list[Choice]:
        session, choices = self._session, []
        for index, source in enumerate(list(session.mazes)):
            name = short_name(source.name if isinstance(source, Maze) else str(source))
            choose = self._job(partial(session.choose_maze, index))
            choices.append(
                Choice(name, MORE_MAZES.get(name, "Yours."), choose, index == session.maze_index)
            )
        return choices

    def _exams(self) -> list[Choice]:
        now = self._worker.scene.settings.exam
        return [
            Choice(name, note, self._job(partial(self._session.choose_exam, name)), name == now)
            for name, note in _EXAMS.items()
        ]

    def _saves(self) -> list[Choice]:
        saves = [
            ("The maze", "as text. Key: W", "maze.txt", self._write_maze),
            ("A screenshot", "as PNG. Key: S", "screenshot.png", self._shoot),
            ("The curves", "as CSV. Key: C", "curves.csv", self._write_curves),
        ]
        return [
            Choice(label, note, partial(self._save, name, write))
            for label, note, name, write in saves
        ]

    def _by_hand(self, job: Job) -> None:
        self._worker.exploring = False
        self._worker.send(job)

    def _toggle_exploring(self) -> None:
        self._worker.exploring = not self._worker.exploring

    def _toggle_sweep(self) -> None:
        self._session.toggle_sweep()
        if self._session.sweep:
            self._worker.exploring = True

    def _change_speed(self, direction: int) -> None:
        self._worker.speed = next_of(SPEEDS, self._worker.speed, direction)

    def _reframe(self) -> None:
        camera = self._display.camera
        if not camera.is_automatic:
            camera.reset()
        elif not camera.shows_all:
            camera.show_all()

    def _save(self, name: str, write: Callable[[Path], None]) -> None:
        stem, suffix = name.split(".")
        paths = (self.folder / f"{stem}-{number}.{suffix}" for number in count(1))
        try:
            write(path := next(path for path in paths if not path.exists()))
            self._worker.notice = Notice(f"Saved {path}.")
        except (ValueError, OSError) as error:
            self._worker.notice = Notice(f"Could not save {refusal_of(error)}", is_refusal=True)

    def _write_maze(self, path: Path) -> None:
        self._worker.scene.maze.save(path)

    def _shoot(self, path: Path) -> None:
        picture = self.ui.pen.surface.copy()  # A list may be open on the last one drawn.
        draw_screen(self.ui, picture, self._worker, self._display, None)
        with writing(path) as scratch:
            Image.fromarray(pixels(picture)).save(scratch)

    def _write_curves(self, path: Path) -> None:
        record = self._worker.scene.timeline.record
        output.write_csv(path, record.curves(half_window=self._display.half_window).columns())
