"""`mazeworld eci`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from .console import announce_compiling, note, print_result, progress_bar
from .options import Json, Out, Overwrite, Seed


def eci(
    data: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="The folder that holds mnist/ and fashion-mnist/. "
            "Without it, scikit-learn's small digits stand in.",
        ),
    ] = None,
    download: Annotated[
        bool, Option("--download", help="Fetch missing files (16 MB) into --data or your cache.")
    ] = False,
    mirror: Annotated[
        str | None,
        Option(metavar="URL", help="Download from this copy of mnist/ and fashion-mnist/."),
    ] = None,
    seed: Seed = 0,
    out: Out = None,
    overwrite: Overwrite = False,
    json: Json = False,
) -> None:
    """Train a CNN, and measure its ECI and its novelty detectors.

    \b
    Example:
      mazeworld eci --out my-eci
    """
    if mirror and not download:
        raise ValueError("--mirror says where to download from; add --download")

    announce_compiling()
    from ..eci import download_mnist, run_eci
    from ..eci.result import SAVED_FILES
    from ..report.output import prepare_folder

    if out:
        prepare_folder(out, SAVED_FILES, overwrite=overwrite)
    if download:
        with progress_bar("Downloading") as progress:
            data = download_mnist(data, mirror, progress)
        note(f"The data is in {data}")
    with progress_bar("Training and scoring") as progress:
        result = run_eci(data, seed=seed, progress=progress)
    try:  # Whichever of saving and printing fails, the other must still happen.
        if out:
            result.save(out, overwrite=overwrite)
    finally:
        print_result(result, json=json)
    if out:
        note(f"Saved in {out}.")
