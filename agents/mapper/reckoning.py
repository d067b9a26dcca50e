"""Dead reckoning, where an action may slip, a sensor may err, and a cell may have changed."""

from typing import NamedTuple

from measures.checks import Floats
from measures.jit import kernel, lean_kernel

from .beam import GUESSES, WINDOW, Beam, Branches, Evidence, likeliest, place_of, rates
from .geometry import (
    DOOR,
    FRONT,
    JUMP,
    KINDS,
    OPEN,
    READINGS,
    SENSORS,
    SHUT,
    UNDERNEATH,
    UNKNOWN,
    Geometry,
)

NO_ACTION = -1
MARGIN = 3
"""How many cells of map a guess needs on every side before a step. Kernels check no bounds."""

_CHANGE = 1e-5  # The chance that a cell has become of some other kind since it was last seen.
# A guess reads cells up to two away. From this far it could wrap around the window and overwrite
# those that the best guess reads, so it is dropped.
_TOO_FAR = WINDOW - 4
_SURE = 0.9
_FADING = 1 - 1 / 2000  # So that early mistakes leave the tallies.
# Real mazes are more regular than independent cells. At full price, a new cell would be so
# surprising that each step down a new corridor looked like a slip.
_PRICE_OF_NOVELTY = 0.65
_ODDS_OF_EXACT = 10.0  # Just enough that it does not go back to settle disputes with its rivals.


class Event(NamedTuple):
    """An action and the readings after it, with the chances that doors were open at each."""

    action: int
    readings: tuple[int, ...]
    open_before: float
    open_after: float


class Sighting(NamedTuple):
    """One sensor's part in an event, under one account of it."""

    sensor: int
    stays: bool
    slip: float
    noise: float


@kernel
def _fingerprint(place: int, kind: int) -> int:
    mixed = (place * KINDS + kind + 1) * 0x2545F4914F6CDD1D
    return 0 if kind == UNKNOWN else (mixed ^ (mixed >> 29)) * 0x1B03738712FAD5C9


@lean_kernel
def _hold(beam: Beam, best: int, row: int, column: int) -> int:
    """Bring a cell into the windows. The one that leaves is settled as the best guess has it."""
    place = place_of(row, column)
    old_row, old_column = beam.held[place, 0], beam.held[place, 1]
    if old_row != row or old_column != column:
        beam.held[place, 0], beam.held[place, 1] = row, column
        for kind in range(KINDS):
            beam.evidence[old_row, old_column, kind] = beam.windows[best, place, kind]
            for guess in range(GUESSES):
                beam.windows[guess, place, kind] = beam.evidence[row, column, kind]
    return place


@lean_kernel
def _revise(
    old: Evidence, new: Evidence, prior: Floats, geometry: Geometry, event: Event, how: Sighting
) -> tuple[float, float, float]:
    """Bayes's rule for one cell. Returns the likelihood, the chance that the cell was misread, and
    the chance that it was jumped at and was not in the way.
    """
    shown, blocks, reading = geometry.shown, geometry.blocks, event.readings[how.sensor]
    jumped_at = event.action == JUMP and how.sensor == (FRONT if how.stays else UNDERNEATH)
    is_open = 1.0 if how.sensor == UNDERNEATH else event.open_after
    before, after, misread, tried = 0.0, 0.0, 0.0, 0.0
    for kind in range(KINDS):
        chance, not_blocked = old[kind] + _CHANGE, 0.0
        before += prior[kind] * chance
        if jumped_at:
            free = event.open_before * (not blocks[shown[OPEN, kind]])
            free += (1 - event.open_before) * (not blocks[shown[SHUT, kind]])
            moves = free * (1 - how.slip)
            chance *= 1 - moves if how.stays else moves
            not_blocked = free * how.slip / (1 - moves) if how.stays else 1.0
        elif how.sensor == UNDERNEATH and blocks[shown[OPEN, kind]]:
            chance = 0.0
        is_so = is_open * (shown[OPEN, kind] == reading)
        is_so += (1 - is_open) * (shown[SHUT, kind] == reading)
        by_error = (1 - is_so) * how.noise / (READINGS - 1)
        misread += prior[kind] * chance * by_error
        chance *= is_so * (1 - how.noise) + by_error
        after, tried = after + prior[kind] * chance, tried + prior[kind] * chance * not_blocked
        new[kind] = chance
    for kind in range(KINDS):
        new[kind] /= after
    return after / before, misread / after, tried / after


