from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mazeworld
from mazeworld.mazes.rules import maze_world
from measures import BayesFilter, Belief
from measures.filtering import output
from tests import plain

seeds = st.integers(0, 10_000)

# From a separate, slow implementation: maze, slip, noise, the history, and the rows of plan JJ.
GOLDEN = [
    (
        "t",
        0.0,
        0.0,
        "1010 1010 1010",
        [2, 2],
        [
            [0.6666666667, 0.3333333333, 0.0],
            [0.0, 1.0, 0.0],
            [0.6666666667, 0.3333333333, 0.0],
            [1.0, 0.0, 0.0],
        ],
    ),
    (
        "x",
        0.0,
        0.0,
        "0000 1000 1010 1100",
        [0, 2, 2],
        [[0.0, 1.0, 0.0], [0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [1.0, 0.0, 0.0]],
    ),
    (
        "x",
        0.2,
        0.0,
        "0000 1000 1010 1100 1000 1010",
        [0, 2, 2, 1, 2],
        [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.2133333333, 0.68, 0.1066666667], [1.0, 0.0, 0.0]],
    ),
    (
        "u",
        0.1,
        0.1,
        "0100 1010 1010 0110 0010 1010",
        [1, 2, 2, 0, 2],
        [
            [0.1006446386, 0.8493553614, 0.05],
            [0.8997035183, 0.0502964271, 0.0500000546],
            [0.0500057196, 0.8999942804, 0.05],
            [0.8999951099, 0.05, 0.0500048901],
        ],
    ),
    (
        "..D.R/.#.#./^#D..",
        0.0,
        0.0,
        "1010 1010 1100 1000 1110",
        [2, 2, 1, 2],
        [[0.0, 1.0, 0.0], [0.5, 0.5, 0.0], [0.25, 0.75, 0.0], [1.0, 0.0, 0.0]],
    ),
]


def maze(name, *conditions):
    return maze_world(mazeworld.load_maze(name), *conditions)


def random_world(rng, noisy, shared):
    """With terminal states, outcomes that coincide, and chances of 0."""

    def rows(*shape):
        weights = rng.random(shape) * (rng.random(shape) < 0.7)
        weights[..., 0] += 0.01
        return weights / weights.sum(axis=-1, keepdims=True)

    states, actions, outcomes = rng.integers([2, 1, 1], [30, 4, 4])
    moves = rng.integers(states, size=(states, actions, outcomes))
    terminal = (rng.random(states) < 0.15) & (np.arange(states) > 0)
    moves[terminal] = np.flatnonzero(terminal)[:, None, None]
    return SimpleNamespace(
        sensors=(2, 3),
        observations=rng.integers(6, size=states).astype(np.uint8),
        moves=moves,
        chances=rows(1 if shared else states, actions, outcomes),
        terminal=terminal,
        prior=(np.arange(states), rows(states)),
        emissions=np.hstack([rows(6, 2), rows(6, 3)]) if noisy else None,
    )


def dense_tables(world):
    """A full transition matrix for each action, and an emission matrix for each sensor."""
    states, actions, _ = world.moves.shape
    matrices = np.zeros((actions, states, states))
    for state, action, k in np.ndindex(world.moves.shape):
        chance = world.chances[state % len(world.chances), action, k]
        matrices[action, state, world.moves[state, action, k]] += chance
    if world.emissions is None:
        values = np.unravel_index(world.observations, world.sensors)
        shows = [np.eye(size)[value] for size, value in zip(world.sensors, values, strict=True)]
    else:
        shows = np.split(world.emissions[world.observations], np.cumsum(world.sensors)[:-1], 1)
    return matrices, shows


def dense_walk(world, rng, steps, horizon):
    """A random walk, with the beliefs and forecasts of a filter that multiplies full matrices."""
    (states, actions, _), (matrices, shows) = world.moves.shape, dense_tables(world)
    belief = np.bincount(world.prior[0], world.prior[1], states)
    state = rng.choice(states, p=belief)
    walk = SimpleNamespace(seen=[], taken=[], beliefs=[], rows=[])
    while len(walk.seen) < steps and not world.terminal[state]:
        walk.seen.append([rng.choice(show.shape[1], p=show[state]) for show in shows])
        belief = belief * ~world.terminal
        for show, value in zip(shows, walk.seen[-1], strict=True):
            belief = belief * show[:, value]
        belief /= belief.sum()
        walk.beliefs.append(belief)
        ends = {(): belief}
        for plan in plain.plans(horizon, actions):
            ends[plan] = ends[plan[:-1]] @ matrices[plan[-1]]
        walk.rows.append(np.array(list(ends.values()))[1:] @ np.hstack(shows))
        walk.taken.append(rng.integers(actions))
        state = rng.choice(states, p=matrices[walk.taken[-1], state])
        belief = belief @ matrices[walk.taken[-1]]
    return walk


