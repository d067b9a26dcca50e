"""Who forecasts a recorded series best, and how far back is it worth looking?

The series is made here: a noisy tide, with a stretch missing. The level alone does not tell
whether the water is rising, but two levels do. For your own, pass
`series="yours.csv", column="level"`.
"""

import numpy as np

from mazeworld import lab

hours = np.arange(4000)
level = np.sin(2 * np.pi * hours / 12.42) + np.random.default_rng(0).normal(0, 0.1, len(hours))
level[1000:1048] = np.nan

agents = {
    "one level": "count:memory=0",
    "two levels": "count:memory=1",
    "up to three levels": "backoff",
    "no change": "persistence",
}
comparison = lab.compare(series=level, agents=agents, memory=2, bins=6, seeds=1)
print(comparison)
