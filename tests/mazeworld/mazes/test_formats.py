import codecs
import io
import json
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mazeworld import Maze, load_maze

MAZE = Maze([[1, 1, 1, 1, 1], [1, 0, 0, 2, 1], [1, 1, 1, 0, 1]], [(1, 1, 0)])
CSV = "1,1,1,1,1\n1,S,0,2,1\n1,1,1,0,1\n"
FORMS = {
    "dots": "#####\n#S.G#\n###.#\n",
    "spaces": "#####\n#A B#\n### #\n",
    "spaced": " # # # # #\n # s . f #\n # # # . #\n",
    "spaced spaces": "# # # # #\n# S   E #\n# # #   #\n",
    "csv": CSV,
    "semicolons": CSV.replace(",", ";"),
    "tabs": CSV.replace(",", "\t"),
    "columns": CSV.replace(",", "  "),
    "digits": CSV.replace(",", ""),
    "decimals": CSV.replace("1", "1.0").replace("0,2", "0.0,2e0"),
    "decimal commas": CSV.replace(",", ";").replace("1", "1,0"),
    "trailing commas": CSV.replace("\n", ",\n"),
    "quoted": '"1","1","1","1","1"\n"1", "S", "0", "F", "1"\n1,1,1,0,1\n',
    "in a sheet": ",,,,,\nMaze,,,\n,c1,c2,c3,c4,c5\n,1,1,1,1,1\n,1,S,0,2,1\n,1,1,1,0,1\n,,,,,\n",
    "text in cells": "#,#,#,#,#\n#,S,,R,#\n#,#,#,.,#\n",
    "d4rl": '[\n [1, 1, 1, 1, 1],\n [1, "r", 0, "c", 1],\n [1, 1, 1, 0, 1]\n]\n',
    "python": "MAZE = [\n [1, 1, 1, 1, 1,],\n [1, 'r', 0, 'g', 1],\n [1, 1, 1, 0, 1],\n]\n",
    "pacman": "%%%%%\n%PGo% \n%%%1%\n",
}
MICROMOUSE = "o---o---o\n|     G |\no   o---o\n| S     |\no---o---o\n"
MOVING_AI = "type octile\nheight 2\nwidth 4\nmap\n@.GT\nOSW.\n"
SAMPLES = [*FORMS.values(), MICROMOUSE, MOVING_AI]
HABITS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "doubled cr": lambda text: text.replace("\n", "\r\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "blank rows": lambda text: "\n  \n" + text + "\n\n \n",
    "no last newline": lambda text: text.rstrip("\n"),
    "title": lambda text: "Maze 12, from the lab\n" + text,
    "comment": lambda text: "# my first maze\n\n" + text,
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}


@pytest.fixture
def read(tmp_path):
    def read(content, legend=None, name="maze.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_maze(tmp_path / name, legend)

    return read


@pytest.mark.parametrize("habit", HABITS)
def test_every_form_survives_the_ways_that_people_save_files(read, habit):
    for form, text in FORMS.items():
        assert read(HABITS[habit](text)) == MAZE, form
    assert read(HABITS[habit](MICROMOUSE)) == load_maze("#####/#..R#/#.###/#^..#/#####")
    assert read(HABITS[habit](MOVING_AI)) == load_maze("#^.#/#.#.")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  #R\nS\n", "..#R/^..."),
        ("S #\n\n# R\n", "^.#/.../#.R"),
        ("S# \nR# \n", "^#/R#"),
        ("   \n###\nS R\n", "###/^.R"),
        ("S    \n    G\n", "^..../....R"),
        ("S.#  \n..R\n", "^.#/..R"),
        ("S. \n.#R\n", "^../.#R"),
        ("base\n#S G#\n", "#^.R#"),
        ("r,R,g\n", "^RR"),
        ("S r\n", "^.R"),
        ("[[1 0]\n [0 2]]", "#^/.R"),
        ("[[true, false]]", "#^"),
        ('["#^", ".R"]', "#^/.R"),
        ("+---+\n| S |\n+---+\n", "###/#^#/###"),
        ("height 1\nwidth 2\nmap\n.t", "^#"),
        ("1.0\n0.0\n", "#/^"),
    ],
)
def test_what_spaces_and_letters_mean(read, text, expected):
    assert read(text) == load_maze(expected)


