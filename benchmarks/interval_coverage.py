"""How often the 95% intervals of ten seeds hold the true value, in real runs.

A pool of seeds stands for all seeds: its own figure is the true value, and sets of ten are drawn
from it. This file is not called coverage.py, because numba imports a module of that name.
"""

from itertools import combinations

import numpy as np
from harness import Row, report

import measures
from mazeworld import lab
from mazeworld.lab.exams.metrics import METRICS
from measures.statistics import iqm_by_task

AGENTS = ("count", "curious", "qlearning")
KEYS = ("pc_star", "pc", "skill", "brier_skill", "learning_area", "peak_pf_star", "reward")
STEPS, POOL, SEEDS, SETS, SETS_AT_ONCE, FEWER_SETS = 1000, 400, 10, 2000, 50, 400


def coverage(terms, rng):
    """For each agent, the percentage of intervals that hold the pool's figure."""
    table, weights = terms
    true = (iqm_by_task(table.reshape(POOL, -1)).reshape(weights.shape) * weights).sum(axis=0)
    held = []
    for batch in range(SETS // SETS_AT_ONCE):
        sets = np.moveaxis(table[rng.integers(POOL, size=(SETS_AT_ONCE, SEEDS))], 0, -1)
        each = np.broadcast_to(weights[..., None], sets.shape[1:])
        _, low, high = measures.iqm_intervals(sets, each, same_seeds=True, seed=batch)
        held.append((low <= true[:, None] + 1e-9) & (true[:, None] - 1e-9 <= high))
    return 100 * np.concatenate(held, axis=-1).mean(axis=-1)


def coverage_of_steps(aggregate, rng):
    """The same for the steps to skill, whose interval is read off the curve's band."""
    table, weights = aggregate.curve_terms("skill")
    steps, read = aggregate.design.curve_steps, METRICS["steps_to_skill"].of_skill_curve
    true, held = aggregate.intervals["steps_to_skill"][0], []
    for seeds in rng.integers(POOL, size=(FEWER_SETS, SEEDS)):
        _, late, early = read(steps, measures.iqm_intervals(table[seeds], weights, same_seeds=True))
        held.append((early <= true) & (true <= late))
    return 100 * np.mean(held, axis=0)


def coverage_of_improvement(one, other, rng):
    true = measures.improvement(one, other, resamples=1).value
    sets = rng.integers(POOL, size=(FEWER_SETS, SEEDS))
    found = [measures.improvement(one[seeds], other[seeds]) for seeds in sets]
    return 100 * np.mean([low <= true <= high for _, low, high in found])


def measure():
    rng, pool = np.random.default_rng(0), lab.compare(agents=AGENTS, steps=STEPS, seeds=POOL)
    alone = [
        [coverage(aggregate.terms[key], rng) for aggregate in pool.in_each_group] for key in KEYS
    ]
    together = [coverage(pool.overall.terms[key], rng) for key in KEYS]
    for key, in_one, over_all in zip(KEYS, alone, together, strict=True):
        yield Row(f"`{key}` in one maze, the lowest", np.min(in_one), "%")
        yield Row(f"`{key}` over the six, the lowest", np.min(over_all), "%")
    yield Row("all these in one maze, the median", np.median(alone), "%")
    yield Row("all these over the six, the median", np.median(together), "%")
    in_one = [coverage_of_steps(aggregate, rng) for aggregate in pool.in_each_group]
    yield Row("`steps_to_skill` in one maze, the lowest", np.min(in_one), "%")
    over_all = coverage_of_steps(pool.overall, rng)
    yield Row("`steps_to_skill` over the six, the lowest", np.min(over_all), "%")
    pairs = combinations(pool.overall.terms["pc_star"].by_seed().T, 2)
    lowest = min(coverage_of_improvement(one, other, rng) for one, other in pairs)
    yield Row("probability of improvement, the lowest", lowest, "%")


if __name__ == "__main__":
    report(measure())
