"""An env's `spec` that can be written as JSON, whatever form the env's arguments took."""

import json
import os
from dataclasses import fields, replace
from enum import Enum
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from ..mazes.maze import Maze
from ..mazes.saving import json_of


class KeepsPortableSpec:
    """For an env's class. Gymnasium sets `spec` after it has made the env."""

    _spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None and not all(map(_is_plain, spec.kwargs.values())):
            spec = _PortableSpec(**{f.name: getattr(spec, f.name) for f in fields(spec) if f.init})
        self._spec = spec


class _PortableSpec(EnvSpec):
    def to_json(self) -> str:
        kwargs = json.loads(json.dumps(self.kwargs, default=_stand_in))
        return EnvSpec.to_json(replace(self, kwargs=kwargs))


def _is_plain(value: Any) -> bool:
    return isinstance(value, str | int | float | None)


def _stand_in(value: Any) -> Any:
    """What JSON can hold, and the envs take to mean the same."""
    if isinstance(value, range):
        return {"start": value.start, "stop": value.stop, "step": value.step}
    if isinstance(value, Maze):
        return json_of(value.grid, value.starts)
    if isinstance(value, os.PathLike):
        return os.path.abspath(value)  # noqa: PTH100
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, set | frozenset):
        return list(value)
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    raise TypeError(f"an argument of type {type(value).__name__} cannot be written as JSON")
