"""Experience-Compressed Intelligence (Ghazouani 2026): what a learner makes of its experience.

Accuracies are shares between 0 and 1. Equation numbers are the paper's.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from .checks import positive, probability, whole_number

_PARTS = ("CR", "TER", "CDR", "EEI")


@dataclass(frozen=True)
class EciConstants:
    """The constants of ECI. The paper calls the human ones placeholders: nobody measured them.

    Args:
        human_accuracy: The accuracy that a human reaches.
        human_examples: How many examples a human needs for that.
        hours_per_example: The hours of human experience that one example is worth.
        weights: The weights of CR, TER, CDR and EEI, which sum to 1.
        scales: For each of those parts, the value at which it earns its whole weight.
    """

    human_accuracy: float = 0.98
    human_examples: float = 1000
    hours_per_example: float = 0.5
    weights: tuple[float, float, float, float] = (0.30, 0.25, 0.25, 0.20)
    scales: tuple[float, float, float, float] = (10, 1, 1, 5)

    def __post_init__(self) -> None:
        probability(self.human_accuracy, "human_accuracy")
        for name in ("human_accuracy", "human_examples", "hours_per_example"):
            positive(getattr(self, name), name)
        for name, check in (("weights", probability), ("scales", positive)):
            values = getattr(self, name)
            if np.shape(values) != (len(_PARTS),):
                raise ValueError(f"{name} must be four numbers, for {', '.join(_PARTS)}")
            object.__setattr__(self, name, tuple(check(v, f"each of the {name}") for v in values))
        if not math.isclose(sum(self.weights), 1):
            raise ValueError(f"the weights must sum to 1, not {sum(self.weights):g}")


PAPER = EciConstants()


@dataclass(frozen=True)
class Eci:
    """The result of `eci`: its four parts before normalisation, and the combined scores."""

    cr: float
    """The compression ratio."""
    ter: float
    """The extraction rate."""
    cdr: float
    """The cross-domain retention."""
    eei: float
    """The efficiency index."""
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
    """Compute ECI, its chance-corrected form ECI*, and their parts.

    Args:
        accuracy: The learner's accuracy in its own domain.
        target_accuracy: Its accuracy in another domain.
        examples: How many examples it was trained on.
        tuned_accuracy: Its accuracy in its own domain after fine-tuning.
        tuning_examples: How many more examples the fine-tuning used.
        chance: The accuracy of guessing.
        target_chance: The accuracy of guessing in the other domain, if that differs.
        confidence: Shape (test examples,): SPD's confidence in each, for `eci_weighted`.
        constants: The human baseline, the weights and the scales.

    Returns:
        The parts and the scores.

    Example:
        >>> eci(0.1, 0.1, 5000, 0.1, chance=0.1).eci_star
        0.0
    """
    cr = compression_ratio(accuracy, constants)
    ter = extraction_rate(accuracy, tuned_accuracy, tuning_examples)
    cdr = retention(accuracy, target_accuracy)
    eei = efficiency_index(accuracy, examples, constants)
    published = composite(cr, ter, cdr, eei, constants)

    source, tuned = above_chance(accuracy, chance), above_chance(tuned_accuracy, chance)
    human = above_chance(constants.human_accuracy, chance)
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
    """CR (Eq. 1 and 2): hours of human experience per example. The example count cancels out.

    Args:
        accuracy: The learner's accuracy.
        constants: The human baseline.
    """
    share_of_human = probability(accuracy, "accuracy") / constants.human_accuracy
    return share_of_human * constants.hours_per_example


def extraction_rate(accuracy: float, tuned_accuracy: float, tuning_examples: int = 100) -> float:
    """TER (Eq. 3): the gain from k more examples, divided by ln(1 + k). It may be negative.

    Args:
        accuracy: The accuracy before fine-tuning.
        tuned_accuracy: The accuracy after it.
        tuning_examples: k.
    """
    gain = probability(tuned_accuracy, "tuned_accuracy") - probability(accuracy, "accuracy")
    return gain / math.log1p(whole_number(tuning_examples, "tuning_examples", 1))


def retention(accuracy: float, target_accuracy: float) -> float:
    """CDR (Eq. 4): `target_accuracy` in another domain over `accuracy`, or 0 if that is 0."""
    source = probability(accuracy, "accuracy")
    target = probability(target_accuracy, "target_accuracy")
    return target / source if source else 0.0


def efficiency_index(accuracy: float, examples: int, constants: EciConstants = PAPER) -> float:
    """EEI (Eq. 5): accuracy per example, as a multiple of a human's.

    Args:
        accuracy: The learner's accuracy.
        examples: How many examples it was trained on.
        constants: The human baseline.
    """
    ours = probability(accuracy, "accuracy") / whole_number(examples, "examples", 1)
    return ours / (constants.human_accuracy / constants.human_examples)


def normalized(
    cr: float, ter: float, cdr: float, eei: float, constants: EciConstants = PAPER
) -> list[float]:
    """The sigmas of Eq. 6: each of the four parts over its scale in `constants`, within [0, 1]."""
    return np.clip(np.divide((cr, ter, cdr, eei), constants.scales), 0, 1).tolist()


def composite(
    cr: float, ter: float, cdr: float, eei: float, constants: EciConstants = PAPER
) -> float:
    """ECI (Eq. 6): the mean of the four normalised parts, with the weights in `constants`."""
    return float(np.average(normalized(cr, ter, cdr, eei, constants), weights=constants.weights))


def confidence_weighted(score: float, confidence: ArrayLike) -> float:
    """Eq. 13: `score` times the mean of `confidence`, which has a value for each test example."""
    values = np.asarray(confidence, dtype=np.float64)
    if values.size == 0 or not ((values >= 0) & (values <= 1)).all():
        raise ValueError("confidence must hold one or more numbers, all between 0 and 1")
    return score * float(values.mean())


def above_chance(accuracy: float, chance: float) -> float:
    """Rescale `accuracy` so that `chance` or less becomes 0, and a perfect accuracy stays 1."""
    if probability(chance, "chance") == 1:
        raise ValueError("chance must be below 1: no learner can beat a guess that never fails")
    return max(0.0, (probability(accuracy, "accuracy") - float(chance)) / (1 - float(chance)))
