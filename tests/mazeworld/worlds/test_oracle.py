import tracemalloc
from collections import defaultdict

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mazeworld import Maze, load_maze, sweep
from mazeworld.worlds import oracle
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
    whole = sweep(maze, 1, 2, 0.1)
    monkeypatch.setattr(oracle, "_WEIGHTS_AT_ONCE", 900)
    parts = sweep(maze, 1, 2, 0.1)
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
