import numpy as np
import pandas as pd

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
