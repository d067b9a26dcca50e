"""The tracker's kernels. They apply batches of changes, each an entry with its new predictions.

All sums are integers, so they always equal sums computed from scratch. Loops run across many
changes so that they vectorise, and indices are unsigned to skip numba's check for negative ones.

For K/L (Eq. 3), each row is rounded and treated as a symbol. With n rows, of which n_r are the
symbol r, an ideal entropy coder needs K = n log2 n - sum of n_r log2 n_r bits. A changed row
changes two terms, so a hash table of the counts n_r updates K in constant time.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64 as unsigned

from .checks import Floats, Ints
from .distributions import distance_of
from .jit import inner_kernel, kernel, lean_kernel

METRICS = ("pm", "error", "complexity", "skill", "pc", "pc_star", "brier_skill", "memory_gain")
"""The metrics that depend on the predictions, in the order of the rows that the kernels fill."""
MATCH, ERROR, BITS = range(3)
FIRST_KEY = 2
KEY, COUNT = 0, 1
LEVELS = 13

BATCH_SIZE = 128


class Target(NamedTuple):
    """The truth and other constants. They never change, so copies of a tracker share them."""

    roots: Floats
    """The square roots of the truth: (entries, sum(sensors))."""
    edges: Ints
    """The column at which each sensor's distribution begins, and then the number of columns."""
    weights: Ints
    """The weight of each column in a symbol's hash key."""
    terms: Ints
    """c log2 c for each count c, in fixed point."""
    unit: float
    """The integer that stands for a match, or an error, of 1."""
    repeats: Ints
    """For each entry, how many equal ones it stands for."""


class RunningSums(NamedTuple):
    """The state that is updated as predictions change."""

    entries: Ints
    """For each entry its MATCH, its ERROR and, from FIRST_KEY on, the keys of its rows."""
    counts: Ints
    """A hash table with open addressing: the KEY and the COUNT of a symbol in each slot."""
    sums: Ints
    """MATCH, ERROR and BITS of the whole table."""
    work: Floats
    """Scratch space for a batch of changes: (5, BATCH_SIZE)."""
    scored: Ints
    """The same, with a row for each column of `entries`."""


class Scales(NamedTuple):
    """The constants that turn sums into metrics. A divisor is NaN if its metric is undefined."""

    per_question: float
    per_length: float
    one_row: float
    pm_chance: float = np.nan
    true_complexity: float = np.nan
    pm_range: float = np.nan
    chance_error: float = np.nan
    reflex_error: float = np.nan


@kernel(inline="always")
def level_of(probability: float) -> np.int32:
    """Round `probability` to a level from 0 to 12. Twelfths represent 1/2, 1/3 and 1/4 exactly."""
    level = 12 * probability + 0.5 + 1e-9
    level = level if level > 0 else 0.0  # Also for NaN: the hash table is sized for 13 levels.
    return np.int32(level if level < 12 else 12.0)


@kernel(inline="always")
def _first_slot(key: int, mask: unsigned) -> unsigned:
    return (unsigned(key) >> unsigned(32)) & mask


@kernel(inline="always")
def _move_rows(counts: Ints, terms: Ints, old: int, new: int, rows: int) -> int:
    """Move `rows` from the symbol `old` to `new`. Return the change in K, in fixed point."""
    one, moved, mask = unsigned(1), unsigned(rows), unsigned(len(counts) - 1)
    slot = _first_slot(old, mask)
    while counts[slot, KEY] != old:
        slot = (slot + one) & mask
    left = unsigned(counts[slot, COUNT])
    counts[slot, COUNT] -= rows
    if left == moved:  # Close the gap, or a search for a later key would stop at it.
        later = (slot + one) & mask
        while counts[later, COUNT]:
            if (later - _first_slot(counts[later, KEY], mask)) & mask >= (later - slot) & mask:
                counts[slot, KEY] = counts[later, KEY]
                counts[slot, COUNT] = counts[later, COUNT]
                counts[later, COUNT], slot = 0, later
            later = (later + one) & mask

    slot = _first_slot(new, mask)
    while counts[slot, COUNT] and counts[slot, KEY] != new:
        slot = (slot + one) & mask
    joined = unsigned(counts[slot, COUNT])
    counts[slot, KEY] = new
    counts[slot, COUNT] += rows
    return (terms[left] - terms[left - moved]) - (terms[joined + moved] - terms[joined])


