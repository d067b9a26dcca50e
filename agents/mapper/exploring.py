"""Where to go next: a breadth-first search of the best map for the nearest cell worth a look."""

from typing import NamedTuple

from measures.checks import Ints
from measures.jit import lean_kernel

from .beam import GUESSES, Beam, likeliest, place_of
from .geometry import FRONT, HEADINGS, JUMP, LEFT, OPEN, RIGHT, UNKNOWN, Geometry

NOWHERE = -1

_SURE_ENOUGH = 0.95
_DISPUTED = 0.1  # The weight of the guesses that must disagree with the best.
_WORTH_ASKING = 0.01
_CHECKING_RANGE = 300  # In cells searched.
_ACTION_FOR_TURNS = (JUMP, RIGHT, LEFT, LEFT)


class Search(NamedTuple):
    """Room for searches, which need not clear it."""

    marks: Ints
    """[row, column]: the number of the last search that came here."""
    queue: Ints
    """[line]: a row, a column, and the quarter turns to the right with which its route begins."""


class Wish(NamedTuple):
    """What to look for."""

    number: int
    """A new one for each search."""
    checking: bool
    """Whether to seek cells that the guesses dispute, and not those that are new or unsure."""
    seen_before: int
    """Cells that were last seen before this step count as new."""


@lean_kernel
def _cell(beam: Beam, guess: int, row: int, column: int) -> tuple[int, float]:
    rows, columns = beam.last_seen.shape
    if not (0 <= row < rows and 0 <= column < columns):
        return UNKNOWN, 0.0
    place = place_of(row, column)
    if beam.held[place, 0] == row and beam.held[place, 1] == column:
        return likeliest(beam.windows[guess, place], beam.prior)
    return likeliest(beam.evidence[row, column], beam.prior)


@lean_kernel
def _dissent(beam: Beam, ahead: Ints, best: int, row: int, column: int) -> float:
    """The weight of the guesses by which the way to this cell leads to one of another kind."""
    poses, dissent = beam.poses, 0.0
    kind, _ = _cell(beam, best, row, column)
    down, across = row - poses[best, 0], column - poses[best, 1]
    for rival in range(GUESSES):
        if beam.weights[rival] > _WORTH_ASKING:
            east = (poses[rival, 2] - poses[best, 2] + 1) % HEADINGS
            south = (east + 1) % HEADINGS
            its_row = poses[rival, 0] + down * ahead[south, 0] + across * ahead[east, 0]
            its_column = poses[rival, 1] + down * ahead[south, 1] + across * ahead[east, 1]
            other, _ = _cell(beam, rival, its_row, its_column)
            if other != kind and other != UNKNOWN:
                dissent += beam.weights[rival]
    return dissent


@lean_kernel
def next_action(
    beam: Beam, geometry: Geometry, search: Search, wish: Wish, best: int
) -> tuple[int, bool]:
    """The first action toward the nearest cell that is wished for (or NOWHERE if there is none),
    and whether that cell is at hand.
    """
    if wish.checking and beam.weights[best] > 1 - _DISPUTED:
        return NOWHERE, False
    ahead, queue, heading = geometry.looks[:, FRONT], search.queue, beam.poses[best, 2]
    queue[0, 0], queue[0, 1] = beam.poses[best, 0], beam.poses[best, 1]
    search.marks[queue[0, 0], queue[0, 1]] = wish.number
    done, found = 0, 1
    while done < found and not (wish.checking and done > _CHECKING_RANGE):
        for turns in (0, 3, 1, 2):
            row = queue[done, 0] + ahead[(heading + turns) % HEADINGS, 0]
            column = queue[done, 1] + ahead[(heading + turns) % HEADINGS, 1]
            if search.marks[row, column] == wish.number:
                continue
            search.marks[row, column] = wish.number
            kind, sureness = _cell(beam, best, row, column)
            if wish.checking:
                wanted = kind != UNKNOWN and _dissent(beam, ahead, best, row, column) > _DISPUTED
            else:
                wanted = sureness < _SURE_ENOUGH or beam.last_seen[row, column] < wish.seen_before
            if wanted and done == 0:  # Already beside it: turn so that it is in sight.
                return RIGHT if turns == 1 else LEFT, True
            if wanted:
                return _ACTION_FOR_TURNS[queue[done, 2]], done <= HEADINGS
            if kind != UNKNOWN and not geometry.blocks[geometry.shown[OPEN, kind]]:
                queue[found, 0], queue[found, 1] = row, column
                queue[found, 2] = queue[done, 2] if done else turns
                found += 1
        done += 1
    return NOWHERE, False