@lean_kernel
def branch(beam: Beam, into: Branches, geometry: Geometry, event: Event, best: int) -> None:
    """Weigh both futures of each guess by how well they explain the event."""
    for line in range(2 * GUESSES):
        guess, stays = line // 2, line % 2 == 1
        into.weights[line] = 0.0
        if beam.weights[guess] == 0 or (event.action == NO_ACTION and not stays):
            continue
        row, column, heading = beam.poses[guess, 0], beam.poses[guess, 1], beam.poses[guess, 2]
        if max(abs(row - beam.poses[best, 0]), abs(column - beam.poses[best, 1])) >= _TOO_FAR:
            continue
        slip, noise = rates(beam.tallies[guess])
        if not stays:
            row += geometry.steps[heading, event.action, 0]
            column += geometry.steps[heading, event.action, 1]
            heading = geometry.turns[heading, event.action]
        weight, fingerprint = beam.weights[guess], beam.fingerprints[guess]
        tries, misreadings, checks = 0.0, 0.0, 0.0
        if event.action != NO_ACTION and event.action != JUMP:
            weight, tries = weight * (slip if stays else 1 - slip), 1.0

        for sensor in range(SENSORS):
            down, across = geometry.looks[heading, sensor, 0], geometry.looks[heading, sensor, 1]
            place = into.places[line, sensor] = _hold(beam, best, row + down, column + across)
            old, new = beam.windows[guess, place], into.evidence[line, sensor]
            how = Sighting(sensor, stays, slip, noise)
            likelihood, misread, tried = _revise(old, new, beam.prior, geometry, event, how)
            (was, sureness), (now, _) = likeliest(old, beam.prior), likeliest(new, beam.prior)
            weight *= likelihood**_PRICE_OF_NOVELTY if was == UNKNOWN else likelihood
            fingerprint += _fingerprint(place, now) - _fingerprint(place, was)
            tries += tried
            if sureness > _SURE and was != DOOR:
                misreadings, checks = misreadings + misread, checks + 1

        into.weights[line], into.fingerprints[line] = weight, fingerprint
        into.poses[line, 0], into.poses[line, 1], into.poses[line, 2] = row, column, heading
        for tally, more in enumerate((tries if stays else 0.0, tries, misreadings, checks)):
            into.tallies[line, tally] = beam.tallies[guess, tally] * _FADING + more


@lean_kernel
def favor_exact(beam: Beam, branches: Branches, line: int, readings: tuple[int, ...]) -> bool:
    """Keep the future in which nothing has ever erred in the lead, unless it reads a cell
    differently than before. Returns whether it still stands.

    Weights alone would lose it. Every new cell costs likelihood, so wherever the view repeats, as
    in a corridor or an open room, "my jumps slip" is cheaper than the truth. Those supposed slips
    raise the estimated slip, which makes the next ones cheaper still.
    """
    for sensor in range(SENSORS):
        old = beam.windows[line // 2, branches.places[line, sensor]]
        for other in range(READINGS):
            if old[other] > old[readings[sensor]]:
                return False
    rivals = branches.weights.sum() - branches.weights[line]
    branches.weights[line] = max(branches.weights[line], _ODDS_OF_EXACT * rivals)
    return True


@lean_kernel
def look_around(beam: Beam, geometry: Geometry, time: int, best: int) -> tuple[int, bool]:
    """Mark the cells in sight as seen. Returns a sensor that faces a door (or else UNKNOWN), and
    whether any guess is within the margin.
    """
    facing_door, heading = UNKNOWN, beam.poses[best, 2]
    for sensor in range(SENSORS):
        row = beam.poses[best, 0] + geometry.looks[heading, sensor, 0]
        column = beam.poses[best, 1] + geometry.looks[heading, sensor, 1]
        beam.last_seen[row, column] = time
        kind, sureness = likeliest(beam.windows[best, place_of(row, column)], beam.prior)
        if kind == DOOR and sureness > _SURE and sensor != UNDERNEATH:
            facing_door = sensor
    cramped = False
    for guess in range(GUESSES):
        for axis in range(2 if beam.weights[guess] else 0):
            cramped |= not MARGIN <= beam.poses[guess, axis] < beam.last_seen.shape[axis] - MARGIN
    return facing_door, cramped
