"""Exploration: a breadth-first search of the best map for the nearest cell worth observing."""

from typing import NamedTuple

from measures.checks import Ints
from measures.jit import inner_kernel, lean_kernel

from .beam import BEAM_WIDTH, Beam, likeliest, place_of
from .geometry import FRONT, HEADINGS, JUMP, LEFT, OPEN, RIGHT, UNKNOWN, MazeRules

NO_TARGET = -1

_MIN_CONFIDENCE = 0.95
# A cell is disputed if hypotheses with this much weight disagree with the best one.
_DISPUTED = 0.1
_MIN_WEIGHT = 0.01
_CHECKING_RANGE = 300  # In cells searched.
_ACTION_FOR_TURNS = (JUMP, RIGHT, LEFT, LEFT)


class BfsBuffers(NamedTuple):
    """Arrays that all searches reuse, without clearing them."""

    marks: Ints
    """Shape (rows, columns): the number of the last search that reached each cell."""
    queue: Ints
    """Each entry is a row, a column, and the right turns with which the route there begins."""


class SearchGoal(NamedTuple):
    """Which cells a search looks for."""

    number: int
    """A number that is unique to this search."""
    checking: bool
    """If true, look for disputed cells. Otherwise look for new or uncertain ones."""
    seen_before: int
    """Cells that were last seen before this step count as new."""


@inner_kernel
def _cell(beam: Beam, hyp: int, row: int, column: int) -> tuple[int, float]:
    rows, columns = beam.last_seen.shape
    if not (0 <= row < rows and 0 <= column < columns):
        return UNKNOWN, 0.0
    place = place_of(row, column)
    if beam.held[place, 0] == row and beam.held[place, 1] == column:
        return likeliest(beam.windows[hyp, place], beam.prior)
    return likeliest(beam.evidence[row, column], beam.prior)


@inner_kernel
def _disagreement(beam: Beam, ahead: Ints, best: int, row: int, column: int) -> float:
    """Return the weight of the hypotheses that have another kind of cell at this relative pose."""
    poses, disagreement = beam.poses, 0.0
    kind, _ = _cell(beam, best, row, column)
    down, across = row - poses[best, 0], column - poses[best, 1]
    for rival in range(BEAM_WIDTH):
        if beam.weights[rival] > _MIN_WEIGHT:
            east = (poses[rival, 2] - poses[best, 2] + 1) % HEADINGS
            south = (east + 1) % HEADINGS
            its_row = poses[rival, 0] + down * ahead[south, 0] + across * ahead[east, 0]
            its_column = poses[rival, 1] + down * ahead[south, 1] + across * ahead[east, 1]
            other, _ = _cell(beam, rival, its_row, its_column)
            if other != kind and other != UNKNOWN:
                disagreement += beam.weights[rival]
    return disagreement


@lean_kernel
def next_action(
    beam: Beam, rules: MazeRules, search: BfsBuffers, goal: SearchGoal, best: int
) -> tuple[int, bool]:
    """Plan a route to the nearest cell that meets a goal.

    Args:
        beam: The hypotheses.
        rules: The rules of movement and sensing.
        search: Scratch arrays for a map of this size.
        goal: Which cells to look for.
        best: The hypothesis whose map and pose are used.

    Returns:
        The first action, or NO_TARGET if there is no such cell, and whether the cell is close by.
    """
    if goal.checking and beam.weights[best] > 1 - _DISPUTED:
        return NO_TARGET, False
    ahead, queue, heading = rules.looks[:, FRONT], search.queue, beam.poses[best, 2]
    queue[0, 0], queue[0, 1] = beam.poses[best, 0], beam.poses[best, 1]
    search.marks[queue[0, 0], queue[0, 1]] = goal.number
    done, found = 0, 1
    while done < found and not (goal.checking and done > _CHECKING_RANGE):
        for turns in (0, 3, 1, 2):
            row = queue[done, 0] + ahead[(heading + turns) % HEADINGS, 0]
            column = queue[done, 1] + ahead[(heading + turns) % HEADINGS, 1]
            if search.marks[row, column] == goal.number:
                continue
            search.marks[row, column] = goal.number
            kind, confidence = _cell(beam, best, row, column)
            if goal.checking:
                wanted = (
                    kind != UNKNOWN and _disagreement(beam, ahead, best, row, column) > _DISPUTED
                )
            else:
                wanted = (
                    confidence < _MIN_CONFIDENCE or beam.last_seen[row, column] < goal.seen_before
                )
            if wanted and done == 0:  # The cell is adjacent, so turn until a sensor reads it.
                return RIGHT if turns == 1 else LEFT, True
            if wanted:
                return _ACTION_FOR_TURNS[queue[done, 2]], done <= HEADINGS
            if kind != UNKNOWN and not rules.blocks[rules.shown[OPEN, kind]]:
                queue[found, 0], queue[found, 1] = row, column
                queue[found, 2] = queue[done, 2] if done else turns
                found += 1
        done += 1
    return NO_TARGET, False
