from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mazeworld.worlds.pomdp import read_pomdp

FIELD = Path(__file__).parents[2] / "field"
DOORS = """# A prize is behind one of two doors.
discount : 0.9
values: reward
states: left right
actions: knock open
observations: hollow solid

T: knock
identity
T:open uniform
O: knock
0.8 0.2
0.3 0.7  # A knock can mislead.
O: open : * : * 0.5
R: * : * : * : * -1
R: open : left : * : * 10
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("pomdp") / "doors.pomdp"

    def read(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_pomdp(path)

    return read


def joint(pomdp):
    """From each state of the world: the chance of (action, next state, observation), and pay."""
    world = pomdp.world
    chances = np.zeros((*world.moves.shape[:2], len(pomdp.states), len(pomdp.observations)))
    for (state, action, k), target in np.ndenumerate(world.moves):
        seen = world.emissions[world.observations[target]]
        chances[state, action, pomdp.state_of[target]] += world.chances[state, action, k] * seen
    return chances


def opening(pomdp):
    """The chance of each first (state, observation)."""
    world, chances = pomdp.world, np.zeros((len(pomdp.states), len(pomdp.observations)))
    seen = world.emissions[world.observations[world.starts]]
    np.add.at(chances, pomdp.state_of[world.starts], world.start_chances[:, None] * seen)
    return chances


@pytest.mark.parametrize(
    "text",
    [
        DOORS,
        "\ufeff" + DOORS.replace("\n", "\r\n"),
        DOORS.encode("utf-16"),
        DOORS.replace("T:", "t :"),
    ],
    ids=["plain", "windows", "utf-16", "lower case"],
)
def test_a_small_file(read, text):
    pomdp = read(text)
    assert (pomdp.states, pomdp.actions) == (("left", "right"), ("knock", "open"))
    assert (pomdp.world.name, pomdp.world.sensors, pomdp.discount) == ("doors", (2,), 0.9)
    assert pomdp.state_of.tolist() == [0, 0, 1, 1]
    assert opening(pomdp) == pytest.approx(np.array([[0.325, 0.175], [0.2, 0.3]]))
    assert pomdp.world.rewards[:, 1, 0].tolist() == [10, 10, -1, -1]


def random_file(rng):
    """A file of entries in every form, beside the dense tables that they leave behind."""
    actions, states, observations = rng.integers(1, 4), rng.integers(2, 5), rng.integers(1, 4)
    shapes = {"T": (states,), "O": (observations,), "R": (states, observations)}
    dense = {key: np.zeros((actions, states, *shape)) for key, shape in shapes.items()}

    def chances(*shape):
        weights = rng.integers(3, size=shape) * rng.integers(2, size=shape)
        weights[..., rng.integers(shape[-1])] += 1
        return weights / weights.sum(axis=-1, keepdims=True)

    def write(key, index, values, word=None):
        dense[key][tuple(slice(None) if i == "*" else i for i in index)] = values
        names = [index[0] if index[0] == "*" else "TOR"[index[0]], *index[1:]]
        numbers = "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(values))
        lines.append(
            f"{key}: {' : '.join(map(str, names))}{rng.choice([' ', chr(10)])}{word or numbers}"
        )

    start = chances(states)
    lines = [f"values: cost\nstates: {states}\nactions: {' '.join('TOR'[:actions])}"]
    lines += [f"observations: {observations}\nstart:", " ".join(map(str, start))]
    write("T", ["*"], np.eye(states), "identity")
    write("O", ["*"], 1 / observations, "uniform")
    for key in rng.choice(list("TOR"), rng.integers(12)):
        shape = dense[key].shape
        index = [rng.choice(np.array(["*", *range(size)], object)) for size in shape]
        index = index[: len(shape) - rng.integers(3)]
        if key == "R":
            write(key, index, rng.integers(-2, 3, shape[len(index) :]))
        elif len(index) == 3:
            for outcome, chance in enumerate(chances(shape[2])):
                write(key, [*index[:2], outcome], chance)
        elif key == "T" and len(index) == 2 and rng.random() < 0.3:
            write(key, index, start, "reset")
        else:
            write(key, index, chances(*shape[len(index) :]))
    return "\n".join(lines), start, dense["T"], dense["O"], -dense["R"]


@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_against_dense_tables(read, seed):
    text, start, moves, seen, paid = random_file(np.random.default_rng(seed))
    pomdp = read(text)
    world, state_of = pomdp.world, pomdp.state_of
    assert np.allclose(joint(pomdp), np.einsum("ast,ato->sato", moves, seen)[state_of])
    assert np.allclose(opening(pomdp), np.einsum("s,ast,ato->to", start, moves, seen) / len(moves))
    rewards = np.einsum("asto,ato->sat", paid, seen)[state_of]
    assert np.allclose(world.rewards, np.take_along_axis(rewards, state_of[world.moves], axis=2))
    assert len(np.unique(world.emissions, axis=0)) == len(world.emissions)
    reached = np.linalg.matrix_power(moves.sum(axis=0) + np.eye(len(start)), 4).T
    wanted = np.flatnonzero(reached @ (start @ moves.sum(axis=0)))
    assert set(state_of[world.reachable]) == set(wanted)


@pytest.mark.parametrize(
    ("start", "chances"),
    [
        ("", [1 / 3] * 3),
        ("start: uniform", [1 / 3] * 3),
        ("start: b", [0, 1, 0]),
        ("start: 2", [0, 0, 1]),
        ("start include: a 2", [0.5, 0, 0.5]),
        ("start: a c", [0.5, 0, 0.5]),
        ("start: 0 1 0", [0, 1, 0]),
        ("start exclude: a", [0, 0.5, 0.5]),
        ("start:\n0.33333 0.33333\n0.33333", [1 / 3] * 3),
    ],
)
def test_starts(read, start, chances):
    text = f"states: a b c\nactions: 1\nobservations: 3\n{start}\nT: 0 identity\nO: * identity"
    assert opening(read(text)).diagonal() == pytest.approx(chances, abs=1e-12)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("0.3 0.7", "1 1", "line 13: O for the action 'knock' and the state 'right' sums to 2"),
        ("0.3 0.7", "0.3 0,7", "line 13: '0,7' is not a probability"),
        ("0.3 0.7", "-0.3 1.3", "line 13: '-0.3'"),
        ("0.3 0.7", "0.3", "line 11: this needs 4 numbers, and has 3"),
        ("T:open uniform", "", "no line gives T for the action 'open'"),
        (": left :", ": lefft :", "line 16: 'lefft' is not one of the states; did you mean 'left'"),
        (": left :", ": 2 :", "line 16: '2'.*0 to 1"),
        ("* 10", "* nan", "line 16: 'nan'"),
        ("* 10", "* : * 10", "line 16: R: takes 2 to 4 names"),
        ("left right", "1000000000", "line 4: there may be 1 to 1,000,000 states"),
        ("left right", "left left", "line 4: 'left' is named twice"),
        ("actions: knock open", "", "line 8.*no 'actions:'"),
        ("solid", "solid\nbegin: left", "line 7: 'begin:' is no keyword"),
        ("solid", "solid\nstart: 0.5 0.4", "line 7.*sum to 0.9"),
        ("solid", "solid\nstart: 0.5\n: :", "line 8: ':'"),
        ("* 10", "* 10\nstart: left", "line 17.*must come before"),
        ("# A prize", "A prize", "line 1.*'A'"),
        (DOORS, "", "no 'states:'"),
        (DOORS, "states: 9999 actions: 9 observations: 2 T: * uniform", "limit is 20,000,000"),
    ],
)
def test_a_fault_is_named(read, old, new, words):
    with pytest.raises(ValueError, match=f"doors.pomdp.*{words}"):
        read(DOORS.replace(old, new))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("colon-before-chance", " : 1.0", " 1.0"), ("start-names", "start:", "start include:")],
)
def test_other_programs_dialects(read, name, old, new):
    text = (FIELD / f"pomdp-{name}.pomdp").read_text()
    assert old in text
    dialect, plain = read(text), read(text.replace(old, new))
    np.testing.assert_array_equal(joint(dialect), joint(plain))
    np.testing.assert_array_equal(opening(dialect), opening(plain))


def test_an_unknown_keyword_is_named():
    with pytest.raises(ValueError, match="line 5: 'costs:' is no keyword"):
        read_pomdp(FIELD / "pomdp-unknown-keyword.pomdp")
