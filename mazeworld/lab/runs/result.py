"""What `run` gives back."""

import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..exams.metrics import METRICS
from ..our_agents import agents
from ..places.maze import MazePlace
from ..report import load_matplotlib, notebook, output
from ..report.progress import Progress
from ..report.symbols import printable
from . import wording
from .log import Measurements

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = 3
FILES = ("curves.csv", "run.json", "figure.png", "figure.pdf", "agent.npz", "maze_curves.csv")


class Result(Measurements):
    """The curves of a finished run, with its final score and all that is needed to repeat it."""

    def __repr__(self) -> str:
        metrics = [METRICS[key] for key in self.exam.main_metrics[:3]]
        figures = ", ".join(f"{m.title} {m.of(self):z.{m.digits}f}" for m in metrics)
        return printable(f"<Result of {self.title}: {figures}>")

    def text(self) -> str:
        """The tables and sentences that `mazeworld run` prints."""
        lead = [textwrap.fill(text, 80) + "\n" for text in [wording.lead(self)] if text]
        notes = [textwrap.fill(text, 80) for text in wording.notes(self)]
        return printable("\n".join([*lead, *map(str, wording.tables(self)), *notes]))

    def _repr_html_(self) -> str:
        return notebook.output_html(
            notebook.text_html(wording.lead(self)),
            *map(notebook.table_html, wording.tables(self)),
            *map(notebook.text_html, wording.notes(self)),
            notebook.figure_html(self.figure(), f"The learning curves of {self.title}"),
        )

    def summary(self) -> dict[str, Any]:
        """The final figures and the settings, as `--json` prints them."""
        peaks = {f"peak_{name}_step": self.peak(name) for name in ("pf", "pf_star")}
        coverage = {name: found[:2] for name, found in self.coverage.items()}
        return {
            **self.final.as_dict(),
            **{key: metric.of(self) for key, metric in METRICS.items()},
            **{key: None if at is None else int(self.step[at]) for key, at in peaks.items()},
            "exam": self.exam.name,
            "steps": int(self.step[-1]),
            "agent": self.label,
            "policy": self.policy,
            "seed": self.seed,
            "changes": [change._asdict() for change in self.changes],
            "oracle": self.oracle.as_dict(),
            "baseline": self.baseline and {"agent": "persistence", **self.baseline.as_dict()},
            "base_rates": self.base_rates and self.base_rates.as_dict(),
            "mazes": [
                {"name": place.name, **questions.facts, **score.as_dict()}
                | place.facts
                | dict(zip(_COVERAGE, coverage.get(place.name, ()), strict=False))
                for place, questions, score in zip(
                    self.places, self.evaluation_sets, self.scores, strict=True
                )
            ],
            "settings": asdict(self.settings) | asdict(self.conditions),
        }

    def figure(self, dot: int | None = None) -> "Figure":
        """The run's plots. The red dot is at step `dot`: by default, just past the peak of Þf."""
        load_matplotlib()
        from .plots import draw_run

        return draw_run(self, dot)

    def save(
        self,
        folder: output.FolderPath,
        *,
        dot: int | None = None,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> None:
        """Write the curves, the settings, the figure and, if it is a built-in one, the agent."""
        changed = [event.changed_to for event in self.log.events if event.changed_to]
        more = {
            "actions": self.actions,
            "grids": [str(p.maze) if isinstance(p, MazePlace) else None for p in self.places],
            "changed_grids": [str(place.maze) for place in changed],
            "versions": output.versions(),
        }
        with output.saving(folder, FILES, overwrite=overwrite, inputs=self.inputs) as scratch:
            curves, record, png, pdf, agent, by_maze = (scratch / name for name in FILES)
            output.write_json(record, {"format": FORMAT} | self.summary() | more)
            output.write_csv(curves, self.columns(), progress)
            if len(self.places) > 1:
                output.write_csv(by_maze, self._columns_by_maze())
            if agents.catalog.can_save(self.agent):
                agents.save(self.agent, agent)
            with output.drawing("the figure"):
                from ..report.plotting import save_figure

                save_figure(self.figure(dot), png, pdf)
        if dot is not None and not Path(folder, png.name).exists():
            self.figure(dot)  # A bad `dot` is an error, but only once the data is safe.

    def _columns_by_maze(self) -> dict[str, np.ndarray]:
        sheets = [curves.columns() for curves in self.each.values()]
        names = np.repeat(list(self.each), [len(sheet["step"]) for sheet in sheets])
        keys = [key for key in sheets[0] if key != "reward"]
        return {"maze": names} | {k: np.concatenate([sheet[k] for sheet in sheets]) for k in keys}


_COVERAGE = ("situations_met", "situations")
