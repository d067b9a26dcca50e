"""The mapper's guesses at where it is and what the maze is like, and how they are kept few.

Each *guess* is one account of which actions slipped, with the pose and the map that follow from
it. A map holds *evidence*: for each cell, the likelihood of its readings under each kind of cell,
which is all zeros until the cell is first seen.

Guesses differ only near the agent. So each has its own copy of a small window, whose edges wrap
around, and all share the rest of the map.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.checks import Floats, Ints
from measures.jit import kernel

from .geometry import KINDS, SENSORS, UNKNOWN

Evidence = NDArray[np.float32]

GUESSES = 64
WINDOW = 32
NEVER = -1
TALLIES = 4
SLIPS, TRIES, MISREADINGS, CHECKS = range(TALLIES)

_NEGLIGIBLE = 1e-8  # Low enough for "the maze has changed" to outlive the cheaper excuses.
_TIGHTENING = 1.3


class Beam(NamedTuple):
    """The guesses, a line each, and what they share. A guess of weight 0 is a free line."""

    weights: Floats
    poses: Ints
    tallies: Floats
    fingerprints: Ints
    """Of each guess's map."""
    windows: Evidence
    """[guess, place, kind]."""
    held: Ints
    """[place]: the row and column of the cell that the windows hold there."""
    evidence: Evidence
    """[row, column, kind]: for the cells that the windows do not hold."""
    last_seen: Ints
    """[row, column]: the step at which the best guess last saw the cell, or NEVER."""
    prior: Floats
    """[kind]: how common it is."""


class Branches(NamedTuple):
    """Each guess's two futures: its action took effect (even lines), or did not (odd lines)."""

    weights: Floats
    poses: Ints
    tallies: Floats
    fingerprints: Ints
    places: Ints
    """[line, sensor]: where in the window the cell that the sensor reads is."""
    evidence: Evidence
    """[line, sensor, kind]: that cell's new evidence."""


def blank_beam(tallies: Floats, prior: Floats) -> Beam:
    """One guess, in the middle of an unseen map."""
    beam = Beam(
        weights=np.zeros(GUESSES),
        poses=np.tile(np.array([WINDOW // 2, WINDOW // 2, 0], dtype=np.int64), (GUESSES, 1)),
        tallies=np.tile(tallies, (GUESSES, 1)),
        fingerprints=np.zeros(GUESSES, dtype=np.int64),
        windows=np.zeros((GUESSES, WINDOW**2, KINDS), dtype=np.float32),
        held=np.argwhere(np.ones((WINDOW, WINDOW))).astype(np.int64, order="C"),
        evidence=np.zeros((WINDOW, WINDOW, KINDS), dtype=np.float32),
        last_seen=np.full((WINDOW, WINDOW), NEVER, dtype=np.int64),
        prior=prior,
    )
    beam.weights[0] = 1
    return beam


def blank_branches() -> Branches:
    lines = 2 * GUESSES
    return Branches(
        weights=np.zeros(lines),
        poses=np.zeros((lines, 3), dtype=np.int64),
        tallies=np.zeros((lines, TALLIES)),
        fingerprints=np.zeros(lines, dtype=np.int64),
        places=np.zeros((lines, SENSORS), dtype=np.int64),
        evidence=np.zeros((lines, SENSORS, KINDS), dtype=np.float32),
    )


@kernel
def rates(tallies: Floats) -> tuple[float, float]:
    """The slip and the sensor noise. Both start at 0.05, and are soon near 0 if nothing errs."""
    slip = (tallies[SLIPS] + 0.1) / (tallies[TRIES] + 2)
    return slip, (tallies[MISREADINGS] + 0.2) / (tallies[CHECKS] + 4)


@kernel
def place_of(row: int, column: int) -> int:
    return row % WINDOW * WINDOW + column % WINDOW


@kernel
def likeliest(evidence: Evidence, prior: Floats) -> tuple[int, float]:
    """A cell's likeliest kind, and the chance that it is of that kind."""
    best, most, total = UNKNOWN, 0.0, 0.0
    for kind in range(KINDS):
        chance = evidence[kind] * prior[kind]
        total += chance
        if chance > most:
            best, most = kind, chance
    return best, most / total if total else 0.0


@kernel
def thin(branches: Branches) -> float:
    """Join futures with the same pose and map, and keep the best. Returns their weight before."""
    weights, poses, fingerprints = branches.weights, branches.poses, branches.fingerprints
    total, most = 0.0, 0.0
    for line in range(len(weights)):
        total, most = total + weights[line], max(most, weights[line])
        for other in range(line if weights[line] else 0):
            if fingerprints[line] == fingerprints[other] and weights[other]:
                same = poses[line, 0] == poses[other, 0] and poses[line, 1] == poses[other, 1]
                if same and poses[line, 2] == poses[other, 2]:
                    kept, lost = (line, other) if weights[line] > weights[other] else (other, line)
                    weights[kept], weights[lost] = weights[kept] + weights[lost], 0.0
                    break

    least = total * _NEGLIGIBLE
    while least * _TIGHTENING < most:
        count = 0
        for line in range(len(weights)):
            count += weights[line] >= least
        if count <= GUESSES:
            break
        least *= _TIGHTENING

    count, remaining = 0, 0.0
    for line in range(len(weights)):
        if weights[line] >= least and count < GUESSES:
            count, remaining = count + 1, remaining + weights[line]
        else:
            weights[line] = 0.0
    for line in range(len(weights)):
        weights[line] /= remaining
    return total


@kernel
def adopt(beam: Beam, branches: Branches) -> int:
    """Make the futures that are left the guesses. Returns the best."""
    weights, windows, free, best = branches.weights, beam.windows, 0, 0
    for guess in range(GUESSES):
        beam.weights[guess] = 0.0
    for line in range(len(weights)):
        guess = line // 2
        if weights[line] == 0:
            continue
        if line % 2 == 0 and weights[line + 1]:  # Both futures go on, so one needs a copy.
            while beam.weights[free] or weights[2 * free] or weights[2 * free + 1]:
                free += 1
            source, copy, guess = windows[guess].ravel(), windows[free].ravel(), free
            for i in range(len(source)):
                copy[i] = source[i]
        beam.weights[guess], beam.fingerprints[guess] = weights[line], branches.fingerprints[line]
        for i in range(3):
            beam.poses[guess, i] = branches.poses[line, i]
        for i in range(TALLIES):
            beam.tallies[guess, i] = branches.tallies[line, i]
        for sensor in range(SENSORS):
            place = branches.places[line, sensor]
            for kind in range(KINDS):
                windows[guess, place, kind] = branches.evidence[line, sensor, kind]
        if beam.weights[guess] > beam.weights[best]:
            best = guess
    return best
