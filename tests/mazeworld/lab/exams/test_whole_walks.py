"""The short cuts in asking a built-in agent give the numbers that its single steps give."""

import numpy as np
import pytest

import agents
from mazeworld import lab


def stepwise(kind):
    class Stepwise(kind):
        calls = 0

        def observe(self, state, actions, observations):
            type(self).calls += 1
            return super().observe(state, actions, observations)

    return Stepwise


@pytest.mark.parametrize("kind", [agents.Clones, agents.Mapper, agents.Reckoner])
@pytest.mark.parametrize("options", [{}, {"slip": 0.1, "horizon": 2}])
def test_a_subclass_is_asked_step_by_step_and_scores_the_same(kind, options):
    slow = stepwise(kind)
    options = options | {"questions": 50, "walk_length": 8, "every": 30, "recall": False}
    ours, theirs = (lab.run("x", agent, 150, **options) for agent in (kind.__name__.lower(), slow))
    assert slow.calls > 8 * len(theirs.measured("pc")[0])
    np.testing.assert_allclose(ours.measured("brier_skill"), theirs.measured("brier_skill"))
