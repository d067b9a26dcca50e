"""A whole agent in twenty lines, compared with two built-in ones.

On the command line: mazeworld compare --agent examples/own_agent.py:Counter --agent curious
"""

import numpy as np

from mazeworld import lab


class Counter:
    """Walks at random, and predicts what it has seen most."""

    def __init__(self, spec, rng, prior=0.01):
        self.actions, self.rng = spec.actions, rng
        self.unseen = np.full((len(spec.sensors), max(spec.sensors)), prior)
        self.counts, self.latest = {}, []

    def act(self, observation):
        return self.rng.integers(self.actions)

    def learn(self, step):
        self.latest = [(context, plan) for context, plan, _ in step.examples]
        for context, plan, outcome in step.examples:
            counts = self.counts.setdefault((context, plan), self.unseen.copy())
            for sensor, reading in enumerate(outcome):
                counts[sensor, reading] += 1

    def predict(self, context, plan):
        counts = self.counts.get((context, plan), self.unseen)
        return counts / counts.sum(axis=1, keepdims=True)

    def changed(self):
        """Optional. With it, the agent is measured at every step."""
        return self.latest


if __name__ == "__main__":
    print(lab.compare(["t", "u", "s"], [Counter, "curious", "noise"], steps=500, seeds=8))
