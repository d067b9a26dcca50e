"""The scores of a log: in words, as a table, as data and as files."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from measures import Interval

from ..._base.inputs import inputs_so_far
from ..._base.text import listed
from ..report import load_matplotlib
from ..report.notebook import figure_html, output_html, table_html, text_html
from ..report.output import FolderPath, drawing, saving, versions, write_csv, write_json
from ..report.symbols import printable
from ..report.tables import Table, number
from .curves import Curve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SAVED_FILES = ("scores.json", "scores.csv", "scores-by-step.csv", "scores.png")


class ModelScore(NamedTuple):
    model: str
    rows: int
    """How many rows it is ranked on."""
    step: float | None
    """Its last."""
    brier_skill: float
    interval: tuple[float, float]
    """The Brier skill's, at 95%."""
    behind: Interval | None
    """How far its Brier skill is below the first model's, if the two answered the same rows."""
    pc: float
    pc_star: float
    curve: Curve | None

    @property
    def label(self) -> str:
        """Its name, fit to be shown."""
        text = "".join(letter if letter.isprintable() else " " for letter in self.model)
        return text if len(text) <= 32 else f"{text[:14]}...{text[-15:]}"

    @property
    def peak_pf_star(self) -> float:
        return float(np.fmax.reduce(self.curve.pf_star)) if self.curve else math.nan


class BaseRates(NamedTuple):
    """A baseline that always forecasts how often each outcome happened in the best model's rows."""

    rates: list[float]
    brier_skill: float
    behind: Interval
    """How far its Brier skill is below the best model's."""


_NOT_SCORED = BaseRates([], math.nan, Interval(math.nan, math.nan, math.nan))


