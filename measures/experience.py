"""Experience-Compressed Intelligence (Ghazouani 2026): what a learner makes of its experience.

Accuracies are shares between 0 and 1. Equation numbers are the paper's.
"""

import math
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from .checks import whole_number

_PARTS = ("CR", "TER", "CDR", "EEI")


def _share(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a share between 0 and 1, not {value!r}")
    return float(value)


def _positive(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a positive number, not {value!r}")
    return float(value)


@dataclass(frozen=True)
class EciConstants:
    """The paper's constants. It calls the human ones placeholders: nobody has measured them.

    `weights` and `scales` are for CR, TER, CDR and EEI. A part earns its whole weight when it
    reaches its scale.
    """

    human_accuracy: float = 0.98
    human_examples: float = 1000
    hours_per_example: float = 0.5
    weights: tuple[float, float, float, float] = (0.30, 0.25, 0.25, 0.20)
    scales: tuple[float, float, float, float] = (10, 1, 1, 5)

    def __post_init__(self) -> None:
        _share(self.human_accuracy, "human_accuracy")
        for name in ("human_accuracy", "human_examples", "hours_per_example"):
            _positive(getattr(self, name), name)
        for name, check in (("weights", _share), ("scales", _positive)):
            values = getattr(self, name)
            if np.shape(values) != (len(_PARTS),):
                raise ValueError(f"{name} must be four numbers, for {', '.join(_PARTS)}")
            object.__setattr__(self, name, tuple(check(v, f"each of the {name}") for v in values))
        if not math.isclose(sum(self.weights), 1):
            raise ValueError(f"the weights must sum to 1, not {sum(self.weights):g}")


PAPER = EciConstants()


@dataclass(frozen=True)
class Eci:
    """The four parts before they are normalised, and the scores made of them."""

    cr: float
    ter: float
    cdr: float
    eei: float
    eci: float
    """The published score. It gives a classifier that guesses about 0.25."""
    eci_star: float
    """The score above chance. Rank by this one, and only at equal numbers of examples."""
    eci_weighted: float
    """ECI times the mean confidence; NaN if no confidence was given."""


def eci(
    accuracy: float,
    target_accuracy: float,
    examples: int,
    tuned_accuracy: float,
    tuning_examples: int = 100,
    *,
    chance: float,
    target_chance: float | None = None,
    confidence: ArrayLike | None = None,
    constants: EciConstants = PAPER,
) -> Eci:
    """ECI, ECI* and their parts.

    After `examples` examples a learner has `accuracy` in its own domain and `target_accuracy` in
    another. After `tuning_examples` more it has `tuned_accuracy` in its own. Guessing has the
    accuracy `chance`, or `target_chance` in the other domain if that differs. `confidence` holds
    SPD's confidence in each test example.
    """
    cr = compression_ratio(accuracy, constants)
    ter = extraction_rate(accuracy, tuned_accuracy, tuning_examples)
    cdr = retention(accuracy, target_accuracy)
    eei = efficiency_index(accuracy, examples, constants)
    published = composite(cr, ter, cdr, eei, constants)

    source, tuned, human = (
        above_chance(value, chance)
        for value in (accuracy, tuned_accuracy, constants.human_accuracy)
    )
    target = above_chance(target_accuracy, chance if target_chance is None else target_chance)
    if human == 0:
        raise ValueError(
            f"chance ({chance:g}) must be below human_accuracy ({constants.human_accuracy:g})"
        )
    corrected = replace(constants, human_accuracy=human)
    star = composite(
        compression_ratio(source, corrected),
        extraction_rate(source, tuned, tuning_examples),
        min(source, target),  # As a ratio, two accuracies near chance would look like transfer.
        efficiency_index(source, examples, corrected),
        corrected,
    )
    weighted = math.nan if confidence is None else confidence_weighted(published, confidence)
    return Eci(cr, ter, cdr, eei, published, star, weighted)


def compression_ratio(accuracy: float, constants: EciConstants = PAPER) -> float:
    """CR (Eq. 1 and 2): human hours for each example. The number of examples cancels out."""
    return _share(accuracy, "accuracy") / constants.human_accuracy * constants.hours_per_example


def extraction_rate(accuracy: float, tuned_accuracy: float, tuning_examples: int = 100) -> float:
    """TER (Eq. 3): the gain from k more examples, over ln(1 + k). It may be negative."""
    gain = _share(tuned_accuracy, "tuned_accuracy") - _share(accuracy, "accuracy")
    return gain / math.log1p(whole_number(tuning_examples, "tuning_examples", 1))


def retention(accuracy: float, target_accuracy: float) -> float:
    """CDR (Eq. 4): the share of the accuracy that is kept in another domain; 0 if there is none."""
    source, target = _share(accuracy, "accuracy"), _share(target_accuracy, "target_accuracy")
    return target / source if source else 0.0


def efficiency_index(accuracy: float, examples: int, constants: EciConstants = PAPER) -> float:
    """EEI (Eq. 5): accuracy for each example, as a multiple of a human's."""
    ours = _share(accuracy, "accuracy") / whole_number(examples, "examples", 1)
    return ours / (constants.human_accuracy / constants.human_examples)


def normalized(
    cr: float, ter: float, cdr: float, eei: float, constants: EciConstants = PAPER
) -> list[float]:
    """The sigmas of Eq. 6: each part over its scale, clipped to [0, 1]."""
    return np.clip(np.divide((cr, ter, cdr, eei), constants.scales), 0, 1).tolist()


def composite(
    cr: float, ter: float, cdr: float, eei: float, constants: EciConstants = PAPER
) -> float:
    """ECI (Eq. 6): the weighted mean of the normalised parts."""
    return float(np.average(normalized(cr, ter, cdr, eei, constants), weights=constants.weights))


def confidence_weighted(score: float, confidence: ArrayLike) -> float:
    """Eq. 13: a score times the mean confidence in the test examples."""
    values = np.asarray(confidence, dtype=np.float64)
    if values.size == 0 or not ((values >= 0) & (values <= 1)).all():
        raise ValueError("confidence must hold one or more numbers, all between 0 and 1")
    return score * float(values.mean())


def above_chance(accuracy: float, chance: float) -> float:
    """An accuracy on a scale from 0, at chance or below, to 1."""
    if _share(chance, "chance") == 1:
        raise ValueError("chance must be below 1: no learner can beat a guess that never fails")
    return max(0.0, (_share(accuracy, "accuracy") - float(chance)) / (1 - float(chance)))
