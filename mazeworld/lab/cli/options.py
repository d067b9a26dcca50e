"""Options that mean the same in every command."""

from pathlib import Path
from typing import Annotated

from typer import Option

Seed = Annotated[int, Option(min=0, help="Fixes everything that is random.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of tables.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Save data and figures in this folder.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace results that are already there.")]
Slip = Annotated[float, Option(help="The probability that an action has no effect.")]
Memory = Annotated[int, Option(help="How many past steps a context holds.")]
Horizon = Annotated[int, Option(help="The longest plan whose outcome is predicted.")]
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
    Option("--env", metavar="ID", help="A Gymnasium env with discrete spaces, in place of a maze."),
]
AGENT_HELP = (
    "count, curious, backoff, qlearning, uniform, noise or oracle, with any options "
    "(count:prior=0.5); your own file.py:Class; or a saved agent.npz."
)
Agent = Annotated[str, Option(metavar="AGENT", help=AGENT_HELP)]
Every = Annotated[
    int | None, Option(help="Steps between measurements. By default 1, unless that would be slow.")
]
HalfWindow = Annotated[
    int | None, Option(help="Steps on each side of the window for Þf. By default 50.")
]
Degree = Annotated[int, Option(help="The degree of the polynomial for Þf.")]
Record = Annotated[
    Path | None, Option(metavar="FILE.gif", help="Record the window as a GIF. Needs no display.")
]
Log = Annotated[bool, Option("--log", help="Report log2 of Þc and Þc*.")]
Samples = Annotated[
    int, Option(help="Steps from which to estimate the truth of an env that does not publish it.")
]
