"""Ranks the models of a log, with intervals, the base rates, and curves over its steps."""

from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from measures import Score, crystallized
from measures.checks import Floats
from measures.paired import Paired, paired_bootstrap

from .reader import LogRows, PredictionLog
from .result import BaseRates, ModelScore, Scores, StepCurve

MAX_POINTS = 20_000

_MIN_ROWS = 30
_MAX_STRETCHES = 100
_HALF_WINDOW = 50
_STANDARD_ERRORS_OF_LIKENESS = 4
_ROWS_ARE_ALIKE = (
    "Neighbouring rows have similar errors, as in a time series, so they were resampled in blocks. "
    "If the rows are independent and were only sorted, shuffle them."
)


class _Errors(NamedTuple):
    """Squared errors, summed over the rows of each example where the log names examples."""

    model: Floats
    chance: Floats
    rows: LogRows


def rank(log: PredictionLog, seed: int) -> Scores:
    """Score each model of `log`, and order them by Brier skill. `seed` fixes the bootstrap."""
    points = {name: checkpoints(rows) for name, rows in log.models.items()}
    # All models are read in the same way, or they would not be ranked on the same rows.
    running = not all(points.values())
    ranked = {
        name: rows if running else rows.take(points[name][-1]) for name, rows in log.models.items()
    }
    errors, paired = _errors(list(ranked.values()), running)
    in_blocks = running or _neighbours_are_alike(errors, paired)
    together = _bootstrap(errors, in_blocks, seed) if paired else None
    results = [together] if together else [_bootstrap([each], in_blocks, seed) for each in errors]
    skills = [skill for result in results for skill in result.skills]
    reasons = dict.fromkeys(result.reason for result in results if result.reason)
    notes = (*log.notes, *(f"There is no interval, because {reason}." for reason in reasons))
    notes += (_ROWS_ARE_ALIKE,) if in_blocks and not running else ()

    order = sorted(range(len(skills)), key=lambda i: -skills[i].value)
    ranking = []
    for i in order:
        name = list(ranked)[i]
        rows, score = ranked[name], score_rows(ranked[name])
        behind = together.lead(order[0], i) if together and i != order[0] else None
        step = None if rows.steps is None else float(rows.steps[-1])
        size, (skill, low, high) = len(rows.labels), skills[i]
        steps = curve(log.models[name], [] if running else points[name], size)
        ranking.append(
            ModelScore(name, size, step, skill, (low, high), behind, score.pc, score.pc_star, steps)
        )
    base_rates = _base_rates(ranked[ranking[0].model], running, in_blocks, seed)
    return Scores(log.name, log.outcomes, ranking, paired, running, seed, notes, base_rates)


def _base_rates(best: LogRows, running: bool, in_blocks: bool, seed: int) -> BaseRates:
    """Score a constant forecast of how often each outcome happened, against the best model."""
    size, outcomes = best.probabilities.shape
    # Steps that count the rows keep them in their order when they are paired.
    best = best._replace(steps=np.arange(size, dtype=float) if running else None)
    rates = np.bincount(best.labels, minlength=outcomes) / size
    errors, _ = _errors([best, best._replace(probabilities=np.tile(rates, (size, 1)))], running)
    both = _bootstrap(errors, in_blocks, seed)
    return BaseRates(rates.tolist(), both.skills[1].value, both.lead(0, 1))


def _neighbours_are_alike(errors: list[_Errors], paired: bool) -> bool:
    """Whether a model's errors, or their gaps to another's, clearly correlate from row to row."""
    labels = errors[0].rows.labels
    if np.count_nonzero(np.diff(labels)) < len(np.unique(labels)):
        return False  # Test sets are often sorted by class.
    gaps = (each.model - errors[0].model for each in errors[1:] if paired)
    for values in chain((each.model for each in errors), gaps):
        centred = (values - values.mean()).round(9)  # Rounding errors can correlate too.
        products = centred[1:] * centred[:-1]
        if products.sum() > _STANDARD_ERRORS_OF_LIKENESS * np.linalg.norm(products):
            return True
    return False


def _bootstrap(errors: list[_Errors], in_blocks: bool, seed: int) -> Paired:
    _, chance, rows = errors[0]
    repeats = len(rows.labels) / len(chance)  # Repeats of an example count as one row.
    return paired_bootstrap(
        [each.model / repeats for each in errors],
        chance / repeats,
        series=rows.labels if in_blocks else None,
        forecasts=[each.rows.probabilities for each in errors],
        seed=seed,
    )


