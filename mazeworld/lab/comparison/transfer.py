"""An agent's ECI, with the held-out mazes as its other domain."""

import math

import numpy as np

import measures
from measures.tracker import uniform

from ..engine.exams.scoreboard import Scoreboard
from ..engine.running import Run

TUNING_STEPS = 100
ECI_FIGURES = ("accuracy", "held_out_accuracy", "cr", "ter", "cdr", "eei", "eci", "eci_star")


def eci_figures(run: Run, held_out: Scoreboard) -> dict[str, float]:
    """This takes the run some steps further."""
    examples = run.steps
    accuracy, target = _accuracy(run.board), _accuracy(held_out)
    chance, target_chance = (_accuracy(board, by_chance=True) for board in (run.board, held_out))
    run.advance(TUNING_STEPS)
    tuned = _accuracy(run.board)
    figures = {"accuracy": accuracy, "held_out_accuracy": target}
    if max(chance, target_chance) >= measures.EciConstants().human_accuracy:
        return figures | dict.fromkeys(ECI_FIGURES[2:], math.nan)
    eci = measures.eci(
        accuracy, target, examples, tuned, TUNING_STEPS, chance=chance, target_chance=target_chance
    )
    return figures | {name: getattr(eci, name) for name in ECI_FIGURES[2:]}


def _accuracy(board: Scoreboard, *, by_chance: bool = False) -> float:
    """The accuracy of the agent's answers, or of uniform ones, over the rows of all the places."""
    truth = np.concatenate([paper.truth for paper in board.papers])
    sensors = board.places[0].sensors
    if by_chance:
        return measures.accuracy(np.tile(uniform(sensors), (len(truth), 1)), truth, sensors)
    return measures.accuracy(np.concatenate(board.answers()), truth, sensors)
