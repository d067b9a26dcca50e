import numpy as np
import pandas as pd
import pytest

from mazeworld import lab


def test_an_event_that_never_happened_names_no_winner():
    off = np.random.default_rng(0).uniform(0, 0.02, 100)
    result = lab.score({"low": 0.02 - off, "high": 0.02 + off}, np.zeros(100, bool))
    assert result.winner is None
    # The true skill of both, if the event has the chance 0.02.
    assert result.ranking[0].interval[0] < 1 - 4 * (0.02 * 0.98 + 0.02**2 / 3)


def test_an_online_log_that_seldom_changes_says_why_it_has_no_interval():
    frame = pd.DataFrame(
        {"step": range(200), "label": np.arange(200) // 90 % 2, "0": 0.7, "1": 0.3}
    )
    result = lab.score(frame)
    assert np.isnan(result.ranking[0].interval).all()
    assert "changes of outcome (2)" in " ".join(str(result).split())


def test_a_log_in_time_order_names_no_false_winner_although_it_has_no_steps():
    rng, winners = np.random.default_rng(0), 0
    equally_good = {"high": np.full(1000, 0.6), "low": np.full(1000, 0.4)}
    for _ in range(20):
        spells = np.cumsum(rng.random(1000) < 0.1) % 2
        result = lab.score(equally_good, spells)
        winners += result.winner is not None
        assert "resampled in blocks" in result.notes[-1]
    assert winners <= 2  # Taken as independent, these rows give a winner half of the time.


@pytest.mark.parametrize("arrange", [np.sort, np.array], ids=["sorted by class", "shuffled"])
def test_independent_rows_are_not_taken_for_a_series(arrange):
    labels = arrange(np.random.default_rng(0).integers(2, size=1000))
    result = lab.score({"sharp": 0.3 + 0.6 * labels, "flat": np.full(1000, 0.6)}, labels)
    assert result.winner == "sharp"
    assert not result.notes
