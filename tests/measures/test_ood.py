import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from scipy.special import softmax

pytest.importorskip("sklearn")

from sklearn.base import clone
from sklearn.covariance import EmpiricalCovariance, LedoitWolf
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from measures import ood

UNITS = {"early": 12, "middle": 20, "late": 8}
LABELS = np.arange(400) % 4


def layers(seed, spread=1.0, offset=0.0):
    """Four clusters in each layer, with units of unlike scale."""
    shape, noise = np.random.default_rng(0), np.random.default_rng(seed)
    return {
        name: (
            (2 * shape.normal(size=(4, units))[LABELS] + spread * noise.normal(size=(400, units)))
            * shape.uniform(0.2, 2, units)
            + offset
        ).astype(np.float32)
        for name, units in UNITS.items()
    }


TRAIN, TEST, WIDE = layers(1), layers(2), layers(3, spread=4)


@pytest.fixture(scope="module")
def spd():
    return ood.SPD().fit(TRAIN)


def plain_signals(train, test):
    """Eq. 7 to 10 with scikit-learn's and SciPy's own scores, in double precision."""
    train, test = train.astype(float), test.astype(float)
    reduce = make_pipeline(StandardScaler(), PCA(0.95, svd_solver="full")).fit(train)
    seen, new = reduce.transform(train), reduce.transform(test)
    mixture = GaussianMixture(10, covariance_type="tied", random_state=0).fit(seen)
    units = test.shape[1]
    ratio = np.linalg.norm(test, 1, axis=1) / np.linalg.norm(test, 2, axis=1)
    return np.array(
        [
            np.minimum(np.exp(mixture.score_samples(new) / 100), 1),
            np.exp(-np.sqrt(EmpiricalCovariance().fit(seen).mahalanobis(new)) / 10),
            1 - stats.entropy(softmax(test, axis=1), axis=1) / np.log(units),
            (np.sqrt(units) - ratio) / (np.sqrt(units) - 1),
        ]
    )


@pytest.mark.parametrize(("spread", "offset"), [(1, 0), (4, 0), (1, 1000)])
def test_signals_match_the_plain_equations(spread, offset):
    train, test = layers(1, offset=offset), layers(2, spread, offset)
    expected = np.stack([plain_signals(train[name], test[name]) for name in UNITS], axis=1)
    assert ood.SPD().fit(train).layer_signals(test) == pytest.approx(expected, abs=2e-5)


def test_confidence_follows_equations_11_and_12(spd):
    d, m, e, s = spd.layer_signals(TEST)
    weights = np.array([0.25, 0.35, 0.40])
    assert spd.score_samples(TEST) == pytest.approx(weights @ (d**0.4 * (m * e * s) ** 0.2))
    found = spd.ablations(TEST)
    assert found["without_entropy"] == pytest.approx(weights @ (d**0.5 * (m * s) ** 0.25))
    assert found["mahalanobis_only"] == pytest.approx(weights @ m)


@pytest.mark.parametrize("name", ["spd", "without_sparsity", "density_only"])
def test_an_ablation_is_a_detector_of_its_own(spd, name):
    alone = clone(spd).set_params(signals=ood.ABLATIONS[name]).fit(TRAIN)
    assert alone.score_samples(WIDE) == pytest.approx(spd.ablations(WIDE)[name])


def test_density_is_capped_at_1():
    tight = np.repeat(np.random.default_rng(0).normal(size=(10, 6)), 20, axis=0)
    assert (ood.SPD(["density"]).fit(tight).score_samples(tight) == 1).all()


@given(arrays(np.float32, (3, 20), elements=st.floats(-(2.0**49), 2.0**49, width=32)))
def test_confidence_stays_between_0_and_1(spd, values):
    for scores in spd.ablations({name: values[:, :n] for name, n in UNITS.items()}).values():
        assert ((scores >= 0) & (scores <= 1)).all()


@pytest.mark.filterwarnings("error")
def test_all_zero_activations_get_no_confidence(spd):
    zeros = {name: np.zeros((2, units)) for name, units in UNITS.items()}
    assert spd.score_samples(zeros).tolist() == [0, 0]


