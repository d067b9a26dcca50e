"""The neural baselines: what they may see, what they learn, and what they leave alone."""

import subprocess
import sys

import numpy as np
import pytest

from mazeworld import lab

torch = pytest.importorskip("torch")
neural = pytest.importorskip("agents.neural")

each_kind = pytest.mark.parametrize("kind", neural.TRAINERS)


@pytest.fixture(scope="module")
def walks():
    return lab.walks("t", count=24, walk_length=16)


def untrained(kind, walks):
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return neural.Network(walks.spec, neural.TRAINERS[kind].body)


def briefly(kind, updates):
    return neural.TRAINERS[kind]._replace(updates=updates)


@each_kind
def test_a_network_passes_the_checks_and_answers_for_every_action(kind, walks):
    result = lab.evaluate(untrained(kind, walks), walks, recall=False)
    assert not result.summary()["taken_actions_only"]


@each_kind
def test_only_the_mlp_is_limited_to_eight_observations(kind, walks):
    network, other = untrained(kind, walks), walks.observations.copy()
    other[:, 2] = (other[:, 2] + 1) % walks.spec.sensors
    gaps = network(other, walks.actions) - network(walks.observations, walks.actions)
    changed = np.flatnonzero(gaps.abs().amax(dim=(0, 2, 3)) > 0)
    assert changed.tolist() == list(range(2, 10 if kind == "mlp" else 16))


def test_the_loss_is_the_log_loss_of_the_steps_within_each_walk(walks):
    short = walks.part(slice(3))
    short.lengths[:] = 16, 2, 7
    network = untrained("gru", walks)
    forecasts = network(short.observations, short.actions).detach().numpy()
    starts = np.cumsum([0, *walks.spec.sensors[:-1]])
    losses = [
        -np.log(forecasts[w, t, short.actions[w, t], starts + short.observations[w, t + 1]]).sum()
        for w, length in enumerate(short.lengths)
        for t in range(length - 1)
    ]
    assert network.loss(short).item() == pytest.approx(np.mean(losses), rel=1e-5)


def test_walks_that_cannot_be_learnt_from_are_refused(walks):
    with pytest.raises(ValueError, match="at least 2 walks"):
        neural.TRAINERS["gru"](walks.part(slice(1)), 0)
    with pytest.raises(ValueError, match="horizon 1, not 2"):
        neural.TRAINERS["gru"](lab.walks("t", count=4, walk_length=8, horizon=2), 0)


@pytest.mark.slow
@each_kind
def test_the_seed_fixes_the_model_and_torch_is_left_alone(kind, walks):
    threads, state = torch.get_num_threads(), torch.get_rng_state()
    torch.set_num_threads(2)
    try:
        with torch.no_grad():
            models = [briefly(kind, 4)(walks, seed) for seed in (1, 1, 2)]
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)
    assert torch.equal(torch.get_rng_state(), state)
    first, again, other = (model(walks.observations, walks.actions) for model in models)
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert not first.requires_grad


@pytest.mark.slow
@each_kind
def test_training_beats_every_model_without_memory(kind):
    model = briefly(kind, 300)(lab.walks("t", count=512, walk_length=16), 0)
    result = lab.evaluate(model, "t", walk_length=16, questions=2048, recall=False)
    assert result.ranking[0]["interval"][0] > 0


@pytest.mark.slow
def test_on_noise_it_stops_early_and_keeps_weights_from_before_it_overfitted(walks, monkeypatch):
    noise = walks.part(slice(None))
    noise.observations[:] = np.random.default_rng(0).integers(2, size=noise.observations.shape)
    steps, loss = [], neural.Network.loss
    monkeypatch.setattr(neural.Network, "loss", lambda *given: steps.append(1) or loss(*given))
    model = neural.TRAINERS["mlp"](noise, 0)
    assert len(steps) < neural.MOST_PASSES * 2
    coin_tosses = len(walks.spec.sensors) * np.log(2)
    assert loss(model, noise).item() > 0.8 * coin_tosses


@pytest.mark.slow
def test_without_torch_the_error_says_what_to_install():
    code = "import sys; sys.modules['torch'] = None; import agents.neural"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install ".[neural]"' in done.stderr.splitlines()[-1]