def _errors(models: list[LogRows], running: bool) -> tuple[list[_Errors], bool]:
    """Each model's errors, and whether they are all for the same examples in the same order."""
    by_example = [_in_order_of_example(rows) for rows in models]
    if _agree(by_example, "examples"):
        models = by_example
    paired = _agree(models, "labels") and (not running or _agree(models, "steps"))
    # Where each row has an id of its own, ids say nothing. Where some are shared, all must be.
    if models is not by_example and models[0].examples is not None:
        examples = np.concatenate([np.unique(np.asarray(rows.examples)) for rows in models])
        paired = paired and np.bincount(examples).max() == 1
    errors = []
    for rows in models:
        right = rows.probabilities[np.arange(len(rows.labels)), rows.labels]
        squared = np.einsum("ij,ij->i", rows.probabilities, rows.probabilities) - 2 * right + 1
        chance = np.full(len(right), 1 - 1 / rows.probabilities.shape[1])
        both = np.array([squared.clip(0), chance])
        if rows.examples is not None and not running and (models is by_example or not paired):
            example = np.unique(rows.examples, return_inverse=True)[1]
            both = np.array([np.bincount(example, line) for line in both])
        errors.append(_Errors(both[0], both[1], rows))
    return errors, bool(paired)


def _in_order_of_example(rows: LogRows) -> LogRows:
    if rows.examples is None:
        return rows
    return rows.take(np.lexsort([rows.examples] + ([rows.steps] if rows.steps is not None else [])))


def _agree(models: list[LogRows], part: str) -> bool:
    return all(np.array_equal(getattr(rows, part), getattr(models[0], part)) for rows in models)


def score_rows(rows: LogRows) -> Score[float]:
    """Score forecasts against the outcomes, taken as one-hot truths."""
    truth = np.zeros_like(rows.probabilities)
    truth[np.arange(len(truth)), rows.labels] = 1
    return crystallized(rows.probabilities, truth)


def checkpoints(rows: LogRows) -> list[slice]:
    """The rows of each step, if each step is a test of its own.

    Forecasts that were made as things happened have new examples at each step, and give none.
    """
    if rows.steps is None:
        return [slice(None)]
    edges = _edges(rows.steps)
    sizes = np.diff(edges)
    if len(sizes) > 1 and not _repeats_a_test(rows, sizes):
        return []
    if len(sizes) > MAX_POINTS:
        raise ValueError(f"a model may be tested at {MAX_POINTS:,} steps, not {len(sizes):,}")
    return [slice(*pair) for pair in pairwise(edges)]


def _repeats_a_test(rows: LogRows, sizes: np.ndarray) -> bool:
    """Whether steps of these sizes ask about the same examples again."""
    is_even = sizes[0] > 1 and (sizes == sizes[0]).all()
    is_large = bool(np.median(sizes) >= _MIN_ROWS)
    if rows.examples is not None:
        last = len(rows.examples) - sizes[-1]
        if np.isin(rows.examples[last:], rows.examples[:last]).mean() < 0.5:
            # Ids may just number the rows. Then the same labels in the same order show a repeat.
            is_regular = is_large and is_even
            return is_regular and not np.ptp(rows.labels.reshape(len(sizes), -1), axis=0).any()
    asked = rows.labels if rows.examples is None else rows.examples
    return is_large or (
        is_even and not np.ptp(np.sort(asked.reshape(len(sizes), -1)), axis=0).any()
    )


def curve(rows: LogRows, points: list[slice], ranked_rows: int) -> StepCurve | None:
    """The scores at these checkpoints or, if there are none, over stretches of the steps."""
    if rows.steps is None:
        return None
    if not points:
        edges, total = _edges(rows.steps), len(rows.steps)
        stretches = np.clip(total // (2 * _MIN_ROWS), 1, _MAX_STRETCHES)
        edges = np.unique(edges[np.searchsorted(edges, np.linspace(0, total, stretches + 1))])
        points = [slice(*pair) for pair in pairwise(edges)]
    steps = np.array([rows.steps[point][-1] for point in points])
    scores = [score_rows(rows.take(point)) for point in points]
    sizes = np.array([point.stop - point.start for point in points])
    skill, pc, pc_star = np.array([(s.brier_skill, s.pc, s.pc_star) for s in scores]).T
    pc, pc_star = pc * (ranked_rows / sizes), pc_star * (ranked_rows / sizes)
    return StepCurve(steps, sizes, skill, pc, pc_star, slopes(steps, pc), slopes(steps, pc_star))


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
