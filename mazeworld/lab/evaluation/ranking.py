"""Ranks the models of a log, and says whether the first is ahead by more than luck."""

from typing import NamedTuple

import numpy as np

from measures.paired import Paired, paired_bootstrap

from .curves import checkpoints, curve, score_rows
from .log import Log, Rows
from .outcomes import Floats
from .result import ModelScore, Scores


class _Errors(NamedTuple):
    """Squared errors, summed over the rows of each example where the log names examples."""

    model: Floats
    chance: Floats
    rows: Rows


def rank(log: Log, seed: int) -> Scores:
    points = {name: checkpoints(rows) for name, rows in log.models.items()}
    # One way for all models, or they would not be ranked on the same rows.
    running = not all(points.values())
    ranked = {
        name: rows if running else rows.take(points[name][-1]) for name, rows in log.models.items()
    }
    errors, paired = _errors(list(ranked.values()), running)
    together = _bootstrap(errors, running, seed) if paired else None
    results = [together] if together else [_bootstrap([each], running, seed) for each in errors]
    skills = [skill for result in results for skill in result.skills]
    reasons = dict.fromkeys(result.reason for result in results if result.reason)
    notes = (*log.notes, *(f"There is no interval, because {reason}." for reason in reasons))

    order = sorted(range(len(skills)), key=lambda i: -skills[i].value)
    ranking = []
    for i in order:
        name = list(ranked)[i]
        rows, score = ranked[name], score_rows(ranked[name])
        behind = together.lead(order[0], i) if together and i != order[0] else None
        ranking.append(
            ModelScore(
                model=name,
                rows=len(rows.labels),
                step=None if rows.steps is None else float(rows.steps[-1]),
                brier_skill=skills[i].value,
                interval=(skills[i].low, skills[i].high),
                behind=behind,
                pc=score.pc,
                pc_star=score.pc_star,
                curve=curve(log.models[name], [] if running else points[name], len(rows.labels)),
            )
        )
    return Scores(log.name, log.outcomes, ranking, paired, running, seed, notes)


def _bootstrap(errors: list[_Errors], running: bool, seed: int) -> Paired:
    _, chance, rows = errors[0]
    repeats = len(rows.labels) / len(chance)  # Repeats of an example count as one row.
    return paired_bootstrap(
        [each.model / repeats for each in errors],
        chance / repeats,
        series=rows.labels if running else None,
        forecasts=[each.rows.probabilities for each in errors],
        seed=seed,
    )


def _errors(models: list[Rows], running: bool) -> tuple[list[_Errors], bool]:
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


def _in_order_of_example(rows: Rows) -> Rows:
    if rows.examples is None:
        return rows
    return rows.take(np.lexsort([rows.examples] + ([rows.steps] if rows.steps is not None else [])))


def _agree(models: list[Rows], part: str) -> bool:
    return all(np.array_equal(getattr(rows, part), getattr(models[0], part)) for rows in models)
