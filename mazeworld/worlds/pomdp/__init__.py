"""POMDP files in Cassandra's format, as worlds."""

from os import PathLike
from pathlib import Path

from ..._base.text import reading_text
from .grammar import parse
from .tables import Pomdp, to_pomdp

__all__ = ["Pomdp", "read_pomdp"]

MOST_BYTES = 50_000_000


def read_pomdp(path: str | PathLike[str]) -> Pomdp:
    """The POMDP in a file. A fault raises a ValueError that names its line.

    The limits are 50 MB, a million each of states, actions and observations, and 20 million
    numbers in any one table of the world.
    """
    path = Path(path)
    with reading_text(path, MOST_BYTES) as file:
        return to_pomdp(parse(file.read(MOST_BYTES)), path.stem)
