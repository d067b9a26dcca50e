"""The experiment's result in plain words. Every judgement is worked out from the figures."""

from measures import Interval

from .data import CLASSES
from .findings import DETECTOR_TITLES, SET_TITLES, Findings

_UNFAMILIAR = SET_TITLES | {"held_out": "digits that were left out of training"}
_AUROC = (
    "AUROC is the area under the receiver operating characteristic (ROC) curve: the chance that a "
    "detector finds an unfamiliar image stranger than a familiar one. 1 is perfect, and 0.5 is "
    "guessing."
)


def conclusion(result: Findings) -> list[str]:
    return [_learning(result), _detection(result), _AUROC]


def _learning(result: Findings) -> str:
    accuracy, target = (result.estimates[key] for key in ("accuracy", "target_accuracy"))
    other = SET_TITLES["fashion" if result.paper else "transposed"]
    against_chance = "better than" if target.low > 1 / CLASSES else "no better than"
    return (
        f"After {result.examples:,} examples of {result.data_title}, the network gets "
        f"{accuracy.value:.1%} of the test digits right. On {other} it gets {target.value:.1%}, "
        f"which is {against_chance} guessing. On a scale from 0 to 1, its Experience-Compressed "
        f"Intelligence (ECI) is {result.estimates['eci'].value:.3f}. ECI*, which gives no credit "
        f"for guessing, is {result.estimates['eci_star'].value:.3f}."
    )


def _detection(result: Findings) -> str:
    sentences = [
        "Statistical Path Density (SPD) reads the network's activations to spot unfamiliar images."
    ]
    for name, area in result.auroc["spd"].items():
        best = max(DETECTOR_TITLES, key=lambda detector: result.auroc[detector][name].value)
        rival = result.auroc[best][name]
        sentence = f"On {_UNFAMILIAR[name]} it is {_grade(area)} (AUROC {area.value:.3f})"
        if rival.low > area.high and f"{rival.value:.3f}" != f"{area.value:.3f}":
            sentence += f", and {DETECTOR_TITLES[best]} is better ({rival.value:.3f})"
        sentences.append(sentence + ".")
    return " ".join(sentences)


def _grade(area: Interval) -> str:
    if area.high < 0.5:
        return "worse than guessing"
    if area.low <= 0.5:
        return "no better than guessing"
    if area.value >= 0.99:
        return "perfect" if area.value == 1 else "almost perfect"
    return "good" if area.value >= 0.9 else "fair" if area.value >= 0.7 else "poor"
