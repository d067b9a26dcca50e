"""`mazeworld run`."""

from typing import Annotated

from typer import Context, Option

from . import options
from .console import announce_compiling, note, print_json, progress_bar


def run(
    context: Context,
    maze: options.Mazes = None,
    agent: options.Agent = "count",
    steps: Annotated[
        int | None, Option(help="Steps in each maze. By default 1,000, or a series' first 70%.")
    ] = None,
    seed: options.Seed = 0,
    env: options.Envs = None,
    series: options.Series = None,
    column: options.Columns = None,
    time: options.Time = None,
    time_format: options.TimeFormat = None,
    missing: options.Missing = None,
    policy: options.Policy = None,
    legend: options.Legend = None,
    actions: Annotated[
        str | None, Option(metavar="LRJ...", help="Take these actions: L left, R right, J jump.")
    ] = None,
    learning: Annotated[bool, Option(help="Whether the agent learns as it goes.")] = True,
    change: options.Changes = None,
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
    log: options.Log = False,
    samples: options.Samples = None,
    out: options.Out = None,
    dot: Annotated[
        int | None,
        Option(help="The step of the figure's red dot. By default, past the peak of Þf."),
    ] = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Measure how well one agent predicts its world as it learns."""
    if dot is not None and not out:
        raise ValueError("--dot places the figure's red dot, so it needs --out DIR")
    announce_compiling()
    from ..report import output
    from ..runs import experiment
    from ..runs.result import FILES

    if out:
        output.prepare_folder(out, FILES, overwrite=overwrite)
    refusal = None
    try:
        with progress_bar("Measuring") as progress:
            result = experiment.run(
                options.mazes(maze, legend), agent, steps, seed, env=env or None, legend=legend,
                series=options.only(series, "--series"), column=column or None,
                policy=options.only(policy, "--policy"),
                actions=actions, learning=learning, changes=options.changes(change),
                progress=progress, **options.settings_in(context),
            )  # fmt: skip
    except experiment.ChangeRefused as error:
        refusal, result = error, error.result
    try:  # Whichever of saving and printing fails, the other must still happen.
        if out:
            with progress_bar("Saving") as progress:
                result.save(out, dot=dot, overwrite=overwrite, progress=progress)
    finally:
        if json:
            print_json(result.summary())
        else:
            print(result.text())
    if out:
        figure = out / "figure.png"
        note(f"Saved in {out}." + (f" The figure is {figure}." if figure.exists() else ""))
    if refusal:
        raise refusal
