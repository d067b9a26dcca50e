"""A small neural network as the predictor. Unlike a table, it can guess in contexts never seen.

It cannot say which rows a step changed, since every step changes them all. So it has no `changed`,
and it answers all questions at once through `predict_all`.
"""

import numpy as np

from mazeworld import lab


class Network:
    """One hidden layer from (readings, first action) to a softmax for each sensor."""

    def __init__(self, spec, rng, hidden=48, rate=0.3, batch=32):
        if spec.horizon != 1:
            raise ValueError("this network predicts one step ahead")
        self.spec, self.rng, self.rate, self.batch = spec, rng, rate, batch
        self.shape = len(spec.sensors), max(spec.sensors)
        outputs = np.prod(self.shape)
        self.first = rng.normal(0, 0.5, (spec.actions, outputs, hidden))
        self.second = np.zeros((hidden, outputs))
        self.replay = []

    def act(self, observation):
        return self.rng.integers(self.spec.actions)

    def learn(self, step):
        self.replay.append((*step.observation, *step.next_observation, step.action))
        drawn = np.array(
            [self.replay[i] for i in self.rng.integers(len(self.replay), size=self.batch)]
        )
        (before, after), actions = np.split(drawn[:, :-1], 2, axis=1), drawn[:, -1]
        inputs, hidden, predicted = self.forward(before, actions)
        error = (predicted.reshape(self.batch, -1) - self.one_hot(after)) * self.rate / self.batch
        hidden_error = error @ self.second.T * (hidden > 0)
        self.second -= hidden.T @ error
        for action, weights in enumerate(self.first):
            weights -= inputs[actions == action].T @ hidden_error[actions == action]

    def predict(self, context, plan):
        return self.predict_all([context], [plan])[0, 0]

    def predict_all(self, contexts, plans):
        readings = np.repeat([context[-1] for context in contexts], len(plans), axis=0)
        predicted = self.forward(readings, np.tile(np.ravel(plans), len(contexts)))[-1]
        return predicted.reshape(len(contexts), len(plans), *self.shape)

    def forward(self, readings, actions):
        inputs = self.one_hot(readings)
        hidden = np.maximum(np.einsum("ni,nih->nh", inputs, self.first[actions]), 0)
        scores = (hidden @ self.second).reshape(-1, *self.shape)
        odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
        return inputs, hidden, odds / odds.sum(axis=-1, keepdims=True)

    def one_hot(self, readings):
        return np.eye(self.shape[1])[readings].reshape(len(readings), -1)


if __name__ == "__main__":
    print(lab.compare("x", [Network, "count"], 1500, seeds=6, held_out="rooms:15x15:seed=1"))