def check_against_dense(world, rng, horizon):
    walks = [dense_walk(world, rng, 10, horizon) for _ in range(5)]
    seen, taken = np.full((5, 10, len(world.sensors)), -7), np.full((5, 10), 99)
    for index, walk in enumerate(walks):
        if walk.seen:
            seen[index, : len(walk.seen)], taken[index, : len(walk.seen)] = walk.seen, walk.taken
    exact = BayesFilter(world)
    found = exact.forecasts(seen, taken[:, :-1], [len(walk.seen) for walk in walks], horizon)
    wanted = np.reshape([rows for walk in walks for rows in walk.rows], (-1, *found.shape[1:]))
    np.testing.assert_allclose(found, wanted, atol=1e-12)

    walk, belief = max(walks, key=lambda walk: len(walk.seen)), None
    for step, (observation, dense) in enumerate(zip(walk.seen, walk.beliefs, strict=True)):
        action = walk.taken[step - 1]
        belief = exact.update(belief, action, observation) if step else exact.start(observation)
        for each in (belief, exact.belief(walk.seen[: step + 1], walk.taken[:step])):
            assert each.states.tolist() == np.flatnonzero(dense).tolist()
            np.testing.assert_allclose(each.chances, dense[each.states])
        np.testing.assert_allclose(exact.forecast(belief, horizon), walk.rows[step], atol=1e-12)


@given(seeds, st.booleans(), st.booleans(), st.integers(1, 3))
def test_any_world_is_filtered_as_full_matrices_do_it(seed, noisy, shared, horizon):
    rng = np.random.default_rng(seed)
    check_against_dense(random_world(rng, noisy, shared), rng, horizon)


@given(seeds, plain.mazes(), st.sampled_from([0, 0.2]), st.sampled_from([0, 0.1]))
def test_a_maze_is_filtered_as_full_matrices_do_it(seed, grid, slip, noise):
    check_against_dense(maze_world(grid, slip, noise), np.random.default_rng(seed), 1 + seed % 3)


def check_many_walks(world, rng, walks, steps=7):
    """Draw walks under a policy that depends on the observation. Check each method for them."""
    (states, actions, _), (matrices, shows) = world.moves.shape, dense_tables(world)
    policy = rng.dirichlet(np.ones(actions), rng.choice([1, world.observations.max() + 1]))
    by_state, goes_on = policy[world.observations % len(policy)], ~world.terminal
    priors = [np.bincount(*world.prior, states)]
    for _ in range(steps):
        priors.append(np.einsum("s,sa,ast->t", priors[-1] * goes_on, by_state, matrices))
    seen, taken = np.zeros((walks, steps, len(shows)), int), np.zeros((walks, steps), int)
    lengths, ended = np.zeros(walks, int), np.zeros(walks, bool)
    for walk in range(walks):
        state = rng.choice(states, p=priors[0])
        for step in range(rng.choice([steps, steps, rng.integers(steps)])):
            seen[walk, step] = [rng.choice(show.shape[1], p=show[state]) for show in shows]
            lengths[walk], ended[walk] = step + 1, world.terminal[state]
            if ended[walk]:
                break
            taken[walk, step] = rng.choice(actions, p=by_state[state])
            state = rng.choice(states, p=matrices[taken[walk, step], state])

    def belief(prior, walk, first, last):
        for step in range(first, last + 1):
            prior = prior @ matrices[taken[walk, step - 1]] if step > first else prior
            prior = prior * (world.terminal == (ended[walk] and step == lengths[walk] - 1))
            for show, value in zip(shows, seen[walk, step], strict=True):
                prior = prior * show[:, value]
        return prior / prior.sum()

    def check(found, beliefs):
        wanted = np.reshape(beliefs, (-1, states)) @ matrices @ np.hstack(shows)
        np.testing.assert_allclose(found, wanted.swapaxes(0, 1), atol=1e-12)

    exact, history = BayesFilter(world), (seen, taken[:, :-1])
    wanted = [belief(priors[0], w, 0, t) for w in range(walks) for t in range(lengths[w])]
    wanted, columns = np.reshape(wanted, (-1, states)), rng.integers(-1, 2, states)
    np.testing.assert_allclose(exact.beliefs(*history, lengths, terminated=ended), wanted)
    merged = exact.beliefs(*history, lengths, columns=columns, terminated=ended)
    np.testing.assert_allclose(merged, wanted @ (columns[:, None] == range(columns.max() + 1)))

    asked = [(w, t) for w in range(walks) for t in range(lengths[w] - ended[w])]
    check(
        exact.forecasts(*history, lengths - ended), [belief(priors[0], w, 0, t) for w, t in asked]
    )
    ages = np.sort(rng.choice(steps + 2, 3, replace=False))
    recent = exact.recent_forecasts(*history, lengths - ended, ages, policy)
    for age, found in zip(ages, recent, strict=True):
        check(found, [belief(priors[max(t - age, 0)], w, max(t - age, 0), t) for w, t in asked])
    questions = range(rng.integers(3), steps - rng.integers(3))  # A lead-in, and a step limit.
    if asked := [(w, t) for w, t in asked if t in questions]:
        found = exact.memoryless_forecasts([seen[at] for at in asked], policy, questions)
        check(found, [belief(sum(priors[t] for t in questions), w, t, t) for w, t in asked])


