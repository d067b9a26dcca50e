"""What the window shows of the agent's mind: its predictions here, and its skill everywhere."""

from typing import NamedTuple

import numpy as np

import measures

from ...mazes.rules import ACTION_LETTERS, OBSERVATIONS, SENSORS
from ..our_agents import agents
from .session import Session

_SHAPE = (len(ACTION_LETTERS), len(SENSORS), -1)


class Forecast(NamedTuple):
    """For each action and sensor, in the present context. Parts that are not known are None."""

    readings: tuple[int, ...]
    predicted: np.ndarray | None
    true: np.ndarray | None
    matches: np.ndarray | None


def forecast(session: Session) -> Forecast:
    run, sweep = session.run, session.sweep
    cell, heading = divmod(sweep.origin if sweep else run.state, 4)
    sight = int(OBSERVATIONS[session.surroundings.flat[cell], heading])
    context = sight if sweep else _context(session, sight)
    truth = sweep.tally() if sweep else run.arena.truth
    predicted = true = matches = None
    if context is not None and context in truth.codes:
        true = truth.probabilities[np.searchsorted(truth.codes, context), : _SHAPE[0]].reshape(
            _SHAPE
        )
        if truth.memory == run.spec.memory:
            predicted = run.driver.table(np.array([context]))[0, : _SHAPE[0]].reshape(_SHAPE)
            matches = 1 - measures.hellinger(predicted, true)
    return Forecast(run.spec.observation_of(sight), predicted, true, matches)


def knowledge(session: Session) -> np.ndarray:
    """For each kind of surroundings, the agent's skill there from 0 to 1, over all headings."""
    run = session.run
    (tracker,), sights = run.board.trackers, int(run.spec.spans[0])
    latest = run.arena.truth.codes % sights
    chance = tracker.matches(chance=True).mean(axis=1)
    gained = np.bincount(latest, tracker.matches().mean(axis=1) - chance, sights)
    room = np.bincount(latest, 1 - chance, sights)
    skill = np.divide(gained, room, out=np.zeros(sights), where=room > 0)
    return skill[OBSERVATIONS].mean(axis=1).clip(0, 1)


def _context(session: Session, sight: int) -> int | None:
    spec, trail = session.run.spec, session.timeline.latest_steps
    if len(trail) < spec.memory:
        return None
    past: list = []
    for line in trail[len(trail) - spec.memory :].tolist():
        past += [spec.observation_of(line[agents.history.OBSERVATION]), line[agents.history.ACTION]]
    return spec.context_code((*past, spec.observation_of(sight)))
