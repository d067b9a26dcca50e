"""A model's scores step by step, and their slopes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from measures import Score, crystallized

from .log import Rows
from .outcomes import Floats

MOST_POINTS = 20_000

_LEAST_ROWS = 30
_MOST_STRETCHES = 100
_HALF_WINDOW = 50


class Curve(NamedTuple):
    """One value for each point. Þc and Þc* are scaled to the number of rows that are ranked."""

    step: Floats
    rows: np.ndarray
    brier_skill: Floats
    pc: Floats
    pc_star: Floats
    pf: Floats
    pf_star: Floats


def score_rows(rows: Rows) -> Score[float]:
    truth = np.zeros_like(rows.probabilities)
    truth[np.arange(len(truth)), rows.labels] = 1
    return crystallized(rows.probabilities, truth)


def checkpoints(rows: Rows) -> list[slice]:
    """The rows of each step, if each step is a test of its own.

    Forecasts that were made as things happened have new examples at each step, and give none.
    """
    if rows.steps is None:
        return [slice(None)]
    edges = _edges(rows.steps)
    sizes = np.diff(edges)
    if len(sizes) > 1 and not _repeats_a_test(rows, sizes):
        return []
    if len(sizes) > MOST_POINTS:
        raise ValueError(f"a model may be tested at {MOST_POINTS:,} steps, not {len(sizes):,}")
    return [slice(*pair) for pair in pairwise(edges)]


def _repeats_a_test(rows: Rows, sizes: np.ndarray) -> bool:
    """Whether steps of these sizes ask about the same examples again."""
    is_even = sizes[0] > 1 and (sizes == sizes[0]).all()
    is_large = bool(np.median(sizes) >= _LEAST_ROWS)
    if rows.examples is not None:
        last = len(rows.examples) - sizes[-1]
        if np.isin(rows.examples[last:], rows.examples[:last]).mean() < 0.5:
            # Ids may just number the rows. Then the same labels in the same order show a repeat.
            return (
                is_large
                and is_even
                and not np.ptp(rows.labels.reshape(len(sizes), -1), axis=0).any()
            )
    asked = rows.labels if rows.examples is None else rows.examples
    return is_large or (
        is_even and not np.ptp(np.sort(asked.reshape(len(sizes), -1)), axis=0).any()
    )


def curve(rows: Rows, points: list[slice], ranked_rows: int) -> Curve | None:
    """The scores at these checkpoints or, if there are none, over stretches of the steps."""
    if rows.steps is None:
        return None
    if not points:
        edges, total = _edges(rows.steps), len(rows.steps)
        stretches = np.clip(total // (2 * _LEAST_ROWS), 1, _MOST_STRETCHES)
        edges = np.unique(edges[np.searchsorted(edges, np.linspace(0, total, stretches + 1))])
        points = [slice(*pair) for pair in pairwise(edges)]
    steps = np.array([rows.steps[point][-1] for point in points])
    scores = [score_rows(rows.take(point)) for point in points]
    sizes = np.array([point.stop - point.start for point in points])
    skill, pc, pc_star = np.array([(s.brier_skill, s.pc, s.pc_star) for s in scores]).T
    pc, pc_star = pc * (ranked_rows / sizes), pc_star * (ranked_rows / sizes)
    return Curve(steps, sizes, skill, pc, pc_star, slopes(steps, pc), slopes(steps, pc_star))


def slopes(steps: Floats, values: Floats) -> Floats:
    """Þf for steps that need not be even: the slope of the parabola fitted around each point.

    The window holds as many points on each side as usually lie within 50 steps, but at least one
    and at most an eighth of all. A curve that starts at step 0 had that value before, as in a run.
    """
    found = np.full(len(steps), np.nan)
    if len(steps) < 2:
        return found
    side = int(max(min(_HALF_WINDOW // np.median(np.diff(steps)), len(steps) // 8), 1))
    before = side if steps[0] == 0 else 0
    steps = np.concatenate([-steps[before:0:-1], steps])
    values = np.pad(values, (before, 0), mode="edge")
    for centre in range(side, len(steps) - side):
        window = slice(centre - side, centre + side + 1)
        offsets, width = steps[window] - steps[centre], np.ptp(steps[window])
        powers = np.vander(offsets / width, 3)
        found[centre - before] = np.linalg.lstsq(powers, values[window])[0][1] / width
    return found


def _edges(steps: Floats) -> np.ndarray:
    """Where each step's rows begin, and where the last end."""
    return np.append(np.flatnonzero(np.diff(steps, prepend=-np.inf)), len(steps))
