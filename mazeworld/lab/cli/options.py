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
