"""How often the 95% intervals of ten seeds hold the true value, in real runs.

A pool of seeds stands for all seeds: its own figure is the true value, and sets of ten are drawn
from it. This file is not called coverage.py, because numba imports a module of that name.
"""

from itertools import combinations

import numpy as np
from harness import Row, report

import measures
from mazeworld import lab
from measures.statistics import iqm_by_task

MAZES = ("t", "line", "u", "square", "s", "x")
AGENTS = ("count", "curious", "qlearning")
FIGURES = ("Þc\\*", "Þc", "skill", "learning area", "peak Þf\\*", "reward")
STEPS, POOL, SEEDS, SETS, SETS_AT_ONCE, SETS_OF_PAIRS = 1000, 400, 10, 2000, 50, 500


def figures(maze, agent, seed):
    run = lab.run(maze, agent, STEPS, seed)
    final, area = run.final, measures.learning_area(run.step, run.skill)
    return final.pc_star, final.pc, final.skill, area, np.nanmax(run.pf_star), run.reward[-1]


def coverage(pool, rng):
    """For a pool (seeds, mazes, ...), the percentage of intervals that hold the summed IQMs."""
    true = iqm_by_task(pool.reshape(POOL, -1)).reshape(*pool.shape[1:], 1).sum(axis=0)
    held = []
    for batch in range(SETS // SETS_AT_ONCE):
        sets = np.moveaxis(pool[rng.integers(POOL, size=(SETS_AT_ONCE, SEEDS))], 0, -1)
        _, low, high = measures.iqm_intervals(sets, same_seeds=True, seed=batch)
        held.append((low <= true + 1e-9) & (true - 1e-9 <= high))
    return 100 * np.concatenate(held, axis=-1).mean(axis=-1)


def coverage_of_improvement(one, other, rng):
    true = measures.improvement(one, other, resamples=1).value
    sets = rng.integers(POOL, size=(SETS_OF_PAIRS, SEEDS))
    found = [measures.improvement(one[seeds], other[seeds], same_seeds=True) for seeds in sets]
    return 100 * np.mean([low <= true <= high for _, low, high in found])


def measure():
    rng = np.random.default_rng(0)
    pools = [
        np.array([[figures(maze, agent, seed) for maze in MAZES] for seed in range(POOL)])
        for agent in AGENTS
    ]
    alone = np.array([coverage(pool[:, None], rng) for pool in pools])
    together = np.array([coverage(pool, rng) for pool in pools])
    for index, figure in enumerate(FIGURES):
        yield Row(f"{figure} in one maze, the lowest", alone[..., index].min(), "%")
        yield Row(f"{figure} over the six, the lowest", together[:, index].min(), "%")
    yield Row("all these in one maze, the median", np.median(alone), "%")
    yield Row("all these over the six, the median", np.median(together), "%")
    pairs = combinations([pool[..., 0] for pool in pools], 2)
    lowest = min(coverage_of_improvement(one, other, rng) for one, other in pairs)
    yield Row("probability of improvement, the lowest", lowest, "%")


if __name__ == "__main__":
    report(measure())
