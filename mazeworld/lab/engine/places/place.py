"""What every kind of place can tell and do."""

import copy
import hashlib
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from gymnasium.spaces import Discrete

from ....worlds.coding import Coding
from ....worlds.foreign.spaces import Actions
from ....worlds.world import World
from ...our_agents import agents
from ..settings import DEFAULT_STEPS, Settings
from .walks import Walks, draw_walks

Value = TypeVar("Value")


class Table(NamedTuple):
    """A place's contexts, as lines of readings and actions, and the truth for each plan."""

    contexts: np.ndarray
    probabilities: np.ndarray
    """Shape (contexts, plans, sum(sensors))."""
    facts: dict[str, Any]
    """How the truth was found, for JSON."""
    note: str = ""


class Coverage(NamedTuple):
    """How many of a place's situations, or different sights, an agent has met."""

    met: int
    situations: int
    unmet_states: np.ndarray
    """The states that show one of the others."""
    whereabouts: str = ""
    """Where those are, in words."""


class Place:
    """Where an agent lives. A kind of place gives `walker` and `identity`, and what else it can."""

    noun = "world"
    has_exact_table = False
    has_filter = False
    """Whether `world` gives its rules, so that a Bayes filter knows its truth."""
    rules: Any = None
    """What an agent with `take_rules` is handed."""
    drawing: str | None = None
    """The place as text, if it has such a form."""
    note = ""
    """What a reader of any result from here must know."""
    coding: Coding | None = None
    """How its numbers become readings, if they are not readings already."""
    is_recorded = False
    """Whether every seed gets the same steps and the same questions."""
    has_rewards = True
    usual_steps = DEFAULT_STEPS

    def __init__(self, name: str, sensors: tuple[int, ...], actions: int) -> None:
        self.name, self.sensors, self.actions = name, sensors, actions
        self._kept: dict[Any, Any] = {}

    @property
    def identity(self) -> str:
        """A digest that changes when the place does, and is the same on every machine."""
        raise NotImplementedError

    @property
    def layout(self) -> Hashable:
        """If it has a floor plan: the same however that is turned or walled in, from any start."""
        return None

    @property
    def can_travel(self) -> bool:
        """Whether it would be the same place in another process."""
        return True

    @property
    def kept_coding(self) -> Coding | None:
        """Its coding, if that came from a sample. An agent's knowledge means nothing without it."""
        return self.coding if self.coding and self.coding.is_sampled else None

    @property
    def facts(self) -> dict[str, Any]:
        """What `note` says in words, for JSON."""
        return {"coding": self.coding.as_json()} if self.coding else {}

    @cached_property
    def own_actions(self) -> Actions:
        """Its actions as a user's policy gives them."""
        return Actions(Discrete(self.actions))

    @property
    def world(self) -> World:
        raise ValueError(f"{self.name} has no tables of its rules")

    def walker(self, rng: np.random.Generator, state: int | None = None) -> "agents.walk.Walker":
        """An agent's whereabouts: at the start of an episode, or in a state of `world`."""
        raise NotImplementedError

    def exam_walker(self, rng: np.random.Generator, step_limit: int) -> "agents.walk.Walker":
        """A walker whose episodes are an exam's walks."""
        raise NotImplementedError

    def walks(self, rng: np.random.Generator, settings: Settings) -> Walks:
        """The walks of an exam."""
        return draw_walks(self.name, self.actions, self.exam_walker, rng, settings)

    def most_questions(self, settings: Settings) -> int:
        return settings.questions

    def stepped_by(self, walker: Any) -> AbstractContextManager[None]:
        """A walker's `stepper` is used inside this."""
        return nullcontext()

    def own_observation(self, walker: Any) -> Any:
        """What the walker sees now, as a user's policy takes it."""
        return np.array(walker.observation)

    def action_masks(self) -> Any:
        """Which actions the env allows now, if it says so. Ask inside `stepped_by`."""
        return None

    def action_code(self, action: Any) -> int:
        return self.own_actions.code_of(action)

    def coded_with(self, others: Sequence["Place"]) -> Sequence["Place"]:
        """This place and the others, with one coding if they can have one."""
        return [self, *others]

    def table(self, settings: Settings) -> Table:
        raise ValueError(f"{self.name} has no table of contexts, so it takes the walks exam only")

    def changed_to(self, source: Any) -> "Place":
        """The place that `source` names, under the same conditions."""
        raise ValueError(f"only a maze can change in mid-run, and {self.name} is not one")

    def taking_over(self, earlier: "Place", walker: Any, rng: np.random.Generator) -> Any:
        """A walker that goes on here from where `walker` is in the place before a change."""
        raise NotImplementedError

    def picture(self, side: int) -> np.ndarray | None:
        """The place as (height, width, 3), about `side` pixels long, if it can be drawn."""
        return None

    def locate(self, state: int) -> Any:
        """A state, as users know it."""
        return state

    def new_visits(self) -> np.ndarray:
        """A flag for each state, to be set when the agent has been there."""
        return np.zeros(1, dtype=np.bool_)  # A walker with no state names the last.

    def note_visits(self, visits: np.ndarray, trail: "agents.trail.Trail") -> None:
        visits[trail.states] = True

    def coverage(self, visits: np.ndarray) -> Coverage | None:
        return None

    def spec(self, settings: Settings) -> "agents.Spec":
        depth = settings.memory, settings.horizon
        return self.kept(("spec", depth), lambda: agents.Spec(self.sensors, self.actions, *depth))

    def kept(self, key: Any, make: Callable[[], Value]) -> Value:
        """What `make` gives, made once for each key."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def renamed(self, name: str) -> Self:
        if name == self.name:
            return self
        twin = copy.copy(self)
        twin.name = name
        return twin

    def __repr__(self) -> str:
        return f"<{self.noun} {self.name}>"


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
