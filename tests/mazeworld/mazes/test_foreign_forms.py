"""Files that other programs write, in which a familiar symbol may mean something else."""

import gymnasium
import numpy as np
import pandas as pd
import pytest

from mazeworld import Maze, load_maze

MOUSE = """\
o---o---o---o
|           |
o---o---o   o
|     G |   |
o   o---o   o
|   |       |
o---o---o---o
"""
MINIGRID = "WGWGWGWG\nWG>>  WG\nWG  GGWG\nWGWGWGWG\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[1, 1, 1, 1],\n [1, R, 0, G]]", "####/#^.R"),
        ("U_MAZE = [[1, 0],\n [R, 0]]", "#./^."),
        ("[[1, 'R', 0]]\n", "#R^"),
        ("[[S, R, 0]]\n", "^R."),
        ("SFF\nFFF\nFFG\n", "^../.../..R"),
        ("4x4 lake\n  SFF\n  FHF\n  FFG\n", "^../.#./..R"),
        ("S F H\nF F G\n", "^.#/..R"),
        ("S,F,H\nF,F,G\n", "^.#/..R"),
        ('["SFH", "FFG"]', "^.#/..R"),
        ("S  F\n", "^..R"),
        (MINIGRID, "####/#>.#/#.R#/####"),
        (MINIGRID.replace(">>", "VV"), "####/#v.#/#.R#/####"),
        (MOUSE, "#######/#.....#/#####.#/#..R#.#/#.###.#/#^#...#/#######"),
        ("%%%%\n%P.%  % x\n%%%%\n", "####/#^R#/####"),
        ("  %%%%\n  %P\n  %%%%\n", "####/#^../####"),
        ("0.0,1,2\n0,1,0\n", "^#R/.#."),
        ("#,#,#\nS,,#\n,,\n#,R,#\n", "###/^.#/.../#R#"),
        ("#,#,#,\nS,,#,\n#,R,#,\n", "###/^.#/#R#"),
        ("S,,.\n#,R,\n", "^../#R."),
        (",0.0,1.0\n0.0,0.0,1.0\n1.0,0.0,2.0", "^#/.R"),
        ("A,B,C\n0,1,0\n0,0,2\n", "^#./..R"),
        ('"","V1","V2"\n"1",0,1\n"2",0,2\n', "^#/.R"),
    ],
)
def test_the_form_settles_what_a_symbol_means(text, expected):
    assert load_maze(text + "\n") == load_maze(expected)


def test_frozen_lakes_own_map():
    lake = gymnasium.make("FrozenLake-v1").unwrapped
    assert load_maze(lake.desc) == load_maze("^.../.#.#/...#/#..R")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1,1,1\nR,0,G", "'R' may be a reward, or D4RL's start"),
        ("S.B\n.BB\n..G", "'B' may be a reward, or a block"),
        ("S.#\n..D", "'D' may be a door, or the destination"),
        ("%%%\n%PD", "unknown symbol 'D'"),
        ("0,S\n1,G", "may be cells"),
        ("0,1\n0,0,0", "may be cells"),
        (",1,2\n2,0,1\n1,0,2", "as if the first row and column were labels"),
        ("c1,c2,c3\n1,0,\n0,2,", "blank cell at line 2, column 3"),
        ("#SFF\n#FFG", "'F' may be a reward, or floor"),
        ("0,1,2\n0,1,0\n0,0,2", r"first row \(0, 1, 2\) may be cells"),
        ("0,0,1,0\n1,0,0,2", r"first column \(0, 1\) may be cells"),
        ("S,,\n#,R,", "blank last column may be floor"),
        (",,\nS,,#\n#,R,#", "blank first row may be floor"),
        ("S # \n  R ", "open right edge"),
        ("1,1,1\n0", "differ in length at line 2"),
        ("%%\n%P.%\n%%%%", "first row sets"),
        (MINIGRID.replace(">>  ", ">>VR"), "'VR' at line 2, column 5 of this Minigrid"),
        ("2,0,1\n3,0,1", r"'0=\?,1=\?,2=\?,3=\?'"),
        ("0,255\n255,0", r"'0=\?,255=\?'"),
        ("WWW\nSEE\nWEG", r"'E=\?,G=\?,S=\?,W=\?'"),
    ],
)
def test_what_is_in_doubt_is_refused_and_no_meaning_is_proposed(text, words):
    with pytest.raises(ValueError, match=words) as error:
        load_maze(text + "\n")
    assert not any(f"={word}" in str(error.value) for word in ("wall", "empty", "start", "reward"))


def test_a_legend_settles_the_doubt():
    assert load_maze("1,1,1\nR,0,G", "R=start") == load_maze("###/^.R")
    assert load_maze("[[R, 0, G]]", "R=reward") == load_maze("R^R")
    assert load_maze("S.B\n.BB\n..G", "B=wall") == load_maze("^.#/.##/..R")
    assert load_maze("SFX\nFFG", "X=wall") == load_maze("^.#/..R")
    assert load_maze("S # \n  R ", "space=empty") == load_maze("^.#./..R.")
    with pytest.raises(ValueError, match=r"in place of the '\?'"):
        load_maze("#X^", "X=?")


@pytest.mark.parametrize("shape", [(2, 2), (2, 3), (3, 2), (3, 3), (4, 6), (12, 4)])
@pytest.mark.parametrize("dtype", [int, float, bool])
def test_the_numbers_that_pandas_adds_never_become_cells(shape, dtype):
    grid = np.random.default_rng(0).integers(2, size=shape)
    grid[0, 0], grid[-1, -1] = 1, 0
    frame = pd.DataFrame(grid.astype(dtype))
    named = frame.add_prefix("x")
    for text in (
        frame.to_csv(),
        frame.to_string(),
        frame.to_csv(index_label="row"),
        named.to_csv(),
    ):
        assert load_maze(text) == Maze(grid), text
    for text, count in (
        (frame.to_csv(index=False), shape[1]),
        (frame.to_csv(header=False), shape[0]),
    ):
        if count > 3 or dtype is not int:
            assert load_maze(text) == Maze(grid), text
        else:
            with pytest.raises(ValueError, match="may number the others"):
                load_maze(text)
