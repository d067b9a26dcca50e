"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from ...mazes.catalog import load_maze
from ...mazes.maze import Maze

Seed = Annotated[int, Option(min=0, help="Fixes everything that is random.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Save data and figures in this folder.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace results that are already there.")]
Slip = Annotated[float, Option(help="The probability that an action has no effect.")]
SensorNoise = Annotated[float, Option(help="The probability that a sensor reads a wrong value.")]
DoorPeriod = Annotated[int, Option(help="For how many steps doors stay open, and then shut.")]
Exam = Annotated[
    str | None,
    Option(
        metavar="table|walks",
        help="table asks about each situation; walks measures memory too. By default table, or "
        "walks if an agent has a memory of its own or the world has no exact table.",
    ),
]
Questions = Annotated[int, Option(help="How many questions the walks exam asks.")]
WalkLength = Annotated[int, Option(help="The most questions in one walk of the walks exam.")]
Changes = Annotated[
    list[str] | None,
    Option(
        "--change",
        metavar="STEP:MAZE",
        help="Swap the maze at this step, and tell the agent nothing. Repeat it for several.",
    ),
]
Memory = Annotated[int, Option(help="How many past steps come with each question.")]
Horizon = Annotated[int, Option(help="The most actions ahead that the agent must predict.")]
Legend = Annotated[
    str | None,
    Option(help="What the symbols in a maze file mean, such as X=wall,O=empty,A=start,B=reward."),
]
Mazes = Annotated[
    list[str] | None,
    Option(
        "--maze",
        metavar="MAZE",
        help="A name (t, line, u, square, s, x), a generated maze (perfect:21x21:seed=3), a file, "
        "or rows split by /. Repeat it for several.",
    ),
]
Envs = Annotated[
    list[str] | None,
    Option(
        "--env",
        metavar="ID|FILE",
        help="In place of a maze: a Gymnasium env with discrete actions (PACKAGE:ID imports its "
        "package first), or a .pomdp file.",
    ),
]
Series = Annotated[
    list[Path] | None,
    Option(metavar="FILE", help="In place of a maze: a table with a time series."),
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="NAME",
        help="A column of the series. Repeat it for several. By default, all that hold numbers.",
    ),
]
Time = Annotated[
    list[str] | None,
    Option(
        metavar="COLUMN",
        help="The column that tells the series' time, or none to keep the rows in their order. "
        "Repeat it for a time in several columns.",
    ),
]
TimeFormat = Annotated[
    str | None,
    Option(metavar="FORMAT", help="How the times are written, such as %d/%m/%y, unix or number."),
]
Missing = Annotated[
    list[str] | None,
    Option(metavar="VALUE", help="A value that stands for a missing one. Repeat it for several."),
]
Bins = Annotated[int, Option(help="How many bins a continuous reading is cut into.")]
Difference = Annotated[
    bool, Option("--difference", help="Predict a series' changes from row to row, for a trend.")
]
Policy = Annotated[
    list[str] | None,
    Option(
        metavar="FILE.py:NAME",
        help="Your function or Stable-Baselines3 model chooses the actions; the agent looks on.",
    ),
]
AGENT_HELP = (
    "count, curious, backoff, qlearning, clones, mapper, uniform, persistence, noise or oracle, "
    "with any options (count:prior=0.5); your own file.py:Class; or a saved agent.npz."
)
Agent = Annotated[str, Option(metavar="AGENT", help=AGENT_HELP)]
Every = Annotated[
    int | None,
    Option(
        help="Steps between measurements. By default 1; more in the walks exam, or for an agent "
        "that cannot say what changed."
    ),
]
HalfWindow = Annotated[
    int | None, Option(help="Steps on each side of the fit for Þf. By default 50 or more.")
]
Degree = Annotated[int, Option(help="The degree of the polynomial for Þf.")]
Record = Annotated[
    Path | None, Option(metavar="FILE.gif", help="Record the window as a GIF. Needs no display.")
]
Log = Annotated[bool, Option("--log", help="Report log2 of Þc and Þc*.")]
Samples = Annotated[
    int | None,
    Option(help="Estimate a table from this many steps, in an env that has no exact one."),
]


def settings_in(context: Context) -> dict[str, Any]:
    """Those of a command's options that are settings or conditions of a run."""
    from ..settings import OPTIONS

    return {name: value for name, value in context.params.items() if name in OPTIONS}


def only(given: list | None, option: str) -> Any:
    """Its neighbours may be repeated, so a repeat of this one must not just replace it."""
    if given and len(given) > 1:
        raise ValueError(f"{option} can be given only once; use a command for each")
    return given[0] if given else None


def mazes(sources: list[str] | None, legend: str | None) -> list[Maze] | None:
    """Each option is a whole maze, found as `show` finds it."""
    return [load_maze(source, legend) for source in sources] if sources else None


def changes(given: list[str] | None) -> dict[int, str]:
    found: dict[int, str] = {}
    for text in given or ():
        step, _, maze = text.partition(":")
        if not step.strip().isdecimal() or not maze:
            raise ValueError(f"--change takes a step and a maze, such as 500:u, not {text!r}")
        if int(step) in found:
            raise ValueError(f"--change names step {int(step):,} twice")
        found[int(step)] = maze
    return found