@inner_kernel
def _score_changes(
    target: Target, entries: Ints, predictions: Floats, work: Floats, scored: Ints
) -> None:
    """Fill a column of `scored` with each change's match, error and keys.

    The column of a negative entry is meaningless.
    """
    ours, roots, gaps, matches, errors = work[0], work[1], work[2], work[3], work[4]
    truths, edges, changes = target.roots, target.edges, len(entries)
    for i in range(changes):
        matches[i] = errors[i] = gaps[i] = 0.0
    for sensor in range(len(edges) - 1):
        keys = scored[FIRST_KEY + sensor]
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
        scored[MATCH, i] = np.int64(matches[i] * target.unit)
        scored[ERROR, i] = np.int64(errors[i] * target.unit)


@lean_kernel
def apply_changes(
    target: Target,
    running: RunningSums,
    changes: tuple[Ints, Ints, Floats],
    marks: Ints,
    metrics: Floats,
) -> None:
    """Update the running sums with a batch of changes.

    Args:
        target: The truth.
        running: The sums, which are changed in place.
        changes: Increasing times (n,), entries (n,) and predictions (n, sum(sensors)). Negative
            entries are skipped.
        marks: The increasing times after which to record the sums.
        metrics: Shape (len(METRICS), len(marks)). Its first three rows receive the sums.
    """
    times, entries, predictions = changes
    kept, counts, terms, repeats = running.entries, running.counts, target.terms, target.repeats
    match, error, bits = running.sums[MATCH], running.sums[ERROR], running.sums[BITS]
    work, scored, batch_size = running.work, running.scored, BATCH_SIZE
    mark = unsigned(0)
    for first in range(0, len(entries), batch_size):
        batch = entries[first : first + batch_size]
        _score_changes(target, batch, predictions[first : first + batch_size], work, scored)
        for change in range(unsigned(len(batch))):
            while mark < unsigned(len(marks)) and marks[mark] < times[unsigned(first) + change]:
                metrics[MATCH, mark], metrics[ERROR, mark], metrics[BITS, mark] = match, error, bits
                mark += unsigned(1)
            if batch[change] < 0:
                continue
            entry = unsigned(batch[change])
            count = repeats[entry]
            match += count * (scored[MATCH, change] - kept[entry, MATCH])
            error += count * (scored[ERROR, change] - kept[entry, ERROR])
            kept[entry, MATCH], kept[entry, ERROR] = scored[MATCH, change], scored[ERROR, change]
            for row in range(unsigned(FIRST_KEY), unsigned(kept.shape[1])):
                if kept[entry, row] != scored[row, change]:
                    bits += _move_rows(counts, terms, kept[entry, row], scored[row, change], count)
                    kept[entry, row] = scored[row, change]
    for rest in range(mark, unsigned(len(marks))):
        metrics[MATCH, rest], metrics[ERROR, rest], metrics[BITS, rest] = match, error, bits
    running.sums[MATCH], running.sums[ERROR], running.sums[BITS] = match, error, bits


@lean_kernel
def derive_metrics(scales: Scales, metrics: Floats) -> None:
    """Use `scales` to turn the three sums at the top of `metrics` into all METRICS, in place."""
    pm, error, complexity, skill = metrics[MATCH], metrics[ERROR], metrics[BITS], metrics[3]
    pc, pc_star, brier_skill, memory_gain = metrics[4], metrics[5], metrics[6], metrics[7]
    for i in range(len(pm)):
        pm[i] /= scales.per_question
        skill[i] = (pm[i] - scales.pm_chance) / scales.pm_range
        pc_star[i] = max(pm[i] - scales.pm_chance, 0.0) * scales.true_complexity
    for i in range(len(pm)):
        complexity[i] = min(complexity[i] * scales.per_length + scales.one_row, 1.0)
        pc[i] = pm[i] * complexity[i]
    for i in range(len(pm)):
        error[i] /= scales.per_question
        brier_skill[i] = 1 - error[i] / scales.chance_error
        memory_gain[i] = 1 - error[i] / scales.reflex_error
