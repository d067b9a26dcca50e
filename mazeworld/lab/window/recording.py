"""`record`: a film of the window, with no window."""

from collections.abc import Iterator
from typing import Any

from ..._base.checks import whole_number
from ...mazes.catalog import MazeSource
from ..engine.agent_sources import AgentSource
from ..engine.settings import split_options
from ..report.output import Progress
from .controls import Player
from .film import Animation, film, pace_of, spread
from .screen import short_name
from .session import Session

STEPS = 600


def record(
    maze: MazeSource | None = None,
    agent: AgentSource = "count",
    steps: int = STEPS,
    seed: int = 0,
    *,
    legend: Any = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Animation:
    """An animation of an agent learning one maze, as `mazeworld play` shows it.

    It plays in a notebook, and `save` writes it as a GIF. `settings` are those of `run`.
    """
    split_options(settings)
    mazes, steps = () if maze is None else [maze], whole_number(steps, "steps", 1)
    session = Session(mazes, agent, seed, legend=legend, planned_steps=steps, **settings)
    player = Player(session, speed=pace_of(steps))

    def moments() -> Iterator[None]:
        for _ in spread(steps, session.advance, progress):
            if session.run.steps == steps:
                session.run.board.audit()
                session.examine()
            player.worker.scene = session.scene()
            yield

    title = f"{session.run.label} in {short_name(session.maze.name)}, {steps:,} steps"
    return film(player, moments(), title)
