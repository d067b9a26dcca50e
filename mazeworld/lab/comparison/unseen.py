"""Makes sure that a held-out maze is new to the agents, and new to their exam."""

from collections.abc import Sequence

import numpy as np

from ..exams.exam import Exam
from ..places.maze import as_maze
from ..places.place import Place, TabularPlace
from ..settings import Settings


def check_unseen(
    held_out: Sequence[Place], known: Sequence[Place], exam: Exam, settings: Settings
) -> None:
    """Small mazes often share a table, so that alone counts only in an exam of the table."""
    if not held_out:
        return
    layouts = {getattr(place, "layout", None) for place in known}
    has_table = [
        place for place in known if exam.name == "table" and isinstance(place, TabularPlace)
    ]
    tables = [(place.name, place.context_table(settings)) for place in has_table]
    for place in held_out:
        if as_maze(place).layout in layouts:
            raise ValueError(
                f"{place.name} cannot be held out, as the agents train in the same maze"
            )
        for name, other in tables:
            table = place.context_table(settings)
            if np.array_equal(table.contexts, other.contexts) and np.allclose(
                table.probabilities, other.probabilities, 0, 1e-12
            ):
                raise ValueError(
                    f"{place.name} cannot be held out, as it has the same table as {name}, where "
                    "the agents train; choose another maze, or the walks exam"
                )
