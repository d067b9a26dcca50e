"""`mazeworld score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from .console import announce_compiling, note, print_result
from .options import Json, Out, Overwrite, Seed


def score(
    file: Annotated[
        Path,
        Argument(
            metavar="FILE",
            help="A CSV file with a column of outcomes (label, outcome, target or y), a column of "
            "probabilities named after each outcome, and optionally model, step and id.",
        ),
    ],
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Score and rank predictions that were logged anywhere."""
    from .. import scoring

    announce_compiling()
    result = scoring.score(file, seed=seed, out=out, overwrite=overwrite)
    print_result(result, json=json)
    if out:
        note(f"Saved in {out}.")
