import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from measures import kl, s0

GRUMPY = [0.135, 0.865]


def test_the_example_in_the_post():
    assert kl(GRUMPY, [0.645, 0.355]) == pytest.approx(0.5592, abs=5e-5)
    assert s0(GRUMPY, [0.645, 0.355]) == pytest.approx(1 / 0.5592, rel=1e-4)


@given(st.integers(0, 2**32), st.integers(2, 40))
def test_equals_scipy_and_broadcasts(seed, values):
    rng = np.random.default_rng(seed)
    p, q = rng.dirichlet(np.ones(values), (3, 1)), rng.dirichlet(np.ones(values), 4)
    np.testing.assert_allclose(kl(p, q), entropy(p, q, axis=-1), rtol=1e-9, atol=1e-15)


@pytest.mark.parametrize("gap", [1e-6, 1e-9, -1e-11])
def test_a_tiny_divergence_keeps_its_digits(gap):
    expected = gap**2 / (2 * 0.135 * 0.865)
    assert kl(GRUMPY, [0.135 + gap, 0.865 - gap]) == pytest.approx(expected, rel=1e-4, abs=0)


@pytest.mark.filterwarnings("error")
def test_certainty_and_impossibility():
    assert (kl(GRUMPY, GRUMPY), s0(GRUMPY, GRUMPY)) == (0, math.inf)
    assert (kl(GRUMPY, [0, 1]), s0(GRUMPY, [0, 1])) == (math.inf, 0)
    assert kl([0, 1], [0, 1]) == 0
    assert kl([0, 1], [0.5, 0.5]) == pytest.approx(math.log(2))
    assert kl([5e-324, 1], [0.5, 0.5]) == pytest.approx(math.log(2))
    assert kl([1, 0], [1e-300, 1]) == pytest.approx(300 * math.log(10))


@pytest.mark.parametrize(("q", "words"), [([1, 1], "sums to 2"), ([1, 0, 0], "q has 3")])
def test_refuses_what_does_not_fit(q, words):
    with pytest.raises(ValueError, match=words):
        kl(GRUMPY, q)
