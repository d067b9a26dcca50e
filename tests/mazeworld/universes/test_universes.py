import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from mazeworld import Universe, load_maze, load_universe
from mazeworld.universes.env import UniverseEnv


def chances(universe):
    return {universe.label(i): universe.probabilities[i] for i in universe.possible}


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "u.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return chances(load_universe(tmp_path / "u.csv"))

    return read


def test_the_built_in_universes():
    assert chances(load_universe()) == pytest.approx({"0": 0.135, "1": 0.865})
    assert chances(load_universe("grumpy:1")) == {"0": 1}
    assert chances(load_universe("Parity")) == dict.fromkeys(["000", "011", "101", "110"], 0.25)
    lines = [f"{i:03b}" for i in range(8)]
    pictures = {line * 3 for line in lines} | {"".join(b * 3 for b in line) for line in lines}
    assert chances(load_universe("bars")) == pytest.approx(dict.fromkeys(pictures, 1 / 14))


def test_a_corridor_s_readings():
    # Five cells: facing along it, 8 poses see a way on and 2 a wall; across it, 6 + 2 + 2.
    expected = {"01000100": 8, "01010100": 2, "00010000": 6, "01010000": 2, "00010100": 2}
    for source in ("maze:line", load_maze("line")):
        assert chances(load_universe(source)) == pytest.approx(
            {k: n / 20 for k, n in expected.items()}
        )


def test_looks_follow_the_probabilities():
    looks = Universe({"01": 0.2, "10": 0.7, "11": 0.1}).look(20_000, seed=3)
    counts = np.bincount(looks @ [2, 1])
    assert counts[0] == 0
    assert chisquare(counts[1:], [4000, 14_000, 2000]).pvalue > 0.001


@given(st.integers(1, 6), st.integers(0, 1000))
def test_samples_give_their_frequencies(bits, seed):
    rows = np.random.default_rng(seed).integers(2, size=(30, bits))
    texts = ["".join(map(str, row)) for row in rows]
    expected = {text: texts.count(text) / 30 for text in texts}
    assert chances(Universe.from_samples(rows)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    [
        "01,0.25\n10,0.75",
        "0 1 0.25\n1  0  .75\n0 0 0\n",
        "\ufeffMy universe 2\r\n\r\nPattern;Probability\r\n01;0,25\r\n10;0,75\r\n;\r\n",
        "a\tb\tp\n0\t1\t25%\n1\t0\t75%\n",
        'p,pattern,note\n0.25,"01",rare\n0.75,"10",\n',
        "a,b,count\nbit,bit,looks\n0,1,1\n1,0,3\n",
        "# samples\n01\n10\n\n10\n10\n",
        "a,b\nFALSE,TRUE\n" + "True,False\n" * 3,
        ",0,1\n" + ",1,0\n" * 3,
        ",0,1\n0,0,1\n1,1,0\n2,1,0\n3,1,0\n",
        "name,a,b,p\nrare,0,1,0.25\nusual,1,0,0.75\n",
        "01,0.25,rare\n10,0.75,usual\n",
        "a,b,seen by\n0,1,Cid\n" + "1,0,\n" * 3,
        "01,0.25\n10,0.75".encode("utf-16"),
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == {"01": 0.25, "10": 0.75}


def test_files_from_numpy_and_pandas(tmp_path):
    rows = [[0, 1], [1, 0], [1, 0], [1, 0]]
    np.savetxt(tmp_path / "numpy.txt", rows)
    pd.DataFrame(rows, columns=["a", "b"]).to_csv(tmp_path / "pandas.csv")
    for path in tmp_path.iterdir():
        assert chances(load_universe(path)) == {"01": 0.25, "10": 0.75}


def test_the_column_numbers_of_pandas_are_no_sample(read):
    assert read(",0,1\n0,0,0\n1,1,1\n") == {"00": 0.5, "11": 0.5}
    assert read("0,1,2\n0,0,0\n1,1,1\n") == {"000": 0.5, "111": 0.5}
    assert read(",0\n0,1\n1,1\n") == {"1": 1}
    assert read("0\n01\n11\n") == {"01": 0.5, "11": 0.5}
    assert read("bit\n0\n1\n") == read("1\n0\n") == {"0": 0.5, "1": 0.5}
    for text in ("0\n1\n1\n", "0\n1\n0\n"):
        with pytest.raises(ValueError, match=r"line 1: .* is ambiguous"):
            read(text)


def test_a_heading_tells_a_certain_table_from_samples(read):
    assert read("1,0\n0,1\n") == {"01": 0.5, "10": 0.5}
    assert read("x,p\n0,1\n1,0\n") == {"0": 1}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no rows"),
        (b"caf\xe9\n01\n", "not UTF-8"),
        ("0,0.5\n1,0.4\n", "sum to 0.9"),
        ("0,0.5\n0,0.5\n", "more than once"),
        ("00;3\n11;4\n", "column of counts"),
        ("x,count\n0,1.200\n1,3\n", "ambiguous"),
        ("x,count\n0,0\n", "all 0"),
        ("0,-0.5\n1,0.5\n", "line 1: '-0.5'"),
        ("011\n\n11\n", "line 3.*leading zeros"),
        ("1 1\n0 2\n", "line 2: '2'"),
        ("0,1\n0,0\n1,1\n", "line 1.*ambiguous.*pandas"),
        ("a,b,c\n,1,1\n,0,1\n", "line 2: an empty cell in column 'a'"),
        ("a,b\nyes,1\nno,0\n", "line 2: 'yes'"),
        ("x,1,1\n0,1,1\n", "line 1: 'x'"),
        ("0x1\n011\n", "line 1"),
        ("a,b\n#DIV/0!,1\n0,1\n", "line 2"),
        ("pattern,p\n01,\n10,\n", "line 2: an empty cell in column 'p'"),
        ("1" * 40, "at most 16 bits"),
    ],
)
def test_a_faulty_file_is_explained(read, text, words):
    with pytest.raises(ValueError, match=words):
        read(text)


@pytest.mark.parametrize("values", [[1], [0.5, 0.25, 0.25], [2, -1], [np.nan, 1], {}, {0: 1}, None])
def test_what_is_no_distribution_over_bits_is_refused(values):
    with pytest.raises(ValueError, match=r"probabilit|pattern"):
        Universe(values)


def test_the_env_steps_as_its_table_says():
    env = UniverseEnv("grumpy")
    check_env(env, skip_render_check=True)
    assert env.P[1][0] == [(0.135, 0, 0.0, False), (0.865, 1, 0.0, False)]
    env.reset(seed=0)
    assert np.mean([env.step(0)[0] for _ in range(5000)]) == pytest.approx(0.865, abs=0.015)
    with pytest.raises(ValueError, match="only action"):
        env.step(1)


def test_the_env_draws_its_pattern_in_the_mode_that_stable_baselines_asks_for():
    env = gymnasium.make("mazeworld:Universe-v0", universe="bars", render_mode="rgb_array")
    check_env(env.unwrapped)
    pattern, _ = env.reset(seed=3)
    is_black = env.render()[16::32, 16::32, 0] == 0
    assert is_black.shape == (3, 3) and int("".join(map(str, is_black.ravel() * 1)), 2) == pattern
