"""Experiments: the one place that joins worlds, agents and measures."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `mazeworld --help` does not wait for numba.
_HOMES = {
    "EciResult": "eci",
    "run_eci": "eci",
    "Result": "result",
    "Run": "running",
    "run": "result",
    "train_cid": "cid",
}

__all__ = [
    "EciResult",
    "Result",
    "Run",
    "run",
    "run_eci",
    "train_cid",
]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
