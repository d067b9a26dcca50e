"""Finding itself: each walk is followed on the maps, and also as if it could be anywhere.

Trust moves toward whichever model foretells the readings better, so the maps are left out of the
answer where they are wrong or do not reach.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from measures.checks import Floats, Ints

from ..interface import Plan
from .charts import Chart
from .filtering import Beliefs, News, advance, blend
from .geometry import ACTIONS, READINGS, SENSORS, Geometry
from .models import SIGHTS, models_of, sight_likelihoods

_NOTHING_SEEN = SIGHTS
_TOO_RARE = 2e-3  # Slip or noise below this is taken for none.
# Along a corridor both models foretell the same, so trust cannot grow there and must start high.
_FIRST_TRUST = 0.99
_DIGITS = READINGS ** np.arange(SENSORS - 1, -1, -1, dtype=np.int64)


class Walks(NamedTuple):
    """All that the mapper carries from one step of the walks to the next."""

    locator: "Locator"
    mapped: Beliefs
    anywhere: Beliefs


class Locator:
    """Answers from a fixed state of knowledge."""

    def __init__(
        self, charts: list[Chart], geometry: Geometry, slip: float, noise: float, period: int
    ) -> None:
        slip, noise = (rate if rate > _TOO_RARE else 0.0 for rate in (slip, noise))
        self._mapped, self._anywhere = models_of(charts, geometry, slip, noise, period)
        self._likelihoods = np.vstack([sight_likelihoods(noise), np.ones(SIGHTS)])
        # Maps that were drawn under slip or noise have more mistakes.
        self._doubt = 1e-4 + 0.03 * (slip + noise)

    def begin(self, observations: ArrayLike) -> Walks:
        count = len(np.asarray(observations))
        ends, actions = np.zeros(count + 1, dtype=np.int64), np.zeros(count, dtype=np.int64)
        nowhere = Beliefs(ends, np.zeros(0, dtype=np.uint32), np.zeros(0), np.zeros(count))
        walks = self.observe(Walks(self, nowhere, nowhere), actions, observations)
        walks.mapped.trust[walks.mapped.trust > 0] = _FIRST_TRUST
        return walks

    def observe(self, walks: Walks, actions: ArrayLike | None, observations: ArrayLike) -> Walks:
        count = len(walks.mapped.trust)
        seen = _checked(observations, "observations", (count, SENSORS), READINGS) @ _DIGITS
        return self._advanced(walks, _checked(actions, "actions", (count,), ACTIONS), seen)

    def forecast(self, walks: Walks, plans: Sequence[Plan]) -> Floats:
        count = len(walks.mapped.trust)
        beginnings, order = _beginnings(tuple(map(tuple, plans)))
        after: dict[Plan, Walks] = {(): walks}
        for plan in beginnings[1:]:
            actions, unseen = np.full(count, plan[-1]), np.full(count, _NOTHING_SEEN)
            after[plan] = self._advanced(after[plan[:-1]], actions, unseen)
        rows = [
            blend(self._mapped.forecasts, mapped, self._anywhere.forecasts, anywhere)
            for _, mapped, anywhere in after.values()
        ]
        by_action = count, len(rows) * ACTIONS, SENSORS * READINGS
        return np.concatenate(rows, axis=1).reshape(by_action).take(order, axis=1)

    def _advanced(self, walks: Walks, actions: Ints, seen: Ints) -> Walks:
        news, no_rival = News(actions, seen, self._likelihoods), np.zeros(len(seen))
        anywhere, rival = advance(self._anywhere, walks.anywhere, news, no_rival, 0.0)
        mapped, _ = advance(self._mapped, walks.mapped, news, rival, self._doubt)
        return Walks(self, mapped, anywhere)


@lru_cache(maxsize=8)
def _beginnings(plans: tuple[Plan, ...]) -> tuple[list[Plan], Ints]:
    """What comes before any action of a plan, and each plan's place among (beginning, action)."""
    for plan in plans:
        if not plan or any(action not in range(ACTIONS) for action in plan):
            raise ValueError(f"{plan} is not a plan of actions from 0 to {ACTIONS - 1}")
    beginnings = sorted({(), *(plan[:length] for plan in plans for length in range(len(plan)))})
    numbers = {beginning: number for number, beginning in enumerate(beginnings)}
    order = [numbers[plan[:-1]] * ACTIONS + plan[-1] for plan in plans]
    return beginnings, np.array(order, dtype=np.int64)


def _checked(values: ArrayLike | None, name: str, shape: tuple[int, ...], limit: int) -> Ints:
    array = np.asarray(values)
    if array.shape == shape and array.dtype.kind in "iu":
        array = array.astype(np.int64)
        if array.view(np.uint64).max(initial=0) < limit:  # Negative numbers are huge in this view.
            return array
    raise ValueError(f"{name} must be whole numbers from 0 to {limit - 1}, of shape {shape}")
