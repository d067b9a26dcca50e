"""Lays out the window and draws a scene in it."""

import math
from pathlib import Path

import pygame
from pygame import Rect

from ..._base import palette
from ..report.tables import number
from . import HELP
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
    """Draw one frame of `mazeworld play`.

    Args:
        ui: The widgets, which record where the buttons are.
        surface: Where to draw.
        worker: Gives the speed, and the agent's error if there is one.
        display: The scene, and the user's choices of how to view it.
        notice: A message that replaces the status line.
    """
    pen, scene = ui.pen, display.scene
    header, body, line, footer = ui.begin(surface)
    gap = pen.px(10)
    upper, lower = rows(body, [0.64, 0.36], gap)
    if drawn := scene.outputs.drawn_map:
        left, middle, right = columns(upper, [0.39, 0.235, 0.375], gap)
    else:
        left, right = columns(upper, [0.46, 0.54], gap)
    draw_maze(ui, left, scene, display, bool(worker.session.undoable))
    if drawn:
        draw_map(pen, middle, drawn, max(display.camera.view.tile, pen.px(20)))
    draw_forecast(pen, right, scene)
    draw_curves(ui, lower, display)
    _draw_header(ui, header, scene)
    _draw_controls(ui, footer, worker, scene, display)
    if notice:
        ui.status(line, notice.text, palette.RED if notice.is_error else palette.BLUE)
    else:
        ui.status(line, _status(worker, scene, display))
    if fault := worker.fault:
        _draw_fault(ui, right, fault)
    ui.finish()


def short_name(name: str) -> str:
    """The name of a maze or an agent, without its folder, Python file or default seed."""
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
    label, skill = ("Brier skill", "brier_skill") if scene.belief else ("skill", "skill")
    met, situations, _, whereabouts = scene.coverage
    others = f"The others are {whereabouts}." if met < situations else "It has met them all."
    values = {
        "step": f"{timeline.now:,}",
        "reward": f"{scene.reward:,.0f}",
        label: number(timeline.at(skill)[1], 3),
        "situations met": f"{met} of {situations}",
        "memory, horizon": f"{settings.memory}, {settings.horizon}",
        "slip, noise": f"{given.slip:.2g}, {given.sensor_noise:.2g}",
    }
    ui.facts(rects, values, {label: palette.BLUE}, others=others)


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
    advice = HELP["status"]["agent failed"]
    pen.paragraph(advice, inside.move_to(top=below + pen.px(16)), 13.5, palette.MUTED)


def _status(worker: Worker, scene: Scene, display: Display) -> str:
    """The text of the status line: the first of these that applies."""
    applies = {
        "busy": worker.seconds_busy > _SECONDS_BEFORE_SAYING_BUSY,
        "sweep": scene.trial,
        "dot": display.dot is not None,
        "not learning": not scene.learning,
        "paused": not worker.exploring,
    }
    name = next((name for name in applies if applies[name]), scene.settings.exam)
    return HELP["status"][name].format(dot=display.dot)
