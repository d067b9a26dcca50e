"""`mazeworld cid`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from .console import announce_compiling, note, print_result, progress_bar
from .options import Json, Legend, Out, Overwrite, Record, Seed

_SUITED = "to suit the universe"


def cid(
    universe: Annotated[
        str,
        Option(
            help="grumpy, grumpy:P for another P(0), parity, bars, maze:M for a maze's sensor "
            "readings, or a file of probabilities or of 0/1 samples."
        ),
    ] = "grumpy",
    exact: Annotated[
        bool, Option("--exact", help="Learn from exact expectations instead of samples.")
    ] = False,
    days: Annotated[
        int | None, Option(min=1, help="How long to train.", show_default=_SUITED)
    ] = None,
    looks: Annotated[int, Option(help="How many looks Cid takes in a day.")] = 43_200,
    hidden: Annotated[
        str | None,
        Option(metavar="A,B", help="The sizes of the two hidden groups.", show_default=_SUITED),
    ] = None,
    temperature: Annotated[
        float, Option(help="The brain's temperature: the scale of its weights.")
    ] = 1.0,
    threshold: Annotated[
        float | None, Option(help="The KL that counts as Enlightenment.", show_default=_SUITED)
    ] = None,
    seeds: Annotated[int, Option(help="How many Cids to train, with seeds from --seed up.")] = 1,
    seed: Seed = 0,
    legend: Legend = None,
    out: Out = None,
    overwrite: Overwrite = False,
    json: Json = False,
    watch: Annotated[
        bool, Option("--watch", help="Watch him learn and dream in a window.")
    ] = False,
    record: Record = None,
) -> None:
    """Train Cid, a Boltzmann machine, and score him by KL and S0.

    \b
    Example:
      mazeworld cid --universe bars --out my-cid
    """
    from ...universes import load_universe

    if (record and out) or ((watch or record) and (json or seeds != 1)):
        raise ValueError("--watch and --record take no --seeds or --json, and --record no --out")
    world = load_universe(universe, legend)
    settings: dict[str, Any] = {"exact": exact, "temperature": temperature, "looks": looks}
    settings |= {"hidden": None if hidden is None else _sizes(hidden), "threshold": threshold}
    announce_compiling()
    from ..cid import CidTraining, train_cid

    if watch or record:
        new_training = partial(CidTraining, universe=world, seed=seed, **settings)
        _show(new_training, days, out or Path(), record, overwrite)
        return
    with progress_bar("Looking and dreaming") as progress:
        result = train_cid(
            world, days=days, seed=seed, seeds=seeds, out=out, overwrite=overwrite,
            progress=progress, **settings,
        )  # fmt: skip
    print_result(result, json=json)
    if out:
        note(f"Saved in {out}.")


def _show(
    new_training: Callable, days: int | None, out: Path, record: Path | None, overwrite: bool
) -> None:
    from ...envs.rendering import require_display
    from ..window import recording
    from ..window.cid import CidPlayer
    from ..window.toolkit import loop

    if record is None:
        require_display("leave out --watch, or use --record FILE.gif")
        loop.show(CidPlayer(new_training, days, out))
        return
    player = CidPlayer(new_training, days)
    player.speed = recording.steps_per_second(player.days)
    with progress_bar("Recording") as progress:
        updates = recording.advance_by_frames(player.days, player.train, progress)
        recording.save_gif(partial(recording.animate, player, updates), record, overwrite=overwrite)
    note(f"Saved {record}.")


def _sizes(text: str) -> tuple[int, int]:
    try:
        first, second = map(int, text.replace("+", ",").split(","))
    except ValueError:
        raise ValueError(f"--hidden takes two sizes, such as 4,4, not {text!r}") from None
    return first, second
