"""`compare`: agents × mazes × seeds, with statistics, figures and a report."""

import textwrap
import warnings
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from measures.checks import whole_number

from ...mazes.catalog import BUILT_IN
from ...mazes.formats import Legend
from ..engine.agent_sources import AgentSource
from ..engine.places.opening import Envs, Mazes
from ..engine.settings import DEFAULT_STEPS, split_options
from ..interrupts import stopping_cleanly
from ..report import output
from ..report.progress import Progress, progress_callback
from ..report.symbols import printable
from . import saving, sheets, wording
from .analysis import Analysis, Runs
from .design import make_design
from .journal import Journal
from .workers import outcomes

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_AGENTS = ("count", "curious", "qlearning", "noise")


class AgentFailure(UserWarning):
    """Some of an agent's runs failed, so it is left out of the ranking."""


class Comparison(Analysis):
    """The results of `compare`. Print it for the tables."""

    @property
    def runs(self) -> sheets.Columns:
        """A row for each finished run, as columns that `pandas.DataFrame` takes."""
        return sheets.runs_sheet(self.design, self._runs)

    @property
    def curves(self) -> sheets.Columns:
        """Each run's Þc* and skill at some of its steps, in the same form."""
        return sheets.curves_sheet(self.design, self._runs)

    @property
    def failures(self) -> dict[str, str]:
        """For each agent with failed runs, how many failed and why the first did."""
        design, messages = self.design, {}
        for place, label in enumerate(design.agents):
            if keys := sorted(key for key in self._runs.failures if key[0] == place):
                where = f"{design.group_names[keys[0][1]]}, seed {design.seeds[keys[0][2]]}"
                messages[label] = (
                    f"{label} failed in {len(keys)} of {self._runs.done[place].size} runs and is "
                    f"not ranked. In {where}: {self._runs.failures[keys[0]]}"
                )
        return messages

    def summary(self) -> dict[str, Any]:
        """All estimates and the settings, as `--json` prints them."""
        design = self.design
        scopes = {
            "mazes": (design.places, self.by_maze),
            "held_out": (design.held_out, self.by_held_out_maze),
        }
        return {
            "ranking": [standing.summary() for standing in self.ranking],
            "winner": self.winner,
            "improvements": [
                {"agent": one, "over": other, "probability": value, "low": low, "high": high}
                for (one, other), (value, low, high) in self.improvements.items()
            ],
            **{
                scope: [
                    {"name": place.name, **design.exam.paper(place, design.seeds[0]).facts}
                    | {
                        "oracle": asdict(design.oracle(place)),
                        "ranking": [s.summary() for s in rankings.get(place.name, ())],
                    }
                    for place in places
                ]
                for scope, (places, rankings) in scopes.items()
            },
            "diversity": self.diversity,
            "failures": self.failures,
            "notes": wording.caveats(self) + [wording.PLACEHOLDERS] * bool(design.held_out),
            "seeds": list(design.seeds),
            "steps": design.steps,
            "carry": design.carry,
            "settings": asdict(design.settings) | asdict(design.conditions),
        }

    def figures(self) -> dict[str, "Figure"]:
        """The learning curves and the interval plots."""
        from . import figures

        return {"curves": figures.draw_curves(self), "intervals": figures.draw_intervals_of(self)}

    def save(self, folder: output.FolderPath, *, overwrite: bool = False) -> None:
        """Write the CSV files, the figures and the HTML report."""
        with output.saving(folder, saving.FILES, overwrite=overwrite) as scratch:
            saving.save(self, scratch)

    def __repr__(self) -> str:
        tables = wording.tables(self, wording.headline(self), neighbours_only=True)
        sentences = [*wording.caveats(self), wording.verdict(self)]
        return printable(
            "\n".join([*map(str, tables), *(textwrap.fill(text, 92) for text in sentences)])
        )


@stopping_cleanly()
def compare(
    maze: Mazes | None = None,
    agents: Iterable[AgentSource] | Mapping[str, AgentSource] = DEFAULT_AGENTS,
    steps: int = DEFAULT_STEPS,
    seeds: int | Iterable[int] = 10,
    *,
    seed: int = 0,
    env: Envs | None = None,
    held_out: Mazes | None = None,
    carry: bool = False,
    legend: Legend = None,
    out: output.FolderPath | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | bool | None = None,
    **settings: Any,
) -> Comparison:
    """Run every agent in every maze (by default Gamez's six) with every seed, and rank by Þc*.

    Each run starts fresh, or with `carry` goes through all the mazes. `seeds` is a list, or a
    count from `seed` up. `agents` may be a dict, whose keys label them. With `out`, runs are kept
    as they finish and the same call resumes. `settings` are the fields of `Settings`.
    """
    progress = progress_callback(progress, "Comparing")
    if workers is not None:
        whole_number(workers, "workers", 1)
    maze = list(BUILT_IN) if maze is None and env is None else maze
    if not isinstance(seeds, Iterable):
        seeds = range(whole_number(seed, "seed", 0), seed + whole_number(seeds, "seeds", 1))
    elif seed:
        raise ValueError(
            "seed is the first of a count of seeds; with a list of seeds, leave it out"
        )
    design = make_design(
        maze, env, held_out, legend, agents, steps, seeds, carry, *split_options(settings)
    )
    runs = Runs(design)
    journal = None if out is None else Journal(out, design, saving.FILES, overwrite)
    for key, figures in journal.finished() if journal else ():
        runs.add(key, figures)
    missing = runs.missing()
    with closing(outcomes(design, missing, workers, scheduler)) as finishing:
        for done, (key, outcome) in enumerate(finishing, start=runs.done.size - len(missing) + 1):
            if journal and not isinstance(outcome, str):
                journal.keep(key, outcome)
            runs.add(key, outcome)
            if progress:
                progress(done, runs.done.size)
    comparison = Comparison(design, runs)
    for message in comparison.failures.values():
        warnings.warn(message, AgentFailure, stacklevel=2)
    if journal:
        comparison.save(journal.folder, overwrite=True)
    return comparison
