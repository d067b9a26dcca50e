"""Every reader of tables and POMDPs reads a damaged file, or refuses it in one line."""

import random
import re

import pytest

from mazeworld import lab, load_universe
from mazeworld.worlds.pomdp import read_pomdp
from mazeworld.worlds.series import read_series

DEBRIS = [*',;\t\n":*#.²\0', "", "-1", "nan", "1e308", "9" * 30, "T:", "start:", "uniform", "25:61"]


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("read", "text"),
    [
        (lab.score, "id,model,y,p,step\n1,a,0,0.2,1\n2,a,1,0.7,2\n1,b,0,0.2,1\n2,b,1,0.6,2\n"),
        (load_universe, "Title\npattern;count;note\n011;12;usual\n100;3;rare\n"),
        (read_series, "year,month,day,x\n1999,Nov,1,5.5\n1999,Dec,1,3\n2000,Feb,1,4\n"),
        (read_series, "on,at,x\n1/3/24,22:00,5.5\n1/3/24,23:00,3\n1/4/24,1:00,4\n"),
        (
            read_pomdp,
            "states: 2\nactions: a b\nobservations: 2\nstart:\n0.5 0.5\nT: * uniform\n"
            "T: a : 0 reset\nO: * identity\nR: a : 0\n1 2\n3 4\nR: b : * : 1 : * 5\n",
        ),
    ],
    ids=["log", "universe", "date parts", "dates", "pomdp"],
)
def test_damage(read, text, tmp_path):
    rng, path, refused = random.Random(0), tmp_path / "damaged.txt", 0
    for _ in range(150):
        words = re.split(r"([,;:\s])", text)
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(words))
            words[start : start + rng.choice([0, 1, 1, 6])] = [rng.choice(DEBRIS)]
        path.write_text("".join(words), encoding="utf-8")
        try:
            read(path)
        except ValueError as error:
            assert re.fullmatch(r".*damaged\.txt[:,] .{9,400}", str(error))
            refused += 1
    assert 0 < refused < 150
