"""An env that keeps its transitions to itself, so that it can only be stepped."""

import copy
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np

from ...._base.text import counted, errors_named_for
from ....worlds.coding import Coding, fit_coding
from ....worlds.foreign.wrappers import has_masks
from ....worlds.truth import count_plans
from ...our_agents import agents
from ..settings import Settings
from .place import Place, Table, digest
from .rollout import Access, LiveWalker, Rollout
from .sampling import sampled_table

CODING_STEPS = 10_000
MAX_PROBABILITIES_OF_A_CONTEXT = 1 << 20

# Half of the coding's sample has short episodes, to meet what varies only between episodes.
_SHORT_EPISODE = 128
_STEPS_OF_A_PROBE = 1024


class LivePlace(Place):
    """`coding` is by default fitted to a sample. `remark` says why its tables are not used."""

    noun = "env"

    def __init__(
        self, access: Access, bins: int, coding: Coding | None = None, remark: str = ""
    ) -> None:
        self._access, self._bins, self._remark = access, bins, remark
        self._is_handed_its_coding = coding is not None
        self.coding: Coding = coding or _sampled_coding([access], bins)
        super().__init__(access.source.name, self.coding.sizes, access.actions.count)
        self.own_actions = access.actions

    @property
    def note(self) -> str:  # type: ignore[override]
        origin = ""
        if self.coding.is_sampled:
            origin = f", coded from {CODING_STEPS:,} random steps"
            origin = ", coded as the agent knows them" if self._is_handed_its_coding else origin
        sensors = counted(len(self.sensors), "sensor")
        return (
            f"{self.name} has {sensors}{origin}: {self.coding.in_words()}. {self._remark}".strip()
        )

    @property
    def identity(self) -> str:
        return self.kept("identity", lambda: self._probe(self._access))

    @property
    def can_travel(self) -> bool:
        def is_faithful() -> bool:
            sent = self._access.source.as_sent()
            if sent is None:
                return False
            try:
                return self._probe(self._access._replace(source=sent)) == self.identity
            except Exception:  # The env itself has taken these steps, so the copy is at fault.
                return False

        return self.kept("can travel", is_faithful)

    def coded_with(self, others: Sequence[Place]) -> Sequence[Place]:
        places = [self, *(place for place in others if isinstance(place, LivePlace))]
        layouts = {(p.coding.labels, *p.coding.numbered.values()) for p in places}
        if len(places) <= len(others) or len(layouts) > 1 or self._is_handed_its_coding:
            return [self, *others]
        coding = _sampled_coding([place._access for place in places], self._bins)
        return [place._recoded(coding) for place in places]

    def spec(self, settings: Settings) -> "agents.Spec":
        plans = count_plans(self.actions, settings.horizon)
        if (size := plans * sum(self.sensors)) > MAX_PROBABILITIES_OF_A_CONTEXT:
            raise ValueError(
                f"with horizon {settings.horizon}, each situation in {self.name} needs {size:,} "
                f"probabilities, and the limit is {MAX_PROBABILITIES_OF_A_CONTEXT:,}; "
                "use a lower horizon, or fewer sensors or actions"
            )
        return super().spec(settings)

    def walker(self, rng: np.random.Generator, state: int | None = None) -> "agents.walk.Walker":
        if state not in (None, agents.keys.NOTHING):
            raise ValueError(f"{self.name} is stepped itself, so only it can choose where to start")
        return LiveWalker(self._access, self.coding, rng)

    def exam_walker(self, rng: np.random.Generator, step_limit: int) -> "agents.walk.Walker":
        return LiveWalker(self._access, self.coding, rng, step_limit)

    def stepped_by(self, walker: Any) -> AbstractContextManager[None]:
        return walker.in_control()

    def own_observation(self, walker: Any) -> Any:
        return walker.shown

    def action_masks(self) -> Any:
        env = self._access.source.env
        return env.get_wrapper_attr("action_masks")() if has_masks(env) else None

    def table(self, settings: Settings) -> Table:
        return sampled_table(self, settings)

    def _recoded(self, coding: Coding) -> Self:
        if coding == self.coding:
            return self
        twin = copy.copy(self)
        twin.coding, twin.sensors, twin._kept = coding, coding.sizes, {}
        return twin

    def _probe(self, access: Access) -> str:
        rng = np.random.default_rng(0)
        walker = LiveWalker(access, self.coding, rng)
        trail = walker.walk(rng.integers(self.actions, size=_STEPS_OF_A_PROBE))
        parts = trail.next_observations, trail.endings, trail.rewards.round(4), self.sensors
        return digest(*(np.asarray(part, "<f8").tobytes() for part in parts))


def _sampled_coding(envs: Sequence[Access], bins: int) -> Coding:
    """One coding for envs whose observations have the same layout."""
    source, observations, _ = envs[0]
    samples = [np.empty((0, len(observations.labels)))]
    if len(observations.numbered) < len(observations.labels):
        samples = [_sample(access, limit) for access in envs for limit in (_SHORT_EPISODE, None)]
    with errors_named_for(source.name):
        return fit_coding(observations.labels, observations.numbered, np.concatenate(samples), bins)


def _sample(access: Access, step_limit: int | None) -> np.ndarray:
    # No whole-number seed gives this stream, so it is apart from every run and every exam.
    rng = np.random.default_rng([2, 2, 2, 2, 2, step_limit or 0])
    rollout = Rollout(access, rng, step_limit)
    rollout.take(rng.integers(access.actions.count, size=CODING_STEPS // 2))
    return rollout.numbers
