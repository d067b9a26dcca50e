"""The tracker's kernels. They take a block of changes: an entry and new predictions for each.

All sums are kept in integers, so they never drift from fresh ones. The arithmetic runs across many
changes at a time, which vectorises. Indices are unsigned, to spare the check for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from .checks import Floats
from .distance import distance_of
from .jit import kernel
from .symbols import Ints, level_of, recount

FIGURES = ("pm", "error", "complexity", "skill", "pc", "pc_star", "brier_skill", "memory_gain")
"""The figures that change with the predictions, in the order of the kernels' lines."""
MATCH, ERROR, BITS = range(3)
FIRST_KEY = 2

_CHANGES_AT_ONCE = 128


class Target(NamedTuple):
    """What predictions are held against. It never changes, so copies of a tracker share it."""

    roots: Floats
    """The square roots of the truth: (entries, sum(sensors))."""
    edges: Ints
    """Where each sensor's row begins, and the last one ends."""
    weights: Ints
    terms: Ints
    """These two are `symbols.key_weights` and `symbols.count_terms`."""
    unit: float
    """The integer that stands for a match, or an error, of 1."""
    repeats: Ints
    """For each entry, how many equal ones it stands for."""


class Ledger(NamedTuple):
    """What is kept of the predictions as they stand."""

    entries: Ints
    """For each entry its MATCH, its ERROR and, from FIRST_KEY on, the keys of its rows."""
    census: Ints
    sums: Ints
    """MATCH, ERROR and BITS of the whole table."""


class Scales(NamedTuple):
    """What turns the sums into figures. A divisor is NaN where its figure is not defined."""

    per_question: float
    per_length: float
    one_row: float
    pm_chance: float = np.nan
    true_complexity: float = np.nan
    pm_room: float = np.nan
    chance_error: float = np.nan
    reflex_error: float = np.nan


@kernel
def _rate(target: Target, entries: Ints, predictions: Floats, work: Floats, rated: Ints) -> None:
    """Fill a column of `rated` with each change's line of the ledger; junk for a negative entry."""
    ours, roots, gaps, matches, errors = work[0], work[1], work[2], work[3], work[4]
    truths, edges, changes = target.roots, target.edges, len(entries)
    for i in range(changes):
        matches[i] = errors[i] = gaps[i] = 0.0
    for sensor in range(len(edges) - 1):
        keys = rated[FIRST_KEY + sensor]
        for i in range(changes):
            keys[i] = 0
        for column in range(unsigned(edges[sensor]), unsigned(edges[sensor + 1])):
            weight = target.weights[column]
            for i in range(changes):
                ours[i] = predictions[i, column]
                roots[i] = truths[unsigned(max(entries[i], 0)), column]
            for i in range(changes):
                probability, root = ours[i], roots[i]
                gaps[i] += (np.sqrt(probability) - root) ** 2
                errors[i] += (probability - root * root) ** 2
                keys[i] += (level_of(probability) + 1) * weight
        for i in range(changes):
            matches[i] += 1 - distance_of(gaps[i])
            gaps[i] = 0.0
    for i in range(changes):
        rated[MATCH, i] = np.int64(matches[i] * target.unit)
        rated[ERROR, i] = np.int64(errors[i] * target.unit)


@kernel
def follow_changes(
    target: Target, ledger: Ledger, changes: tuple[Ints, Ints, Floats], marks: Ints, lines: Floats
) -> None:
    """Enter (times, entries, predictions) in the ledger. `lines` gets its sums at each mark."""
    times, entries, predictions = changes
    kept, census, terms, repeats = ledger.entries, ledger.census, target.terms, target.repeats
    match, error, bits = ledger.sums[MATCH], ledger.sums[ERROR], ledger.sums[BITS]
    at_once = _CHANGES_AT_ONCE
    work, rated = np.empty((5, at_once)), np.empty((kept.shape[1], at_once), np.int64)
    mark = unsigned(0)
    for first in range(0, len(entries), at_once):
        some = entries[first : first + at_once]
        _rate(target, some, predictions[first : first + at_once], work, rated)
        for change in range(unsigned(len(some))):
            while mark < unsigned(len(marks)) and marks[mark] < times[unsigned(first) + change]:
                lines[MATCH, mark], lines[ERROR, mark], lines[BITS, mark] = match, error, bits
                mark += unsigned(1)
            if some[change] < 0:
                continue
            entry = unsigned(some[change])
            count = repeats[entry]
            match += count * (rated[MATCH, change] - kept[entry, MATCH])
            error += count * (rated[ERROR, change] - kept[entry, ERROR])
            kept[entry, MATCH], kept[entry, ERROR] = rated[MATCH, change], rated[ERROR, change]
            for row in range(unsigned(FIRST_KEY), unsigned(kept.shape[1])):
                if kept[entry, row] != rated[row, change]:
                    bits += recount(census, terms, kept[entry, row], rated[row, change], count)
                    kept[entry, row] = rated[row, change]
    for rest in range(mark, unsigned(len(marks))):
        lines[MATCH, rest], lines[ERROR, rest], lines[BITS, rest] = match, error, bits
    ledger.sums[MATCH], ledger.sums[ERROR], ledger.sums[BITS] = match, error, bits


@kernel
def derive_figures(scales: Scales, lines: Floats) -> None:
    """Turn `lines`, which begin with the three sums, into the FIGURES: Eq. 3 and the skills."""
    pm, error, complexity, skill = lines[MATCH], lines[ERROR], lines[BITS], lines[3]
    pc, pc_star, brier_skill, memory_gain = lines[4], lines[5], lines[6], lines[7]
    for i in range(len(pm)):
        pm[i] /= scales.per_question
        skill[i] = (pm[i] - scales.pm_chance) / scales.pm_room
        pc_star[i] = max(pm[i] - scales.pm_chance, 0.0) * scales.true_complexity
    for i in range(len(pm)):
        complexity[i] = min(complexity[i] * scales.per_length + scales.one_row, 1.0)
        pc[i] = pm[i] * complexity[i]
    for i in range(len(pm)):
        error[i] /= scales.per_question
        brier_skill[i] = 1 - error[i] / scales.chance_error
        memory_gain[i] = 1 - error[i] / scales.reflex_error
