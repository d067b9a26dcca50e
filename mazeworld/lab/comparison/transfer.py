"""An agent's ECI, with the held-out mazes as its other domain."""

import math

import numpy as np

import measures
from measures.distributions import uniform

from ..exams.scoring import Scorer
from ..runs.run import Run

TUNING_STEPS = 100
ECI_FIGURES = ("accuracy", "held_out_accuracy", "cr", "ter", "cdr", "eei", "eci", "eci_star")


def eci_figures(run: Run, held_out: Scorer) -> dict[str, float]:
    """This takes the run some steps further."""
    examples = run.steps
    accuracy, target = _accuracy(run.scorer), _accuracy(held_out)
    chance, target_chance = (_accuracy(scorer, by_chance=True) for scorer in (run.scorer, held_out))
    run.advance(TUNING_STEPS)
    tuned = _accuracy(run.scorer)
    figures = {"accuracy": accuracy, "held_out_accuracy": target}
    if max(chance, target_chance) >= measures.EciConstants().human_accuracy:
        return figures | dict.fromkeys(ECI_FIGURES[2:], math.nan)
    eci = measures.eci(
        accuracy, target, examples, tuned, TUNING_STEPS, chance=chance, target_chance=target_chance
    )
    return figures | {name: getattr(eci, name) for name in ECI_FIGURES[2:]}


def _accuracy(scorer: Scorer, *, by_chance: bool = False) -> float:
    """The accuracy of the agent's answers, or of uniform ones, over the rows of all the places."""
    truth = np.concatenate([questions.truth for questions in scorer.sets])
    sensors = scorer.adapter.spec.sensors
    if by_chance:
        return measures.accuracy(np.tile(uniform(sensors), (len(truth), 1)), truth, sensors)
    return measures.accuracy(np.concatenate(scorer.predictions()), truth, sensors)
