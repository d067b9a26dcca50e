"""The experiment from start to end: train, tune, detect, estimate."""

import copy
import math
from collections.abc import Callable
from dataclasses import asdict

import numpy as np
import torch

import measures
from measures import EciConstants, Interval, experience, ood
from measures.checks import Floats, whole_number

from ..interrupts import plain_interrupts
from ..report.output import FolderPath
from ..report.progress import Progress, progress_callback
from .data import CLASSES, KNOWN_CLASSES, TUNING_EXAMPLES, EciData, Examples, load
from .network import BATCH_SIZE, EVERY, NETWORKS, Classifier, LearningCurve, count_updates, detect
from .result import EciResult

# For the progress bar: training on an image takes about as long as reading this many.
_TRAINING_COST = 3
_RESAMPLES = 1000
_Advance = Callable[[float], None]


@plain_interrupts
def run_eci(
    data: FolderPath | None = None,
    *,
    seed: int = 0,
    constants: EciConstants = experience.PAPER,
    progress: Progress | bool | None = None,
) -> EciResult:
    """Train the paper's CNN, and measure its ECI, its detectors and its Þc and Þf.

    Args:
        data: A folder that holds `mnist/` and `fashion-mnist/`. Without one, scikit-learn's
            digits are used, which are not the paper's data.
        seed: Fixes the split of the data, the networks and the bootstrap.
        constants: The human reference values and the weights in ECI.
        progress: True for a progress bar, or a function of the work done and the work in all.

    Returns:
        The estimates, the detectors' scores and the learning curves.

    Example:
        >>> result = lab.run_eci()
        >>> print(result)
    """
    rng = np.random.default_rng(whole_number(seed, "seed", 0))
    if constants.human_accuracy <= 1 / CLASSES:
        raise ValueError(f"human_accuracy must be above chance, which is {1 / CLASSES}")
    loaded = load(data, rng)
    advance = _work_counter(loaded, progress_callback(progress, "Training and scoring"))
    threads = torch.get_num_threads()
    # On 8 x 8 images, more threads only wait for each other.
    torch.set_num_threads(1 if data is None else threads)
    try:
        return _experiment(loaded, seed, rng, constants, advance)
    finally:
        torch.set_num_threads(threads)


def _experiment(
    data: EciData, seed: int, rng: np.random.Generator, constants: EciConstants, advance: _Advance
) -> EciResult:
    def train(learner: Classifier, examples: Examples, curve: LearningCurve | None = None) -> None:
        def after_update() -> None:
            if curve:
                curve.record()
            advance(_TRAINING_COST * BATCH_SIZE + (len(data.test) // EVERY if curve else 0))

        learner.train(examples, data.epochs, after_update)

    side = data.noise.shape[-1]
    ensemble = [Classifier(side, CLASSES, child) for child in rng.spawn(NETWORKS)]
    learner = ensemble[0]
    curve = LearningCurve(learner, data.test)
    train(learner, data.train, curve)
    tuned = copy.deepcopy(learner)
    tuned.train(data.tuning, epochs=1)
    for other in ensemble[1:]:
        train(other, data.train)
    sets = {"test": data.test.images, "noise": data.noise, data.target_name: data.target.images}
    scores = detect(ensemble, data.train, sets)
    advance(NETWORKS * sum(map(len, sets.values())))

    narrow = [Classifier(side, KNOWN_CLASSES, child) for child in rng.spawn(NETWORKS)]
    for other in narrow:
        train(other, data.known_train)
    is_known = data.test.labels < KNOWN_CLASSES
    sets = {"known": data.test.images[is_known], "held_out": data.test.images[~is_known]}
    scores |= detect(narrow, data.known_train, sets)

    pairs = {"noise": "test", data.target_name: "test", "held_out": "known"}

    def areas(detector: str) -> dict[str, Interval]:
        of = {name: found[detector] for name, found in scores.items()}
        return {new: ood.auroc(of[old], of[new], seed=seed) for new, old in pairs.items()}

    result = EciResult(
        data=data.name,
        seed=seed,
        examples=len(data.train),
        epochs=data.epochs,
        constants=constants,
        estimates=_estimates(data, learner, tuned, scores["test"]["spd"], constants, rng),
        scores=scores,
        pairs=pairs,
        auroc={name: areas(name) for name in scores["test"]},
        learning=curve.columns(),
        final=curve.measure(),
    )
    advance(math.inf)
    return result


def _estimates(
    data: EciData,
    learner: Classifier,
    tuned: Classifier,
    confidence: Floats,
    constants: EciConstants,
    rng: np.random.Generator,
) -> dict[str, Interval]:
    """The accuracies and all that follows from them, with percentile bootstrap intervals.

    The intervals cover the choice of test examples, and not that of the seed.
    """
    source, target = learner.is_right(data.test), learner.is_right(data.target)
    after_tuning = tuned.is_right(data.test)

    def metrics(ours: slice | np.ndarray, theirs: slice | np.ndarray) -> dict[str, float]:
        accuracies = {
            "accuracy": float(source[ours].mean()),
            "target_accuracy": float(target[theirs].mean()),
            "tuned_accuracy": float(after_tuning[ours].mean()),
        }
        score = measures.eci(
            **accuracies,
            examples=len(data.train),
            tuning_examples=TUNING_EXAMPLES,
            chance=1 / CLASSES,
            confidence=confidence[ours],
            constants=constants,
        )
        return accuracies | asdict(score)

    draws = [
        metrics(*(rng.integers(len(hits), size=len(hits)) for hits in (source, target)))
        for _ in range(_RESAMPLES)
    ]
    return {
        key: Interval(value, *np.quantile([draw[key] for draw in draws], [0.025, 0.975]).tolist())
        for key, value in metrics(slice(None), slice(None)).items()
    }


def _work_counter(data: EciData, progress: Progress | None) -> _Advance:
    """Make a function that adds work, counted in images read, to the progress."""
    updates, narrow = (count_updates(e, data.epochs) for e in (data.train, data.known_train))
    total = NETWORKS * (updates + narrow) * _TRAINING_COST * BATCH_SIZE
    total += updates * (len(data.test) // EVERY)
    total += NETWORKS * (2 * len(data.test) + len(data.noise) + len(data.target))
    done = 0

    def advance(images: float) -> None:
        nonlocal done
        done = int(min(done + images, total))
        if progress:
            progress(done, total)

    return advance
