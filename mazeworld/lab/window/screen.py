"""Lays out the window and draws a scene in it."""

import math
from pathlib import Path

import pygame
from pygame import Rect

from ..._base import palette
from ..report.tables import number
from .live.scene import Scene
from .live.worker import Notice, Worker
from .panels.curve_panels import draw_curves
from .panels.display import Display
from .panels.forecast_panel import draw_forecast
from .panels.maze_panel import draw_map, draw_maze
from .toolkit.pen import columns, cut, rows
from .toolkit.widgets import Button, Widgets

_SECONDS_BEFORE_SAYING_BUSY = 0.7


def draw_screen(
    ui: Widgets, surface: pygame.Surface, worker: Worker, display: Display, notice: Notice | None
) -> None:
    pen, scene = ui.pen, display.scene
    area = ui.begin(surface)
    gap, foot = pen.px(10), pen.px(32)
    cards = cut(area, top=pen.px(50), bottom=foot + pen.px(28))
    upper, lower = rows(cards, [0.64, 0.36], gap)
    if drawn := scene.mind.drawn_map:
        left, middle, right = columns(upper, [0.39, 0.235, 0.375], gap)
    else:
        left, right = columns(upper, [0.46, 0.54], gap)
    draw_maze(ui, left, scene, display, bool(worker.session.undoable))
    if drawn:
        draw_map(pen, middle, drawn, max(display.camera.view.tile, pen.px(20)))
    draw_forecast(pen, right, scene)
    draw_curves(ui, lower, scene, display)
    _draw_header(ui, area.move_to(height=pen.px(42)), scene)
    _draw_controls(ui, cut(area, top=area.height - foot), worker, scene, display)
    line = Rect(area.left, cards.bottom, area.width, pen.px(28))
    if notice:
        ui.status(line, notice.text, palette.RED if notice.is_refusal else palette.BLUE)
    else:
        ui.status(line, _hint(worker, scene, display))
    if fault := worker.fault:
        _draw_fault(ui, right, fault)
    ui.finish()


def short_name(name: str) -> str:
    """Of a maze or an agent."""
    return (name.rpartition(".py:")[2] if ".py:" in name else Path(name).name).replace(
        ":seed=0", ""
    )


def _draw_header(ui: Widgets, area: Rect, scene: Scene) -> None:
    settings, timeline, given = scene.settings, scene.timeline, scene.conditions
    widths = [165, 262, 96, 8, 130, 100, 90, 112, 132, 104]
    agent, maze, exam, _, *rects = columns(area, widths, ui.pen.px(6))
    ui.chooser(agent, "agents", "agent", short_name(scene.label))
    ui.chooser(maze, "mazes", "maze", short_name(scene.maze.name))
    ui.chooser(exam, "exams", "exam", str(settings.exam))
    skill = "brier_skill" if scene.cloud else "skill"
    met, situations, _, whereabouts = scene.coverage
    others = f"The others are {whereabouts}." if met < situations else "It has met them all."
    facts = [
        ("step", f"{timeline.now:,}", "How many actions have been taken."),
        ("reward", f"{scene.reward:,.0f}", "Jumps onto a reward. They do not count in any score."),
        (
            "Brier skill" if scene.cloud else "skill",
            number(timeline.at(skill)[1], 3),
            "How good its predictions are in the latest exam: 0 is guessing, and 1 is the oracle.",
            palette.BLUE,
        ),
        (
            "situations met",
            f"{met} of {situations}",
            f"A situation is one set of four readings. {others}",
        ),
        (
            "memory, horizon",
            f"{settings.memory}, {settings.horizon}",
            "How many past steps a question shows, and how many actions ahead it asks. Set them "
            "with --memory and --horizon.",
        ),
        (
            "slip, noise",
            f"{given.slip:.2g}, {given.sensor_noise:.2g}",
            "The chance that an action does nothing, and that a sensor misreads. Set them with "
            "--slip and --sensor-noise.",
        ),
    ]
    for rect, fact in zip(rects, facts, strict=True):
        ui.fact(rect, *fact)


def _draw_controls(ui: Widgets, area: Rect, worker: Worker, scene: Scene, display: Display) -> None:
    speed = "full speed" if math.isinf(worker.speed) else f"{worker.speed:,g} steps/s"
    if (real := worker.real_speed) is not None:
        rest = "steps/s (max)" if math.isinf(worker.speed) else f"of {speed}"
        speed = f"{float(f'{real:.2g}'):,.10g} {rest}"
    learning = f"Learning {'on' if scene.learning else 'off'}"
    ui.bar(
        area,
        [
            (Button("explore", "❚❚ Pause" if worker.exploring else "▶ Explore", "P"), 104),
            (Button("step", "Step", "N"), 66),
            (Button("slower", "−"), 30),
            (speed, 180),
            (Button("faster", "+"), 30),
            ("", 0),
            (Button("left", "↶"), 32),
            (Button("jump", "↑"), 32),
            (Button("right", "↷"), 32),
            (Button("drop", "Drop", "D"), 70),
            ("", 0),
            (Button("learning", learning, "L", scene.learning), 118),
            (Button("forget", "Forget", "F"), 78),
            (Button("sweep", "Oracle sweep", "O", scene.trial is not None), 134),
            ("", 0),
            (Button("now", "Dot to now", is_enabled=display.dot is not None), 92),
            (Button("saves", "Save ▴"), 68),
            (Button("help", "Help", "H", ui.helps), 68),
        ],
    )


def _draw_fault(ui: Widgets, rect: Rect, fault: str) -> None:
    pen = ui.pen
    pen.cover(rect)
    pen.sheet(rect, "#FDECE8")
    inside = rect.inflate(-pen.px(36), -pen.px(32))
    pen.text("The agent has failed", 17, palette.RED, bold=True, topleft=inside.topleft)
    below = pen.paragraph(fault[:500], cut(inside, top=pen.px(34)), 14)
    advice = (
        "The run is paused. Explore tries again. Forget starts the agent anew, from its file as "
        "that is now. You can also choose another agent."
    )
    pen.paragraph(advice, inside.move_to(top=below + pen.px(16)), 13.5, palette.MUTED)


def _hint(worker: Worker, scene: Scene, display: Display) -> str:
    if worker.seconds_busy > _SECONDS_BEFORE_SAYING_BUSY:
        return "Waiting for the agent, or for its exam. What you ask for now comes next."
    if scene.trial:
        return (
            "To find the truth, the oracle tallies what really follows each action, wherever "
            "things look the same."
        )
    if display.dot is not None:
        return (
            f"The plots and their figures are held at step {display.dot:,}. Drag to move the dot."
        )
    if not scene.learning:
        return "Learning is off: the agent moves, but its scores stand still."
    if not worker.exploring:
        return "Paused. Drive with the arrow keys or their buttons, or let the agent explore."
    if scene.cloud:
        return (
            "Places that look the same can be told apart by remembering the way there. Press Help "
            "for what each panel shows."
        )
    return (
        "The agent is as intelligent as its predictions are good. Press Help for what each panel "
        "shows."
    )
