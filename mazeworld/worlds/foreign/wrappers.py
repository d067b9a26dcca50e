"""What lies between an env's tables and what it shows: wrappers, subclasses and patches.

Only kinds that are known to be harmless are seen through. No sample of steps could show that an
unknown one is, as it may act in one state only, or once in a million steps.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium
from gymnasium import wrappers

_IDLE = (
    gymnasium.Wrapper,
    wrappers.TimeLimit,
    wrappers.OrderEnforcing,
    wrappers.PassiveEnvChecker,
    wrappers.Autoreset,
    wrappers.RecordEpisodeStatistics,
)
_IDLE_ELSEWHERE = ("stable_baselines3.common.monitor",)
_FILMING = (wrappers.RecordVideo, wrappers.RenderCollection, wrappers.HumanRendering)
# These leave the observations alone too, but are of no use unless the env is really stepped.
_BUSY = (gymnasium.RewardWrapper, wrappers.NormalizeReward, *_FILMING)
_RULES = ("step", "reset")
_NO_RULES = ("__", "render", "_render", "close")


def layers(env: gymnasium.Env) -> list[Any]:
    """The wrappers from the outside in, and then the env itself."""
    return [env, *layers(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


def what_may_bend(env: gymnasium.Env) -> str:
    """What may make the env show something else than its tables say. Empty if nothing can."""
    *outer, core = layers(env)
    for layer in layers(env):
        if vars(layer).keys() & _RULES:
            return f"{type(layer).__name__} has had its step or reset replaced"
    for wrapper in outer:
        is_known = all(_is_idle(kind) or kind in _BUSY for kind in _authors(wrapper))
        if not is_known or _spaces(wrapper) != _spaces(core):
            return f"the wrapper {type(wrapper).__name__} may change what it shows"
    kinds = [kind for kind in type(core).__mro__ if kind not in gymnasium.Env.__mro__]
    methods = Counter(
        name for kind in kinds for name in vars(kind) if callable(getattr(kind, name, 0))
    )
    for name, definitions in methods.items():
        if definitions > 1 and not name.startswith(_NO_RULES):
            return f"the subclass {type(core).__name__} has its own {name}"
    if getattr(core, "fickle_passenger", False):
        return "they leave out the fickle passenger"
    return ""


def must_be_stepped(env: gymnasium.Env) -> bool:
    """Whether a wrapper changes the rewards or films the steps, or a policy may ask for masks."""
    is_busy = any(kind in _BUSY for wrapper in layers(env)[:-1] for kind in _authors(wrapper))
    return is_busy or has_masks(env)


def has_masks(env: gymnasium.Env) -> bool:
    return env.has_wrapper_attr("action_masks")


def unknown_wrappers(env: gymnasium.Env) -> list[gymnasium.Wrapper]:
    """Those that may change the observations or the rewards, from the outside in."""
    return [
        wrapper
        for wrapper in layers(env)[:-1]
        if not all(_is_idle(kind) or kind in _FILMING for kind in _authors(wrapper))
    ]


@contextmanager
def frozen_statistics(env: gymnasium.Env) -> Iterator[None]:
    """Inside this, `NormalizeObservation` and its like use their statistics but add nothing."""
    running = [layer for layer in layers(env) if getattr(layer, "update_running_mean", 0) is True]
    for layer in running:
        layer.update_running_mean = False
    try:
        yield
    finally:
        for layer in running:
            layer.update_running_mean = True


def time_limit(env: gymnasium.Env) -> int | None:
    limits = (w._max_episode_steps for w in layers(env) if isinstance(w, wrappers.TimeLimit))
    return min(limits, default=None)


def _authors(wrapper: gymnasium.Wrapper) -> list[type]:
    """The classes whose `step` and `reset` it runs."""
    return [next(kind for kind in type(wrapper).__mro__ if name in vars(kind)) for name in _RULES]


def _is_idle(kind: type) -> bool:
    return kind in _IDLE or kind.__module__ in _IDLE_ELSEWHERE


def _spaces(env: Any) -> tuple[Any, Any]:
    return env.observation_space, env.action_space
