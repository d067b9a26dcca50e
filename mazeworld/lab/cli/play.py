"""`mazeworld play`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from . import options
from .console import announce_compiling, note, progress_bar


def play(
    context: Context,
    maze: options.Mazes = None,
    agent: options.Agent = "count",
    seed: options.Seed = 0,
    speed: Annotated[float, Option(help="Steps a second; inf for as fast as it goes.")] = 30,
    legend: options.Legend = None,
    exam: options.Exam = None,
    questions: options.Questions = 8192,
    walk_length: options.WalkLength = 128,
    memory: options.Memory = 0,
    horizon: options.Horizon = 1,
    slip: options.Slip = 0.0,
    sensor_noise: options.SensorNoise = 0.0,
    door_period: options.DoorPeriod = 4,
    every: options.Every = None,
    half_window: options.HalfWindow = None,
    degree: options.Degree = 2,
    out: Annotated[Path, Option(metavar="DIR", help="Where the window saves its files.")] = Path(),
    record: options.Record = None,
    steps: Annotated[int | None, Option(min=1, help="Steps to record. By default 600.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Watch an agent learn in a window, drive it, and edit its maze."""
    if record is None and steps is not None:
        raise ValueError("--steps says how much to record, so it needs --record FILE.gif")
    from ...envs.rendering import require_display
    from ..window.toolkit import film, loop

    if record is None:
        require_display("use `mazeworld run` for figures, or --record FILE.gif for an animation")
    announce_compiling()
    from ..window import recording
    from ..window.controls import Player
    from ..window.live.session import Session

    settings = {"legend": legend, **options.settings_in(context)}
    if record is None:
        loop.show(Player(Session(maze or (), agent, seed, **settings), speed=speed, folder=out))
        return
    first, total = next(iter(options.mazes(maze, legend) or ()), None), steps or recording.STEPS
    with progress_bar("Recording") as progress:
        make = partial(recording.record, first, agent, total, seed, progress=progress, **settings)
        film.save_film(make, record, overwrite=overwrite)
    note(f"Saved {record}.")
