"""The paper's Tables 1 to 5 as measured, and one of learning."""

import math
from collections.abc import Iterable

import numpy as np

from measures import Interval, experience, ood

from ..report.tables import Table, number
from .detection import DROPOUT_PASSES, NETWORKS
from .estimates import describe, separation
from .findings import DETECTOR_TITLES, SET_TITLES, Findings

PARTS = ("cr", "ter", "cdr", "eei")

_ESTIMATES = {
    "accuracy": "accuracy",
    "target_accuracy": "accuracy in the other domain",
    "tuned_accuracy": "accuracy after tuning",
    "cr": "compression ratio (CR)",
    "ter": "tacit extraction rate (TER)",
    "cdr": "cross-domain retention (CDR)",
    "eei": "experience efficiency (EEI)",
    "eci": "ECI",
    "eci_weighted": "confidence-weighted ECI",
    "eci_star": "ECI*",
}
_PASSES = {"mc_dropout": DROPOUT_PASSES, "deep_ensemble": NETWORKS}
_LEARNING_ROWS = (0, 10, 20, 30, 50, 100, 150, 200)


def tables(result: Findings) -> list[Table]:
    """All tables, in the paper's order."""
    detectors = {key: [title, str(_PASSES.get(key, 1))] for key, title in DETECTOR_TITLES.items()}
    ablations = {
        key: [key.replace("_", " ").replace("spd", "full SPD").replace("maha", "Maha")]
        for key in ood.ABLATIONS
    }
    return [
        _confidence(result),
        _separation(result),
        _components(result),
        _areas(result, "Table 4. AUROC of each detector", ["detector", "passes"], detectors),
        _areas(result, "Table 5. AUROC of SPD with signals removed", ["signals"], ablations),
        _learning(result),
    ]


def _confidence(result: Findings) -> Table:
    spreads = ["std", "median", "min", "max"]
    rows = []
    for name, scores in result.scores.items():
        ours = describe(scores["spd"])
        mean = Interval(ours["mean"], ours["low"], ours["high"])
        rows.append([SET_TITLES[name], *_cells(mean, 4), *(number(ours[k], 4) for k in spreads)])
        if result.paper and (theirs := result.paper["confidence"].get(name)):
            figures = [number(theirs[key], 4) for key in spreads]
            rows.append(["  paper", number(theirs["mean"], 4), "", *figures])
    return Table("Table 1. SPD confidence", ["set", "mean", "95% interval", *spreads], rows)


def _separation(result: Findings) -> Table:
    def row(title: str, area: Interval, test: dict[str, float]) -> list[str]:
        p = f"{test['p']:.2g}" if test["p"] >= 1e-300 else "< 1e-300"
        return [title, *_cells(area, 4), number(test["t"], 1), p]

    rows = []
    for new, old in result.pairs.items():
        test = separation(result.scores[old]["spd"], result.scores[new]["spd"])
        rows.append(row(SET_TITLES[new], result.auroc["spd"][new], test))
        if result.paper and (theirs := result.paper["separation"].get(new)):
            area = Interval(result.paper["auroc"]["spd"][new], theirs["low"], theirs["high"])
            rows.append(row("  paper", area, theirs))
    headers = ["set", "AUROC", "95% interval", "Welch's t", "p"]
    return Table("Table 2. How well SPD tells unfamiliar sets from familiar digits", headers, rows)


def normalized_parts(result: Findings) -> dict[str, Interval]:
    """Each part on its scale from 0 to 1. The scaling keeps order, so it keeps intervals too."""
    scaled = [
        experience.normalized(cr, ter, cdr, eei, result.constants)
        for cr, ter, cdr, eei in zip(*(result.estimates[key] for key in PARTS), strict=True)
    ]
    return {key: Interval(*row) for key, *row in zip(PARTS, *scaled, strict=True)}


def _components(result: Findings) -> Table:
    scaled = normalized_parts(result)
    rows = [
        [
            title,
            *_cells(result.estimates[key], 4),
            number(scaled[key].value, 4) if key in scaled else "",
        ]
        for key, title in _ESTIMATES.items()
    ]
    headers = ["", "measured", "95% interval", "normalised"]
    if result.paper:
        headers.append("paper")
        for key, row in zip(_ESTIMATES, rows, strict=True):
            row.append(_papers(result.paper.get(key)))
    return Table(f"Table 3. ECI after {result.examples:,} examples", headers, rows)


def _areas(result: Findings, title: str, headers: list[str], rows: dict[str, list[str]]) -> Table:
    def cells(detector: str) -> Iterable[str]:
        for name, area in result.auroc[detector].items():
            yield " ".join(_cells(area, 4)).replace("0.", ".")
            if name in in_paper:
                yield _papers(papers.get(detector, {}).get(name))

    papers = result.paper["auroc"] if result.paper else {}
    in_paper = papers.get("spd", {})
    for name in result.pairs:
        headers = [*headers, SET_TITLES[name]]
        if name in in_paper:
            headers.append("paper")
    return Table(title, headers, [[*start, *cells(key)] for key, start in rows.items()])


def _learning(result: Findings) -> Table:
    columns = result.learning
    shown = np.flatnonzero(np.isin(columns["step"], _LEARNING_ROWS))
    points = [{key: column[i] for key, column in columns.items()} for i in shown] + [result.final]
    digits = {"step": 0, "accuracy": 4, "skill": 3, "pc": 1, "pc_star": 1, "pf": 2, "pf_star": 2}
    return Table(
        "Intelligence during training (not in the paper)",
        ["updates", "accuracy", "skill", "Þc", "Þc*", "Þf", "Þf*"],
        [[number(p.get(key, math.nan), n) for key, n in digits.items()] for p in points],
    )


def _cells(estimate: Interval, digits: int) -> list[str]:
    value, low, high = (number(figure, digits) for figure in estimate)
    return [value, f"[{low}, {high}]"]


def _papers(figure: float | None) -> str:
    return "-" if figure is None else f"{figure:.4f}".removesuffix("0").removesuffix("0")
