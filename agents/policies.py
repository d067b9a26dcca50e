"""The acting half of an agent."""

from collections.abc import Mapping, Sequence

import numpy as np

from measures.checks import whole_number

from . import planning
from .history import NOTHING, ending_of
from .index import Index, with_lines
from .interface import Ints, Observation, Spec, Step
from .part import Part, in_range, restored
from .planning import Planner


class Policy(Part):
    """Chooses actions, one at a time with `act` or in blocks for a `Walker`."""

    def propose(self, steps: int) -> Ints:
        """The next actions. Negative ones are left to the planner; see `planning.choose`."""
        raise NotImplementedError

    def planner(self, steps: int) -> Planner | None:
        """The state of a policy that learns, with room for this many more steps."""
        return None

    @property
    def runs_in_blocks(self) -> bool:
        """Whether `propose` and `planner` say all: not if a subclass has changed the rest."""
        return type(self).act.__module__ == type(self).learn.__module__ == __name__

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


class _Learning(Policy):
    """Takes the action of highest value, or with probability `explore` a random one."""

    _curious: bool
    rate = 0.0

    def _prepare(self, explore: float, discount: float, lookback: int) -> None:
        self.explore = in_range(explore, "explore", 0, 1)
        self.discount = in_range(discount, "discount", 0, 0.9999)
        spec = self.spec
        self.lookback = whole_number(lookback, "lookback", 0)
        self._spans = Spec(spec.sensors, spec.actions, min(self.lookback, 64)).spans
        self._cursor = np.array([0, NOTHING, NOTHING, 0], dtype=np.int64)
        self._index = Index()
        model = (0, spec.actions, planning.SUCCESSORS if self._curious else 0)
        self._tables: dict[str, np.ndarray] = {
            "values": np.zeros((0, spec.actions)),
            "tries": np.zeros((0, spec.actions)),
            "successors": np.zeros(model, dtype=np.int64),
            "arrivals": np.zeros(model),
        }

    def propose(self, steps: int) -> Ints:
        draws = self.rng.random((steps, 2))
        actions = (draws[:, 0] * self.spec.actions).astype(np.int64)
        return np.where(draws[:, 1] < self.explore, actions, -1 - actions)

    def planner(self, steps: int) -> Planner:
        room = min(len(self._index) + planning.SLOTS_PER_STEP * steps, int(self._spans.sum()))
        self._index.reserve(room)
        self._tables = {name: with_lines(table, room) for name, table in self._tables.items()}
        settings = (self._curious, self.discount, self.rate)
        return Planner(
            *settings, self._spans, self._cursor, self._index.table, *self._tables.values()
        )

    def act(self, observation: Observation) -> int:
        sight = self.spec.observation_code(observation)
        return int(planning.choose(self.planner(0), sight, self.propose(1)[0]))

    def learn(self, step: Step) -> None:
        spec, planner = self.spec, self.planner(1)
        action = spec.action_code(step.action)
        self._cursor[planning.LAST_ACTION] = NOTHING
        planning.see(planner, spec.observation_code(step.observation))
        seen = spec.observation_code(step.next_observation)
        ending = ending_of(step.terminated, step.truncated)
        planning.follow(planner, action, float(step.reward), seen, ending, True)
        if not ending:
            planning.see(planner, seen)

    def begin_episode(self) -> None:
        self._cursor[planning.HERE_DEPTH] = NOTHING

    def knowledge(self) -> dict[str, np.ndarray]:
        used = {name: table[: len(self._index)] for name, table in self._tables.items()}
        return {
            "keys": self._index.keys,
            "next_backup": self._cursor[[planning.NEXT_BACKUP]],
            **used,
        }

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        self._index = Index.restored(knowledge["keys"], self._spans)
        used = len(self._index)
        self._tables = {k: restored(knowledge[k], like, used) for k, like in self._tables.items()}
        (self._cursor[planning.NEXT_BACKUP],) = restored(knowledge["next_backup"], self._cursor, 1)
        if not np.isin(self._tables["successors"], np.arange(used)).all():
            raise ValueError("its model leads to contexts that it does not hold")


class Curious(_Learning):
    """Learns where actions lead, from its sensors alone, and plans toward the least tried.

    It tells contexts apart by up to `lookback` past steps: by default, two more than `memory`.
    """

    _curious = True

    def __init__(
        self,
        spec: Spec,
        rng: np.random.Generator | int = 0,
        *,
        explore: float = 0.1,
        discount: float = 0.9,
        lookback: int | None = None,
    ) -> None:
        super().__init__(spec, rng)
        if lookback is None:
            growth, span = int(spec.spans[0]) * spec.actions, int(spec.spans[-1])
            extras = [extra for extra in range(planning.LEVELS) if span * growth**extra < 2**62]
            lookback = spec.memory + extras[-1]
        self._prepare(explore, discount, lookback)


class QLearning(_Learning):
    """Seeks reward by one-step Q-learning, with learning rate `rate`."""

    _curious = False

    def __init__(
        self,
        spec: Spec,
        rng: np.random.Generator | int = 0,
        *,
        explore: float = 0.1,
        discount: float = 0.9,
        rate: float = 0.2,
        lookback: int | None = None,
    ) -> None:
        super().__init__(spec, rng)
        self.rate = in_range(rate, "rate", 0, 1)
        self._prepare(explore, discount, spec.memory if lookback is None else lookback)
