"""Where an env comes from: an id, which can be made anew, or the user's own instance."""

import pickle
import weakref
from contextlib import suppress
from importlib import import_module
from typing import Any, Self

import gymnasium

# These register their envs when they are imported, which a command line has no other way to do.
_PACKAGES = {"MiniGrid-": "minigrid", "BabyAI-": "minigrid", "popgym-": "popgym", "ALE/": "ale_py"}


class Instance:
    """The user's env. It is never copied, as no copy can be trusted to behave like it."""

    def __init__(self, env: gymnasium.Env) -> None:
        self._env = env
        self.name = env.spec.id if env.spec else type(env.unwrapped).__name__

    def env_for(self, user: object) -> gymnasium.Env:
        """An env to step for as long as `user` lives."""
        return self._env

    def as_sent(self) -> "Instance | None":
        """What another process would get; None if that is known to differ."""
        import cloudpickle

        if any(type(layer).__getstate__ is not object.__getstate__ for layer in layers(self._env)):
            return None  # Such as EzPickle, which forgets all but the constructor's arguments.
        try:
            return pickle.loads(cloudpickle.dumps(self))
        except Exception:  # Pickling runs the object's own code, which may raise anything.
            return None

    def __deepcopy__(self, memo: dict) -> Self:
        return self


class Registered:
    """An id. Each user gets an env of its own."""

    def __init__(self, name: str) -> None:
        for prefix, package in _PACKAGES.items():
            if name.startswith(prefix):
                with suppress(ImportError):
                    import_module(package)
        try:
            env = gymnasium.make(name)
        except (gymnasium.error.Error, ImportError, ValueError) as error:
            is_unknown = isinstance(error, gymnasium.error.UnregisteredEnv) and ":" not in name
            hint = f" If a package registers it, write PACKAGE:{name}" if is_unknown else ""
            raise ValueError(f"cannot make the env {name}: {error}{hint}") from None
        self.name = env.unwrapped.spec.id if env.unwrapped.spec else name
        # Another process may not know the id, but can make the env from its spec.
        self._spec = gymnasium.spec(self.name)
        env.close()

    def env_for(self, user: object) -> gymnasium.Env:
        env = gymnasium.make(self._spec)
        weakref.finalize(user, env.close)
        return env

    def as_sent(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict) -> Self:
        return self


Source = Instance | Registered


def source_of(env: Any) -> Source:
    if isinstance(env, str):
        return Registered(env)
    if not isinstance(env, gymnasium.Env):
        raise ValueError(
            f"env must be a Gymnasium id, one Gymnasium env or a POMDP file, not {env!r}"
        )
    return Instance(env)


def layers(env: gymnasium.Env) -> list[Any]:
    """The wrappers from the outside in, and then the env itself."""
    return [env, *layers(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]
