"""Random steps through a place: an exam's walks, or a table that is estimated from them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...worlds.oracle import check_probabilities
from ..our_agents import agents
from ..settings import Settings

DEFAULT_SAMPLES = 50_000

_MOST_STEPS_FOR_A_QUESTION = 100
_SPARE_WALKS = 5


class ContextTable(NamedTuple):
    """A place's contexts, as rows of readings and actions, and the truth for each plan."""

    contexts: np.ndarray
    probabilities: np.ndarray
    """Shape (contexts, plans, sum(sensors))."""
    facts: dict[str, Any]
    """How the truth was found, for JSON."""
    note: str = ""


def draw_walks(
    name: str,
    walk: Callable[[int], "agents.Trajectory"],
    settings: Settings,
    walk_length: int,
    count: int | None = None,
) -> tuple["agents.Trajectory", np.ndarray]:
    """Walk until there are enough questions, and the steps that answer them.

    Args:
        name: The place's name.
        walk: Takes this many more steps, and starts a new walk whenever one ends.
        settings: Give the number of questions, the lead-in and the horizon.
        walk_length: The most questions in one walk.
        count: The number of walks, in place of the number of questions.

    Returns:
        The steps, and the indices of those before which a question is asked.
    """
    lead_in, wanted = settings.memory, count or settings.questions
    taken = walk(wanted)
    while True:
        age, ends = ages(taken.endings), np.flatnonzero(taken.endings)
        asked = np.flatnonzero((lead_in <= age) & (age < lead_in + walk_length))
        found = len(ends) if count else len(asked)
        if found >= wanted:
            break
        # One long episode gives many questions, so a rate is hopeless only with some to spare.
        at_best = min(2 * found + _SPARE_WALKS * walk_length, wanted)
        if not count and taken.steps >= _MOST_STEPS_FOR_A_QUESTION * at_best:
            raise ValueError(
                f"{taken.steps:,} random steps in {name} gave only {len(asked):,} of {wanted:,} "
                f"questions, as its episodes seldom outlast memory {lead_in}; lower the memory"
            )
        longest = (lead_in + walk_length + settings.horizon - 1) * wanted - taken.steps
        lacking = (wanted - found) * taken.steps // max(found, 1) + 1
        taken = taken.joined(taken, walk(min(lacking, longest if count else taken.steps)))
    asked = asked[asked <= ends[count - 1]] if count else asked[:wanted]
    # A last walk with fewer questions is still walked to its end, so that it needs no padding.
    is_cut = not count and walk_length < wanted and not (ends >= asked[-1]).any()
    rest = lead_in + walk_length - 1 - age[-1] if is_cut else 0
    return taken.joined(taken, walk(max(rest, 0) + settings.horizon)), asked


def unbiased_plans(plans: np.ndarray, endings: np.ndarray) -> np.ndarray:
    """Drop the plans that terminated, but would have been truncated if the episode had continued.

    Near a time limit, a plan is complete only if it terminates. To keep those would make
    terminations look likelier than they are. Where truncations are random, plans are dropped with
    the same probability.

    Args:
        plans: Rows as `plans_in` gives them.
        endings: For each step, how its episode ended there.
    """
    columns, age = agents.trajectory, ages(endings)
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


def sampled_table(place: Any, settings: Settings) -> ContextTable:
    """The frequencies that a random walk sees, in the contexts where it tried every plan.

    The walk is the same for every run. States weigh as much as it visits them.
    """
    spec, samples = place.spec(settings), settings.samples or DEFAULT_SAMPLES
    # No whole-number seed gives this stream, so no run can replay the walk that it is judged by.
    policy_rng, env_rng = np.random.default_rng([1, 1, 1, 1, 1]).spawn(2)
    taken = place.walker(env_rng).walk(agents.RandomWalk(spec, policy_rng).propose(samples))
    examples = agents.trajectory.History(spec).examples(taken)
    examples = examples._replace(plans=unbiased_plans(examples.plans, taken.endings))
    whole = np.flatnonzero(ages(taken.endings) >= spec.memory)
    keys, firsts = np.unique(examples.keys[whole, -1], return_index=True)
    size = len(keys) * len(spec.plans) * sum(spec.sensors)
    what = f"the {len(keys):,} contexts that {place.name} showed need a table of"
    check_probabilities(size, what, "use the walks exam, or lower memory or horizon")
    counter = agents.Counts(spec)
    counter.learn(examples, None)
    known = counter.knowledge()
    kept = np.isin(keys, known["keys"][known["counts"][..., -1].all(axis=1)])
    if not kept.any():
        raise ValueError(
            f"{samples:,} steps of {place.name} tried every plan in no context; "
            "raise the samples, or lower the memory or the horizon"
        )
    rows = agents.contexts.rows_at(taken.observations, taken.actions, whole[firsts[kept]], spec)
    table = counter.answer(agents.Questions(spec, rows))
    facts = {"samples": samples, "contexts_kept": len(rows), "contexts_met": len(keys)}
    note = (
        f"The table of {place.name} is estimated from {samples:,} random steps. It keeps "
        f"{len(rows):,} of the {len(keys):,} contexts that they met, and misses any rarer ones, "
        "so these scores are no estimate of the exact ones."
    )
    shape = len(rows), len(spec.plans), -1
    return ContextTable(rows, table.reshape(shape), {"truth": "sampled"} | facts, note)
