"""Training Cid over several seeds, and what comes of it."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from measures.checks import whole_number

from ..._base.inputs import protecting_inputs
from ..._base.text import counted
from ...universes import UniverseSource, load_universe
from ..interrupts import plain_interrupts
from ..report import load_matplotlib, notebook
from ..report.output import (
    FolderPath,
    drawing,
    prepare_folder,
    saving,
    versions,
    write_csv,
    write_json,
)
from ..report.progress import Progress, progress_callback
from ..report.symbols import printable
from .cohort import Cohort
from .tables import days_table, verdict
from .training import CidTraining

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_SEEDS, MOST_DAYS = 1000, 100_000
_FILES = ("cid.json", "days.csv", "patterns.csv", "progress.png", "dream.png", "path.png")


class CidResult(Cohort):
    """The outcome of `train_cid`. It prints as a table, and a notebook adds its figures."""

    def __repr__(self) -> str:
        runs = self.runs
        return (
            f"<CidResult in {self.universe.name!r}: KL {self.estimates('kl')[0].value:.3g} "
            f"after {runs[0].day} days, {counted(len(runs), 'seed')}>"
        )

    def __str__(self) -> str:
        return printable(f"{days_table(self)}\n{verdict(self)}")

    def _repr_html_(self) -> str:
        figures = self.figures()
        return notebook.output_html(
            notebook.table_html(days_table(self)),
            notebook.text_html(verdict(self)),
            notebook.figure_html(figures["progress"], "KL and S0, day by day"),
            notebook.figure_html(figures["dream"], "The universe beside Cid's dream"),
        )

    def summary(self) -> dict[str, Any]:
        """The settings and the final figures: what `--json` prints."""
        first = self.runs[0]
        names = ("kl", "s0", "match", "counter_kl", "counter_match")
        finals = {name: self.estimates(name)[0] for name in names}
        finals["enlightened_on"] = self.enlightenment()
        return {
            "format": 1,
            "universe": self.universe.name,
            "layers": first.brain.layers,
            "temperature": first.brain.temperature,
            "exact": first.exact,
            "days": first.day,
            "looks": first.looks,
            "schedule": asdict(first.brain.schedule),
            "threshold": first.threshold,
            **{name: final.value for name, final in finals.items()},
            "intervals": {name: [final.low, final.high] for name, final in finals.items()},
            "p_universe": self.universe.probabilities,
            "p_brain": self.p_brain,
            "runs": [
                {"seed": run.seed, "enlightened_on": run.enlightened_on}
                | {name: run.history[name][-1] for name in names}
                for run in self.runs
            ],
            "versions": versions(),
        }

    def figures(self) -> "dict[str, Figure]":
        """`progress`, `dream` and, for a universe of one bit, `path`."""
        load_matplotlib()
        from .figures import all_figures

        return all_figures(self)

    def save(self, folder: FolderPath, *, overwrite: bool = False) -> Path:
        """Write the summary, the curves, the figures and each seed's brain."""
        with saving(folder, _files(self.runs), overwrite=overwrite, inputs=self.inputs) as scratch:
            days, labels = self.runs[0].day + 1, range(len(self.universe.probabilities))
            write_json(scratch / "cid.json", self.summary())
            write_csv(
                scratch / "days.csv",
                {
                    "seed": np.repeat([run.seed for run in self.runs], days),
                    "day": np.tile(np.arange(days), len(self.runs)),
                    **{name: self.curves(name).ravel() for name in self.runs[0].history},
                },
            )
            write_csv(
                scratch / "patterns.csv",
                {
                    "pattern": [self.universe.label(pattern) for pattern in labels],
                    "p_universe": self.universe.probabilities,
                    "p_brain": self.p_brain,
                },
            )
            for run in self.runs:
                run.brain.save(scratch / _brain_file(run.seed))
            with drawing("the figures"):
                from ..report.plotting import save_figure

                for name, figure in self.figures().items():
                    save_figure(figure, scratch / f"{name}.png")
        return Path(folder)


@plain_interrupts
@protecting_inputs()
def train_cid(
    universe: UniverseSource = "grumpy",
    *,
    days: int | None = None,
    seed: int = 0,
    seeds: int = 1,
    out: FolderPath | None = None,
    overwrite: bool = False,
    progress: Progress | bool | None = None,
    **settings: Any,
) -> CidResult:
    """Train a new Cid for each of `seeds` seeds, counting up from `seed`, and save in `out`.

    `settings` go to `CidTraining`: exact, hidden, temperature, looks, schedule and threshold.
    """
    universe, seed = load_universe(universe), whole_number(seed, "seed", 0)
    if whole_number(seeds, "seeds", 1) > MOST_SEEDS:
        raise ValueError(f"seeds must be at most {MOST_SEEDS:,}, not {seeds:,}")
    if days is not None and whole_number(days, "days", 1) > MOST_DAYS:
        raise ValueError(f"days must be at most {MOST_DAYS:,}, not {days:,}")
    runs = [CidTraining(universe, seed=seed + offset, **settings) for offset in range(seeds)]
    days = days or runs[0].usual_days
    if out is not None:
        prepare_folder(out, _files(runs), overwrite=overwrite)
    progress = progress_callback(progress, "Looking and dreaming")
    for done in range(seeds * days):
        runs[done // days].advance()
        if progress:
            progress(done + 1, seeds * days)
    result = CidResult(runs)
    if out is not None:
        result.save(out, overwrite=overwrite)
    return result


def _files(runs: Sequence[CidTraining]) -> list[str]:
    return [*_FILES, *(_brain_file(run.seed) for run in runs)]


def _brain_file(seed: int) -> str:
    return f"brain-{seed}.npz"
