import copy
import io
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image, ImageColor

from mazeworld import Maze, Pose, load_maze, solve
from mazeworld._base import palette
from mazeworld.mazes.catalog import BUILT_IN
from tests import plain


@st.composite
def mazes(draw):
    shape = draw(st.tuples(st.integers(1, 6), st.integers(1, 6)))
    grid = draw(arrays(np.int8, shape, elements=st.integers(0, 2)).filter(lambda g: (g != 1).any()))
    cells = st.sampled_from(np.argwhere(grid != 1).tolist())
    starts = draw(st.lists(st.tuples(cells, st.integers(0, 3)), max_size=3))
    return Maze(grid, [(*cell, heading) for cell, heading in starts])


def test_every_kind_of_source_gives_the_same_maze(tmp_path):
    expected = Maze([[0, 0, 2], [1, 0, 1]], [(1, 1, 0)])
    (tmp_path / "m.txt").write_text("..R\n#^#\n")
    rows = [[0, 0, 2], [1, "S", 1]]
    for source in (
        expected,
        "..R/#^#",
        "\n    ..R\n    #^#\n",
        ["..R", "#^#"],
        rows,
        np.array(rows),
        '[[0, 0, 2], [1, "S", 1]]',
        tmp_path / "m.txt",
        str(tmp_path / "m.txt"),
    ):
        assert load_maze(source) == expected


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_mazes_print_as_they_are_written(name):
    assert str(load_maze(name)) == BUILT_IN[name].replace("/", "\n")
    assert load_maze(name.upper()).name == name


def test_equality_is_by_content():
    maze = load_maze("t")
    renamed = Maze(maze.grid, maze.starts, "other")
    assert len({maze, renamed}) == 1
    assert maze != Maze(maze.grid, [(4, 2, 1)])
    assert load_maze("^.") != load_maze("^/.")
    assert Maze([[0, 0]], [(0, 1), (0, 0), (0, 1)]) == load_maze("^^")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_copies_stay_immutable(clone):
    maze = clone(load_maze("x"))
    assert (maze, maze.name) == (load_maze("x"), "x")
    for array in (maze.grid, maze.reachable):
        with pytest.raises(ValueError, match="read-only"):
            array[0, 0] = 1
    with pytest.raises(AttributeError):
        maze.starts = ()


def test_the_default_start_is_the_first_empty_cell_of_the_largest_region():
    maze = load_maze(".#R./##..")
    assert maze.starts == (Pose(0, 3, 0),)
    assert maze.reachable.tolist() == [[False, False, True, True]] * 2


@settings(max_examples=150)
@given(mazes(), st.sampled_from([".txt", ".csv", ".json"]))
def test_saving_keeps_the_maze_or_refuses(tmp_path_factory, maze, suffix):
    path = tmp_path_factory.mktemp("saved") / f"m{suffix}"
    cells = [start[:2] for start in maze.starts]
    hidden = len(set(cells)) < len(cells) or any(maze.grid[cell] == 2 for cell in cells)
    if hidden and suffix != ".json":
        with pytest.raises(ValueError, match=r"save the maze as \.json"):
            maze.save(path)
        assert not list(path.parent.iterdir())
    else:
        maze.save(path)
        assert load_maze(path) == maze


def test_saving_overwrites_only_when_asked(tmp_path):
    path = tmp_path / "m.txt"
    load_maze("t").save(path)
    with pytest.raises(FileExistsError):
        load_maze("u").save(path)
    assert load_maze(path) == load_maze("t")
    load_maze("u").save(path, overwrite=True)
    assert load_maze(path) == load_maze("u")


