"""Makes sure that a held-out maze is new to the agents, and new to their exam."""

from collections.abc import Sequence

import numpy as np

from ...mazes.maze import WALL
from ..engine.exams.exam import Exam
from ..engine.places.place import Place
from ..engine.settings import Settings


def check_unseen(
    held_out: Sequence[Place], known: Sequence[Place], exam: Exam, settings: Settings
) -> None:
    """Small mazes often share a table, so that alone counts only in an exam of the table."""
    if not held_out:
        return
    layouts = set(map(_layout, known))
    has_table = [place for place in known if exam.asks_about_contexts and place.has_exact_table]
    tables = [(place.name, place.table(settings)) for place in has_table]
    for place in held_out:
        if _layout(place) in layouts:
            raise ValueError(
                f"{place.name} cannot be held out, as the agents train in the same maze"
            )
        for name, other in tables:
            table = place.table(settings)
            if np.array_equal(table.contexts, other.contexts) and np.allclose(
                table.probabilities, other.probabilities, 0, 1e-12
            ):
                raise ValueError(
                    f"{place.name} cannot be held out, as it has the same table as {name}, where "
                    "the agents train; choose another maze, or the walks exam"
                )


def _layout(place: Place) -> tuple[tuple[int, ...], bytes] | None:
    """The same for a maze that is rotated or walled in, or whose start has moved."""
    if (maze := getattr(place, "maze", None)) is None:
        return None
    rows, columns = (np.flatnonzero(maze.reachable.any(axis=axis)) for axis in (1, 0))
    grid = np.where(maze.reachable, maze.grid, WALL)
    grid = grid[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    return min((turned.shape, turned.tobytes()) for turned in (np.rot90(grid, n) for n in range(4)))
