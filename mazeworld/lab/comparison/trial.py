"""One run of a comparison, reduced to the few numbers that are kept of it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import measures

from ..engine.agent_sources import AgentError, AgentSource
from ..engine.arenas import Arena
from ..engine.result import finish
from ..engine.running import Run
from ..engine.scoreboard import Scoreboard
from ..engine.settings import Settings
from ..our_agents import agents
from .copies import fresh
from .design import Design

TARGET_SKILL = 0.95
TUNING_STEPS = 100
SCORES = ("pc_star", "pc", "skill")
ECI_FIGURES = ("accuracy", "held_out_accuracy", "cr", "ter", "cdr", "eei", "eci", "eci_star")

Key = tuple[int, int, int]
"""The places of a run's agent, group of arenas and seed in the design."""
Outcome = dict[str, Any] | str
"""A run's figures, or the message of its failure."""


class Trial(NamedTuple):
    """All that a worker needs for one run."""

    key: Key
    agent: AgentSource
    seed: int
    arenas: list[Arena]
    held_out: list[Arena]
    steps: int
    curve_steps: np.ndarray
    settings: Settings

    @classmethod
    def of(cls, design: Design, key: Key) -> "Trial":
        agent, group, seed = key
        source = list(design.agents.values())[agent]
        shared = design.held_out, design.steps, design.curve_steps, design.settings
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
    run = Run.in_arenas(trial.arenas, agent, trial.seed, trial.settings)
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
    board = Scoreboard(trial.held_out, log=False)
    unseen = list(board.tables(run.driver))
    board.take(unseen)
    figures: dict[str, Any] = {}
    for name in SCORES:
        figures[f"held_out_{name}"] = getattr(board.score, name)
        figures[f"each_held_out_{name}"] = [getattr(t.score, name) for t in board.trackers]

    examples = run.steps
    accuracy, target = _accuracy(run.predictions(), trial.arenas), _accuracy(unseen, trial.held_out)
    chance, target_chance = _chance(trial.arenas), _chance(trial.held_out)
    run.advance(TUNING_STEPS)
    tuned = _accuracy(run.predictions(), trial.arenas)
    figures |= {"accuracy": accuracy, "held_out_accuracy": target}
    if max(chance, target_chance) >= measures.EciConstants().human_accuracy:
        return figures | dict.fromkeys(ECI_FIGURES[2:], math.nan)
    eci = measures.eci(
        accuracy, target, examples, tuned, TUNING_STEPS, chance=chance, target_chance=target_chance
    )
    return figures | {name: getattr(eci, name) for name in ECI_FIGURES[2:]}


def _accuracy(tables: list[np.ndarray], arenas: list[Arena]) -> float:
    """The accuracy of these tables, over the rows of all the arenas."""
    truth = np.concatenate([arena.truth.probabilities for arena in arenas])
    return measures.accuracy(np.concatenate(tables), truth, arenas[0].truth.sensors)


def _chance(arenas: list[Arena]) -> float:
    guesser = agents.Uniform(arenas[0].spec)
    return _accuracy([guesser.table(arena.truth.codes) for arena in arenas], arenas)