@pytest.mark.parametrize(
    ("grid", "starts", "words"),
    [
        ([], [], "empty"),
        ([[1, 1]], [], "all wall"),
        ([[0, 0], [0]], [], "same length"),
        ([0, 1], [], "2-D"),
        ([[0, 256]], [], r"256 at grid\[0, 1\]"),
        ([[0, np.nan]], [], "nan"),
        ([[0, 1]], [(0, 1)], "in a wall"),
        ([[0, 0]], [(0, -1)], "outside"),
        ([[0, 0]], [(0, 0, 4)], "heading"),
        ([[0, 0]], (0, 1), "row, column"),
        (np.broadcast_to(0, (5000, 5000)), [], "too large"),
    ],
)
def test_bad_grids_and_starts(grid, starts, words):
    with pytest.raises(ValueError, match=words):
        Maze(grid, starts)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("sqare", ["unknown maze", "did you mean 'square'"]),
        ("perfcet:9x9", ["did you mean 'perfect'"]),
        ("mazes/gone.txt", ["mazes/gone.txt", "no such"]),
        ("gone.csv", ["no such"]),
        ("maze#2.txt", ["no such"]),
        (".", ["folder"]),
        ("", ["empty"]),
        ("##/##", ["all wall"]),
        ("#^#/#?#", ["'?'", "line 2, column 2", "--legend"]),
        ("perfect:9x9:sed=1", ["'sed=1'", "seed=3"]),
        ("perfect:1x1", ["too small"]),
        ("perfect:9000x9000", ["too large"]),
        ("obstacles:density=2", ["density", "0 to 1"]),
    ],
)
def test_show_refuses_with_the_cause(cli, source, words):
    assert cli("show", source).refused(*words)


def test_show_counts_only_what_can_be_reached(cli):
    facts = cli("show", ">.R#R/####.", "--json", "--solve").json
    assert (facts["poses"], facts["rewards"], facts["solution"]) == (12, 1, "JJ")
    assert cli("show").out.startswith(BUILT_IN["t"].replace("/", "\n"))
    assert cli("show", "AOB/XXO", "--legend", "X=wall,O=empty", "--json").json["poses"] == 16


def test_show_saves_pictures_and_mazes(cli, tmp_path):
    assert cli("show", "u", "--out", tmp_path / "u.png").status == 0
    assert (tmp_path / "u.png").read_bytes().startswith(b"\x89PNG")
    assert cli("show", "x", "--out", tmp_path / "u.png").refused("--overwrite")
    assert cli("show", "u", "--out", tmp_path / "u.doc").refused(".png")
    assert cli("show", "u", "--out", tmp_path / "u.csv").status == 0
    assert load_maze(tmp_path / "u.csv") == load_maze("u")


def test_shortest_solutions_count_turns():
    assert solve("t") == "JJJJRJJ"
    assert solve("t", start=(0, 0, 1)) == "JJJJ"
    assert len(solve("R.>..R")) == 3
    assert len(solve("R.>....R")) == 4
    assert len(solve(Maze([[2, 0]], [(0, 0, 1)]))) == 4
    with pytest.raises(ValueError, match="no reward"):
        solve("^#R")


@given(plain.mazes(4, doors=True), st.integers(1, 5))
def test_a_solution_waits_for_doors_and_none_is_shorter(maze, door_period):
    def after(state, action):
        return plain.after(maze, state, action, door_period)

    def pays(state):
        pose = after(state, 2)[0]
        return pose != state[0] and maze.grid[pose[:2]] == 2

    if not any(map(pays, plain.states(maze, door_period))):
        with pytest.raises(ValueError, match="no reward"):
            solve(maze, door_period=door_period)
        return
    state = (maze.starts[0], 0)
    anywhere = {state}
    for letter in solve(maze, door_period=door_period)[:-1]:
        assert not any(map(pays, anywhere))
        anywhere = {after(each, action) for each in anywhere for action in range(3)}
        state = after(state, "LRJ".index(letter))
    assert pays(state)


def test_show_counts_doors_and_waits_for_them(cli):
    facts = cli("show", ">...DR", "--json", "--solve", "--door-period=3").json
    assert (facts["doors"], facts["states"], len(facts["solution"])) == (1, 6 * 4 * 6, 8)
    assert cli("show", ">DR", "--door-period=0").refused("door_period", "at least 1")


def test_a_notebook_shows_the_maze():
    image = Image.open(io.BytesIO(load_maze(">D#R")._repr_png_()))
    assert image.size == (6 * 48, 3 * 48)
    colors = [image.getpixel((48 * column + 4, 72)) for column in (1, 2, 3)]
    assert colors == [ImageColor.getrgb(c) for c in (palette.PAPER, palette.GREEN, palette.WALL)]
    assert max(Image.open(io.BytesIO(Maze(np.zeros((9, 200)))._repr_png_())).size) <= 640
