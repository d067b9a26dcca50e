"""`run`: a whole measurement in one call, and what it gives back."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from measures import Score
from measures.checks import whole_number

from ...mazes.formats import Legend
from ...mazes.maze import Maze
from ..our_agents import agents
from ..report import output
from .agent_sources import AgentSource
from .arenas import Arena, Envs, Mazes
from .curves import Curves
from .running import Run, parse_actions
from .settings import DEFAULT_STEPS, Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FILES = ("curves.csv", "run.json", "figure.png", "figure.pdf", "agent.npz")


@dataclass(frozen=True, eq=False)
class Result(Curves):
    """The curves of a finished run, with its final score and all that is needed to repeat it."""

    final: Score[float]
    oracle: Score[float]
    scores: list[Score[float]]
    """The final score in each maze."""
    agent: Any = field(repr=False)
    label: str
    seed: int
    settings: Settings
    actions: Sequence[int] | None = field(repr=False)
    arenas: list[Arena] = field(repr=False)

    def __repr__(self) -> str:
        final = self.final
        figures = f"Þc {final.pc:.2f}, Þc* {final.pc_star:.2f}, skill {final.skill:.3f}"
        return f"<Result of {self.title}: {figures}>"

    @property
    def title(self) -> str:
        names = [arena.name for arena in self.arenas]
        places = ", ".join(names) if len(names) <= 6 else f"{len(names)} mazes"
        return f"{self.label} in {places}, {self.step[-1]:,} steps, seed {self.seed}"

    def summary(self) -> dict[str, Any]:
        """The final figures and the settings, as `--json` prints them."""
        peaks = {}
        for name in ("pf", "pf_star"):
            at = self.peak(name)
            peaks[f"peak_{name}"] = math.nan if at is None else getattr(self, name)[at]
            peaks[f"peak_{name}_step"] = None if at is None else self.step[at]
        return {
            **asdict(self.final),
            **peaks,
            "reward": self.reward[-1],
            "steps": self.step[-1],
            "agent": self.label,
            "seed": self.seed,
            "oracle": asdict(self.oracle),
            "mazes": [
                arena.summary() | asdict(score)
                for arena, score in zip(self.arenas, self.scores, strict=True)
            ],
            "settings": asdict(self.settings),
        }

    def figure(self, dot: int | None = None) -> "Figure":
        """Gamez's figure. The red dot is at step `dot`: by default, just past the peak of Þf."""
        from .figure import draw_run

        return draw_run(self, dot)

    def save(
        self,
        folder: output.FolderPath,
        *,
        dot: int | None = None,
        overwrite: bool = False,
        progress: output.Progress | None = None,
    ) -> None:
        """Write the curves, the settings, the figure and, if it is a built-in one, the agent."""
        from ..report.plotting import save_figure

        grids = [str(a.place) if isinstance(a.place, Maze) else None for a in self.arenas]
        more = {"actions": self.actions, "grids": grids, "versions": output.versions()}
        with output.saving(folder, FILES, overwrite=overwrite) as scratch:
            curves, record, png, pdf, agent = (scratch / name for name in FILES)
            save_figure(self.figure(dot), png, pdf)
            output.write_json(record, {"format": 1} | self.summary() | more)
            output.write_csv(curves, self.columns(), progress)
            if agents.catalog.can_save(self.agent):
                agents.save(self.agent, agent)


def run(
    maze: Mazes | None = None,
    agent: AgentSource = "count",
    steps: int | None = None,
    seed: int = 0,
    *,
    env: Envs | None = None,
    legend: Legend = None,
    actions: str | Sequence[int] | None = None,
    learning: bool = True,
    progress: output.Progress | None = None,
    **settings: Any,
) -> Result:
    """Measure an agent as it takes `steps` steps in each maze in turn, scored on all throughout.

    `actions` is a script, such as "LRJJ", that overrules the agent's choices; `steps` is then its
    length by default. `settings` are the fields of `Settings`.
    """
    script = None if actions is None else parse_actions(actions)
    if steps is None:
        steps = DEFAULT_STEPS if script is None else len(script)
    steps = whole_number(steps, "steps", 0)
    running = Run(maze, agent, seed, env=env, legend=legend, **settings)
    running.learning = learning
    return finish(running, steps, script, progress)


def finish(
    running: Run,
    steps: int,
    script: Sequence[int] | None = None,
    progress: output.Progress | None = None,
) -> Result:
    """Take a new run through each of its mazes, and gather its result."""
    running.visit_each(steps, script, progress)
    return Result(
        **running.curves.columns(),
        final=running.score,
        oracle=running.oracle,
        scores=running.scores,
        agent=running.agent,
        label=running.label,
        seed=running.seed,
        settings=running.settings,
        actions=script,
        arenas=running.board.arenas,
    )
