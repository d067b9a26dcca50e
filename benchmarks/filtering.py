"""The Bayes filter, beside one that multiplies all walks' beliefs by scipy.sparse matrices."""

from functools import partial
from pathlib import Path

import numpy as np
from harness import Row, best_seconds, python, report
from scipy.sparse import csr_array

import mazeworld
import measures
from mazeworld.mazes.rules import maze_world

WALKS, STEPS = 64, 128


def random_walks(maze, slip=0.0, noise=0.0):
    world, rng = maze_world(mazeworld.load_maze(maze), slip, noise), np.random.default_rng(0)
    actions, states = rng.integers(3, size=(WALKS, STEPS - 1)), [rng.choice(world.reachable, WALKS)]
    for action in actions.T:
        states.append(world.moves[states[-1], action, (rng.random(WALKS) < slip).astype(int)])
    seen = np.stack(np.unravel_index(world.observations[states].T, world.sensors), axis=-1)
    errors = (rng.random(seen.shape) < noise) * rng.integers(1, 3, seen.shape)
    return world, (seen + errors) % 3, actions


def ours(world, observations, actions):
    return measures.BayesFilter(world).forecasts(observations, actions)


def with_scipy(world, observations, actions):
    """A belief is a column, over the reachable states alone."""
    states, outcomes = world.reachable, world.moves.shape[2]
    sights, count = world.observations[states], len(states)
    every_sight = np.indices(world.sensors).reshape(4, -1).T
    shows = np.eye(3)[every_sight].reshape(-1, 12) if world.emissions is None else world.emissions
    matrices = []
    for action in range(3):
        places = np.searchsorted(states, world.moves[states, action].ravel())
        entries = np.tile(world.chances[0, action], count)
        sources = np.arange(count).repeat(outcomes)
        matrices.append(csr_array((entries, (places, sources)), (count, count)))
    ahead = np.hstack([matrix.T @ shows[sights] for matrix in matrices])
    beliefs, rows = np.ones((count, WALKS)), np.empty((WALKS, STEPS, 36))
    for step in range(STEPS):
        for action, matrix in enumerate(matrices if step else []):
            taking = actions[:, step - 1] == action
            beliefs[:, taking] = matrix @ beliefs[:, taking]
        beliefs *= shows[:, observations[:, step] + [0, 3, 6, 9]].prod(axis=-1)[sights]
        beliefs /= beliefs.sum(axis=0)
        rows[:, step] = beliefs.T @ ahead
    return rows.reshape(-1, 3, 12)


def measure():
    for maze, slip, noise in [
        ("rooms:21x21", 0, 0),
        ("rooms:21x21", 0.1, 0),
        ("rooms:21x21", 0.1, 0.1),
        ("perfect:101x101", 0, 0),
    ]:
        jobs = [partial(job, *random_walks(maze, slip, noise)) for job in (ours, with_scipy)]
        assert np.allclose(jobs[0](), jobs[1]())
        rate, peer = (WALKS * STEPS / seconds for seconds in best_seconds(*jobs, repeats=2))
        job = (
            f"`{maze}`" + (f", slip {slip}" if slip else "") + (f", noise {noise}" if noise else "")
        )
        yield Row(job, rate, "forecasts/s", "scipy.sparse", peer)

    here = str(Path(__file__).parent)
    for kind in ("rooms", "perfect", "loops", "obstacles"):
        seconds, megabytes = python(
            f"import sys; sys.path.insert(0, {here!r}); import filtering; "
            f"filtering.ours(*filtering.random_walks('{kind}:512x512'))"
        )
        yield Row(f"`{kind}:512x512`, with start-up", seconds, "s")
        yield Row("the same, peak memory", megabytes, "MB")


if __name__ == "__main__":
    report(measure())
