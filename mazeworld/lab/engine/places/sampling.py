"""A table that is estimated from a random walk, for a place that has no exact one."""

import numpy as np

from ....worlds.truth import MAX_PROBABILITIES
from ...our_agents import agents
from ..settings import Settings
from .place import Place, Table
from .walks import ages, fair_plans

DEFAULT_SAMPLES = 50_000


def sampled_table(place: Place, settings: Settings) -> Table:
    """The frequencies that a random walk sees, in the contexts where it tried every plan.

    The walk is the same for every run. States weigh as much as it visits them.
    """
    spec, samples = place.spec(settings), settings.samples or DEFAULT_SAMPLES
    # No whole-number seed gives this stream, so no run can replay the walk that it is judged by.
    policy_rng, env_rng = np.random.default_rng([1, 1, 1, 1, 1]).spawn(2)
    trail = place.walker(env_rng).walk(agents.RandomWalk(spec, policy_rng).propose(samples))
    examples = agents.history.History(spec).examples(trail)
    examples = examples._replace(plans=fair_plans(examples.plans, trail.endings))
    whole = np.flatnonzero(ages(trail.endings) >= spec.memory)
    keys, firsts = np.unique(examples.keys[whole, -1], return_index=True)
    if len(keys) * len(spec.plans) * sum(spec.sensors) > MAX_PROBABILITIES:
        raise ValueError(
            f"the {len(keys):,} contexts that {place.name} showed need a table of more than "
            f"{MAX_PROBABILITIES:,} probabilities; use the walks exam, or lower memory or horizon"
        )
    counter = agents.Counts(spec)
    counter.learn(examples, None)
    known = counter.knowledge()
    kept = np.isin(keys, known["keys"][known["counts"][..., -1].all(axis=1)])
    if not kept.any():
        raise ValueError(
            f"{samples:,} steps of {place.name} tried every plan in no context; "
            "raise the samples, or lower the memory or the horizon"
        )
    lines = agents.questions.lines_at(trail.observations, trail.actions, whole[firsts[kept]], spec)
    table = counter.answer(agents.questions.Questions(spec, lines))
    facts = {"samples": samples, "contexts_kept": len(lines), "contexts_met": len(keys)}
    note = (
        f"The table of {place.name} is estimated from {samples:,} random steps. It keeps "
        f"{len(lines):,} of the {len(keys):,} contexts that they met, and misses any rarer ones, "
        "so these scores are no estimate of the exact ones."
    )
    shape = len(lines), len(spec.plans), -1
    return Table(lines, table.reshape(shape), {"truth": "sampled"} | facts, note)
