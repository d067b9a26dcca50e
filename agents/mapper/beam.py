"""Beam search over poses and maps, when actions may slip, sensors may err and cells may change.

A hypothesis says which actions slipped, and has the pose and map that follow from that. A map holds
*evidence*: for each cell, the likelihood of its readings under each kind of cell. The evidence is
all zeros until the cell is first seen.

Hypotheses differ only near the agent. So each has its own copy of a small window, whose edges wrap
around, and they share the rest of the map. One step is `advance`: expand, prune, then adopt.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.checks import Floats, Ints
from measures.jit import inner_kernel, lean_kernel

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
    MazeRules,
)

Evidence = NDArray[np.float32]

BEAM_WIDTH = 64
WINDOW = 32
NEVER = -1
COUNTERS = 4
SLIPS, TRIES, MISREADINGS, CHECKS = range(COUNTERS)

# This is low enough that a changed maze stays in the beam until slips and noise are ruled out.
_NEGLIGIBLE = 1e-8
_TIGHTENING = 1.3


class Beam(NamedTuple):
    """The hypotheses, one in each row, and the map that they share. A row of weight 0 is free."""

    weights: Floats
    poses: Ints
    counts: Floats
    hashes: Ints
    """A hash of each hypothesis's map."""
    windows: Evidence
    """Evidence, shape (hypotheses, places in the window, kinds)."""
    held: Ints
    """Shape (places, 2): the row and column of the cell at each place in the window."""
    evidence: Evidence
    """Shape (rows, columns, kinds). It is valid for the cells outside the window."""
    last_seen: Ints
    """Shape (rows, columns): the step at which the best hypothesis last saw each cell, or NEVER."""
    prior: Floats
    """The prior probability of each kind of cell."""


class Children(NamedTuple):
    """Two children of each hypothesis: the action worked (even rows) or did not (odd rows)."""

    weights: Floats
    poses: Ints
    counts: Floats
    hashes: Ints
    places: Ints
    """Shape (children, sensors): the place in the window of the cell that each sensor reads."""
    evidence: Evidence
    """Shape (children, sensors, kinds): the updated evidence of those cells."""


