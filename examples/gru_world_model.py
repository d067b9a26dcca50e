"""A GRU as a world model, measured against the Bayes filter as it trains.

    python gru_world_model.py [steps]

`learn` trains on the agent's own life. `observe` and `forecast` answer the exam, which brings its
own walks and carries their hidden state, so being examined changes nothing.
"""

import sys

import torch
from torch import nn
from torch.nn.functional import cross_entropy, one_hot

from mazeworld import lab

UNITS, BATCH, WINDOW, STEPS_PER_UPDATE = 128, 32, 40, 50


class WorldModel(nn.Module):
    """Reads (action, observation) pairs, and predicts the next observation after every action."""

    def __init__(self, spec, rng):
        super().__init__()
        self.rng, self.actions, self.values = rng, spec.actions, max(spec.sensors)
        readings = len(spec.sensors) * self.values
        self.gru = nn.GRU(self.actions + 1 + readings, UNITS)  # One more action means "none yet".
        self.head = nn.Linear(UNITS, self.actions * readings)
        self.optimizer = torch.optim.Adam(self.parameters(), lr=5e-3)
        self.life = []

    def forward(self, actions, observations, hidden=None):
        """The hidden state after each step. Time is the first axis, and walks the second."""
        seen = one_hot(observations, self.values).flatten(-2)
        inputs = torch.cat([one_hot(actions, self.actions + 1), seen], dim=-1)
        return self.gru(inputs.float(), hidden)[0]

    def logits(self, hidden):
        """Shape (..., actions, sensors, values)."""
        return self.head(hidden).unflatten(-1, (self.actions, -1, self.values))

    def act(self, observation):
        return self.rng.integers(self.actions)

    def learn(self, step):
        self.life.append((step.action, *step.next_observation))
        if len(self.life) <= WINDOW or len(self.life) % STEPS_PER_UPDATE:
            return
        starts = self.rng.integers(len(self.life) - WINDOW, size=BATCH)
        batch = torch.tensor([self.life[start : start + WINDOW] for start in starts]).swapaxes(0, 1)
        actions, observations = batch[..., 0], batch[..., 1:]
        actions[0] = self.actions  # Each window begins as an exam's walk does.
        logits = self.logits(self(actions[:-1], observations[:-1]))
        taken = logits.take_along_dim(actions[1:, :, None, None, None], dim=2)
        self.optimizer.zero_grad()
        cross_entropy(taken.reshape(-1, self.values), observations[1:].flatten()).backward()
        self.optimizer.step()

    @torch.no_grad()
    def observe(self, state, actions, observations):
        if state is None:
            actions = [self.actions] * len(observations)
        return self(torch.tensor(actions)[None], torch.tensor(observations)[None], state)

    @torch.no_grad()
    def forecast(self, state, plans):
        return self.logits(state[0])[:, [action for (action,) in plans]].softmax(dim=-1)


if __name__ == "__main__":
    torch.set_num_threads(1)  # Batches this small gain nothing from more.
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
    run = lab.Run("x", WorldModel, every=max(steps // 10, 1))
    print("Memory gain: 0 is the best possible without memory, and 1 the best possible with it.")
    while run.steps < steps:
        run.advance(run.settings.every)
        print(f"after {run.steps:6,} steps: {run.score.memory_gain:6.3f}", flush=True)
