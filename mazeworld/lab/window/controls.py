"""Turns keys and mouse events into changes of a session."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pygame
from PIL import Image

from ..._base.atomic import writing
from ...mazes.drawing import pixels
from ...mazes.maze import EMPTY, REWARD, WALL
from ...mazes.rules import JUMP, LEFT, RIGHT
from ..engine.agent_sources import AgentError
from ..report import output
from .chart import Chart
from .editing import Cell
from .screen import Screen
from .session import Session


class Binding(NamedTuple):
    shown: str
    meaning: str
    actions: dict[str, Callable[[], object]]
    """By pygame's name for the key, or by the character that it types."""
    repeats: bool = False


class Player:
    """A session with its screen and its controls: all that a window loop needs."""

    title = "mazeworld"

    def __init__(self, session: Session) -> None:
        self.session = session
        self._bindings = self._bind(session)
        self.screen = Screen(session, [binding[:2] for binding in self._bindings])
        self._held_key: int | None = None
        self._stroke: tuple[Cell, int] | None = None
        self._scrubbed: Chart | None = None

    def tick(self, seconds: float) -> None:
        self.session.tick(seconds)

    def draw(self, surface: pygame.Surface) -> None:
        self.screen.draw(surface)

    def handle(self, event: pygame.Event) -> None:
        """Whatever cannot be done is said on screen."""
        try:
            if event.type == pygame.KEYDOWN:
                self._press(event)
            elif event.type == pygame.KEYUP:
                self._held_key = None
            elif event.type == pygame.MOUSEBUTTONDOWN:
                self._click(event)
            elif event.type == pygame.MOUSEMOTION:
                self._drag(event.pos)
            elif event.type == pygame.MOUSEBUTTONUP:
                self._let_go()
        except AgentError:
            raise
        except ValueError as error:
            self.session.say(str(error), refusal=True)
        except OSError as error:
            self.session.say(f"Could not save {error.filename}: {error.strerror}.", refusal=True)

    def _bind(self, session: Session) -> list[Binding]:
        def both(keys: str, change: Callable[[int], None]) -> dict[str, Callable[[], object]]:
            less, *more = keys.split()
            return {less: lambda: change(-1)} | {key: lambda: change(1) for key in more}

        turns = {"left": lambda: session.drive(LEFT), "right": lambda: session.drive(RIGHT)}
        return [
            Binding("← →", "turn", dict(turns), True),
            Binding(
                "↑ Space", "jump", dict.fromkeys(("up", "space"), lambda: session.drive(JUMP)), True
            ),
            Binding(
                "P", "explore, pause", dict.fromkeys(("p", "return"), session.toggle_exploring)
            ),
            Binding("N", "one step", {"n": session.step_once}, True),
            Binding("− +", "speed", both("- + =", session.change_speed)),
            Binding("L", "learning", {"l": session.toggle_learning}),
            Binding("F", "forget", {"f": session.forget}),
            Binding("M", "maze", both("M m", session.next_maze)),
            Binding("A", "agent", both("A a", session.next_agent)),
            Binding("O", "oracle sweep", {"o": session.toggle_sweep}),
            Binding("K", "overlay", {"k": session.toggle_knowledge}),
            Binding("[ ]", "polynomial window", both("[ ]", session.change_window)),
            Binding(", .", "move the dot", both(", .", session.nudge_dot), True),
            Binding("End", "dot to now", {"end": lambda: session.move_dot(None)}),
            Binding("Click", "wall", {}),
            Binding("Right-click", "reward", {}),
            Binding("Shift-click", "start", {}),
            Binding("U", "undo", {"u": session.undo}),
            Binding("W", "save maze", {"w": lambda: self._save("maze.txt", session.maze.save)}),
            Binding("S", "screenshot", {"s": lambda: self._save("screenshot.png", self._shoot)}),
            Binding(
                "C", "save curves", {"c": lambda: self._save("curves.csv", self._write_curves)}
            ),
            Binding("Esc", "quit", {}),
        ]

    def _press(self, event: pygame.Event) -> None:
        is_repeat, self._held_key = event.key == self._held_key, event.key
        name = pygame.key.name(event.key)
        shifted = name.upper() if event.mod & pygame.KMOD_SHIFT else name
        typed = event.unicode if not event.unicode.isalpha() else ""
        for candidate in (typed, shifted, name):
            for binding in self._bindings:
                if candidate in binding.actions:
                    if binding.repeats or not is_repeat:
                        self._let_go()
                        binding.actions[candidate]()
                    return

    def _click(self, event: pygame.Event) -> None:
        if event.button > pygame.BUTTON_RIGHT:
            return
        self._scrubbed = self.screen.chart_at(event.pos)
        if cell := self.screen.cell_at(event.pos):
            if event.button == pygame.BUTTON_MIDDLE or pygame.key.get_mods() & pygame.KMOD_SHIFT:
                self.session.set_start(cell)
                return
            content = WALL if event.button == pygame.BUTTON_LEFT else REWARD
            self._stroke = cell, EMPTY if self.session.maze.grid[cell] == content else content
            self.screen.holds_view = True
            self.session.set_cells([cell], self._stroke[1])
        self._drag(event.pos)

    def _drag(self, point: tuple[int, int]) -> None:
        if self._scrubbed:
            self.session.move_dot(self._scrubbed.x_at(point[0]))
        elif self._stroke and (cell := self.screen.cell_at(point)) and cell != self._stroke[0]:
            (last, content), self._stroke = self._stroke, (cell, self._stroke[1])
            # A quick mouse skips cells, so the stroke is drawn from the last one.
            path = np.linspace(last, cell, np.abs(np.subtract(cell, last)).max() + 1)[1:]
            self.session.set_cells(map(tuple, path.round().astype(int).tolist()), content)

    def _let_go(self) -> None:
        self._stroke = self._scrubbed = None
        self.screen.holds_view = False

    def _save(self, name: str, write: Callable[[Path], None]) -> None:
        stem, suffix = name.split(".")
        paths = (self.session.folder / f"{stem}-{number}.{suffix}" for number in count(1))
        path = next(path for path in paths if not path.exists())
        write(path)
        self.session.say(f"Saved {path}.")

    def _shoot(self, path: Path) -> None:
        with writing(path) as scratch:
            Image.fromarray(pixels(self.screen.pen.surface)).save(scratch)

    def _write_curves(self, path: Path) -> None:
        output.write_csv(path, self.session.curves().columns())
