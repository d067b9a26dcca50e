"""The short cuts in asking a built-in agent give the numbers that its single steps give."""

import numpy as np
import pytest

import agents
from mazeworld import lab


@pytest.mark.parametrize("agent", ["clones", "mapper", "reckoner"])
@pytest.mark.parametrize("options", [{}, {"slip": 0.1, "horizon": 2}])
def test_the_curve_is_that_of_single_steps(agent, options, monkeypatch):
    options = options | {"questions": 50, "walk_length": 8, "every": 30, "recall": False}
    fast = lab.run("x", agent, 150, **options)
    hidden, has_method = ("forecaster", "forecast_walks"), agents.has_method
    monkeypatch.setattr(agents, "has_method", lambda a, m: m not in hidden and has_method(a, m))
    slow = lab.run("x", agent, 150, **options)
    np.testing.assert_allclose(fast.measured("brier_skill"), slow.measured("brier_skill"))


def test_a_subclass_with_its_own_forecast_is_asked_through_it():
    class Vague(agents.Clones):
        def forecast(self, state, plans):
            return np.full_like(super().forecast(state, plans), 1 / 3)

    assert lab.run("x", Vague, 60, questions=50).final.brier_skill == pytest.approx(0)
