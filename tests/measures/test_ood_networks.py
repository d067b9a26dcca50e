import numpy as np
import pytest

pytest.importorskip("sklearn")
torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402
from torch.utils.data import DataLoader, TensorDataset  # noqa: E402

from measures import ood  # noqa: E402
from measures.ood.networks import seeded  # noqa: E402

IMAGES = np.random.default_rng(0).normal(size=(23, 1, 5, 4))
TENSOR = torch.tensor(IMAGES, dtype=torch.float32)


@pytest.fixture
def model():
    with seeded(0):
        return nn.Sequential(
            nn.Conv2d(1, 3, 3),
            nn.BatchNorm2d(3),
            nn.Flatten(),
            nn.Linear(18, 6),
            nn.ReLU(inplace=True),
            nn.Dropout(0.5),
            nn.Linear(6, 4),
        )


@pytest.mark.parametrize(
    "inputs", [IMAGES, TENSOR, DataLoader(TensorDataset(TENSOR, torch.zeros(23)), batch_size=7)]
)
def test_activations_equal_those_of_the_model_cut_short(model, inputs):
    found = ood.activations(model, inputs, ["0", "3", ""], batch_size=5)
    with torch.no_grad():
        model.eval()
        assert found["0"] == pytest.approx(model[0](TENSOR).mean((2, 3)).numpy(), abs=1e-5)
        assert found["3"] == pytest.approx(model[:4](TENSOR).numpy(), abs=1e-5)
        assert found[""] == pytest.approx(model(TENSOR).numpy(), abs=1e-5)
    assert found["3"].min() < 0, "the in-place ReLU must not reach what was collected"


def test_the_model_and_torchs_randomness_are_left_as_they_were(model):
    model[5].eval()
    modes, state = [m.training for m in model.modules()], torch.get_rng_state()
    ood.activations(model, IMAGES, ["0"])
    ood.mc_dropout(model, IMAGES, 3)
    with pytest.raises(ValueError, match="no layer 'fc'; it has 0, 1, 2"):
        ood.activations(model, IMAGES, ["0", "fc"])
    assert [m.training for m in model.modules()] == modes
    assert not any(m._forward_hooks for m in model.modules())
    assert model[1].num_batches_tracked == 0
    assert torch.equal(torch.get_rng_state(), state)


def test_tokens_need_a_pool():
    model, tokens = nn.Sequential(nn.Embedding(9, 4)), np.arange(9).reshape(3, 3)
    with pytest.raises(ValueError, match=r"shape \(3, 3, 4\); pass a pool"):
        ood.activations(model, tokens, ["0"])
    found = ood.activations(model, tokens, ["0"], pool=lambda output: output[:, 0])
    assert (found["0"] == model[0].weight.detach().numpy()[::3]).all()


def test_a_layer_that_runs_twice_is_refused():
    relu = nn.ReLU()
    with pytest.raises(ValueError, match="runs 2 times"):
        ood.activations(nn.Sequential(relu, relu), np.eye(3), ["1"])


def test_mc_dropout_approaches_its_closed_form():
    # The first logit is 0 or 2 ln 3, each half of the time: the probability is 0.5 or 0.9.
    model, inputs = nn.Dropout(0.5, inplace=True), torch.tensor([[np.log(3), 0.0]] * 200)
    scores = ood.mc_dropout(model, inputs, 100)
    assert scores.mean() == pytest.approx(0.7, abs=0.005)
    assert (scores == ood.mc_dropout(model, inputs, 100)).all()
    assert (scores != ood.mc_dropout(model, inputs, 100, seed=1)).any()


def test_mc_dropout_may_start_from_the_last_fixed_layer(model):
    rest = ood.mc_dropout(model[4:], ood.activations(model, IMAGES, ["3"])["3"])
    assert rest == pytest.approx(ood.mc_dropout(model, IMAGES), abs=1e-6)


def test_misuse_is_named(model):
    with pytest.raises(ValueError, match="dropout module"):
        ood.mc_dropout(model[:4], IMAGES)
    with pytest.raises(ValueError, match="no inputs"):
        ood.activations(model, IMAGES[:0], ["0"])
    with pytest.raises(ValueError, match=r"torch\.nn\.Module"):
        ood.activations(len, IMAGES, ["0"])
