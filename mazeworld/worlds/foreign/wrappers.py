"""Checks whether wrappers, subclasses or patches can make an env differ from its tables.

Only wrappers that are known to be harmless are accepted. Sampling steps cannot show that an unknown
one is harmless, as it may act in only one state, or once in a million steps.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import combinations
from typing import Any

import gymnasium
from gymnasium import wrappers

_PASS_THROUGH = (
    gymnasium.Wrapper,
    wrappers.TimeLimit,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.Autoreset,
    wrappers.RecordEpisodeStatistics,
)
_PASS_THROUGH_MODULES = ("stable_baselines3.common.monitor",)
_RENDERING = (wrappers.RecordVideo, wrappers.RenderCollection, wrappers.HumanRendering)
# These also leave the observations unchanged, but they only work if `env.step()` is called.
_NEED_STEPS = (gymnasium.RewardWrapper, wrappers.NormalizeReward, *_RENDERING)
_DYNAMICS = ("step", "reset")
_NOT_DYNAMICS = ("__", "render", "_render", "close")


def layers(env: gymnasium.Env) -> list[Any]:
    """List the wrappers of `env` from the outside in, and then the unwrapped env."""
    return [env, *layers(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


def why_tables_may_differ(env: gymnasium.Env) -> str:
    """Return a reason why `env` may not follow its tables, or "" if there is none."""
    *outer, core = layers(env)
    for layer in layers(env):
        if vars(layer).keys() & _DYNAMICS:
            return f"{type(layer).__name__} has had its step or reset replaced"
    for wrapper in outer:
        if not _is_known(wrapper, _NEED_STEPS) or _spaces(wrapper) != _spaces(core):
            return f"the wrapper {type(wrapper).__name__} may change what it shows"
    kinds = [kind for kind in type(core).__mro__ if kind not in gymnasium.Env.__mro__]
    for kind, base in combinations(kinds, 2):
        if kind.__module__.startswith("mazeworld."):  # Our envs build their tables themselves.
            continue
        for name in filter(vars(base).__contains__, vars(kind)):
            is_method = callable(getattr(kind, name, 0)) and callable(getattr(base, name, 0))
            if is_method and not name.startswith(_NOT_DYNAMICS):
                return f"the subclass {type(core).__name__} has its own {name}"
    if getattr(core, "fickle_passenger", False):
        return "they leave out the fickle passenger"
    return ""


def must_be_stepped(env: gymnasium.Env) -> bool:
    """Whether `env` changes rewards, records video or has action masks, which need real steps."""
    kinds = {kind for wrapper in layers(env)[:-1] for kind in _defining_classes(wrapper)}
    return not kinds.isdisjoint(_NEED_STEPS) or has_masks(env)


def has_masks(env: gymnasium.Env) -> bool:
    """Whether `env` has an `action_masks` method."""
    return env.has_wrapper_attr("action_masks")


def unknown_wrappers(env: gymnasium.Env) -> list[gymnasium.Wrapper]:
    """The wrappers of `env` that may change observations or rewards, from the outside in."""
    return [wrapper for wrapper in layers(env)[:-1] if not _is_known(wrapper, _RENDERING)]


def frozen_statistics(env: gymnasium.Env) -> AbstractContextManager[None]:
    """Within the block, stop wrappers such as `NormalizeObservation` from updating their means."""
    running = [layer for layer in layers(env) if getattr(layer, "update_running_mean", 0) is True]
    return overriding(running, "update_running_mean", False)


@contextmanager
def overriding(owners: list[Any], name: str, value: Any) -> Iterator[None]:
    """Within the block, give the attribute `name` of each of `owners` this `value`."""
    before = [getattr(owner, name) for owner in owners]
    for owner in owners:
        setattr(owner, name, value)
    try:
        yield
    finally:
        for owner, own_value in zip(owners, before, strict=True):
            setattr(owner, name, own_value)


def time_limit(env: gymnasium.Env) -> int | None:
    """The smallest limit of any `TimeLimit` around `env`, or None."""
    limits = (w._max_episode_steps for w in layers(env) if isinstance(w, wrappers.TimeLimit))
    return min(limits, default=None)


def _defining_classes(wrapper: gymnasium.Wrapper) -> list[type]:
    """The classes that define the wrapper's `step` and `reset`."""
    kinds = type(wrapper).__mro__
    return [next(kind for kind in kinds if name in vars(kind)) for name in _DYNAMICS]


def _is_known(wrapper: gymnasium.Wrapper, allowed: tuple[type, ...]) -> bool:
    """Whether its `step` and `reset` come from classes that change nothing, or `allowed` ones."""
    others = set(_defining_classes(wrapper)).difference(_PASS_THROUGH, allowed)
    return all(kind.__module__ in _PASS_THROUGH_MODULES for kind in others)


def _spaces(env: Any) -> tuple[Any, Any]:
    return env.observation_space, env.action_space
