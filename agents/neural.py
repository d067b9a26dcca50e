"""Neural baselines: four small networks, and the one loop that trains them all.

    model = TRAINERS["gru"](lab.walks("x", count=2048), seed=0)
    print(lab.evaluate(model, "x"))

Importing this module needs torch.
"""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from measures.checks import require, whole_number

from .interface import Spec

require("torch", "torch", extra="neural")

import torch  # noqa: E402
from torch import Tensor, nn  # noqa: E402
from torch.nn import functional  # noqa: E402

WIDTH = 64
WINDOW = 8  # The observations that the MLP sees.
LAYERS, HEADS = 2, 4  # Of the transformer.

WARM_UP = 20  # Updates.
DECAY_PASSES = 20  # Weights decay by 1 / e in so many passes, so faster where walks are few.
MOST_HELD_OUT = 64  # Walks. Of fewer than 512, an eighth are held out.
MOST_PASSES, PATIENCE = 100, 20  # Passes over the walks: in all, and with no lower held-out loss.


class Network(nn.Module):
    """Predicts the next observation after every action, at each step of a batch of walks.

    Args:
        spec: The sensors and actions, as in `walks.spec`.
        body: Given a number of inputs, it makes a causal layer from (walks, steps, inputs) to
            (walks, steps, WIDTH).
    """

    def __init__(self, spec: Spec, body: Callable[[int], nn.Module]) -> None:
        super().__init__()
        if spec.horizon > 1:
            raise ValueError(f"the neural baselines need horizon 1, not {spec.horizon}")
        self.sensors, self.actions = list(spec.sensors), spec.actions
        self.body = body(sum(self.sensors) + self.actions)
        self.head = _two_layers(WIDTH, self.actions * sum(self.sensors))

    def hidden(self, observations: Any, actions: Any) -> Tensor:
        """The body's output, (walks, steps, WIDTH), for arrays shaped as those of `lab.walks`."""
        readings = torch.as_tensor(observations).long().unbind(-1)
        taken = functional.one_hot(torch.as_tensor(actions).long(), self.actions)
        # Each observation goes with the action that led to it. The first has none.
        inputs = [
            *map(functional.one_hot, readings, self.sensors),
            functional.pad(taken, (0, 0, 1, 0)),
        ]
        return self.body(torch.cat(inputs, dim=-1).float())

    def logits(self, observations: Any, actions: Any) -> Tensor:
        """Shape (walks, steps, actions, sum(sensors))."""
        return self.head(self.hidden(observations, actions)).unflatten(-1, (self.actions, -1))

    def forward(self, observations: Any, actions: Any) -> Tensor:
        """The probabilities, in the shape of the logits. This is what `lab.evaluate` calls."""
        parts = self.logits(observations, actions).split(self.sensors, dim=-1)
        return torch.cat([part.softmax(dim=-1) for part in parts], dim=-1)

    def loss(self, walks: Any) -> Tensor:
        """The cross-entropy of what followed the actions taken on `walks`, in nats a step."""
        taken = torch.as_tensor(walks.actions)[..., None, None]
        logits = self.logits(walks.observations, walks.actions)[:, :-1]
        parts = logits.take_along_dim(taken, dim=2).squeeze(2).mT.split(self.sensors, dim=1)
        outcomes = torch.as_tensor(walks.observations)[:, 1:].unbind(-1)
        losses = sum(map(partial(functional.cross_entropy, reduction="none"), parts, outcomes))
        is_real = (
            torch.arange(1, walks.observations.shape[1]) < torch.as_tensor(walks.lengths)[:, None]
        )
        return (losses * is_real).sum() / is_real.sum()


