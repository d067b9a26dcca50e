import tracemalloc
from collections import defaultdict
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mazeworld import Maze, load_maze, sweep
from mazeworld.mazes import rules
from mazeworld.worlds import oracle
from mazeworld.worlds.world import World
from measures import partition
from tests import plain


def flat(context):
    return [int(x) for part in context for x in np.ravel(part)]


@given(
    plain.mazes(4),
    st.sampled_from([(0, 1), (1, 1), (0, 3), (2, 1), (1, 2)]),
    st.sampled_from([0, 0.3]),
)
def test_the_sweep_equals_following_every_path(maze, depth, slip):
    contexts, table = plain.truth(maze, *depth, slip)
    truth = sweep(maze, *depth, slip)
    assert truth.contexts.tolist() == [flat(context) for context in contexts]
    assert truth.plans == plain.plans(depth[1])
    np.testing.assert_allclose(truth.table, table, atol=1e-12)


@given(
    plain.mazes(3, doors=True),
    st.sampled_from([(0, 1), (1, 1), (0, 2)]),
    st.sampled_from([(0, 0), (0.3, 0), (0, 0.2), (0.1, 0.7)]),
    st.integers(1, 3),
)
def test_with_doors_and_noise_too(maze, depth, chances, door_period):
    contexts, table = plain.truth(maze, *depth, *chances, door_period)
    truth = sweep(maze, *depth, *chances, door_period)
    assert truth.contexts.tolist() == [flat(context) for context in contexts]
    np.testing.assert_allclose(truth.table, table, atol=1e-12)


@given(plain.mazes(doors=True), st.integers(1, 3))
def test_the_states_are_the_reachable_pairs_of_pose_and_clock(maze, door_period):
    reachable = rules.maze_world(maze, door_period=door_period).reachable.tolist()
    pairs = [(rules.pose_of(maze, state), rules.clock_of(maze, state)) for state in reachable]
    assert sorted(pairs) == sorted(plain.states(maze, door_period))
    assert [rules.state_of(maze, *pair) for pair in pairs] == reachable


@pytest.mark.parametrize(
    ("arguments", "pm_chance", "pm_max"),
    [
        (("t", 0, 1, 0.0, 0.1), 111.7360448209, 180),
        (("x", 1, 1, 0.1, 0.05), 679.1484696291, 1236),
        (("..D.R/.#.#./^#D..", 0, 1), 81.0472480275, 204),
        (("..D.R/.#.#./^#D..", 1, 2), 2076.6030392356, 5472),
        (("..D.R/.#.#./^#D..", 0, 2, 0.2, 0.1), 556.1226598482, 816),
    ],
)
def test_golden_values_with_doors_and_noise(arguments, pm_chance, pm_max):
    table = sweep(*arguments).table
    assert table.size == 3 * pm_max
    assert plain.match(1 / 3, table) == pytest.approx(pm_chance, abs=1e-9)


def test_only_what_fits_in_the_step_limit_is_swept():
    lake = gymnasium.make("FrozenLake8x8-v1").unwrapped
    moves = np.array(
        [[[o[1] for o in (lake.P[s][a] * 3)[:3]] for a in range(4)] for s in range(64)]
    )
    world = World(
        name="lake",
        sensors=(64,),
        observations=np.arange(64, dtype=np.int32),
        moves=moves.astype(np.int32),
        chances=np.full((1, 4, 3), 1 / 3),
        rewards=np.zeros(moves.shape, np.float32),
        terminal=np.zeros(64, np.bool_),
        starts=np.zeros(1, np.int32),
        start_chances=np.ones(1),
        reachable=np.arange(64, dtype=np.int32),
        step_limit=5,
    )
    for memory in (0, 2):
        firsts = set(oracle.sweep_world(world, memory).contexts[:, 0].tolist())
        assert firsts == {s for s in range(64) if sum(divmod(s, 8)) + memory < 5}
    with pytest.raises(ValueError, match="no episode of lake outlasts memory 2"):
        oracle.sweep_world(replace(world, step_limit=2), memory=2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"sensor_noise": 1.5}, "sensor_noise is a probability"),
        ({"sensor_noise": 1}, "always misread"),
        ({"door_period": 0}, "door_period must be at least 1"),
        ({"door_period": 10**8}, "shorter door_period"),
    ],
)
def test_bad_conditions_are_refused(arguments, words):
    with pytest.raises(ValueError, match=words):
        sweep("^D.", **arguments)


@given(plain.mazes())
def test_the_sweep_equals_stepping_the_env_from_every_pose(maze):
    counts = defaultdict(lambda: np.zeros((3, 4, 3)))
    env = gymnasium.make("mazeworld:MazeWorld-v0", maze=maze, task="explore")
    for pose in plain.poses(maze):
        for action in range(3):
            before, _ = env.reset(options={"start": pose})
            counts[tuple(before)][action, range(4), env.step(action)[0]] += 1
    table = np.array([counts[context] for context in sorted(counts)])
    np.testing.assert_allclose(sweep(maze).table, table / table.sum(axis=-1, keepdims=True))


def test_sweeping_in_parts_changes_nothing(monkeypatch):
    maze = load_maze("obstacles:41x45:seed=1")
    whole = sweep(maze, 1, 2, 0.1, 0.1)
    monkeypatch.setattr(partition, "_BATCH_SIZE", 500)
    monkeypatch.setattr(oracle, "_WEIGHTS_PER_BATCH", 900)
    parts = sweep(maze, 1, 2, 0.1, 0.1)
    assert np.array_equal(parts.codes, whole.codes)
    np.testing.assert_allclose(parts.table, whole.table, atol=1e-12)


def test_sealed_cells_count_only_with_a_start_of_their_own():
    grid = [[0, 1, 0, 2]]
    assert sweep(Maze(grid, [(0, 0)])).contexts.tolist() == [[1, 1, 1, 0]]
    both = Maze(grid, [(0, 0), (0, 2)])
    np.testing.assert_allclose(sweep(both).table, plain.truth(both)[1])


@pytest.mark.parametrize(("memory", "horizon"), [(0, 15), (8, 1), (7, 7), (10**9, 1), (0, 10**9)])
def test_a_table_that_would_not_fit_is_refused_before_it_is_allocated(memory, horizon):
    sweep("x")
    tracemalloc.start()
    with pytest.raises(ValueError, match="lower the"):
        sweep("x", memory, horizon)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000