def test_doors(read, tmp_path):
    expected = Maze([[1, 3, 1], [0, 3, 2]], [(1, 0)])
    for text in ("#D#\n^DR", "#d#\nsdg", "1,D,1\nS,D,2", '[[1, "D", 1], ["r", "D", "g"]]'):
        assert read(text) == expected
    assert read("#+#\n^+R", "+=door") == load_maze([[1, 3, 1], [0, 3, 2]], "3=door") == expected
    for suffix in (".txt", ".csv", ".json"):
        expected.save(tmp_path / f"doors{suffix}")
        assert load_maze(tmp_path / f"doors{suffix}") == expected
    load_maze("t").save(tmp_path / "t.json")
    saved = [json.loads((tmp_path / name).read_text()) for name in ("t.json", "doors.json")]
    assert [document["format"] for document in saved] == [1, 2]


@pytest.mark.parametrize("text", ["0,1,2\n>,D,D", "0,^\n1,D", "0,0,0\n1,0,0\n2,0,<"])
def test_a_saved_table_is_never_taken_for_a_numbered_one(read, tmp_path, text):
    read(text).save(tmp_path / "saved.csv")
    assert (tmp_path / "saved.csv").read_text() == text + "\n"


def test_legends(read):
    expected = load_maze("#^/.R")
    assert read("X,A\no,B\n", "x=wall, O=empty,A=start,B=reward") == expected
    assert read("XA\nOB\n", {"X": "wall", "O": "floor"}) == expected
    assert read("0.0,3\n1,2\n", {0: "wall", 1: "empty", 3: "start"}) == expected
    assert read("Soxo\noxoG\n", "x=wall,o=empty") == load_maze("^.#./.#.R")
    assert read("=S\n,G\n", "==wall,,=empty") == expected
    assert read(" S\n.G\n", "space=wall") == expected
    assert load_maze(np.array([[-1.0, 0], [0, 9]]), "-1=wall,9=goal") == expected