def test_dead_units_do_no_harm():
    train, test = (np.pad(part["early"], ((0, 0), (0, 3))) for part in (TRAIN, TEST))
    found = ood.SPD().fit(train).layer_signals(test)[:, 0]
    assert found == pytest.approx(plain_signals(train, test), abs=2e-5)


def test_layers_are_matched_by_name_or_by_place(spd):
    expected = spd.score_samples(TEST)
    assert (spd.score_samples({"logits": None, **dict(reversed(TEST.items()))}) == expected).all()
    assert (ood.SPD().fit([*TRAIN.values()]).score_samples([*TEST.values()]) == expected).all()


def test_class_mahalanobis_matches_scikit_learn():
    expected = 0
    for name in UNITS:
        train = TRAIN[name].astype(float)
        means = np.array([train[label == LABELS].mean(axis=0) for label in range(4)])
        covariance = LedoitWolf().fit(train - means[LABELS])
        expected -= np.min([covariance.mahalanobis(WIDE[name] - mean) for mean in means], axis=0)
    detector = ood.ClassMahalanobis().fit(TRAIN, np.array(list("dcba"))[LABELS])
    assert detector.score_samples(WIDE) == pytest.approx(expected, rel=1e-4)


def test_softmax_scores_by_hand():
    first, second = np.log([[0.7, 0.2, 0.1]]), np.log([[0.1, 0.8, 0.1]]) + 1000
    assert ood.max_softmax(first) == pytest.approx([0.7])
    assert ood.deep_ensemble([first, second]) == pytest.approx([0.5])


def test_auroc_counts_ties_as_half():
    assert ood.auroc([1, 2, 3], [0, 2]).value == pytest.approx(4.5 / 6)


def test_auroc_agrees_with_scikit_learn():
    from sklearn.metrics import roc_auc_score

    scores = np.random.default_rng(0).integers(20, size=300)
    expected = roc_auc_score(np.arange(300) < 200, scores)
    assert ood.auroc(scores[:200], scores[200:]).value == pytest.approx(expected, abs=1e-14)


def test_aurocs_interval_has_the_width_that_theory_gives():
    familiar, unfamiliar = np.random.default_rng(0).normal(size=(2, 500))
    area = ood.auroc(familiar, unfamiliar)
    assert area.low < area.value < area.high
    assert area.high - area.low == pytest.approx(2 * 1.96 * (1001 / 12 / 500**2) ** 0.5, rel=0.1)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({}, "one or more layers"),
        ({"a": np.zeros((50, 4))}, "'a' is the same for every example"),
        ({"a": np.full((50, 4), np.nan)}, "'a' holds NaN"),
        ({"a": np.full((50, 4), 1e300)}, "beyond"),
        ({"a": np.ones((50, 4, 2, 2))}, r"shape \(examples, units\)"),
        ({"a": np.arange(50)[:, None]}, "1 units"),
        ({"a": np.eye(12, 9000)}, "9,000 units"),
        ({"a": [["x"]]}, "not an array of numbers"),
        ({"a": np.eye(50), "b": np.eye(40)}, "equal numbers of examples"),
        (np.eye(5), "5 examples are too few"),
    ],
)
def test_bad_training_activations_are_named(bad, message):
    with pytest.raises(ValueError, match=message):
        ood.SPD().fit(bad)


@pytest.mark.parametrize(
    "options",
    [
        {"signals": ["energy"]},
        {"signals": "density"},
        {"layer_weights": [1, 1]},
        {"exponents": (1, -1, 1, 1)},
        {"variance": 95},
        {"components": 0},
        {"density_scale": 0},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ood.SPD(**options).fit(TRAIN)


def test_misuse_is_named(spd):
    with pytest.raises(NotFittedError):
        ood.SPD().score_samples(TEST)
    with pytest.raises(ValueError, match="was fitted to"):
        spd.score_samples({"early": TEST["early"]})
    with pytest.raises(ValueError, match="400 labels"):
        ood.ClassMahalanobis().fit(TRAIN, LABELS[:-1])
    with pytest.raises(ValueError, match="too little within its classes"):
        ood.ClassMahalanobis().fit(np.eye(3), [0, 1, 2])
    with pytest.raises(ValueError, match="logits must have shape"):
        ood.max_softmax([1, 2])
    with pytest.raises(ValueError, match="unfamiliar holds NaN"):
        ood.auroc([1], [np.nan])