@dataclass(frozen=True, repr=False)
class Scores:
    name: str
    outcomes: Sequence[str]
    inputs: frozenset[Path] = field(default_factory=inputs_so_far, kw_only=True, compare=False)
    """The files that it was computed from, which `save` never replaces."""
    ranking: Sequence[ModelScore]
    """Best first, by Brier skill."""
    paired: bool
    """Whether all models answered the same rows. If not, there is no verdict."""
    running: bool
    """Whether the steps bring new examples, so that all rows are ranked, in blocks."""
    seed: int
    notes: Sequence[str]
    base_rates: BaseRates = _NOT_SCORED
    """They are never ranked, and never win."""

    @property
    def winner(self) -> str | None:
        """The model that is ahead of every other by more than luck, if there is one."""
        settled = self.paired and len(self.ranking) > 1 and not self._rivals()
        return self.ranking[0].model if settled else None

    @property
    def verdict(self) -> str:
        """Which model is best, and whether it beats the base rates."""
        gap, low, high = self.base_rates.behind
        if low > 0:
            against = f"beat the base rates by {gap:.3g} in Brier skill ({low:.3g} to {high:.3g})"
        elif gap > 1e-12:
            against = "score above the base rates, but these rows do not rule out luck"
        else:
            against = "do not beat the base rates"
        if len(self.ranking) == 1:
            return f"The forecasts {against}."
        return f"{self._among_models()} The forecasts of {self.ranking[0].label} {against}."

    def _among_models(self) -> str:
        best, *others = self.ranking
        if not self.paired:
            return (
                "No verdict: the models did not answer the same rows, and some rows may be easier "
                "than others. If only the order differs, name the rows in a column 'id'."
            )
        if rivals := self._rivals():
            names = ", ".join(rival.label for rival in rivals[:5])
            more = f" and {len(rivals) - 5} more" if rivals[5:] else ""
            return f"{best.label} scores highest, but these rows do not tell it from {names}{more}."
        lead, least, most = (f"{value:.3g}" for value in others[0].behind or ())
        ahead = "every other model, and of " if others[1:] else ""
        return (
            f"{best.label} is ahead of {ahead}{others[0].label} by {lead} in Brier skill "
            f"({least} to {most})."
        )

    def _rivals(self) -> list[ModelScore]:
        return [entry for entry in self.ranking if entry.behind and not entry.behind.low > 0]

    def table(self) -> Table:
        headers = ["model", "rows", "Brier skill", "95% interval", "Þc", "Þc*"]
        rows = [
            [
                entry.label,
                f"{entry.rows:,}",
                number(entry.brier_skill, 3),
                "-"
                if math.isnan(entry.interval[0])
                else "{:z.3f} to {:z.3f}".format(*entry.interval),
                number(entry.pc),
                number(entry.pc_star),
            ]
            for entry in self.ranking
        ]
        note = "Brier skill is 0 for a uniform guess and 1 for one that is always sure and right."
        if self.ranking[0].curve:
            headers += ["last step", "peak Þf*"]
            for row, entry in zip(rows, self.ranking, strict=True):
                peak = entry.peak_pf_star
                row += [f"{entry.step:,.12g}", "-" if math.isnan(peak) else f"{peak:z.3g}"]
            ranked = "all its steps, as each has new examples" if self.running else "its last step"
            note += f" A model is ranked on {ranked}."
        if len({entry.rows for entry in self.ranking}) > 1:
            note += " Þc and Þc* are sums over rows, so they grow with their number."
        rows.append(["(base rates)", rows[0][1], number(self.base_rates.brier_skill, 3)])
        rows[-1] += [""] * (len(headers) - 3)
        note += " The base rates always forecast how often each outcome happened"
        note += "." if self.paired else " in the first model's rows."
        title = f"Forecasts of {len(self.outcomes):,} outcomes: {listed(list(self.outcomes), 6)}"
        return Table(title, headers, rows, " ".join([note, *self.notes]))

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        ranking = [
            entry._asdict()
            | {
                "behind": entry.behind._asdict() if entry.behind else None,
                "curve": {key: values.tolist() for key, values in entry.curve._asdict().items()}
                if entry.curve
                else None,
                "peak_pf_star": entry.peak_pf_star,
            }
            for entry in self.ranking
        ]
        return {
            "format": 2,
            "name": self.name,
            "outcomes": list(self.outcomes),
            "ranking": ranking,
            "base_rates": self.base_rates._asdict() | {"behind": self.base_rates.behind._asdict()},
            "winner": self.winner,
            "verdict": self.verdict,
            "paired": self.paired,
            "running": self.running,
            "notes": list(self.notes),
            "seed": self.seed,
            "versions": versions(),
        }

    def figure(self) -> "Figure":
        """The Brier skills with their intervals and, for a log with steps, the curves."""
        load_matplotlib()
        from .figure import draw

        return draw(
            [entry.label for entry in self.ranking],
            [Interval(entry.brier_skill, *entry.interval) for entry in self.ranking],
            [entry.curve for entry in self.ranking if entry.curve],
            self.base_rates.brier_skill,
        )

    def save(self, folder: FolderPath, *, overwrite: bool = False) -> Path:
        """Write the summary, the ranking, any curves and the figure."""
        names = ("model", "rows", "brier_skill", "low", "high", "pc", "pc_star")
        rows = [
            (e.model, e.rows, e.brier_skill, *e.interval, e.pc, e.pc_star) for e in self.ranking
        ]
        curves = {entry.model: entry.curve for entry in self.ranking if entry.curve}
        with saving(folder, SAVED_FILES, overwrite=overwrite, inputs=self.inputs) as scratch:
            write_json(scratch / "scores.json", self.summary())
            write_csv(
                scratch / "scores.csv", dict(zip(names, zip(*rows, strict=True), strict=True))
            )
            if curves:
                models = np.repeat(list(curves), [len(curve.step) for curve in curves.values()])
                parts = map(np.concatenate, zip(*curves.values(), strict=True))
                columns = dict(zip(Curve._fields, parts, strict=True))
                write_csv(scratch / "scores-by-step.csv", {"model": models} | columns)
            with drawing("the figure"):
                from ..report.plotting import save_figure

                save_figure(self.figure(), scratch / "scores.png")
        return Path(folder)

    def __repr__(self) -> str:
        return printable(f"{self.table()}\n{textwrap.fill(self.verdict, 90)}")

    def _repr_html_(self) -> str:
        picture = figure_html(self.figure(), "Each model's scores")
        return output_html(table_html(self.table()), text_html(self.verdict), picture)
