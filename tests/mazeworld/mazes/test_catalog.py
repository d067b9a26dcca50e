from pathlib import Path

import numpy as np
import pytest

from mazeworld import Maze, load_maze
from mazeworld.envs.env import MazeEnv
from mazeworld.mazes.catalog import list_mazes


@pytest.fixture(autouse=True)
def folder_with_awkward_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("R", "level", "t", "10"):
        Path(name).write_text("#>.R\n")


def loaded(sources, legend=None):
    return [str(load_maze(each, legend)).replace("\n", "/") for each in list_mazes(sources, legend)]


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        (None, []),
        ([], []),
        ("^...R", ["^...R"]),
        (["^...R"], ["^...R"]),
        (["^...R", "R.^.."], ["^...R", "R.^.."]),
        (("S.G", "G..S"), ["^.R", "R..^"]),
        ("^...R/R.^..", ["^...R/R.^.."]),
        (["..R", "#^#"], ["..R/#^#"]),
        (["..R\n", "#^#\n"], ["..R/#^#"]),
        (["^.R", "...", "..<"], ["^.R/.../..<"]),
        (["S.G", "#.#"], ["^.R/#.#"]),
        (["002", "101"], ["^.R/#.#"]),
        (["....R", "##.##", "S    "], ["....R/##.##/^...."]),
        (["S", ".", "G"], ["^/./R"]),
        (["^", ".", "R"], ["^/./R"]),
        (["SG"], ["^R"]),
        ([[0, 2]], ["^R"]),
        ([["S", 0], ["S", 2]], ["^./^R"]),
        (np.array([[0, 2], [1, 0]]), ["^R/#."]),
        ([[[0, 2]], np.array([[2, 0]])], ["^R", "R^"]),
        ([["^.", "#R"], ["R<"]], ["^./#R", "R<"]),
        (["^/R", "..R"], ["^/R", "^.R"]),
        ([Maze([[0, 2]]), "R<"], ["^R", "R<"]),
        ("R", ["#>.R"]),
        ("./t", ["#>.R"]),
        (["R", "10"], ["#>.R", "#>.R"]),
        (["R", "^.R"], ["#>.R", "^.R"]),
        (["level", "..R"], ["#>.R", "^.R"]),
        (["10", "02"], ["#^/.R"]),
    ],
    ids=str,
)
def test_a_value_is_one_maze_or_several(sources, expected):
    assert loaded(sources) == expected


def test_the_legend_says_what_a_start_is():
    assert loaded(["AAA", "A^R"], "A=wall") == ["###/#^R"]
    assert loaded(["P.R", "R.P"], "P=start") == ["^.R", "R.^"]


@pytest.mark.parametrize(
    ("sources", "words"),
    [
        (".", "folder"),
        (["."], "folder"),
        ("..", "folder"),
        ("/", "folder"),
        ("./G", "no such maze file"),
        ("G", "unknown maze 'G'"),
        ("2", "unknown maze '2'"),
        (["lien", "sqare"], "unknown maze 'lien'.*line"),
        (["level", "missing"], "unknown maze 'missing'"),
        (["^..R", "R."], "differ in length"),
    ],
    ids=str,
)
def test_what_is_no_maze_is_not_read_as_a_tiny_one(sources, words):
    with pytest.raises((ValueError, OSError), match=words):
        loaded(sources)


def test_the_env_reads_lists_by_the_same_rule():
    env = MazeEnv(["^...R", "R.^.."], new_maze=True)
    drawn = set()
    for seed in range(20):
        env.reset(seed=seed)
        drawn.add(str(env.maze))
    assert drawn == {"^...R", "R.^.."}
    with pytest.raises(ValueError, match="2 mazes"):
        MazeEnv(["^...R", "R.^.."])
