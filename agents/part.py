"""What built-in agents and their halves share: options, and knowledge that can be saved."""

import inspect
from collections.abc import Mapping
from functools import cache
from numbers import Real
from typing import Any, Self

import numpy as np

from .interface import Spec


class Part:
    """An agent or half of one. Its options are its keyword-only arguments, under those names."""

    name: str | None = None

    def __init__(self, spec: Spec, rng: np.random.Generator | int = 0) -> None:
        if not hasattr(spec, "plan_codes"):
            raise ValueError(f"spec must be an agents.Spec, not {spec!r}")
        self.spec = spec
        self.rng = np.random.default_rng(rng)

    @classmethod
    @cache
    def option_names(cls) -> tuple[str, ...]:
        parameters = inspect.signature(cls).parameters.values()
        return tuple(p.name for p in parameters if p.kind is p.KEYWORD_ONLY)

    @property
    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.option_names()}

    def blank(self) -> Self:
        """One with the same options that has learnt nothing."""
        blank = type(self)(self.spec, self.rng.spawn(1)[0], **self.options)
        blank.name = self.name
        return blank

    def knowledge(self) -> dict[str, np.ndarray]:
        """All that has been learnt."""
        return {}

    def restore(self, knowledge: Mapping[str, np.ndarray]) -> None:
        """Take over what `knowledge()` gave. It comes from a file, so it is checked."""


def in_range(value: object, name: str, low: float, high: float) -> float:
    """`value` as a float, once it is known to be a number from `low` to `high`."""
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low} to {high}, not {value!r}")
    return float(value)


def restored(saved: np.ndarray, like: np.ndarray, lines: int) -> np.ndarray:
    """A saved array, once it is known to have `lines` lines of the same kind as those of `like`."""
    fits = saved.shape == (lines, *like.shape[1:]) and saved.dtype == like.dtype
    if not fits or not np.isfinite(saved).all():
        raise ValueError("its tables do not fit its settings")
    return np.ascontiguousarray(saved)


def withdraw_shortcuts(subclass: type, shortcuts: Mapping[str, tuple[str, ...]]) -> None:
    """Set to None each inherited shortcut that would skip a method which `subclass` has changed.

    Python does the same to `__hash__` in a class that changes `__eq__`.
    """
    for shortcut, skipped in shortcuts.items():
        for ancestor in subclass.__mro__:
            if shortcut in vars(ancestor):
                break
            if any(name in vars(ancestor) for name in skipped):
                setattr(subclass, shortcut, None)
                break
