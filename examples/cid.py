"""Cid learns the Grumpy Universe, and then one of our own making."""

import agents
import mazeworld
import measures

result = mazeworld.lab.train_cid("grumpy", seeds=3)
for run in result.runs:
    kl, s0 = run.history["kl"][-1], run.history["s0"][-1]
    print(f"seed {run.seed}: KL {kl:.1e}, S0 {s0:,.0f}, enlightened on day {run.enlightened_on}")

# The same by hand: two bits that mostly agree, and two brains that see different looks.
universe = mazeworld.Universe({"00": 0.45, "01": 0.05, "10": 0.05, "11": 0.45})
brains = [agents.Cid((2, 8, 4), seed=seed) for seed in (0, 1)]
for number, brain in enumerate(brains):
    for day in range(50):
        brain.learn(universe.look(10_000, seed=1000 * number + day))
    print(f"brain {number}: KL {measures.kl(universe.probabilities, brain.distribution()):.1e}")

print(f"between the brains: KL {measures.kl(*(brain.distribution() for brain in brains)):.1e}")
print("some dreams:", *brains[0].dream(8)[:, : universe.bits])
