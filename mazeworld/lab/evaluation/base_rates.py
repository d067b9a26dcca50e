"""The baseline of a log: always forecasting how often each outcome happened."""

import numpy as np

from measures import Interval

from .curves import checkpoints
from .log import Log
from .ranking import rank
from .result import BaseRates, Scores


def base_rates(log: Log, scores: Scores) -> BaseRates:
    """Score the base rates of the rows that the best model is ranked on, against that model."""
    rows = log.models[scores.ranking[0].model]
    if scores.running:
        rows = rows._replace(steps=np.arange(len(rows.labels), dtype=float))
    else:
        rows = rows.take(checkpoints(rows)[-1])._replace(steps=None)
    rates = np.bincount(rows.labels, minlength=len(log.outcomes)) / len(rows.labels)
    constant = rows._replace(probabilities=np.tile(rates, (len(rows.labels), 1)))
    first, second = rank(log._replace(models={"best": rows, "": constant}), scores.seed).ranking
    assert second.behind
    if first.model:
        return BaseRates(rates.tolist(), second.brier_skill, second.behind)
    gap, low, high = second.behind
    return BaseRates(rates.tolist(), first.brier_skill, Interval(-gap, -high, -low))
