"""Other people's Gymnasium environments: their spaces as sensors, their transitions as tables."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker, TimeLimit
from scipy.sparse import csgraph, csr_array

from .world import World


def env_name(env: gymnasium.Env) -> str:
    return env.spec.id if env.spec else type(env.unwrapped).__name__


class Coding:
    """Numbers an env's observations and actions from 0."""

    def __init__(self, env: gymnasium.Env) -> None:
        self._observations = env.observation_space
        self._actions: Any = env.action_space
        sensors = _sizes(self._observations)
        if sensors is None or not isinstance(self._actions, spaces.Discrete | spaces.MultiDiscrete):
            kinds = f"{type(self._observations).__name__} and {type(self._actions).__name__}"
            raise ValueError(
                f"{env_name(env)} has observation and action spaces {kinds}, but both must be "
                "discrete; a wrapper such as DiscretizeObservation can make them so"
            )
        self.sensors = tuple(sensors)
        self.actions = math.prod(_sizes(self._actions) or ())

    def readings(self, observation: Any) -> tuple[int, ...]:
        readings = _readings(self._observations, observation)
        for reading, size in zip(readings, self.sensors, strict=True):
            if not 0 <= reading < size:
                raise ValueError(f"the env gave {observation}, outside {self._observations}")
        return tuple(readings)

    def action_of(self, code: int) -> Any:
        if isinstance(self._actions, spaces.Discrete):
            return int(self._actions.start) + code
        choices = np.unravel_index(code, self._actions.nvec.ravel())
        return self._actions.start + np.reshape(choices, self._actions.shape)


def published_world(env: gymnasium.Env) -> World | None:
    """The tables of an env that publishes `P` and `initial_state_distrib`, as FrozenLake does.

    None if it does not, or if a wrapper, a subclass or an option may make it behave otherwise.
    """
    core: Any = env.unwrapped
    if not (hasattr(core, "P") and hasattr(core, "initial_state_distrib") and _is_unchanged(env)):
        return None
    space = env.observation_space
    if (
        not isinstance(space, spaces.Discrete)
        or space.start
        or getattr(core, "fickle_passenger", 0)
    ):
        return None
    states, actions = int(space.n), Coding(env).actions
    outcomes = max(len(options) for by_action in core.P.values() for options in by_action.values())
    # Ending an episode is a matter of the move, so each state gets a twin in which it has ended.
    shape = (2 * states, actions, outcomes)
    moves = np.broadcast_to(np.arange(2 * states, dtype=np.int32)[:, None, None], shape).copy()
    chances, rewards = np.zeros(shape), np.zeros(shape, dtype=np.float32)
    chances[states:, :, 0] = 1
    for state, action in np.ndindex(states, actions):
        for outcome, (chance, target, reward, ended) in enumerate(core.P[state][action]):
            if not 0 <= target < states:
                raise ValueError(f"{env_name(env)}'s P[{state}][{action}] leads to state {target}")
            at = state, action, outcome
            moves[at], chances[at], rewards[at] = target + states * bool(ended), chance, reward
    if not np.allclose(chances.sum(axis=2), 1) or chances.min() < 0:
        raise ValueError(f"the probabilities in {env_name(env)}'s P are not distributions")
    start_chances = np.asarray(core.initial_state_distrib, dtype=np.float64)[:states]
    starts = np.flatnonzero(start_chances).astype(np.int32)
    possible = np.nonzero(chances)
    graph = csr_array((chances[possible], (possible[0], moves[possible])), (2 * states,) * 2)
    distances = csgraph.dijkstra(graph, indices=starts, unweighted=True, min_only=True)
    limits = [w._max_episode_steps for w in _wrappers(env) if isinstance(w, TimeLimit)]
    return World(
        name=env_name(env),
        sensors=(states,),
        observations=np.tile(np.arange(states, dtype=np.int32), 2),
        moves=moves,
        chances=chances,
        rewards=rewards,
        terminal=np.arange(2 * states) >= states,
        starts=starts,
        start_chances=start_chances[starts],
        reachable=np.flatnonzero(distances[:states] < min(limits, default=np.inf)).astype(np.int32),
        step_limit=min(limits, default=None),
    )


def _wrappers(env: gymnasium.Env) -> list[gymnasium.Wrapper]:
    return [env, *_wrappers(env.env)] if isinstance(env, gymnasium.Wrapper) else []


def _is_unchanged(env: gymnasium.Env) -> bool:
    """Whether no subclass, and no wrapper but those of `gymnasium.make`, may bend the rules."""
    kinds = [kind for kind in type(env.unwrapped).__mro__ if kind is not gymnasium.Env]
    overridden = any(sum(name in vars(kind) for kind in kinds) > 1 for name in ("step", "reset"))
    harmless = (TimeLimit, OrderEnforcing, PassiveEnvChecker)
    return not overridden and all(type(wrapper) in harmless for wrapper in _wrappers(env))


def _sizes(space: gymnasium.Space) -> list[int] | None:
    """How many values each part of a space has, or None if it is not discrete."""
    if isinstance(space, spaces.Discrete):
        return [int(space.n)]
    if isinstance(space, spaces.MultiDiscrete):
        return space.nvec.ravel().tolist()
    if isinstance(space, spaces.MultiBinary):
        return [2] * math.prod(space.shape)
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = [_sizes(part) for part in _parts(space).values()]
        return None if None in parts else [size for part in parts for size in part or ()]
    return None


def _readings(space: gymnasium.Space, observation: Any) -> list[int]:
    if isinstance(space, spaces.Discrete):
        return [int(observation) - int(space.start)]
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return [x for key, part in _parts(space).items() for x in _readings(part, observation[key])]
    return np.ravel(np.subtract(observation, getattr(space, "start", 0))).tolist()


def _parts(space: spaces.Tuple | spaces.Dict) -> dict[Any, gymnasium.Space]:
    return dict(space.items() if isinstance(space, spaces.Dict) else enumerate(space))
