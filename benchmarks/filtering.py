"""The Bayes filter, beside a jitted JAX scan over sparse tables, in float64 on one core."""

import os
from functools import cache, partial
from pathlib import Path

import numpy as np
from harness import Row, best_seconds, python, report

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


def jax_tables(world):
    """Tables over the reachable states. An action leads into a state from at most one other."""
    states, chances = world.reachable, world.chances[0]
    reached, own = np.searchsorted(states, world.moves[states]), np.arange(len(states))
    stays = reached == own[:, None, None]
    source, action, outcome = np.nonzero(~stays)
    sources, arrive = np.zeros((3, len(states)), np.int32), np.zeros((3, len(states)))
    sources[action, reached[~stays]] = source
    arrive[action, reached[~stays]] = chances[action, outcome]
    every_reading = np.eye(3)[np.indices(world.sensors).reshape(4, -1).T].reshape(-1, 12)
    emissions = every_reading if world.emissions is None else world.emissions
    # States whose moves lead to the same observations share a forecast.
    ids = world.observations[states]
    keys = ids[reached].reshape(len(states), -1) @ 81 ** np.arange(chances.size)
    _, members, groups = np.unique(keys, return_index=True, return_inverse=True)
    rows = np.einsum("ak,gakv->gav", chances, emissions[ids[reached[members]]]).reshape(-1, 36)
    return (stays * chances).sum(axis=2).T, sources, arrive, emissions, ids, groups, rows


@cache
def jax_scan():
    """The fastest of a dozen layouts that we tried. A belief is a row."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    unchecked = "promise_in_bounds"

    @jax.jit
    def scan(tables, observations, actions):
        stay, sources, arrive, emissions, ids, groups, rows = tables

        def condition(beliefs, seen):
            likelihoods = emissions[:, seen + np.array([0, 3, 6, 9])].prod(axis=-1).T
            beliefs *= likelihoods.at[:, ids].get(mode=unchecked)
            sums = jnp.zeros((WALKS, len(rows))).at[:, groups].add(beliefs, mode=unchecked)
            forecasts = sums @ rows
            totals = forecasts[:, :3].sum(axis=1, keepdims=True)
            return beliefs / totals, forecasts / totals

        def step(beliefs, inputs):
            action, seen = inputs
            moved = jnp.take_along_axis(beliefs, sources[action], axis=1, mode=unchecked)
            return condition(beliefs * stay[action] + moved * arrive[action], seen)

        beliefs, first = condition(jnp.ones((WALKS, len(ids))), observations[:, 0])
        _, later = jax.lax.scan(step, beliefs, (actions.T, observations[:, 1:].swapaxes(0, 1)))
        return jnp.concatenate([first[None], later]).swapaxes(0, 1)

    return scan


def with_jax(world, observations, actions):
    return np.asarray(jax_scan()(jax_tables(world), observations, actions)).reshape(-1, 3, 12)


def curve(world, observations, actions):
    ages, policy = [0, 1, 2, 4, 8, 16, 32, 64], np.full((1, 3), 1 / 3)
    return measures.BayesFilter(world).recent_forecasts(observations, actions, None, ages, policy)


def title(maze, slip, noise):
    return f"`{maze}`" + (f", slip {slip}" if slip else "") + (f", noise {noise}" if noise else "")


def measure():
    # JAX starts a thread for each core that it may use.
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    for maze, slip, noise in [
        ("rooms:21x21", 0, 0),
        ("rooms:21x21", 0.1, 0),
        ("rooms:21x21", 0.1, 0.1),
        ("perfect:101x101", 0, 0),
        ("perfect:101x101", 0.1, 0),
        ("perfect:101x101", 0.1, 0.1),
    ]:
        jobs = [partial(job, *random_walks(maze, slip, noise)) for job in (ours, with_jax)]
        assert np.allclose(jobs[0](), jobs[1]())
        rate, peer = (WALKS * STEPS / seconds for seconds in best_seconds(*jobs))
        yield Row(title(maze, slip, noise), rate, "forecasts/s", "JAX", peer)
    os.sched_setaffinity(0, cores)

    for case in [("rooms:21x21", 0, 0), ("rooms:21x21", 0.1, 0), ("rooms:21x21", 0.1, 0.1)]:
        (seconds,) = best_seconds(partial(curve, *random_walks(*case)), repeats=2)
        yield Row(f"forecasts for the forgetting curve, {title(*case)}", seconds, "s")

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