def initial_beam(counts: Floats, prior: Floats) -> Beam:
    """Return one hypothesis on an empty map, with these error `counts` and this cell `prior`."""
    beam = Beam(
        weights=np.zeros(BEAM_WIDTH),
        poses=np.tile(np.array([WINDOW // 2, WINDOW // 2, 0], dtype=np.int64), (BEAM_WIDTH, 1)),
        counts=np.tile(counts, (BEAM_WIDTH, 1)),
        hashes=np.zeros(BEAM_WIDTH, dtype=np.int64),
        windows=np.zeros((BEAM_WIDTH, WINDOW**2, KINDS), dtype=np.float32),
        held=np.argwhere(np.ones((WINDOW, WINDOW))).astype(np.int64, order="C"),
        evidence=np.zeros((WINDOW, WINDOW, KINDS), dtype=np.float32),
        last_seen=np.full((WINDOW, WINDOW), NEVER, dtype=np.int64),
        prior=prior,
    )
    beam.weights[0] = 1
    return beam


def empty_children() -> Children:
    """Allocate the arrays that `advance` works in."""
    children = 2 * BEAM_WIDTH
    return Children(
        weights=np.zeros(children),
        poses=np.zeros((children, 3), dtype=np.int64),
        counts=np.zeros((children, COUNTERS)),
        hashes=np.zeros(children, dtype=np.int64),
        places=np.zeros((children, SENSORS), dtype=np.int64),
        evidence=np.zeros((children, SENSORS, KINDS), dtype=np.float32),
    )


@lean_kernel
def rates(counts: Floats) -> tuple[float, float]:
    """Estimate slip and noise from `counts`. Both start at 0.05, and fall fast with no errors."""
    slip = (counts[SLIPS] + 0.1) / (counts[TRIES] + 2)
    return slip, (counts[MISREADINGS] + 0.2) / (counts[CHECKS] + 4)


@inner_kernel
def place_of(row: int, column: int) -> int:
    """Return the place in the window of the cell at `row` and `column`."""
    return row % WINDOW * WINDOW + column % WINDOW


@inner_kernel
def likeliest(evidence: Evidence, prior: Floats) -> tuple[int, float]:
    """Return a cell's most probable kind and its probability, from `evidence` and `prior`."""
    best, most, total = UNKNOWN, 0.0, 0.0
    for kind in range(KINDS):
        prob = evidence[kind] * prior[kind]
        total += prob
        if prob > most:
            best, most = kind, prob
    return best, most / total if total else 0.0


@inner_kernel
def _prune(candidates: Children) -> float:
    """Merge `candidates` with the same pose and map, keep the best, and normalize their weights.

    Returns:
        The total weight before pruning, which is the likelihood of the step.
    """
    weights, poses, hashes = candidates.weights, candidates.poses, candidates.hashes
    total, most = 0.0, 0.0
    for child in range(len(weights)):
        total, most = total + weights[child], max(most, weights[child])
        for other in range(child if weights[child] else 0):
            if hashes[child] == hashes[other] and weights[other]:
                same = poses[child, 0] == poses[other, 0] and poses[child, 1] == poses[other, 1]
                if same and poses[child, 2] == poses[other, 2]:
                    kept, lost = (
                        (child, other) if weights[child] > weights[other] else (other, child)
                    )
                    weights[kept], weights[lost] = weights[kept] + weights[lost], 0.0
                    break

    least = total * _NEGLIGIBLE
    while least * _TIGHTENING < most:
        count = 0
        for child in range(len(weights)):
            count += weights[child] >= least
        if count <= BEAM_WIDTH:
            break
        least *= _TIGHTENING

    count, remaining = 0, 0.0
    for child in range(len(weights)):
        if weights[child] >= least and count < BEAM_WIDTH:
            count, remaining = count + 1, remaining + weights[child]
        else:
            weights[child] = 0.0
    for child in range(len(weights)):
        weights[child] /= remaining
    return total


@inner_kernel(_nrt=True)  # `ravel` needs reference counts.
def _adopt(beam: Beam, candidates: Children) -> int:
    """Make the remaining `candidates` the hypotheses of `beam`. Return the index of the best."""
    weights, windows, free, best = candidates.weights, beam.windows, 0, 0
    for hyp in range(BEAM_WIDTH):
        beam.weights[hyp] = 0.0
    for child in range(len(weights)):
        hyp = child // 2
        if weights[child] == 0:
            continue
        # Both children survive, so one needs a copy of the window.
        if child % 2 == 0 and weights[child + 1]:
            while beam.weights[free] or weights[2 * free] or weights[2 * free + 1]:
                free += 1
            source, copy, hyp = windows[hyp].ravel(), windows[free].ravel(), free
            for i in range(len(source)):
                copy[i] = source[i]
        beam.weights[hyp], beam.hashes[hyp] = weights[child], candidates.hashes[child]
        for i in range(3):
            beam.poses[hyp, i] = candidates.poses[child, i]
        for i in range(COUNTERS):
            beam.counts[hyp, i] = candidates.counts[child, i]
        for sensor in range(SENSORS):
            place = candidates.places[child, sensor]
            for kind in range(KINDS):
                windows[hyp, place, kind] = candidates.evidence[child, sensor, kind]
        if beam.weights[hyp] > beam.weights[best]:
            best = hyp
    return best


NO_ACTION = -1
MARGIN = 3
"""The cells of map needed on every side of a pose before a step. Kernels check no bounds."""

# The probability that a cell has changed its kind since it was last seen.
_CHANGE = 1e-5
# A hypothesis reads cells up to two away. This far from the best one, it could wrap around the
# window and overwrite the best one's cells, so it is dropped.
_TOO_FAR = WINDOW - 4
_SURE = 0.9
# The counts decay so that early mistakes are forgotten.
_COUNT_DECAY = 1 - 1 / 2000
# Real mazes are more regular than independent cells, so a new cell's likelihood is tempered.
# Otherwise each step along a new corridor would look like a slip.
_NEW_CELL_EXPONENT = 0.65
# These odds are just high enough that the agent does not go back to check other hypotheses.
_ODDS_OF_EXACT = 10.0


class SlamStep(NamedTuple):
    """An action and the readings after it, with the probability of open doors before and after."""

    time: int
    action: int
    readings: tuple[int, ...]
    open_before: float
    open_after: float


class SensorCase(NamedTuple):
    """One sensor, whether the agent stayed in place, and a hypothesis's slip and noise."""

    sensor: int
    stays: bool
    slip: float
    noise: float


@inner_kernel
def _cell_hash(place: int, kind: int) -> int:
    mixed = (place * KINDS + kind + 1) * 0x2545F4914F6CDD1D
    return 0 if kind == UNKNOWN else (mixed ^ (mixed >> 29)) * 0x1B03738712FAD5C9


@inner_kernel
def _load_cell(beam: Beam, best: int, row: int, column: int) -> int:
    """Load a cell into the windows. The evicted cell keeps the best hypothesis's evidence."""
    place = place_of(row, column)
    old_row, old_column = beam.held[place, 0], beam.held[place, 1]
    if old_row != row or old_column != column:
        beam.held[place, 0], beam.held[place, 1] = row, column
        for kind in range(KINDS):
            beam.evidence[old_row, old_column, kind] = beam.windows[best, place, kind]
            for hyp in range(BEAM_WIDTH):
                beam.windows[hyp, place, kind] = beam.evidence[row, column, kind]
    return place


@inner_kernel
def _update_cell(
    old: Evidence, new: Evidence, prior: Floats, rules: MazeRules, step: SlamStep, how: SensorCase
) -> tuple[float, float, float]:
    """Apply Bayes' rule to one cell, writing its evidence to `new`.

    Returns:
        The likelihood of the reading, the probability that it was wrong, and the probability that
        the agent jumped at this cell and was not blocked.
    """
    shown, blocks, reading = rules.shown, rules.blocks, step.readings[how.sensor]
    jumped_at = step.action == JUMP and how.sensor == (FRONT if how.stays else UNDERNEATH)
    is_open = 1.0 if how.sensor == UNDERNEATH else step.open_after
    before, after, misread, tried = 0.0, 0.0, 0.0, 0.0
    for kind in range(KINDS):
        prob, not_blocked = old[kind] + _CHANGE, 0.0
        before += prior[kind] * prob
        if jumped_at:
            free = step.open_before * (not blocks[shown[OPEN, kind]])
            free += (1 - step.open_before) * (not blocks[shown[SHUT, kind]])
            moves = free * (1 - how.slip)
            prob *= 1 - moves if how.stays else moves
            not_blocked = free * how.slip / (1 - moves) if how.stays else 1.0
        elif how.sensor == UNDERNEATH and blocks[shown[OPEN, kind]]:
            prob = 0.0
        is_so = is_open * (shown[OPEN, kind] == reading)
        is_so += (1 - is_open) * (shown[SHUT, kind] == reading)
        by_error = (1 - is_so) * how.noise / (READINGS - 1)
        misread += prior[kind] * prob * by_error
        prob *= is_so * (1 - how.noise) + by_error
        after, tried = after + prior[kind] * prob, tried + prior[kind] * prob * not_blocked
        new[kind] = prob
    for kind in range(KINDS):
        new[kind] /= after
    return after / before, misread / after, tried / after


@inner_kernel
def _expand(beam: Beam, into: Children, rules: MazeRules, step: SlamStep, best: int) -> None:
    """Compute both children of each hypothesis, weighted by the likelihood of the step.

    Args:
        beam: The current hypotheses.
        into: Receives the children.
        rules: The rules of movement and sensing.
        step: The action and the readings.
        best: The index of the best hypothesis.
    """
    for child in range(2 * BEAM_WIDTH):
        hyp, stays = child // 2, child % 2 == 1
        into.weights[child] = 0.0
        if beam.weights[hyp] == 0 or (step.action == NO_ACTION and not stays):
            continue
        row, column, heading = beam.poses[hyp, 0], beam.poses[hyp, 1], beam.poses[hyp, 2]
        if max(abs(row - beam.poses[best, 0]), abs(column - beam.poses[best, 1])) >= _TOO_FAR:
            continue
        slip, noise = rates(beam.counts[hyp])
        if not stays:
            row += rules.steps[heading, step.action, 0]
            column += rules.steps[heading, step.action, 1]
            heading = rules.turns[heading, step.action]
        weight, map_hash = beam.weights[hyp], beam.hashes[hyp]
        tries, misreads, checks = 0.0, 0.0, 0.0
        if step.action != NO_ACTION and step.action != JUMP:
            weight, tries = weight * (slip if stays else 1 - slip), 1.0

        for sensor in range(SENSORS):
            down, across = rules.looks[heading, sensor, 0], rules.looks[heading, sensor, 1]
            place = into.places[child, sensor] = _load_cell(beam, best, row + down, column + across)
            old, new = beam.windows[hyp, place], into.evidence[child, sensor]
            how = SensorCase(sensor, stays, slip, noise)
            likelihood, misread, tried = _update_cell(old, new, beam.prior, rules, step, how)
            (was, confidence), (now, _) = likeliest(old, beam.prior), likeliest(new, beam.prior)
            weight *= likelihood**_NEW_CELL_EXPONENT if was == UNKNOWN else likelihood
            map_hash += _cell_hash(place, now) - _cell_hash(place, was)
            tries += tried
            if confidence > _SURE and was != DOOR:
                misreads, checks = misreads + misread, checks + 1

        into.weights[child], into.hashes[child] = weight, map_hash
        into.poses[child, 0], into.poses[child, 1], into.poses[child, 2] = row, column, heading
        for counter, more in enumerate((tries if stays else 0.0, tries, misreads, checks)):
            into.counts[child, counter] = beam.counts[hyp, counter] * _COUNT_DECAY + more


@inner_kernel
def _favor_exact(beam: Beam, candidates: Children, child: int, readings: tuple[int, ...]) -> bool:
    """Keep `child`, which assumes no errors, in the lead unless `readings` contradict its map.

    The weights alone would lose it. Every new cell lowers the likelihood, so where the view
    repeats, as in a corridor, slipping is more likely than the truth. Those supposed slips raise
    the estimated slip, which makes further slips more likely still.

    Returns:
        Whether the child is still consistent.
    """
    for sensor in range(SENSORS):
        old = beam.windows[child // 2, candidates.places[child, sensor]]
        for other in range(READINGS):
            if old[other] > old[readings[sensor]]:
                return False
    rivals = candidates.weights.sum() - candidates.weights[child]
    candidates.weights[child] = max(candidates.weights[child], _ODDS_OF_EXACT * rivals)
    return True


@inner_kernel
def _mark_seen(beam: Beam, rules: MazeRules, time: int, best: int) -> tuple[int, bool]:
    """Record that the cells around hypothesis `best` were seen at `time`.

    Returns:
        A sensor that faces a door, or UNKNOWN, and whether any pose is within MARGIN of the map's
        edge.
    """
    facing_door, heading = UNKNOWN, beam.poses[best, 2]
    for sensor in range(SENSORS):
        row = beam.poses[best, 0] + rules.looks[heading, sensor, 0]
        column = beam.poses[best, 1] + rules.looks[heading, sensor, 1]
        beam.last_seen[row, column] = time
        kind, confidence = likeliest(beam.windows[best, place_of(row, column)], beam.prior)
        if kind == DOOR and confidence > _SURE and sensor != UNDERNEATH:
            facing_door = sensor
    near_edge = False
    for hyp in range(BEAM_WIDTH):
        for axis in range(2 if beam.weights[hyp] else 0):
            near_edge |= not MARGIN <= beam.poses[hyp, axis] < beam.last_seen.shape[axis] - MARGIN
    return facing_door, near_edge


@lean_kernel
def advance(
    beam: Beam, children: Children, rules: MazeRules, step: SlamStep, best: int, exact: int
) -> tuple[int, bool, float, float, int, bool]:
    """Update `beam` with one `step`. One call does it all, since passing the arrays is costly.

    Args:
        beam: The hypotheses.
        children: Scratch arrays.
        rules: The rules of movement and sensing.
        step: The action and the readings.
        best: The index of the best hypothesis.
        exact: The index of the child that needs no slip or misreading, or UNKNOWN.

    Returns:
        The new best hypothesis, whether `exact` is still consistent, the step's likelihood, the
        estimated noise, a sensor that faces a door or UNKNOWN, and whether the map must grow.
    """
    _expand(beam, children, rules, step, best)
    is_exact = exact != UNKNOWN and _favor_exact(beam, children, exact, step.readings)
    likelihood = _prune(children)
    best = _adopt(beam, children)
    facing_door, near_edge = _mark_seen(beam, rules, step.time, best)
    return best, is_exact, likelihood, rates(beam.counts[best])[1], facing_door, near_edge
