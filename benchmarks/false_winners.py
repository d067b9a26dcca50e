"""How often equally good forecasters are told apart, and how often their intervals hold the truth.

Each trial draws outcomes and forecasts whose true Brier skill is known in closed form. The tests
run the same trials fewer times.
"""

from functools import partial

import numpy as np
from scipy.signal import lfilter
from scipy.stats import norm

from measures.paired import paired_bootstrap


def rare_event(rng, rows, chance, outcomes=2, in_order=False):
    """One forecaster is too low by a random amount, and the other as much too high."""
    truth = np.array([*[(1 - chance) / (outcomes - 1)] * (outcomes - 1), chance])
    lean = np.array([*[-1 / (outcomes - 1)] * (outcomes - 1), 1])
    labels, off = rng.choice(outcomes, rows, p=truth), rng.uniform(0, chance, (rows, 1)) * lean
    expected = 1 - truth @ truth + lean @ lean * chance**2 / 3
    return _scored(np.array([truth - off, truth + off]), labels, expected, in_order)


def die(rng, rows, models, outcomes=6):
    forecasts = rng.dirichlet([3] * outcomes, (models, rows))
    expected = (1 - 1 / outcomes) * (1 + 1 / (3 * outcomes + 1))
    return _scored(forecasts, rng.integers(outcomes, size=rows), expected)


def _scored(forecasts, labels, expected, in_order=False):
    """The errors, chance's, the expected error, and the options that `score` would pass."""
    outcomes = forecasts.shape[2]
    errors = np.square(forecasts - np.eye(outcomes)[labels]).sum(axis=2)
    options = {"forecasts": forecasts, "series": labels if in_order else None}
    return errors, 1 - 1 / outcomes, expected, options


def rare_mistakes(rng, rows, chance, models=2):
    """Classifiers that are always sure, and seldom wrong."""
    return 2.0 * (rng.random((models, rows)) < chance), 0.5, 2 * chance, {}


def skewed_walks(rng, walks, sigma, models=2):
    """Each unit is the sum over a walk. The errors are log-normal, with a mean of 10."""
    return 10 * rng.lognormal(-(sigma**2) / 2, sigma, (models, walks)), 50, 10, {}


def chain(rng, rows, stay, flips=0.0):
    """A two-state chain, seen through a sensor that is wrong with the chance `flips`."""
    states = (rng.integers(2) + (rng.random(rows) > stay).cumsum()) % 2
    labels = states ^ (rng.random(rows) < flips)
    return _mirrored(labels, labels)


def drift(rng, rows, persistence):
    """A Gaussian autoregression, cut into eight equally likely bins."""
    shocks = rng.normal(size=rows) * np.sqrt(1 - persistence**2)
    shocks[0] = rng.normal()
    labels = (8 * norm.cdf(lfilter([1], [1, -persistence], shocks))).astype(int)
    return _mirrored(labels >= 4, labels)


def _mirrored(events, labels):
    """One forecaster always says 0.3, and the other 0.7."""
    return 2 * np.square([[0.3], [0.7]] - 1.0 * events), 0.5, 0.58, {"series": labels}


TRIALS = {
    **{
        f"{rows:,} rows, {outcomes} outcomes, one with chance {chance}": partial(
            rare_event, rows=rows, chance=chance, outcomes=outcomes
        )
        for rows, chance, outcomes in [
            (100, 0.02, 2), (30, 0.1, 2), (300, 0.02, 2), (500, 0.002, 2), (100, 0.02, 5),
        ]
    },
    "a series of 600 rows, an event with chance 0.02": partial(
        rare_event, rows=600, chance=0.02, in_order=True
    ),
    "10 throws of a die, 2 models": partial(die, rows=10, models=2),
    "100 throws of a die, 5 models": partial(die, rows=100, models=5),
    "200 rows, 4 models that err with chance 0.02": partial(
        rare_mistakes, rows=200, chance=0.02, models=4
    ),
    "20 walks, log-normal errors (sigma 0.5), 4 models": partial(
        skewed_walks, walks=20, sigma=0.5, models=4
    ),
    "20 walks, log-normal errors (sigma 1)": partial(skewed_walks, walks=20, sigma=1),
    "100 walks, log-normal errors (sigma 1)": partial(skewed_walks, walks=100, sigma=1),
    **{
        f"{rows:,} rows of a chain that stays with chance {stay}": partial(
            chain, rows=rows, stay=stay
        )
        for rows, stay in [(60, 0.98), (60, 0.5), (200, 0.9), (1000, 0.98), (5000, 0.98)]
    },
    **{
        f"{rows:,} rows of the chain at 0.98, with {flips:.0%} noise": partial(
            chain, rows=rows, stay=0.98, flips=flips
        )
        for rows, flips in [(60, 0.2), (200, 0.1), (600, 0.1), (2000, 0.3)]
    },
    **{
        f"{rows:,} rows of an autoregression at {persistence}": partial(
            drift, rows=rows, persistence=persistence
        )
        for rows, persistence in [(60, 0.9), (200, 0.98), (1000, 0.98)]
    },
}  # fmt: skip


def rates(trial, repeats):
    """The shares of the repeats with a false winner, with an interval, and with one that misses."""
    rng, found = np.random.default_rng(0), []
    for seed in range(repeats):
        errors, chance, expected, options = trial(rng)
        paired = paired_bootstrap(errors, chance, seed=seed, **options)
        _, low, high = paired.skills[0]
        truth = 1 - expected / chance
        found.append((paired.ahead.any(), np.isfinite(low), truth < low or truth > high))
    return np.mean(found, axis=0)


def power(rows, in_order, repeats):
    """How often the truth about a coin with chance 0.5 beats a forecast of 0.6."""
    rng, forecasts = np.random.default_rng(0), np.tile([[[0.5, 0.5]], [[0.4, 0.6]]], (1, rows, 1))
    trials = (_scored(forecasts, rng.integers(2, size=rows), 0, in_order) for _ in range(repeats))
    return np.mean([paired_bootstrap(e, c, **options).ahead[0, 1] for e, c, _, options in trials])


if __name__ == "__main__":
    print("| trial | false winners | gets an interval | which covers |\n|---|--:|--:|--:|")
    for name, trial in TRIALS.items():
        false, given, missed = rates(trial, 1000)
        covers = f"{1 - missed / given:.1%}" if given else "-"
        print(f"| {name} | {false:.1%} | {given:.0%} | {covers} |", flush=True)
    for rows in (1000, 4000):
        found = (power(rows, in_order, 200) for in_order in (False, True))
        print(
            "{:,} rows find the better one in {:.0%}, and as a series in {:.0%}".format(
                rows, *found
            )
        )
