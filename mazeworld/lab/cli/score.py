"""`mazeworld score`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .console import announce_compiling, note, print_result
from .options import Json, Out, Overwrite, Seed


def score(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="A CSV file with a column of what happened, a column of probabilities named "
            "after each outcome, and optionally model, step and id. Give several files about "
            "the same questions to rank them together.",
        ),
    ],
    label: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of what happened.")
    ] = None,
    probability: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN[=OUTCOME]",
            help="A column of probabilities. Repeat it for each outcome; with two, one is enough.",
        ),
    ] = None,
    prediction: Annotated[
        str | None, Option(metavar="COLUMN", help="The column of predicted outcomes.")
    ] = None,
    confidence: Annotated[
        str | None, Option(metavar="COLUMN", help="The probability of the predicted outcome.")
    ] = None,
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Score and rank predictions that were logged anywhere.

    \b
    Example:
      mazeworld score log.csv --label weather --probability p=rain
    """
    from ..evaluation import logs

    announce_compiling()
    try:
        result = logs.score(
            files if files[1:] else files[0],
            label_column=label,
            probability_column=probability,
            prediction_column=prediction,
            confidence_column=confidence,
            seed=seed,
            out=out,
            overwrite=overwrite,
        )
    except logs.AmbiguousLogError as error:
        words = ["mazeworld", "score", *map(str, files)]
        for name, value in (error.options._asdict() | {"seed": seed, "out": out}).items():
            for each in value if isinstance(value, list) else [value] if value else []:
                words += [f"--{name}", str(each)]
        words += ["--overwrite"] * overwrite + ["--json"] * json
        raise ValueError(
            f"{error.cause}. If this reading is right, run:\n{shlex.join(words)}"
        ) from None
    print_result(result, json=json)
    if out:
        note(f"Saved in {out}.")