class Window(nn.Module):
    """An MLP on the last `WINDOW` observations, each with the action that led to it."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.layers = _two_layers(WINDOW * inputs, WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        padded = functional.pad(x, (0, 0, WINDOW - 1, 0))
        return self.layers(padded.unfold(1, WINDOW, 1).flatten(2))


class Recurrent(nn.Module):
    """One recurrent layer. `kind` is `nn.GRU` or `nn.LSTM`."""

    def __init__(self, kind: type[nn.GRU | nn.LSTM], inputs: int) -> None:
        super().__init__()
        layer: Any = kind(inputs, WIDTH, batch_first=True)
        nn.init.normal_(layer.weight_ih_l0, std=0.5)  # Few inputs are on at a time.
        # In both kinds, the second gate keeps the old state. The units start with memories of
        # 2 to 32 steps, since a gradient cannot reach what has been forgotten.
        keep = torch.linspace(0, math.log(31), WIDTH)
        layer.bias_hh_l0.data[WIDTH : 2 * WIDTH] = keep
        if kind is nn.LSTM:  # Its input gate lets in as much as is forgotten, as a GRU does.
            layer.bias_hh_l0.data[:WIDTH] = -keep
        self.layer = layer

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(x)[0]


class Block(nn.Module):
    """A transformer's layer: causal attention with rotary positions, and then an MLP."""

    def __init__(self) -> None:
        super().__init__()
        self.norm, self.project = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH)
        # With queries and keys alike, attention starts out on the recent steps.
        nn.init.ones_(self.project.bias[: 2 * WIDTH])
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(nn.LayerNorm(WIDTH), _two_layers(WIDTH, WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        heads = self.project(self.norm(x)).unflatten(-1, (3, HEADS, -1))
        query, key, value = heads.permute(2, 0, 3, 1, 4)
        read = functional.scaled_dot_product_attention(
            _rotated(query), _rotated(key), value, is_causal=True
        )
        x = x + self.merge(read.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


def _rotated(x: Tensor) -> Tensor:
    """Turn each pair of features by an angle that grows with the step, each at its own rate."""
    pairs = torch.view_as_complex(x.unflatten(-1, (-1, 2)))
    angles = torch.outer(torch.arange(x.shape[-2]), torch.logspace(0, -3, pairs.shape[-1]))
    return torch.view_as_real(pairs * torch.exp(1j * angles)).flatten(-2)


def _two_layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 2 * WIDTH), nn.ReLU(), nn.Linear(2 * WIDTH, outputs))


def transformer(inputs: int) -> nn.Module:
    """A causal transformer."""
    blocks = [Block() for _ in range(LAYERS)]
    return nn.Sequential(nn.Linear(inputs, WIDTH), *blocks, nn.LayerNorm(WIDTH))


class Trainer(NamedTuple):
    """A kind of network and its settings, which are the same for every world.

    Attributes:
        body: What `Network` takes as its body.
        updates: The most steps of the optimiser. Little data gets fewer.
        batch: The number of walks in one update.
        learning_rate: AdamW's, at its peak.
    """

    body: Callable[[int], nn.Module]
    updates: int
    batch: int
    learning_rate: float

    def __call__(self, walks: Any, seed: int = 0) -> Network:
        """Train a new network, on one thread.

        Args:
            walks: At least two walks, as `lab.walks` gives them. Their truth is not used.
            seed: Fixes the first weights and the batches.

        Returns:
            The network, frozen at the point where its loss on some held-out walks was lowest.
        """
        if len(walks) < 2 or walks.lengths.min() < 2:
            raise ValueError("training needs at least 2 walks, each with at least 2 observations")
        with _seeded_on_one_thread(whole_number(seed, "seed")):
            network = Network(walks.spec, self.body)
            held = min(math.ceil(len(walks) / 8), MOST_HELD_OUT)
            self._train(network, walks.part(slice(held, None)), walks.part(slice(held)))
        return network.eval().requires_grad_(False)

    def _train(self, network: Network, walks: Any, held_out: Any) -> None:
        updates_a_pass = math.ceil(len(walks) / self.batch)
        updates = min(self.updates, MOST_PASSES * updates_a_pass)
        decay = 1 / (self.learning_rate * updates_a_pass * DECAY_PASSES)
        optimizer = torch.optim.AdamW(
            network.parameters(), betas=(0.9, 0.98), weight_decay=decay, fused=True
        )
        best_loss, best_update, best_weights = math.inf, 0, network.state_dict()
        for update in range(1, updates + 1):
            # The rate rises, stays level, and falls to 0 over the second half.
            share = min(update / WARM_UP, 1, 2 * (1 - update / updates))
            optimizer.param_groups[0]["lr"] = share * self.learning_rate
            batch = walks.part(torch.randperm(len(walks))[: self.batch].numpy())
            optimizer.zero_grad()
            network.loss(batch).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()

            if (updates - update) % updates_a_pass == 0:
                with torch.no_grad():
                    loss = network.loss(held_out).item()
                if loss < best_loss:
                    best_loss, best_update = loss, update
                    best_weights = copy.deepcopy(network.state_dict())
                elif update - best_update >= PATIENCE * updates_a_pass:
                    break
        network.load_state_dict(best_weights)


@contextmanager
def _seeded_on_one_thread(seed: int) -> Iterator[None]:
    """The number of threads would change the rounding. Torch is left as it was found."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


# Each gets about the same time. On a CPU, torch's LSTM is several times as fast as its GRU.
TRAINERS: dict[str, Trainer] = {
    "mlp": Trainer(Window, updates=1200, batch=16, learning_rate=0.01),
    "gru": Trainer(partial(Recurrent, nn.GRU), updates=600, batch=32, learning_rate=0.03),
    "lstm": Trainer(partial(Recurrent, nn.LSTM), updates=2000, batch=16, learning_rate=0.03),
    "transformer": Trainer(transformer, updates=1200, batch=8, learning_rate=0.005),
}
