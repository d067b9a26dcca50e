"""Training Cid over several seeds, and what comes of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from measures import Interval, interval
from measures.checks import Floats, whole_number

from ...universes import Universe, UniverseSource, load_universe
from ..report.output import (
    FolderPath,
    Progress,
    prepare_folder,
    saving,
    versions,
    write_csv,
    write_json,
)
from .training import CidTraining, inverse, settling_day

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_SEEDS, MOST_DAYS = 1000, 100_000
_FILES = ("cid.json", "days.csv", "patterns.csv", "progress.png", "dream.png", "path.png")


@dataclass(frozen=True)
class CidResult:
    """One finished `CidTraining` for each seed."""

    runs: Sequence[CidTraining]

    @property
    def universe(self) -> Universe:
        return self.runs[0].universe

    @property
    def p_brain(self) -> Floats:
        """The probability of each visible pattern at the end, averaged over seeds."""
        return np.mean([run.p_brain for run in self.runs], axis=0)

    def curves(self, name: str) -> Floats:
        """One entry of `CidTraining.history`, with shape (seeds, days + 1)."""
        return np.array([run.history[name] for run in self.runs])

    def estimates(self, name: str, days: Sequence[int] = (-1,)) -> list[Interval]:
        """For each of `days`, the interquartile mean over seeds and its 95% interval.

        Those of S0 are the inverses of KL's, so that S0 = 1 / KL holds for them too.
        """
        if name == "s0":
            value, high, low = inverse(np.array(self.estimates("kl", days))).T.tolist()
            return list(map(Interval, value, low, high))
        return [interval(scores) for scores in self.curves(name).T[list(days)]]

    def enlightenment(self, name: str = "kl") -> Interval:
        """The day from which `kl` or `counter_kl` stays below the threshold; infinite for never."""
        return interval([settling_day(row, self.runs[0].threshold) for row in self.curves(name)])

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
        from .figures import all_figures

        return all_figures(self)

    def save(self, folder: FolderPath, *, overwrite: bool = False) -> Path:
        """Write the summary, the curves, the figures and each seed's brain."""
        from ..report.plotting import save_figure

        with saving(folder, _files(self.runs), overwrite=overwrite) as scratch:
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
            for name, figure in self.figures().items():
                save_figure(figure, scratch / f"{name}.png")
        return Path(folder)


def train_cid(
    universe: UniverseSource = "grumpy",
    *,
    days: int | None = None,
    seed: int = 0,
    seeds: int = 1,
    out: FolderPath | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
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
