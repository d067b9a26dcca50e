"""Opens a Gymnasium env as a place: by its tables, if it has some that can be trusted."""

import math
from dataclasses import replace
from typing import Any

import gymnasium
import numpy as np

from ...._base.text import errors_named_for
from ....envs.env import MazeEnv
from ....mazes import rules
from ....mazes.maze import Maze, Pose
from ....worlds.coding import BINS, Coding
from ....worlds.foreign.published import limited, published_world, publishes_tables
from ....worlds.foreign.spaces import Actions, Observations
from ....worlds.foreign.wrappers import must_be_stepped, time_limit, what_may_bend
from ....worlds.truth import MAX_PROBABILITIES
from ....worlds.world import World
from ...our_agents import agents
from ..settings import Settings
from .checking import check_against_steps, pays_as_told
from .live import LivePlace
from .maze import MazePlace
from .place import Coverage, Place, Table, digest
from .rollout import Access
from .sources import source_of
from .tabular import WorldPlace

_STEPS_OF_A_CHECK = 5000
_MOST_STATES_NAMED = 8


class PublishedPlace(WorldPlace):
    """An env that publishes `P`. Its observation is its state."""

    def __init__(self, world: World, first_state: int, actions: Actions) -> None:
        super().__init__(world)
        self._first_state, self.own_actions = first_state, actions

    def locate(self, state: int) -> int:
        return int(self.world.observations[state]) + self._first_state

    def own_observation(self, walker: Any) -> int:
        return self.locate(walker.state)

    def note_visits(self, visits: np.ndarray, trail: "agents.trail.Trail") -> None:
        # No step leads to the start of an episode, but the observation there is its state.
        visits[trail.observations[:, 0]] = visits[trail.states] = True

    def coverage(self, visits: np.ndarray) -> Coverage:
        found = super().coverage(visits)
        if len(found.unmet_states) > _MOST_STATES_NAMED:
            return found
        named = ", ".join(str(self.locate(state)) for state in found.unmet_states)
        return found._replace(whereabouts=named and f"these states of the env: {named}")


class MazeEnvPlace(WorldPlace):
    """Our own env, with the starts, the endings and the rewards of its episodes."""

    def __init__(self, world: World, maze: Maze, actions: Actions) -> None:
        super().__init__(world)
        self._maze, self.own_actions = maze, actions
        self.rules = MazePlace.rules if world.sensors == rules.SENSORS else None

    @property
    def identity(self) -> str:
        # Stored runs in an endless env may have had walks that start anywhere, and must not resume.
        is_endless = self.world.step_limit is None and not self.world.terminal.any()
        return digest(super().identity.encode(), b"own starts") if is_endless else super().identity

    def locate(self, state: int) -> Pose:
        return rules.pose_of(self._maze, state)


class SteppedPlace(LivePlace):
    """An env whose tables tell what it shows, but not all that it does, such as what it pays.

    The exam comes from the tables, and the agent lives in the env itself.
    """

    has_exact_table = has_filter = True

    def __init__(self, access: Access, tables: WorldPlace) -> None:
        super().__init__(access, BINS)
        self._tables, self.rules = tables, tables.rules

    @property
    def identity(self) -> str:
        return digest(self._tables.identity.encode(), super().identity.encode())

    @property
    def can_travel(self) -> bool:
        return False  # Its wrappers may be filming.

    @property
    def world(self) -> World:
        return self._tables.world

    def exam_walker(self, rng: np.random.Generator, step_limit: int) -> "agents.walk.Walker":
        return self._tables.exam_walker(rng, step_limit)

    def table(self, settings: Settings) -> Table:
        return self._tables.table(settings)

    def locate(self, state: int) -> Any:
        return state if state == agents.keys.NOTHING else self._tables.locate(state)


def env_place(given: Any, bins: int, coding: Coding | None) -> Place:
    """`coding` is an agent's. It is used if it fits the env's observations."""
    source = source_of(given)
    env = source.env
    with errors_named_for(source.name):
        access = Access(source, Observations(env.observation_space), Actions(env.action_space))
        source.check_wrappers_repeat()
    try:
        if place := _by_tables(env, access):
            return place
        remark = ""
    except ValueError as error:
        remark = f"Its tables were not used, as {error}."
    layout = tuple(access.observations.labels), access.observations.numbered
    fits = coding is not None and (coding.labels, coding.numbered) == layout
    return LivePlace(access, bins, coding if fits else None, remark)


def _by_tables(env: gymnasium.Env, access: Access) -> Place | None:
    """None if it has no tables. A ValueError says why those that it has cannot be used."""
    core: Any = env.unwrapped
    is_ours = isinstance(core, MazeEnv)
    world = (core.world() or _world_of_poses(core)) if is_ours else None
    if not (world or publishes_tables(env)):
        return None
    if reason := what_may_bend(env):
        raise ValueError(reason)
    world = world or published_world(core, access.source.name)
    if limit := time_limit(env):
        world = limited(world, limit)
    tables: WorldPlace
    if is_ours:
        tables = MazeEnvPlace(world, core.maze, access.actions)
    else:
        tables = PublishedPlace(world, int(core.observation_space.start), access.actions)
    tables = tables.renamed(access.source.name)
    needs_steps = must_be_stepped(env)
    if not is_ours and _may_ignore_its_tables(core):
        rng = np.random.default_rng(0)
        walker = SteppedPlace(access, tables).walker(rng)
        trail = walker.walk(rng.integers(world.actions, size=_STEPS_OF_A_CHECK))
        check_against_steps(world, trail, tables.locate)
        needs_steps |= not pays_as_told(world, trail)
    return SteppedPlace(access, tables) if needs_steps else tables


def _world_of_poses(core: MazeEnv) -> World:
    """That of our own env with `observation="pose"`."""
    world, space = core.world(by_sensors=True), core.observation_space
    if world is None or not isinstance(space, gymnasium.spaces.MultiDiscrete):
        raise ValueError("they are exact only in one fixed maze, seen by 'sensors' or 'pose'")
    states, sensors = len(world.moves), tuple(space.nvec.tolist())
    if states * world.actions * sum(sensors) > MAX_PROBABILITIES:
        raise ValueError("the maze has too many poses")
    poses = np.arange(states, dtype=np.int32) % math.prod(sensors)
    return replace(world, sensors=sensors, observations=poses)


def _may_ignore_its_tables(core: gymnasium.Env) -> bool:
    """Gymnasium's own envs draw from theirs, and one with no `step` has nothing but them."""
    return not type(core).step.__module__.startswith("gymnasium.")
