"""What the window shows of the agent's mind: its predictions here, and its skill everywhere."""

from typing import NamedTuple

import numpy as np

import measures

from ...mazes.rules import ACTION_LETTERS, READINGS, SENSORS
from ..engine import outlook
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
    if sweep:
        pose = run.place.locate(sweep.origin)
        context = READINGS[session.surroundings[pose[:2]], pose.heading]
        readings, tally = tuple(context.tolist()), sweep.tally()
        predicted = None if run.spec.memory else outlook.outlook(run, context).predicted
        true = tally.probabilities[(tally.contexts == context).all(axis=1).argmax()]
    else:
        readings = run.observation
        predicted, true = outlook.outlook(run, outlook.present_context(run))
    predicted, true = (
        None if rows is None else rows[: _SHAPE[0]].reshape(_SHAPE) for rows in (predicted, true)
    )
    known = predicted is not None and true is not None
    matches = 1 - measures.hellinger(predicted, true) if known else None  # type: ignore[arg-type]
    return Forecast(readings, predicted, true, matches)


def knowledge(session: Session) -> np.ndarray:
    """For each kind of surroundings, the agent's skill there from 0 to 1, over all headings."""
    skills = np.zeros(SENSORS)
    for observation, skill in outlook.skill_by_observation(session.run).items():
        skills[observation] = skill
    return skills[tuple(np.moveaxis(READINGS, -1, 0))].mean(axis=1).clip(0, 1)
