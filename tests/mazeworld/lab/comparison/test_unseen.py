import numpy as np
import pytest

import mazeworld
from mazeworld import lab

ONE, OTHER = "....R/.####/.#>../.#.##/.....", "...../.#.##/.#v#./.#.#./R#..."
QUICK = {"agents": "count", "steps": 5, "seeds": 1, "questions": 16}


def test_another_maze_with_the_same_table_is_new_to_the_walks_exam_alone():
    assert np.allclose(mazeworld.sweep(ONE).table, mazeworld.sweep(OTHER).table)
    assert len(lab.compare(ONE, held_out=OTHER, exam="walks", **QUICK).by_held_out_maze) == 1
    with pytest.raises(ValueError, match="has the same table as"):
        lab.compare(ONE, held_out=OTHER, **QUICK)


@pytest.mark.parametrize("exam", ["table", "walks"])
@pytest.mark.parametrize("same", ["R/./>", ".^R", "######./#^.R##./######."])
def test_a_maze_that_is_turned_walled_in_or_begun_elsewhere_is_not_new(exam, same):
    with pytest.raises(ValueError, match="train in the same maze"):
        lab.compare("^.R", held_out=same, exam=exam, **QUICK)


def test_a_maze_that_a_change_brings_is_not_new():
    with pytest.raises(ValueError, match="train in the same maze"):
        lab.compare("^..", held_out="^...", changes={2: "^..."}, **QUICK)
