"""Gibbs updates against dwave-samplers and scikit-learn, and the default `mazeworld cid`.

Needs `pip install dwave-samplers scikit-learn`. Cid's graph is bipartite, so it is also the graph
of a restricted Boltzmann machine, and all three samplers get the same weights and biases.
"""

from collections.abc import Iterator

import dimod
import numpy as np
from dwave.samplers import SimulatedAnnealingSampler
from harness import Row, best_seconds, command, report
from sklearn.neural_network import BernoulliRBM

from agents import Cid

CHAINS = 1024


def measure() -> Iterator[Row]:
    yield from _gibbs("9 units", Cid((1, 4, 4)), sweeps=1000, dwave_chains=CHAINS)
    yield from _gibbs("256 + 256 units", Cid((256, 256, 0)), sweeps=20, dwave_chains=1)
    yield Row("`mazeworld cid`, with start-up", command("cid", repeats=3)[0], "s")


def _gibbs(name: str, cid: Cid, sweeps: int, dwave_chains: int) -> Iterator[Row]:
    weights = cid.parameters[:-1, :-1]
    middle_biases, outer_biases = cid.parameters[:-1, -1], cid.parameters[-1, :-1]
    states = cid.dream(CHAINS, sweeps=1)

    rbm = BernoulliRBM(len(weights), random_state=0)
    rbm.components_ = weights.astype(np.float32)
    rbm.intercept_hidden_ = middle_biases.astype(np.float32)
    rbm.intercept_visible_ = outer_biases.astype(np.float32)

    def scikit_learn() -> None:
        outer = np.zeros((CHAINS, len(outer_biases)), np.float32)
        for _ in range(sweeps):
            outer = rbm.gibbs(outer)

    linear = dict(enumerate(-np.concatenate([middle_biases, outer_biases])))
    quadratic = {(i, len(weights) + j): -weight for (i, j), weight in np.ndenumerate(weights)}
    model = dimod.BinaryQuadraticModel(linear, quadratic, 0, "BINARY")

    def dwave() -> None:
        # As many updates as the others make. Long chains spread the cost of its set-up.
        SimulatedAnnealingSampler().sample(
            model,
            num_reads=dwave_chains,
            beta_schedule_type="custom",
            beta_schedule=np.ones(sweeps * CHAINS // dwave_chains),
            proposal_acceptance_criteria="Gibbs",
            seed=0,
        )

    times = best_seconds(lambda: cid.gibbs(states, sweeps), dwave, scikit_learn, repeats=3)
    ours, *theirs = (states.size * sweeps / seconds for seconds in times)
    for peer, rate in zip(("dwave-samplers", "scikit-learn"), theirs, strict=True):
        yield Row(f"Gibbs updates, {name}", ours, "updates/s", peer, rate)


if __name__ == "__main__":
    report(measure())
