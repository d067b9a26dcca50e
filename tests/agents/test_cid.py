import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from scipy.stats import chisquare

from agents import Cid
from agents.archive import read_archive, write_archive
from agents.cid import Schedule
from mazeworld import load_universe
from measures import kl

layers = st.tuples(st.integers(1, 3), st.integers(1, 4), st.integers(0, 4))


def random_brain(layers=(1, 4, 4), temperature=1.0, seed=0, spread=0.7):
    cid, rng = Cid(layers, temperature), np.random.default_rng(seed)
    for array in (*cid.weights, *cid.biases):
        array[:] = rng.normal(0, spread, array.shape)
    return cid


def brute_force(cid):
    """The probability of every state of all units, straight from the energy."""
    (u, w), biases = cid.weights, np.concatenate(cid.biases)
    energies = []
    for state in itertools.product((0, 1), repeat=sum(cid.layers)):
        visible, first, second = np.split(np.array(state), np.cumsum(cid.layers[:2]))
        energies.append(-(visible @ u @ first + first @ w @ second + biases @ state))
    return softmax(-np.array(energies) / cid.temperature)


def fit(states, probabilities):
    numbers = np.ravel_multi_index(tuple(states.T), (2,) * states.shape[1])
    seen, expected = np.bincount(numbers, minlength=len(probabilities)), probabilities * len(states)
    groups = np.where(expected < 5, expected.argmin(), np.arange(len(seen)))
    seen, expected = np.bincount(groups, seen), np.bincount(groups, expected)
    return chisquare(seen[expected > 0], expected[expected > 0]).pvalue


def test_the_grumpy_brain_has_29_parameters_and_512_states():
    cid = random_brain()
    assert sum(array.size for array in (*cid.weights, *cid.biases)) == 29
    np.testing.assert_allclose(cid.distribution(), brute_force(cid).reshape(2, 256).sum(axis=1))


@given(layers, st.floats(0.3, 3), st.integers(0, 1000))
def test_distribution_equals_brute_force(layers, temperature, seed):
    cid = random_brain(layers, temperature, seed)
    expected = brute_force(cid).reshape(2 ** layers[0], -1).sum(axis=1)
    np.testing.assert_allclose(cid.distribution(), expected, rtol=1e-11)


@given(layers, st.floats(0.5, 3), st.integers(0, 1000))
def test_gradient_equals_finite_differences(layers, temperature, seed):
    cid = random_brain(layers, temperature, seed)
    truth = np.random.default_rng(seed).dirichlet(np.ones(2 ** layers[0]))
    for index, slope in np.ndenumerate(cid.gradient(truth)):
        ends = []
        for step in (1e-5, -2e-5):
            cid.parameters[index] += step
            ends.append(kl(truth, cid.distribution()))
        cid.parameters[index] += 1e-5
        assert slope == pytest.approx((ends[0] - ends[1]) / 2e-5, abs=1e-7)


@pytest.mark.parametrize("temperature", [0.6, 1, 2.5])
@pytest.mark.parametrize("layers", [(1, 4, 4), (3, 2, 0)])
def test_dreams_follow_the_exact_distribution(layers, temperature):
    cid = random_brain(layers, temperature)
    dreams = cid.dream(100_001, sweeps=40, seed=1)
    assert fit(dreams, brute_force(cid)) > 0.001
    cid.temperature *= 1.1
    assert fit(dreams, brute_force(cid)) < 1e-6


def test_clamped_chains_follow_the_conditional_distribution():
    cid = random_brain((2, 3, 3), 0.8)
    states = cid.gibbs(np.tile([1, 0, 0, 0, 0, 0, 0, 0], (50_000, 1)), 40, clamped=True)
    assert (states[:, :2] == [1, 0]).all()
    given_10 = brute_force(cid).reshape(4, -1)[2]
    assert fit(states[:, 2:], given_10 / given_10.sum()) > 0.001


def test_a_lone_unit_fires_by_the_logistic_function():
    cid, fields = random_brain((41, 1, 0), spread=0), np.linspace(-10, 10, 41)
    cid.biases[0][:] = fields
    chances, count = expit(fields), 400_000
    errors = cid.dream(count, sweeps=1)[:, :41].mean(axis=0) - chances
    assert np.abs(errors / np.sqrt(chances * (1 - chances) / count)).max() < 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("spread", "temperature"), [(1e4, 1), (1e300, 1), (1, 1e-300), (1e200,) * 2]
)
def test_extremes_stay_finite(spread, temperature):
    cid = random_brain((2, 3, 4), temperature, spread=spread)
    cid.learn([[0, 1]])
    cid.learn_exactly([1, 0, 0, 0])
    assert cid.distribution().sum() == pytest.approx(1)
    assert np.isfinite(cid.gradient([0, 0, 1, 0])).all()
    assert np.isin(cid.dream(10), (0, 1)).all()


def test_a_frozen_brain_dreams_its_ground_state():
    cid = random_brain(temperature=1e-200, spread=0)
    cid.biases[0][:], cid.biases[1][:], cid.biases[2][:] = 1, [1, -1, 1, -1], -1
    assert (cid.dream(50) == [1, 1, 0, 1, 0, 0, 0, 0, 0]).all()


def test_learning_from_samples_needs_no_exact_sum():
    cid = Cid((40, 30, 30), schedule=Schedule(rate=0.05))
    with pytest.raises(ValueError, match="too many for an exact sum"):
        cid.distribution()
    for _ in range(10):
        cid.learn(np.tile([0, 1], (50, 20)))
    assert (cid.dream(200)[:, :40] == [0, 1] * 20).mean() > 0.9


def test_a_saved_cid_goes_on_identically(tmp_path):
    looks, path = load_universe("parity").look(500), tmp_path / "cid.npz"
    cid = Cid((3, 5, 2), 0.7, schedule=Schedule(lessons=3), seed=4)
    cid.learn(looks)
    cid.save(path)
    with pytest.raises(FileExistsError):
        cid.save(path)
    twin = Cid.load(path)
    for brain in (cid, twin):
        brain.learn(looks)
    np.testing.assert_array_equal(twin.parameters, cid.parameters)
    assert (twin.days, twin.temperature) == (2, 0.7)


@pytest.mark.parametrize(
    "damage",
    [
        lambda settings, arrays: settings.pop("random"),
        lambda settings, arrays: settings.update(layers=[2, 4, 4]),
        lambda settings, arrays: arrays["parameters"].fill(np.nan),
        lambda settings, arrays: arrays["chains"].fill(7),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage):
    Cid().save(tmp_path / "good.npz")
    contents = read_archive(tmp_path / "good.npz", "Cid")
    damage(*contents)
    write_archive(tmp_path / "bad.npz", "Cid", *contents)
    with pytest.raises(ValueError, match="damaged Cid"):
        Cid.load(tmp_path / "bad.npz")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Cid((1, 4)), "three sizes"),
        (lambda: Cid((1, 0, 4)), "first hidden group"),
        (lambda: Cid((1, 10**6, 4)), "at most 4,096"),
        (lambda: Cid(temperature=0), "temperature"),
        (lambda: Cid(temperature=1e308), "temperature"),
        (lambda: Cid().learn([[2]]), "only 0 and 1"),
        (lambda: Cid().learn([0, 1]), "shape"),
        (lambda: Cid().gibbs([[0, 1]]), "shape"),
        (lambda: Cid().learn_exactly([0.25] * 4), "shape"),
        (lambda: Schedule(rate=float("nan")), "rate"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
