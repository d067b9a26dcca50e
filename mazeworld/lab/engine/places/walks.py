"""Random walks through a place, for an exam to ask about."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...our_agents import agents
from ..settings import Settings

_MOST_STEPS_FOR_A_QUESTION = 100
_SPARE_WALKS = 5


class Walks(NamedTuple):
    """Each episode of the trail is a walk."""

    trail: "agents.trail.Trail"
    asked: np.ndarray
    """The steps before which a question is put, in order."""


def draw_walks(
    name: str,
    actions: int,
    walker_for: Callable[[np.random.Generator, int], "agents.walk.Walker"],
    rng: np.random.Generator,
    settings: Settings,
) -> Walks:
    """Take random actions until there are enough questions, and the steps that answer them."""
    lead_in, wanted = settings.memory, settings.questions
    action_rng, world_rng = rng.spawn(2)
    walker = walker_for(world_rng, lead_in + settings.walk_length + settings.horizon - 1)

    def walked(steps: int) -> "agents.trail.Trail":
        return walker.walk(action_rng.integers(actions, size=steps))

    trail = walked(wanted)
    while True:
        age = ages(trail.endings)
        asked = np.flatnonzero((lead_in <= age) & (age < lead_in + settings.walk_length))
        if len(asked) >= wanted:
            return Walks(trail.joined(trail, walked(settings.horizon)), asked[:wanted])
        # One long episode gives many questions, so a rate is hopeless only with some to spare.
        at_best = min(2 * len(asked) + _SPARE_WALKS * settings.walk_length, wanted)
        if trail.steps >= _MOST_STEPS_FOR_A_QUESTION * at_best:
            raise ValueError(
                f"{trail.steps:,} random steps in {name} gave only {len(asked):,} of {wanted:,} "
                f"questions, as its episodes seldom outlast memory {lead_in}; lower the memory"
            )
        lacking = (wanted - len(asked)) * trail.steps // max(len(asked), 1)
        trail = trail.joined(trail, walked(min(lacking + 1, trail.steps)))


def fair_plans(plans: np.ndarray, endings: np.ndarray) -> np.ndarray:
    """Those lines of `plans_in` that a truncation would not have cut, had the episode gone on.

    Near a time limit, a plan is complete only if it terminates. To keep those would make
    terminations look likelier than they are. Truncations that come by chance are matched by chance.
    """
    columns, age = agents.trail, ages(endings)
    overrun = plans[:, columns.END] - plans[:, columns.OUTCOME]
    length = age.max() + overrun.max(initial=0) + 1
    cut, at_risk = (
        np.bincount(age[steps], minlength=length)
        for steps in (endings == columns.TRUNCATED, endings != columns.TERMINATED)
    )
    goes_on, chances = 1 - cut / np.maximum(at_risk, 1), np.ones(len(plans))
    for later in range(overrun.max(initial=0)):
        chances *= np.where(later < overrun, goes_on[age[plans[:, columns.OUTCOME]] + later], 1)
    return plans[np.random.default_rng(0).random(len(plans)) < chances]


def ages(endings: np.ndarray) -> np.ndarray:
    """For each step, how many steps of its episode came before it."""
    steps = np.arange(len(endings))
    first_steps = np.where(np.roll(endings, 1), steps, 0)
    return steps - np.maximum.accumulate(first_steps)
