"""One pass of EM beside hmmlearn's faster implementation, in float64 and with one action."""

import logging

import numpy as np
from harness import Row, best_seconds, report
from hmmlearn.hmm import CategoricalHMM

from agents.hmm.baum_welch import PackedWalks, Tables, estimate, expected_counts

VALUES = 8
logging.getLogger("hmmlearn").setLevel(logging.ERROR)


def one_pass(states, walks, steps):
    rng = np.random.default_rng(0)
    shapes = (states,), (1, states, states), (2, VALUES, states)
    model = estimate(Tables(*map(rng.random, shapes)), (VALUES,), 0.0)
    model.emissions[1] = model.emissions[0]  # hmmlearn has no table for first observations.
    rows = rng.integers((1, VALUES), size=(walks * steps, 2))
    data = PackedWalks(rows, (np.arange(walks)[:, None] + (0, 1)) * steps)
    readings = rows[:, 1:].copy()

    def ours():
        return estimate(expected_counts(model, data)[0], (VALUES,), 0.0)

    def theirs():
        peer = CategoricalHMM(
            states, n_features=VALUES, n_iter=1, init_params="", implementation="scaling"
        )
        peer.startprob_, peer.transmat_ = model.start, model.transitions[0]
        peer.emissionprob_ = model.emissions[0].T
        return peer.fit(readings, [steps] * walks)

    np.testing.assert_allclose(ours().transitions[0], theirs().transmat_)
    rates = [len(rows) / seconds for seconds in best_seconds(ours, theirs, repeats=3)]
    job = f"EM, {states} states, {walks} × {steps:,} steps"
    return Row(job, rates[0], "steps/s", "hmmlearn", rates[1])


def measure():
    for states in (3, 16, 64):
        yield one_pass(states, 512, 128)
        yield one_pass(states, 1, 65_536)


if __name__ == "__main__":
    report(measure())
