"""Draws the stages of the quiz."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pygame
from pygame import Rect

from ...._base import palette
from ...._base.text import counted
from ....mazes.drawing import View, draw_agent, draw_cells
from ....mazes.maze import EMPTY, WALL, Pose
from ....mazes.rules import GEOMETRY, JUMP
from ..toolkit.pen import Pen, columns, cut, rows
from ..toolkit.widgets import Button, Widgets
from .attempt import CONFIDENCES, NO_IDEA, PLAYER, Attempt, Result, answer_for
from .questions import QUESTIONS, VALUES

TEXT = tomllib.loads(Path(__file__).with_name("text.toml").read_text(encoding="utf-8"))
SECONDS_OF_A_STEP = 0.25
"""New readings fade in, so that a step shows even if they are the same as before."""

_ME = Pose(2, 1)
"""Where the player is drawn, in a grid of 4 x 3 cells that holds all that can be asked about."""


@dataclass(eq=False, repr=False)
class QuizView:
    """All that the screen shows."""

    stage: str = "preparing"
    seconds: float = 0.0
    """The time since the last step, or since the stage began."""
    name: str = ""
    attempt: Attempt = field(init=False)
    result: Result = field(init=False)
    replayed: int = 0
    is_playing: bool = True
    saved: Path | None = None
    fault: str = ""
    """Why the answers could not be saved."""


def draw_quiz_screen(ui: Widgets, surface: pygame.Surface, view: QuizView) -> None:
    """Draw one frame of the quiz on `surface`."""
    pen = ui.pen
    header, body, _, footer = ui.begin(surface)
    body.height = footer.top - pen.px(10) - body.top
    pen.text("Take the exam yourself", 22, bold=True, midleft=header.midleft)
    if view.stage != "preparing":
        quiz = view.attempt.quiz
        given = {"slip": quiz.place.conditions.slip, "noise": quiz.place.conditions.sensor_noise}
        harder = "".join(f", {key} {value:g}" for key, value in given.items() if value)
        pen.text(f"quiz {quiz.seed}{harder}", 15, palette.MUTED, midright=header.midright)
    left, right = columns(body, [0.45, 0.55], pen.px(10))
    middle = Rect(0, 0, pen.px(720), pen.px(180)).move_to(center=body.center)
    if view.stage in ("preparing", "scoring"):
        dots = "." * (1 + int(view.seconds * 3) % 3)
        pen.paragraph(TEXT["waiting"], pen.card(middle, f"{view.stage.title()} {dots}", ""), 17)
    elif view.stage == "name":
        _draw_welcome(ui, middle.inflate(0, pen.px(260)), view.name)
    elif view.stage == "results":
        _draw_replay(ui, left, view)
        _draw_scores(pen, right, view.result, len(view.attempt.explored))
    else:
        _draw_sensors(pen, left, view)
        (_draw_exploring if view.stage == "exploring" else _draw_walk)(ui, right, view.attempt)
    ui.button(cut(footer, footer.width - pen.px(110)), Button("leave", "Leave", "Esc"))
    footer.width -= pen.px(120)
    if view.saved:
        ui.status(footer, f"Your answers are saved in {view.saved}", palette.BLUE)
    elif view.stage == "results":
        ui.button(footer.move_to(width=pen.px(110)), Button("save again", "Save again"))
        ui.status(cut(footer, pen.px(120)), view.fault, palette.RED)
    ui.finish()


def _buttons(ui: Widgets, inside: Rect, buttons: list[Button], line: int = 0) -> None:
    """A row of large buttons, this many rows above the bottom of a card."""
    px = ui.pen.px
    row = inside.move_to(height=px(50), bottom=inside.bottom - line * px(60))
    for rect, button in zip(columns(row, [1] * len(buttons), px(10)), buttons, strict=True):
        ui.button(rect, button)


def _draw_welcome(ui: Widgets, rect: Rect, name: str) -> None:
    pen = ui.pen
    inside = pen.card(rect, "How it works", "")
    pen.paragraphs(TEXT["introduction"], inside, 17)
    box = inside.move_to(height=pen.px(50), bottom=inside.bottom - pen.px(60))
    pen.box(box, palette.BACKGROUND, palette.BLUE)
    shown, color = (f"{name}|", palette.INK) if name else ("Type your name", palette.MUTED)
    pen.text(shown, 19, color, center=box.center)
    _buttons(ui, inside, [Button("begin", "Begin", is_enabled=bool(name))])


def _draw_sensors(pen: Pen, rect: Rect, view: QuizView) -> None:
    attempt = view.attempt
    readings = attempt.observation
    inside = pen.card(rect, "What you sense", "The rest of the maze is hidden.")
    pen.sheet(inside, palette.LINE)
    tile = min(inside.width // 3, inside.height // 4) - pen.px(6)
    grid, cells = np.full((4, 3), EMPTY, np.int8), GEOMETRY.looks[0] + _ME[:2]
    grid[tuple(cells.T)] = readings
    picture = draw_cells(grid, window := View(0, 0, *grid.shape, tile))
    draw_agent(picture, window, _ME, sensors=False)
    picture.set_alpha(round(255 * min(0.2 + view.seconds / SECONDS_OF_A_STEP, 1)))
    corner = picture.get_rect(center=inside.center).topleft
    for name, reading, cell in zip(TEXT["sensors"], readings, cells.tolist(), strict=True):
        part = Rect(window.corner(*cell), (tile, tile))
        shown = pen.surface.blit(picture, part.move(corner), part)
        pygame.draw.rect(pen.surface, palette.MUTED, shown, 1)
        color = palette.PAPER if reading == WALL else palette.INK
        pen.text(f"{name}: {VALUES[reading]}", 14, color, midbottom=shown.move(0, -3).midbottom)
    if question := attempt.question:
        action = attempt.quiz.walk.actions[question.step]
        cell = GEOMETRY.looks[GEOMETRY.turns[0, action], question.sensor] + _ME[:2]
        cell += GEOMETRY.steps[0, action] * (readings[1] != WALL)
        asked = Rect(window.corner(*cell.tolist()), (tile, tile)).move(corner)
        pygame.draw.rect(pen.surface, palette.BLUE, asked, pen.px(3))
        pen.text("?", 48, palette.BLUE, bold=True, center=asked.center)


def _draw_exploring(ui: Widgets, rect: Rect, attempt: Attempt) -> None:
    inside = ui.pen.card(rect, "Explore", "", counted(len(attempt.explored), "step"))
    ui.pen.paragraphs(TEXT["exploring"], inside, 17)
    ui.pen.text(_last_step(attempt), 24, center=inside.center)
    labels = {"turn left": "← Turn left", "jump ahead": "↑ Jump", "turn right": "Turn right →"}
    _buttons(ui, inside, [Button(*each) for each in labels.items()], 2)
    _buttons(ui, inside, [Button("drop me", "Drop me", is_enabled=bool(attempt.explored))])


def _draw_walk(ui: Widgets, rect: Rect, attempt: Attempt) -> None:
    pen, quiz, step = ui.pen, attempt.quiz, attempt.step or 0
    answered = f"{len(attempt.answers)} of {QUESTIONS} answered"
    inside = pen.card(rect, "The walk", f"Step {step}", answered)
    pen.paragraphs([_last_step(attempt) or TEXT["dropped"], _recap(attempt, step - 1)], inside, 17)
    action, below = TEXT["next"][quiz.walk.actions[step]], cut(inside, top=pen.px(150))
    if not attempt.question:
        pen.paragraph(f"Next comes a {action}.", below, 24)
        _buttons(ui, inside, [Button("go on", "Go on (Space)")])
        return
    sensor = TEXT["sensors"][attempt.question.sensor]
    pen.paragraph(f"What will the {sensor} sensor read after this {action}?", below, 24)
    pen.paragraph(TEXT["advice"], below.move(0, pen.px(72)), 14, palette.MUTED)
    # The bottom row stays free, so that one click too many on "Go on" is no answer.
    _buttons(ui, inside, [Button(NO_IDEA.words, "No idea")], 1)
    for line, (confidence, sure) in enumerate(CONFIDENCES.items(), start=2):
        words = [answer_for(value, confidence).words for value in VALUES]
        _buttons(ui, inside, [Button(w, f"{w.capitalize()} ({sure:.0%})") for w in words], line)


def _last_step(attempt: Attempt) -> str:
    if not attempt.last:
        return ""
    action, (_, front, *_) = attempt.last
    return TEXT["blocked"] if (action, front) == (JUMP, WALL) else TEXT["done"][action]


def _recap(attempt: Attempt, step: int) -> str:
    """The question at this step, the player's answer and what happened; or nothing."""
    quiz = attempt.quiz
    if (number := quiz.number_at(step)) < 0:
        return ""
    sensor, answer = TEXT["sensors"][quiz.questions[number].sensor], attempt.answers[number]
    return (
        f"Question {number + 1}: after the {TEXT['next'][quiz.walk.actions[step]]}, the {sensor} "
        f"sensor read “{VALUES[quiz.outcomes[number]]}”. You said “{answer.words}”."
    )