@given(seeds, st.booleans(), st.booleans())
def test_many_walks_in_any_world(seed, noisy, shared):
    rng = np.random.default_rng(seed)
    check_many_walks(random_world(rng, noisy, shared), rng, 4)


@pytest.mark.parametrize("name", ["t", "..D.R/.#.#./^#D.."])
@pytest.mark.parametrize(("slip", "noise"), [(0, 0), (0.2, 0), (0, 0.1), (0.2, 0.1)])
def test_many_walks_in_a_maze(name, slip, noise):
    check_many_walks(maze(name, slip, noise), np.random.default_rng(0), 12)


@pytest.mark.parametrize(("name", "slip", "noise", "seen", "actions", "rows"), GOLDEN)
def test_golden_forecasts(name, slip, noise, seen, actions, rows):
    observations = [[int(digit) for digit in word] for word in seen.split()]
    found = BayesFilter(maze(name, slip, noise)).forecasts([observations], [actions], horizon=2)
    assert found[-1, -1] == pytest.approx(np.ravel(rows), abs=1e-9)


def test_a_state_that_is_possible_never_underflows_to_impossible():
    world = SimpleNamespace(  # Two coins that stay as they are. Only the second can show a 2.
        sensors=(3,),
        observations=[0, 1],
        moves=[[[0]], [[1]]],
        chances=[[[1.0]]],
        terminal=[False, False],
        prior=([0, 1], [0.5, 0.5]),
        emissions=[[0.9, 0.1, 0], [0.1, 0.1, 0.8]],
    )
    exact = BayesFilter(world)
    assert exact.belief([[0]] * 150, [0] * 149).chances[1] * 9.0**150 == pytest.approx(1)
    assert exact.belief([[0]] * 5000 + [[2]], [0] * 5000) == ([1], [1.0])


def test_an_impossible_history_is_named():
    exact, corridor = BayesFilter(maze("line")), [1, 0, 1, 0]
    walks = [[corridor] * 3, [corridor, corridor, [2, 2, 2, 2]]]
    with pytest.raises(ValueError, match=r"walk 1 is impossible at step 2: .*\[2, 2, 2, 2\]"):
        exact.forecasts(walks, [[2, 2]] * 2)
    with pytest.raises(ValueError, match="impossible at step 1"):
        exact.belief([corridor] * 2, [0])
    with pytest.raises(ValueError, match="impossible at this step"):
        exact.update(exact.start(corridor), 0, corridor)


@pytest.mark.parametrize(
    ("method", "arguments", "words"),
    [
        ("start", ([1, 0, 1],), "4 sensors"),
        ("start", ([1, 0, 3, 0],), "sensor 3 must be from 0 to 2, not 3"),
        ("start", ([1, 0, 1, 0.5],), "whole numbers"),
        ("belief", ([[1, 0, 1, 0]] * 2, [-1]), "actions must be from 0 to 2, not -1"),
        ("belief", ([[1, 0, 1, 0]] * 2, [2, 2]), r"shape \(1,\)"),
        ("update", (Belief([0], [1.0]), 3, [1, 0, 1, 0]), "from 0 to 2, not 3"),
        ("forecast", (Belief([100], [1.0]),), "states must be from 0 to 99"),
        ("forecast", (Belief([1, 2], [1.0]),), "one chance for each"),
        ("forecast", (Belief([1], [0.5]),), "sums to 0.5"),
        ("forecast", (Belief([1], [1.0]), 0), "horizon"),
        ("forecast", (Belief([1], [1.0]), 30), "limit is 100,000,000"),
        ("forecasts", ([[1, 0, 1, 0]], [[]]), "walks, steps"),
        ("forecasts", ([[[1, 0, 1, 0]]], [[]], [2]), "lengths must be from 0 to 1"),
        ("forecasts", ([[[1, 0, 1, 0]]], [[]], [1, 1]), "lengths must have shape"),
    ],
)
def test_bad_arguments_are_named(method, arguments, words):
    with pytest.raises(ValueError, match=words):
        getattr(BayesFilter(maze("t")), method)(*arguments)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("moves", lambda moves: moves + 100),
        ("chances", lambda chances: np.tile(chances, (2, 1, 1))),
        ("observations", lambda sights: sights + 6),
        ("terminal", lambda terminal: terminal[1:]),
        ("emissions", lambda emissions: emissions[:, 1:]),
        ("prior", lambda prior: (prior[0] - 1, prior[1])),
    ],
)
def test_a_world_with_bad_tables_is_refused(name, spoil):
    world = random_world(np.random.default_rng(0), noisy=True, shared=False)
    setattr(world, name, spoil(getattr(world, name)))
    with pytest.raises(ValueError, match=name):
        BayesFilter(world)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_too_much_work_is_refused(noise, monkeypatch):
    monkeypatch.setattr(output, "MAX_WORK", 400)
    with pytest.raises(ValueError, match="in these 300 steps, and its limit is"):
        BayesFilter(maze("line", 0, noise)).forecasts([[[1, 0, 1, 0]] * 3] * 100, [[2, 2]] * 100)
