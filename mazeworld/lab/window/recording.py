"""`record`: a film of the window, with no window."""

from collections.abc import Iterator
from typing import Any

from measures.checks import whole_number

from ..._base.inputs import protecting_inputs
from ...mazes.catalog import MazeSource
from ...mazes.formats import Legend
from ..report.progress import Progress, progress_callback
from ..runs.experiment import Changes, checked_changes
from ..runs.seeded_agent import AgentSource
from ..settings import split_options
from .controls import Player
from .live.session import Session
from .screen import short_name
from .toolkit.film import Animation, film, pace_of, spread

STEPS = 600


@protecting_inputs()
def record(
    maze: MazeSource | None = None,
    agent: AgentSource = "count",
    steps: int = STEPS,
    seed: int = 0,
    *,
    changes: Changes | None = None,
    legend: Legend = None,
    progress: Progress | bool | None = None,
    **settings: Any,
) -> Animation:
    """An animation of an agent learning one maze, as `mazeworld play` shows it.

    It plays in a notebook, and `save` writes it as a GIF. `changes` and `settings` are as
    for `run`.
    """
    split_options(settings)
    mazes, steps = () if maze is None else [maze], whole_number(steps, "steps", 1)
    session = Session(mazes, agent, seed, legend=legend, planned_steps=steps, **settings)
    player = Player(session, speed=pace_of(steps))
    run, due = session.run, checked_changes(changes, [session.run.place], steps)

    def advance(more: int) -> None:
        stop = run.steps + more
        for step in sorted(step for step in due if step <= stop):
            session.advance(step - run.steps)
            session.change(due.pop(step))
        session.advance(stop - run.steps)

    def moments() -> Iterator[None]:
        for _ in spread(steps, advance, progress_callback(progress, "Recording")):
            if run.steps == steps:
                run.scorer.verify()
                session.examine()
            player.worker.scene = session.scene()
            yield

    title = f"{run.label} in {short_name(session.maze.name)}, {steps:,} steps"
    return film(player, moments(), title)