@pytest.mark.parametrize("legend", ["X", "X=wal", "X=wall,X=empty", "X=wall O", 3, {"X": None}])
def test_bad_legends(legend):
    with pytest.raises(ValueError, match="legend"):
        load_maze("#^", legend)


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def test_arrays(read):
    grid = np.array([[1, 0, 0], [1, 1, 2]])
    for array in (grid, grid.astype(">f4"), np.asfortranarray(grid), grid.astype("S1")):
        assert read(npy(array), name="m.npy") == load_maze("#^./##R")
    assert load_maze(grid == 1) == load_maze("#^./##.")
    for content in (npy(grid.astype(object)), npy(grid)[:-3], b"", b"#^R"):
        with pytest.raises(ValueError, match=r"not a whole \.npy"):
            read(content, name="m.npy")
    with pytest.raises(ValueError, match="at row 0, column 1"):
        load_maze(np.array([[b"0", b"\xff"]]))
    with pytest.raises(ValueError, match="'nan' at row 1, column 0"):
        load_maze(np.array([[0, 1], [np.nan, 0]]))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (" \n\n", "empty"),
        ("\nA title\n###\n#S?\n", r"'\?' at line 4, column 3"),
        ("#XYZ##\n#S.R#\n", "'X' at line 1, column 2"),
        (" # # #\n # . ?\n", "line 2, column 6"),
        ("1,1\n\n0,3\n", "'3' at line 3, column 2"),
        ("1,1,1\n0,,0\n", "blank cell at line 2, column 2"),
        ("1,1,1\n0,0\n", "differ in length at line 2"),
        ("1,0.5\n0,0\n", "'0.5'"),
        ('1,"1\n0,0\n', "damaged"),
        ("S..\n.R\n", "differ in length at line 2"),
        ("S.\n\n.R\n", "differ in length at line 2"),
        ("[\n[1, 0],\n[0,\n7]]", "'7' at line 4, column 2 of row 2"),
        ("[[1, 0], [0, 1]", "cut short"),
        ("[[1, 0], 0, [0, 1]]", "brackets"),
        ("[[[1, 0]]]", "brackets"),
        ('{"format": 3, "grid": ["^"]}', "formats 1 and 2, not 3"),
        ('{"maze": [[0]]}', '"grid"'),
        (MOVING_AI.replace("height 2", "height 3"), "height 3"),
        (MOVING_AI.replace("OSW", "O#W"), "'#' at line 6, column 2"),
        (MOVING_AI.replace("height 2", "height 99999999"), "too large"),
        (MICROMOUSE[:-10], "cut short"),
        (MICROMOUSE.replace("| S ", "|S  "), "line 4, column 2"),
        ("%%%\n%P#\n", "'#' at line 2, column 3"),
        (codecs.BOM_UTF16_LE + "^R".encode("utf-16-le"), "UTF-8"),
        ("#" * 5000 + "\nS " * 9000, "too large"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_errors_name_the_file_and_the_cause(read, content, words):
    with pytest.raises(ValueError, match=words) as error:
        read(content)
    assert "maze.txt" in str(error.value)


def reads_or_explains(source, legend=None):
    try:
        with warnings.catch_warnings(action="ignore"):
            maze = load_maze(source, legend)
    except (ValueError, FileNotFoundError, IsADirectoryError) as error:
        assert len(str(error).splitlines()) <= 2
        # An error of ours, and not one that leaked from a library.
        assert not any(leak in str(error) for leak in ("arg is", "reshape", "unpack", "literal"))
    else:
        assert all(maze.grid[start[:2]] != 1 for start in maze.starts)


PIECES = st.sampled_from(
    [*'#%.,;\t\n\r 012SRrGoDFH|[]{}"\0é', "---", "map\n", "nan", "Title", "1e999"]
)
LEGENDS = st.sampled_from([None, None, "X=wall,space=wall", ",=empty,[=wall", "0=wall,1=empty"])
VALUES = st.recursive(
    st.none() | st.integers(-1, 3) | st.floats() | PIECES, lambda inner: st.lists(inner, max_size=3)
)


@settings(max_examples=300)
@given(
    st.sampled_from([*SAMPLES, "", '{"grid": ["^R"], "starts": [[0, 0]]}']),
    st.lists(st.tuples(st.integers(0, 80), st.integers(0, 9), PIECES), min_size=1, max_size=6),
    LEGENDS,
)
def test_damaged_text_is_read_or_explained(text, edits, legend):
    for place, cut, piece in edits:
        text = text[:place] + piece + text[place + cut :]
    reads_or_explains(text, legend)


@settings(max_examples=150)
@given(VALUES, LEGENDS)
def test_any_value_is_read_or_explained(value, legend):
    reads_or_explains(value, legend)


@settings(max_examples=100)
@given(st.integers(0, 140), st.binary(min_size=1, max_size=3))
def test_damaged_arrays_are_read_or_explained(tmp_path_factory, place, noise):
    content = npy(np.eye(3, dtype=np.int8))
    path = tmp_path_factory.getbasetemp() / "damaged.npy"
    path.write_bytes(content[:place] + noise + content[place + len(noise) :])
    reads_or_explains(path)


@pytest.mark.parametrize("name", ["maze.png", "maze.JPG"])
def test_a_maze_is_not_saved_as_text_under_a_pictures_name(tmp_path, name):
    with pytest.raises(ValueError, match="save the maze as"):
        load_maze("t").save(tmp_path / name)
    assert not list(tmp_path.iterdir())
