"""A network that is left in train mode is refused, since its score would be wrong."""

import pytest

from mazeworld import lab
from mazeworld.lab.comparison import AgentFailure

pytestmark = pytest.mark.slow  # Importing torch takes seconds.


def network_agent(layer, interface, *, training, trains_when_learning=False):
    torch = pytest.importorskip("torch")

    class Network:
        def __init__(self):
            middle = {"dropout": torch.nn.Dropout(0.1), "batch norm": torch.nn.BatchNorm1d(16)}
            layers = torch.nn.Linear(4, 16), middle[layer], torch.nn.Linear(16, 36)
            self.network = torch.nn.Sequential(*layers).train(training)

        def act(self, observation):
            return 0

        def learn(self, step):
            self.network.train(training or trains_when_learning)

        def answer(self, observations):
            inputs = torch.tensor(observations, dtype=torch.float32)
            return self.network(inputs).reshape(-1, 3, 4, 3).softmax(-1)

    class ByContexts(Network):
        predict = NotImplementedError

        def predict_all(self, contexts, plans):
            return self.answer([context[-1] for context in contexts])

    class ByWalks(Network):
        def observe(self, state, actions, observations):
            return observations

        def forecast(self, state, plans):
            return self.answer(state)

    return {"contexts": ByContexts, "walks": ByWalks}[interface]


@pytest.mark.parametrize("interface", ["contexts", "walks"])
@pytest.mark.parametrize("layer", ["dropout", "batch norm"])
def test_train_mode_is_refused_and_eval_mode_is_not(layer, interface):
    options, words = {"steps": 5, "questions": 512}, f"{layer}.*train mode"
    assert lab.run("x", network_agent(layer, interface, training=False), **options).final.pm > 0
    with pytest.raises(ValueError, match=words):
        lab.Run("x", network_agent(layer, interface, training=True))
    later = network_agent(layer, interface, training=False, trains_when_learning=True)
    with pytest.raises(ValueError, match=words):
        lab.run("x", later, **options)
    with pytest.warns(AgentFailure, match=words):
        assert not lab.compare("x", [later], seeds=1, **options).ranking
