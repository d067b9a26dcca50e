"""What `compare` gives back."""

import textwrap
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._base.inputs import protecting_inputs, writing
from ..places.place import Place
from ..report import load_matplotlib, notebook, output
from ..report.symbols import printable
from ..runs.seeded_agent import label_of
from . import sheets, tables, wording
from .analysis import Analysis
from .folder import FORMAT, locked
from .narrowing import WIDTH, narrowed
from .scope import Standing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Comparison(Analysis):
    """The results of `compare`. Print it for the verdicts and the tables."""

    @property
    def runs(self) -> sheets.Columns:
        """A row for each finished run, as columns that `pandas.DataFrame` takes."""
        return sheets.runs_sheet(self.all_runs)

    @property
    def curves(self) -> sheets.Columns:
        """Each run's curves at some of its steps, in the same form."""
        return sheets.curves_sheet(self.all_runs)

    @cached_property
    def failures(self) -> dict[str, str]:
        """For each agent with failed runs, how many failed and why the first did."""
        return wording.failures(self.all_runs)

    @property
    def refusal(self) -> str | None:
        """If a change was refused in some runs, in how many and why in the first."""
        return wording.refusal(self)

    def summary(self) -> dict[str, Any]:
        """All estimates and the settings, as `--json` prints them."""
        design = self.design
        held_out_oracles = self.oracles("held_out_oracles")
        baseline = tables.baseline_figures(self)
        return {
            "exam": design.exam.name,
            "rank_by": design.rank_by,
            "ranking": self._rows(self.ranking),
            "winner": self.winner,
            "fastest": self.fastest,
            "verdicts": self._verdicts(),
            "improvements": [
                {"agent": one, "over": other, "probability": value, "low": low, "high": high}
                for (one, other), (value, low, high) in self.improvements.items()
            ],
            "baseline": {"agent": "persistence", **baseline} if baseline else None,
            "base_rates": tables.baseline_figures(self, "base_rates") or None,
            "mazes": self._places(design.places, self.oracles(), self.by_maze),
            "held_out": self._places(design.held_out, held_out_oracles, self.by_held_out_maze),
            "diversity": self.diversity,
            "failures": self.failures,
            "refusal": self.refusal,
            "notes": wording.caveats(self) + ([tables.PLACEHOLDERS] if design.held_out else []),
            "seeds": list(design.seeds),
            "steps": design.steps,
            "carry": design.carry,
            "policy": None if design.policy is None else label_of(design.policy),
            "settings": design.options,
        }

    def figure(self) -> "Figure":
        """The main figure: the whole set, with a plot for each verdict."""
        load_matplotlib()
        from . import figures

        return figures.draw_overview(self)

    def figures(self) -> dict[str, "Figure"]:
        """The learning curves, of the whole set and of each maze, and the interval plots."""
        load_matplotlib()
        from . import figures

        return {"curves": figures.draw_curves(self), "intervals": figures.draw_intervals_of(self)}

    def save(self, folder: output.FolderPath, *, overwrite: bool = False) -> None:
        """Write the CSV files, the figures and the HTML report."""
        with protecting_inputs(self.inputs), locked(folder, self.design) as home:
            if not overwrite:
                home.check_empty()
            home.replace(self.write_files)

    def write_files(self, scratch: Path) -> None:
        """Write those files into an empty folder."""
        output.write_json(scratch / "summary.json", {"format": FORMAT} | self.summary())
        for name, columns in sheets.all_sheets(self):
            output.write_csv(scratch / f"{name}.csv", columns)
        with output.drawing("the figures"):
            from ..report.plotting import laid_out, save_figure

            for name, figure in self.figures().items() if self.ranking else ():
                save_figure(laid_out(figure), scratch / f"{name}.png", scratch / f"{name}.pdf")
        with output.drawing("report.html"):
            from .report import page

            with writing(scratch / "report.html") as path:
                path.write_text(page(self), encoding="utf-8")

    def __repr__(self) -> str:
        opening = filter(None, self._opening())
        return "\n".join([
            *(_filled(text) + "\n" for text in opening),
            *(str(part) for table in tables.main_tables(self) for part in narrowed(table)),
            *map(_filled, self._notes()),
        ])  # fmt: skip

    def _repr_html_(self) -> str:
        opening = [*self._opening(), *self.failures.values()]
        figure = notebook.figure_html(self.figure(), "The learning curves") if self.ranking else ""
        return notebook.output_html(
            *map(notebook.text_html, opening),
            figure,
            *map(notebook.table_html, tables.main_tables(self)),
            *map(notebook.text_html, self._notes()),
        )

    def _verdicts(self) -> list[str]:
        return [f"{question} {answer}" for question, answer in wording.verdicts(self)]

    def _opening(self) -> list[str]:
        return [wording.headline(self), wording.lead(self), *self._verdicts()]

    def _notes(self) -> list[str]:
        return [self.design.exam.explanation, *wording.caveats(self)]

    def _rows(self, standings: list[Standing]) -> list[dict[str, Any]]:
        return [each.summary() | {"exam": self.design.exam.name} for each in standings]

    def _places(
        self, places: list[Place], oracles: list[Any], rankings: dict[str, list[Standing]]
    ) -> list[dict[str, Any]]:
        design = self.design
        return [
            {"name": place.name, **design.exam.evaluation_set(place, design.seeds[0]).facts}
            | place.facts
            | {"oracle": oracle, "ranking": self._rows(rankings.get(place.name, []))}
            for place, oracle in zip(places, oracles or [None] * len(places), strict=True)
        ]


def _filled(text: str) -> str:
    return printable(textwrap.fill(text, WIDTH - 8, break_on_hyphens=False))
