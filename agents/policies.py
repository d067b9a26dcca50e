"""The acting half of an agent, and the policies that learn nothing."""

from collections.abc import Sequence

import numpy as np

from .interface import Ints, Observation, Spec, Step
from .part import Part, withdraw_shortcuts
from .trajectory import Trajectory
from .walk import Walker


class Policy(Part):
    """Chooses actions, one at a time with `act` or many with `walk_block`."""

    def __init_subclass__(cls) -> None:
        withdraw_shortcuts(cls, {"walk_block": ("act", "learn", "begin_episode")})

    def propose(self, steps: int) -> Ints:
        """The next actions."""
        raise NotImplementedError

    def walk_block(
        self, walker: Walker, steps: int, actions: Ints | None, learning: bool
    ) -> Trajectory:
        """Act and learn for this many steps. `actions` overrule its own choices."""
        chosen = np.asarray(self.propose(steps) if actions is None else actions)
        if chosen.shape != (steps,) or chosen.dtype.kind not in "iu":
            raise ValueError(f"a policy must propose {steps} actions as whole numbers")
        return walker.walk(chosen)

    def act(self, observation: Observation) -> int:
        return int(self.propose(1)[0])

    def learn(self, step: Step) -> None:
        """Learn from one step."""

    def begin_episode(self) -> None:
        """Let go of the steps just taken."""


class RandomWalk(Policy):
    """Every action is equally likely."""

    def propose(self, steps: int) -> Ints:
        # Unlike `integers`, `random` gives the same stream however it is cut into blocks.
        return (self.rng.random(steps) * self.spec.actions).astype(np.int64)


class Script(Policy):
    """Acts out a list of actions, and starts again when it runs out."""

    def __init__(
        self, spec: Spec, rng: np.random.Generator | int = 0, *, actions: Sequence[int] = ()
    ) -> None:
        super().__init__(spec, rng)
        self.actions = [spec.action_code(action) for action in np.ravel(actions).tolist()]
        if not self.actions:
            raise ValueError("a script needs at least one action")
        self._script = np.array(self.actions, dtype=np.int64)
        self._played = 0

    def propose(self, steps: int) -> Ints:
        self._played += steps
        return self._script[np.arange(self._played - steps, self._played) % len(self._script)]
