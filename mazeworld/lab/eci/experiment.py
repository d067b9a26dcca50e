"""The experiment from start to end: train, tune, detect, estimate."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from measures import EciConstants, experience, ood
from measures.checks import whole_number

from ..interrupts import plain_interrupts
from ..report.output import FolderPath
from ..report.progress import Progress, progress_callback
from .curve import EVERY, Curve
from .data import CLASSES, KNOWN_CLASSES, Data, Examples, load
from .detection import NETWORKS, detect
from .estimates import eci_intervals
from .network import BATCH_SIZE, Classifier, count_updates
from .result import EciResult

# For the progress bar: training on an image takes about as long as reading this many.
_TRAINING_COST = 3


@plain_interrupts
def run_eci(
    data: FolderPath | None = None,
    *,
    seed: int = 0,
    constants: EciConstants = experience.PAPER,
    progress: Progress | bool | None = None,
) -> EciResult:
    """Train the paper's CNN, and measure its ECI, its detectors and its Þc and Þf.

    `data` is a folder that holds `mnist/` and `fashion-mnist/`. Without one, scikit-learn's digits
    stand in; those are not the paper's data.
    """
    rng = np.random.default_rng(whole_number(seed, "seed", 0))
    if constants.human_accuracy <= 1 / CLASSES:
        raise ValueError(f"human_accuracy must be above chance, which is {1 / CLASSES}")
    loaded = load(data, rng)
    progress = progress_callback(progress, "Training and scoring")
    # On 8 x 8 images, more threads only wait for each other.
    with _threads(1 if data is None else torch.get_num_threads()):
        return _experiment(loaded, seed, rng, constants, _Meter(loaded, progress))


def _experiment(
    data: Data, seed: int, rng: np.random.Generator, constants: EciConstants, meter: "_Meter"
) -> EciResult:
    def train(learner: Classifier, examples: Examples, curve: Curve | None = None) -> None:
        def after_update() -> None:
            if curve:
                curve.record()
            meter.add(_TRAINING_COST * BATCH_SIZE + (len(data.test) // EVERY if curve else 0))

        learner.train(examples, data.epochs, after_update)

    side = data.noise.shape[-1]
    ensemble = [Classifier(side, CLASSES, child) for child in rng.spawn(NETWORKS)]
    learner = ensemble[0]
    curve = Curve(learner, data.test)
    train(learner, data.train, curve)
    tuned = copy.deepcopy(learner)
    tuned.train(data.tuning, epochs=1)
    for other in ensemble[1:]:
        train(other, data.train)
    sets = {"test": data.test.images, "noise": data.noise, data.target_name: data.target.images}
    scores = detect(ensemble, data.train, sets)
    meter.add(NETWORKS * sum(map(len, sets.values())))

    narrow = [Classifier(side, KNOWN_CLASSES, child) for child in rng.spawn(NETWORKS)]
    for other in narrow:
        train(other, data.known_train)
    is_known = data.test.labels < KNOWN_CLASSES
    sets = {"known": data.test.images[is_known], "held_out": data.test.images[~is_known]}
    scores |= detect(narrow, data.known_train, sets)

    pairs = {"noise": "test", data.target_name: "test", "held_out": "known"}
    result = EciResult(
        data=data.name,
        seed=seed,
        examples=len(data.train),
        epochs=data.epochs,
        constants=constants,
        estimates=eci_intervals(
            learner.is_right(data.test),
            learner.is_right(data.target),
            tuned.is_right(data.test),
            scores["test"]["spd"],
            len(data.train),
            constants,
            rng,
        ),
        scores=scores,
        pairs=pairs,
        auroc={
            detector: {
                new: ood.auroc(scores[old][detector], scores[new][detector], seed=seed)
                for new, old in pairs.items()
            }
            for detector in scores["test"]
        },
        learning=curve.columns(),
        final=curve.measure(),
    )
    meter.finish()
    return result


class _Meter:
    """Counts work in images read."""

    def __init__(self, data: Data, progress: Progress | None) -> None:
        updates, narrow = (count_updates(e, data.epochs) for e in (data.train, data.known_train))
        self._progress = progress or (lambda done, total: None)
        self._done = 0
        self._total = (
            NETWORKS * (updates + narrow) * _TRAINING_COST * BATCH_SIZE
            + updates * (len(data.test) // EVERY)
            + NETWORKS * (2 * len(data.test) + len(data.noise) + len(data.target))
        )

    def add(self, images: int) -> None:
        self._done += images
        self._progress(self._done, self._total)

    def finish(self) -> None:
        self.add(self._total - self._done)


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