def _draw_replay(ui: Widgets, rect: Rect, view: QuizView) -> None:
    pen, quiz, step = ui.pen, view.attempt.quiz, view.replayed
    progress = f"step {step} of {quiz.steps}"
    inside = pen.card(rect, "The maze, and your walk", "The walk so far is blue.", progress)
    area, grid = cut(inside, bottom=pen.px(125)), quiz.place.maze.grid
    state = int(quiz.walk.states[step])
    window = View.fitting(grid, area.size, (pen.px(16), pen.px(84)), quiz.place.locate(state))
    floor = np.full((*grid.shape, 3), 255, np.uint8)
    floor[tuple(quiz.place.locate_all(quiz.walk.states[: step + 1]).T[:2])] = 205, 232, 249
    doors_open = quiz.place.doors_open(state)
    picture = draw_cells(grid, window, window.crop(floor, 0), doors_open=doors_open)
    draw_agent(picture, window, quiz.place.locate(state))
    pen.picture(picture, center=area.center)
    pen.paragraph(_recap(view.attempt, step - 1), area.move_to(top=area.bottom + pen.px(14)), 16)
    play = Button("replay", "Pause" if view.is_playing else "Play")
    _buttons(ui, inside, [Button("step back", "← Back"), play, Button("step on", "Forward →")])


