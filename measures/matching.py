"""The tracker's kernels. They take a block of changes: an entry and new predictions for each.

Square roots and rounding are done in flat passes, which vectorise. Indices are unsigned, which
spares numba's check for negative ones.
"""

import numpy as np
from numpy import uint64 as unsigned
from numpy.typing import NDArray

from .checks import Floats
from .compression import Bytes
from .distance import distance_of, squared_gap
from .jit import kernel

Ints = NDArray[np.int64]

_PROBABILITIES_AT_ONCE = 1024


@kernel
def match_changes(entries: Ints, predictions: Floats, root_truth: Floats, edges: Ints) -> Floats:
    """For each change, the sum over its sensors of 1 - H. It means nothing for a negative entry."""
    width, sensors = unsigned(root_truth.shape[1]), unsigned(len(edges) - 1)
    at_once = max(_PROBABILITIES_AT_ONCE // root_truth.shape[1], 1)
    roots, gaps = np.empty(at_once * root_truth.shape[1]), np.empty(at_once * (len(edges) - 1))
    matches, truths = np.empty(len(entries)), root_truth.ravel()
    for first in range(0, len(entries), at_once):
        some, flat = entries[first : first + at_once], predictions[first : first + at_once].ravel()
        for i in range(len(flat)):
            roots[i] = np.sqrt(flat[i])
        for change in range(unsigned(len(some))):
            ours, true = change * width, unsigned(max(some[change], 0)) * width
            for sensor in range(sensors):
                start, stop = unsigned(edges[sensor]), unsigned(edges[sensor + unsigned(1)])
                gap = squared_gap(roots, ours + start, truths, true + start, stop - start)
                gaps[change * sensors + sensor] = gap
        for i in range(len(some) * (len(edges) - 1)):
            gaps[i] = 1 - distance_of(gaps[i])
        for change in range(unsigned(len(some))):
            match = 0.0
            for sensor in range(sensors):
                match += gaps[change * sensors + sensor]
            matches[unsigned(first) + change] = match
    return matches


@kernel
def sum_matches(
    times: Ints, entries: Ints, new: Floats, marks: Ints, unit: float, kept: Ints, total: int
) -> tuple[Floats, int]:
    """Put new matches among those `kept`. Gives the sum at each mark, and the final `total`."""
    sums, change = np.empty(len(marks)), unsigned(0)
    for mark in range(len(marks) + 1):
        until = marks[mark] if mark < len(marks) else np.iinfo(np.int64).max
        while change < unsigned(len(times)) and times[change] <= until:
            if entries[change] >= 0:
                entry, match = unsigned(entries[change]), np.int64(new[change] * unit)
                total += match - kept[entry]
                kept[entry] = match
            change += unsigned(1)
        if mark < len(marks):
            sums[mark] = total * (1 / unit)
    return sums, total


@kernel
def take_snapshots(
    times: Ints,
    entries: Ints,
    new: Bytes,
    marks: Ints,
    kept: Bytes,
    stale: bool,
    snapshots: Bytes,
    showing: Ints,
) -> tuple[bool, np.int64, int, int]:
    """Put new bytes among those `kept`, and copy the table at each mark by which it has changed.

    `showing` gets the number of snapshots taken up to each mark. It stops early if there is no room
    for another, and gives whether the table is stale, and the changes, marks and snapshots done.
    """
    width, change, taken = unsigned(kept.shape[1]), unsigned(0), 0
    for mark in range(len(marks) + 1):
        until = marks[mark] if mark < len(marks) else np.iinfo(np.int64).max
        while change < unsigned(len(times)) and times[change] <= until:
            if entries[change] >= 0:
                entry, differences, column = unsigned(entries[change]), 0, unsigned(0)
                while column < width:
                    differences |= new[change, column] ^ kept[entry, column]
                    column += unsigned(1)
                if differences:
                    stale = True
                    for each in range(width):
                        kept[entry, each] = new[change, each]
            change += unsigned(1)
        if mark == len(marks) or (stale and taken == len(snapshots)):
            break
        if stale:
            table, snapshot = kept.ravel(), snapshots[taken]
            for i in range(len(table)):
                snapshot[i] = table[i]
            stale, taken = False, taken + 1
        showing[mark] = taken
    return stale, np.int64(change), mark, taken
