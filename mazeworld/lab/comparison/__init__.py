"""`compare`: agents × places × seeds, with statistics, figures and a report."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

from measures.checks import flag, whole_number

from ..._base.inputs import protecting_inputs
from ...mazes.formats import Legend
from ..interrupts import stopping_cleanly
from ..places.opening import Columns, Envs, Mazes
from ..report import output
from ..report.progress import Progress, progress_callback
from ..runs.experiment import ChangeRefused, Changes
from ..runs.policy import PolicySource
from ..settings import split_options
from . import folder
from .entrants import Agents
from .journal import Journal
from .planning import Where, chosen_seeds, make_design
from .result import Comparison
from .runs import Runs
from .trial import Trials
from .workers import outcomes


class AgentFailure(UserWarning):
    """Some of an agent's runs failed, so it is left out of the ranking."""


@stopping_cleanly()
@protecting_inputs()
def compare(
    maze: Mazes | None = None,
    agents: Agents | None = None,
    steps: int | None = None,
    seeds: int | Iterable[int] = 10,
    *,
    seed: int = 0,
    env: Envs | None = None,
    series: Any = None,
    column: Columns = None,
    policy: PolicySource = None,
    held_out: Mazes | None = None,
    carry: bool = False,
    changes: Changes | None = None,
    rank_by: str | None = None,
    legend: Legend = None,
    named: Mapping[str, Sequence[str]] | None = None,
    out: output.FolderPath | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | bool | None = None,
    **settings: Any,
) -> Comparison:
    """Run every agent in every maze with every seed: who knows most, and who learns fastest?

    Each run starts fresh, or with `carry` goes through all the mazes. `seeds` is a list, or a
    count from `seed` up. `agents` may be a dict, whose keys label them. `rank_by` is a metric's
    key. With `out`, runs are kept as they finish and the same call resumes. `series`, `policy`,
    `changes` and `settings` are those of `run`. For mazes that are loaded already, `named`
    holds what the command that repeats it is to give as "maze" and "held-out".
    """
    progress = progress_callback(progress, "Comparing")
    if workers is not None:
        whole_number(workers, "workers", 1)
    where = Where(maze, env, held_out, legend, named or {}, series, column)
    design = make_design(
        where, agents, steps, chosen_seeds(seeds, seed), *split_options(settings),
        carry=carry, changes=changes, rank_by=rank_by, policy=policy,
    )  # fmt: skip
    runs, trials, journal = Runs(design), Trials(design), None
    with ExitStack() as stack:
        if out is not None:
            home = stack.enter_context(folder.locked(out, design))
            journal = Journal(home, trials, flag(overwrite, "overwrite"))
            stack.callback(journal.close)
            for key, figures in journal.finished():
                runs.add(key, figures)
        missing, total = runs.missing(), runs.done.size
        with closing(outcomes(trials, missing, workers, scheduler)) as finishing:
            for done, (key, outcome) in enumerate(finishing, start=total - len(missing) + 1):
                if journal:
                    journal.keep(key, outcome)
                runs.add(key, outcome)
                if progress:
                    progress(done, total)
        for agent, check in trials.checks.items():
            check.repeat()
            if check.fault:
                runs.reject(agent, check.fault)
                if journal:
                    journal.forget(agent)
            if check.ignores_seed:
                runs.ignoring_seed.add(agent)
        comparison = Comparison(runs)
        if journal:
            home.publish(comparison.write_files)
    for message in comparison.failures.values():
        warnings.warn(message, AgentFailure, stacklevel=4)
    if comparison.refusal:
        refusal = ChangeRefused(comparison.refusal)
        refusal.result = comparison
        raise refusal
    return comparison
