"""`mazeworld compare`."""

import warnings
from typing import Annotated

from typer import Context, Exit, Option

from . import options
from .console import announce_compiling, note, print_result, progress_bar


def compare(
    context: Context,
    agent: Annotated[
        list[str] | None,
        Option("--agent", metavar="AGENT", help=f"{options.AGENT_HELP} Repeat it for each agent."),
    ] = None,
    maze: options.Mazes = None,
    steps: Annotated[
        int | None, Option(help="Steps in each maze. By default 1,000, or 5,000 with --exam walks.")
    ] = None,
    seeds: Annotated[int, Option(min=1, help="How many seeds each agent gets in each maze.")] = 10,
    seed: Annotated[int, Option(min=0, help="The first seed.")] = 0,
    env: options.Envs = None,
    series: options.Series = None,
    column: options.Columns = None,
    time: options.Time = None,
    time_format: options.TimeFormat = None,
    missing: options.Missing = None,
    policy: options.Policy = None,
    held_out: Annotated[
        list[str] | None,
        Option(
            metavar="MAZE",
            help="Also score the trained agents in this new maze, with learning off. Repeat it "
            "for several.",
        ),
    ] = None,
    carry: Annotated[
        bool, Option("--carry", help="Take one agent through all the mazes, as run does.")
    ] = False,
    change: options.Changes = None,
    rank_by: Annotated[
        str | None,
        Option(
            metavar="METRIC",
            help="A key of --json's ranking, such as learning_area or reward. By default pc_star, "
            "or brier_skill in the walks exam.",
        ),
    ] = None,
    legend: options.Legend = None,
    exam: options.Exam = None,
    questions: options.Questions = 8192,
    walk_length: options.WalkLength = 128,
    memory: options.Memory = 0,
    horizon: options.Horizon = 1,
    slip: options.Slip = 0.0,
    sensor_noise: options.SensorNoise = 0.0,
    door_period: options.DoorPeriod = 4,
    bins: options.Bins = 8,
    difference: options.Difference = False,
    every: options.Every = None,
    half_window: options.HalfWindow = None,
    degree: options.Degree = 2,
    samples: options.Samples = None,
    workers: Annotated[
        int | None, Option(help="The most processes to use. By default, one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
    ] = None,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Find which agent knows most and which learns fastest. With --out, it can resume."""
    announce_compiling()
    from .. import comparison
    from ..runs.experiment import ChangeRefused

    refusal = None
    try:
        with progress_bar("Comparing") as progress, warnings.catch_warnings():
            warnings.simplefilter("ignore", comparison.AgentFailure)
            result = comparison.compare(
                options.mazes(maze, legend), agent or None, steps, seeds, seed=seed,
                env=env or None, held_out=options.mazes(held_out, legend), carry=carry,
                series=options.only(series, "--series"), column=column or None,
                policy=options.only(policy, "--policy"),
                changes=options.changes(change), rank_by=rank_by, legend=legend,
                named={"maze": maze or [], "held-out": held_out or []}, out=out,
                overwrite=overwrite, workers=workers, scheduler=scheduler, progress=progress,
                **options.settings_in(context),
            )  # fmt: skip
    except ChangeRefused as error:
        refusal, result = error, error.result
    except KeyboardInterrupt:
        if out:
            note(f"Stopped. The finished runs are kept in {out}; the same command resumes.")
        raise
    print_result(result, json=json)
    if out:
        note(f"Saved in {out}. The report is {out / 'report.html'}.")
    for message in result.failures.values():
        note(f"mazeworld: {message}")
    if refusal:
        raise refusal
    if result.failures:
        raise Exit(1)
