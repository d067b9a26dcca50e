"""`mazeworld compare`."""

import warnings
from typing import Annotated

from typer import Context, Exit, Option

from . import options
from .console import announce_compiling, note, print_json, progress_bar


def compare(
    context: Context,
    agent: Annotated[
        list[str] | None,
        Option("--agent", metavar="AGENT", help=f"{options.AGENT_HELP} Repeat it for each agent."),
    ] = None,
    maze: options.Mazes = None,
    steps: Annotated[int, Option(help="Steps in each maze.")] = 1000,
    seeds: Annotated[int, Option(min=1, help="How many seeds each agent gets in each maze.")] = 10,
    seed: Annotated[int, Option(min=0, help="The first seed.")] = 0,
    env: options.Envs = None,
    held_out: Annotated[
        list[str] | None,
        Option(metavar="MAZE", help="Also score the trained agents here, with learning off."),
    ] = None,
    carry: Annotated[
        bool, Option("--carry", help="Take one agent through all the mazes, as run does.")
    ] = False,
    legend: options.Legend = None,
    exam: options.Exam = None,
    questions: options.Questions = 8192,
    walk_length: options.WalkLength = 128,
    memory: options.Memory = 0,
    horizon: options.Horizon = 1,
    slip: options.Slip = 0.0,
    sensor_noise: options.SensorNoise = 0.0,
    door_period: options.DoorPeriod = 4,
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
    """Rank agents by Þc* over mazes and seeds. With --out, the same command resumes."""
    announce_compiling()
    from .. import comparison

    try:
        with progress_bar("Comparing") as progress, warnings.catch_warnings():
            warnings.simplefilter("ignore", comparison.AgentFailure)
            result = comparison.compare(
                maze or None, agent or comparison.DEFAULT_AGENTS, steps, seeds, seed=seed,
                env=env or None, held_out=held_out, carry=carry, legend=legend, out=out,
                overwrite=overwrite, workers=workers, scheduler=scheduler, progress=progress,
                **options.settings_in(context),
            )  # fmt: skip
    except KeyboardInterrupt:
        if out:
            note(f"Stopped. The finished runs are kept in {out}; the same command resumes.")
        raise
    if json:
        print_json(result.summary())
    else:
        print(result)
    if out:
        note(f"Saved in {out}. The report is {out / 'report.html'}.")
    for message in result.failures.values():
        note(f"mazeworld: {message}")
    if result.failures:
        raise Exit(1)
