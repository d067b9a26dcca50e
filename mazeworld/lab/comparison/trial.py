"""One run of a comparison, reduced to the few numbers that are kept of it."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

import measures
from measures.tracker import uniform

from ..engine.agent_sources import AgentError, AgentSource
from ..engine.exams.scoreboard import Scoreboard
from ..engine.experiment import finish
from ..engine.places.place import Place
from ..engine.running import Run
from .copies import fresh
from .design import Design

TARGET_SKILL = 0.95
TUNING_STEPS = 100
SCORES = ("pc_star", "pc", "skill")
ECI_FIGURES = ("accuracy", "held_out_accuracy", "cr", "ter", "cdr", "eei", "eci", "eci_star")

Key = tuple[int, int, int]
"""The places of a run's agent, group of places and seed in the design."""
Outcome = dict[str, Any] | str
"""A run's figures, or the message of its failure."""


class Trial(NamedTuple):
    """All that a worker needs for one run."""

    key: Key
    agent: AgentSource
    seed: int
    places: list[Place]
    held_out: list[Place]
    steps: int
    curve_steps: np.ndarray
    options: dict[str, Any]

    @classmethod
    def of(cls, design: Design, key: Key) -> "Trial":
        agent, group, seed = key
        source = list(design.agents.values())[agent]
        shared = (
            design.held_out,
            design.steps,
            design.curve_steps,
            asdict(design.settings) | asdict(design.conditions),
        )
        return cls(key, source, design.seeds[seed], design.groups[group], *shared)


def attempt(trials: Sequence[Trial]) -> list[tuple[Key, Outcome]]:
    outcomes: list[tuple[Key, Outcome]] = []
    for trial in trials:
        try:
            outcomes.append((trial.key, _figures(trial)))
        except AgentError as error:
            outcomes.append((trial.key, str(error)))
    return outcomes


def _figures(trial: Trial) -> dict[str, Any]:
    agent = fresh(trial.agent, trial.seed)
    run = Run(None, agent, trial.seed, places=trial.places, **trial.options)
    result = finish(run, trial.steps)
    peak, skilled = result.peak("pf_star"), result.skill >= TARGET_SKILL
    kept = np.searchsorted(result.step, trial.curve_steps)
    figures = {
        **{name: getattr(result.final, name) for name in SCORES},
        "peak_pf_star": math.nan if peak is None else result.pf_star[peak],
        "steps_to_skill": result.step[skilled.argmax()] if skilled.any() else math.nan,
        "reward": result.reward[-1],
        **{f"curve_{name}": getattr(result, name)[kept].round(5) for name in ("pc_star", "skill")},
        **{f"each_{name}": [getattr(score, name) for score in result.scores] for name in SCORES},
    }
    return figures | _transfer(run, trial) if trial.held_out else figures


def _transfer(run: Run, trial: Trial) -> dict[str, Any]:
    """The trained agent's scores in the held-out mazes, where it learns nothing, and its ECI."""
    board = run.score_in(trial.held_out)
    figures: dict[str, Any] = {}
    for name in SCORES:
        figures[f"held_out_{name}"] = getattr(board.combined(board.scores), name)
        figures[f"each_held_out_{name}"] = [getattr(t.score, name) for t in board.trackers]

    examples = run.steps
    accuracy, target = _accuracy(run.board), _accuracy(board)
    chance, target_chance = _accuracy(run.board, by_chance=True), _accuracy(board, by_chance=True)
    run.advance(TUNING_STEPS)
    tuned = _accuracy(run.board)
    figures |= {"accuracy": accuracy, "held_out_accuracy": target}
    if max(chance, target_chance) >= measures.EciConstants().human_accuracy:
        return figures | dict.fromkeys(ECI_FIGURES[2:], math.nan)
    eci = measures.eci(
        accuracy, target, examples, tuned, TUNING_STEPS, chance=chance, target_chance=target_chance
    )
    return figures | {name: getattr(eci, name) for name in ECI_FIGURES[2:]}


def _accuracy(board: Scoreboard, *, by_chance: bool = False) -> float:
    """The accuracy of the agent's answers, or of uniform ones, over the rows of all the places."""
    truth, sensors = (
        np.concatenate([paper.truth for paper in board.papers]),
        board.places[0].sensors,
    )
    answers = (
        np.tile(uniform(sensors), (len(truth), 1)) if by_chance else np.concatenate(board.answers())
    )
    return measures.accuracy(answers, truth, sensors)
