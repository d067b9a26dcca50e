"""What an agent expects here and now, beside the truth."""

from typing import NamedTuple

import numpy as np

from .exams.table import table_paper
from .places.place import Table
from .running import Run


class Outlook(NamedTuple):
    """Each has shape (plans, sum(sensors)), or is None if it is not known."""

    predicted: np.ndarray | None
    true: np.ndarray | None


def present_context(run: Run) -> np.ndarray | None:
    """The agent's last `memory` steps as a line; None until it has taken that many."""
    recent = run.footprints.recent(len(run.spec.sensors)).last(run.spec.memory)
    if recent.steps < run.spec.memory:
        return None
    return np.append(np.column_stack([recent.observations, recent.actions]), run.observation)


def outlook(run: Run, context: np.ndarray | None) -> Outlook:
    """The table exam's rows for a context."""
    board = run.board
    paper = board.papers[board.places.index(run.place)]
    if context is None or not len(found := np.flatnonzero((paper.contexts == context).all(axis=1))):
        return Outlook(None, None)
    plans = len(run.spec.plans)
    true = paper.truth[found[0] * plans :][:plans]
    return Outlook(board.answers_to(table_paper(run.spec, Table(context[None], true, {}))), true)


def skill_by_observation(run: Run) -> dict[tuple[int, ...], float]:
    """For each observation in the agent's place, its skill over the questions that show it."""
    index = run.board.places.index(run.place)
    paper, tracker = run.board.papers[index], run.board.trackers[index]
    sensors = run.spec.sensors
    shown = paper.shown.observations[paper.shown.asked[paper.entries // len(run.spec.plans)]]
    sights, chance = np.ravel_multi_index(tuple(shown.T), sensors), tracker.matches(chance=True)
    gained, room = np.bincount(sights, tracker.matches() - chance), np.bincount(sights, 1 - chance)
    return {
        tuple(map(int, np.unravel_index(sight, sensors))): gained[sight] / room[sight]
        for sight in np.flatnonzero(room > 0)
    }
