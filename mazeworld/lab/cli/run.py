"""`mazeworld run`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..report.tables import number
from . import options
from .console import announce_compiling, note, print_json, print_table, progress_bar

if TYPE_CHECKING:
    from ..engine.result import Result


def run(
    maze: options.Mazes = None,
    agent: options.Agent = "count",
    steps: Annotated[int | None, Option(help="Steps in each maze. By default 1,000.")] = None,
    seed: options.Seed = 0,
    env: options.Envs = None,
    legend: options.Legend = None,
    actions: Annotated[
        str | None, Option(metavar="LRJ...", help="Act out this script: left, right, jump.")
    ] = None,
    learning: Annotated[bool, Option(help="Whether the agent learns as it goes.")] = True,
    memory: options.Memory = 0,
    horizon: options.Horizon = 1,
    slip: options.Slip = 0.0,
    every: options.Every = None,
    half_window: options.HalfWindow = None,
    degree: options.Degree = 2,
    log: options.Log = False,
    samples: options.Samples = 50_000,
    out: options.Out = None,
    dot: Annotated[
        int | None,
        Option(help="The step of the figure's red dot. By default, past the peak of Þf."),
    ] = None,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Measure one agent's Þc and Þf as it learns."""
    if dot is not None and not out:
        raise ValueError("--dot places the figure's red dot, so it needs --out DIR")
    announce_compiling()
    from ..engine import result as results
    from ..report import output

    if out:
        output.prepare_folder(out, results.FILES, overwrite=overwrite)
    with progress_bar("Measuring") as progress:
        result = results.run(
            maze or None, agent, steps, seed, env=env or None, legend=legend, actions=actions,
            learning=learning, progress=progress, memory=memory, horizon=horizon, slip=slip,
            every=every, half_window=half_window, degree=degree, log=log, samples=samples,
        )  # fmt: skip
    try:  # Whichever of saving and printing fails, the other must still happen.
        if out:
            with progress_bar("Saving") as progress:
                result.save(out, dot=dot, overwrite=overwrite, progress=progress)
    finally:
        if json:
            print_json(result.summary())
        else:
            _print(result)
    if out:
        note(f"Saved in {out}. The figure is {out / 'figure.png'}.")


def _print(result: "Result") -> None:
    final, oracle, summary = result.final, result.oracle, result.summary()
    log = "log2 " if result.settings.log else ""
    several = len(result.arenas) > 1
    figures = [
        (f"{log}Þc*", "crystallized, above chance", "pc_star", 2),
        (f"{log}Þc", "crystallized, as published", "pc", 2),
        ("skill", "0 is chance", "skill", 3),
        ("match", f"{final.pm_chance:,.2f} is chance", "pm", 2),
        ("diversity", "of the mazes", "diversity", 3)
        if several
        else ("K/L", "complexity", "complexity", 3),
    ]
    rows = [
        [f"{name:10}{meaning}", *(number(getattr(score, key), digits) for score in (final, oracle))]
        for name, meaning, key, digits in figures
    ]
    for key, name in (("peak_pf_star", "peak Þf*"), ("peak_pf", "peak Þf")):
        step = summary[f"{key}_step"]
        # At the first step that has a whole window, the true peak may have gone unseen.
        early = step is not None and step <= (result.settings.half_window or 0)
        when = "needs a longer run" if step is None else f"{'by' if early else 'at'} step {step:,}"
        rows.append([f"{name:10}fluid, {when}", number(summary[key], 4), ""])
    rows.append(["reward", f"{summary['reward']:,.10g}", ""])
    print_table(result.title, ["", "agent", "oracle"], rows)
    if several:
        each = zip(result.arenas, result.scores, strict=True)
        lines = [[a.name, number(s.pc_star), number(s.pc), number(s.skill, 3)] for a, s in each]
        print_table("In each maze, at the end", ["", "Þc*", "Þc", "skill"], lines)
    if result.settings.every != 1:
        print(f"Measured every {result.settings.every:,} steps; --every changes that.")
    for arena in result.arenas:
        if arena.caveat:
            print(arena.caveat)
