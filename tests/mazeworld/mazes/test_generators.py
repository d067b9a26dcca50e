import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mazeworld import Maze, load_maze, solve
from mazeworld.mazes.generators import GENERATORS, parse_generator

SIZES = st.tuples(st.integers(1, 24), st.integers(1, 24)).filter(lambda size: size != (1, 1))
SEEDS = st.integers(0, 2**63 - 1)


def independent_loops(maze):
    """Edges less nodes plus one, for a connected graph."""
    floor = maze.grid != 1
    edges = (floor[1:] & floor[:-1]).sum() + (floor[:, 1:] & floor[:, :-1]).sum()
    return edges - floor.sum() + 1


@settings(max_examples=150)
@given(st.sampled_from([*GENERATORS, "obstacles:density=1", "rooms:room=2"]), SIZES, SEEDS)
@example("perfect", (1, 2), 0)
@example("perfect", (2, 2), 0)
@example("obstacles:density=1", (2, 1), 0)
def test_every_maze_can_be_solved_and_made_again_from_its_name(kind, size, seed):
    maze = load_maze(f"{kind}:{size[0]}x{size[1]}:seed={seed}")
    assert maze.grid.shape == size
    assert Maze(maze.grid, maze.starts) == maze == load_maze(maze.name)
    assert (maze.grid == 2).sum() == 1 and maze.grid[maze.starts[0][:2]] == 0
    assert solve(maze).endswith("J")
    if not kind.startswith("obstacles"):
        assert maze.reachable.sum() == (maze.grid != 1).sum()


@given(SIZES, SEEDS, st.sampled_from([0, 0.2, 1]))
def test_perfect_mazes_are_trees_and_loops_open_their_share(size, seed, openings):
    name = f"{size[0]}x{size[1]}:seed={seed}"
    posts = ((size[0] - 1) // 2) * ((size[1] - 1) // 2)
    assert independent_loops(load_maze(f"perfect:{name}")) == 0
    loops = load_maze(f"loops:{name}:openings={openings}")
    assert independent_loops(loops) == math.ceil(openings * posts)


@given(st.sampled_from([*GENERATORS]), SIZES, SEEDS, st.sampled_from([10, 50, 100]))
def test_doors_take_their_share_of_the_passages_and_change_nothing_else(kind, size, seed, percent):
    name = f"{kind}:{size[0]}x{size[1]}:seed={seed}"
    bare, maze = load_maze(name), load_maze(f"{name}:doors={percent / 100}")
    doors = maze.grid == 3
    assert Maze(np.where(doors, 0, maze.grid), maze.starts) == bare
    floor = np.pad(bare.grid != 1, 1).astype(int)
    along, across = floor[:-2, 1:-1] + floor[2:, 1:-1], floor[1:-1, :-2] + floor[1:-1, 2:]
    passages = (bare.grid == 0) & (abs(along - across) == 2)
    passages[bare.starts[0][:2]] = False
    assert passages[doors].all() and doors.sum() == -(-passages.sum() * percent // 100)
    assert load_maze(maze.name) == maze and solve(maze).endswith("J")


def test_settings_shape_the_maze():
    assert (load_maze("obstacles:200:density=0.4").grid == 1).mean() == pytest.approx(0.4, abs=0.01)
    floor = load_maze("rooms:60x41:room=5").grid != 1
    windows = np.lib.stride_tricks.sliding_window_view
    assert windows(floor, (3, 3)).all(axis=(2, 3)).any()
    assert not windows(floor, (6, 2)).all(axis=(2, 3)).any()


@pytest.mark.parametrize("kind", GENERATORS)
def test_seeds_give_different_mazes(kind):
    assert len({load_maze(f"{kind}:seed={seed}") for seed in range(50)}) == 50


def test_names_keep_their_mazes_from_release_to_release():
    pinned = {
        "perfect:5x8:seed=3": "...#R#../.###.#.#/...#...#/.#.###.#/.#^.....",
        "loops:5x8:seed=3": "...#..../.#.#.#.#/...#...#/.#.###.#/R#..^...",
        "rooms:5x9:seed=3": "...#....R/...#...../^..#...../...#...../.........",
        "obstacles:5x8:seed=3": "#...v.#./......../.......#/..##..../R..#....",
    }
    assert {name: str(load_maze(name)).replace("\n", "/") for name in pinned} == pinned


@pytest.mark.parametrize("kind", [*GENERATORS, "obstacles:density=0.6"])
@pytest.mark.parametrize("size", ["1x4", "6x8", "7x10"])
def test_mazes_that_are_carved_together_are_those_that_are_carved_alone(kind, size):
    generator = parse_generator(f"{kind}:{size}:doors=0.2")
    grids, starts = generator.carve(range(20))
    for seed in range(20):
        assert Maze(grids[seed], [starts[seed]]) == generator.make(seed)