def _draw_scores(pen: Pen, rect: Rect, result: Result, explored: int) -> None:
    caption = f"The same questions, after the same {counted(explored, 'step')} of exploring."
    inside, ranking = pen.card(rect, "The scores", caption), result.scores.ranking
    table = cut(inside, top=pen.px(6), bottom=pen.px(230))
    axis = cut(table, left=pen.px(260), right=pen.px(16))
    least = min(0, *(np.fmin(entry.interval[0], entry.brier_skill) for entry in ranking))

    def x(skill: float) -> float:
        return float(np.interp(skill, [least, 1], [axis.left, axis.right]))

    for tick in (0, 0.5, 1):
        pygame.draw.line(pen.surface, palette.LINE, (x(tick), axis.top), (x(tick), axis.bottom))
        pen.text(f"{tick:g}", 13, palette.MUTED, midtop=(x(tick), axis.bottom))
    colors = palette.colors_for(entry.model for entry in ranking)
    colors |= {PLAYER: palette.RED, NO_IDEA.words: palette.MUTED}
    for row, entry in zip(rows(table, [1] * len(ranking), 0), ranking, strict=True):
        y, color = row.centery, colors[entry.model]
        ink = color if entry.model == PLAYER else palette.INK
        pen.text(entry.model, 17, ink, bold=True, bottomleft=(row.left, y + pen.px(2)))
        pen.text(TEXT["rivals"][entry.model], 13, palette.MUTED, topleft=(row.left, y + pen.px(2)))
        pen.text(f"{entry.brier_skill:z.2f}", 19, ink, midright=(axis.left - pen.px(22), y))
        pen.line(np.array([(x(end), y) for end in entry.interval]), color, 3)
        pen.dot((x(entry.brier_skill), y), color, 6)
    alike = TEXT["alike"].format(names=", ".join(result.alike)) if result.alike else ""
    below = inside.move_to(top=table.bottom + pen.px(36))
    pen.paragraphs([TEXT["skill"], TEXT["caution"], alike], below, 15, gap=10)
