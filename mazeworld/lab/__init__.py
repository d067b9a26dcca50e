"""Experiments: the one place that joins worlds, agents and measures."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .cid import train_cid
    from .comparison import Comparison, compare
    from .eci import EciResult
    from .evaluation import score
    from .places.bayes_filter import BayesFilter
    from .runs.experiment import ChangeRefused, run
    from .runs.result import Result
    from .runs.run import Run
    from .window.recording import record

__all__ = [
    "BayesFilter",
    "ChangeRefused",
    "Comparison",
    "Result",
    "Run",
    "compare",
    "record",
    "run",
    "run_eci",
    "score",
    "train_cid",
]

# Loaded on first use, so that `mazeworld --help` does not wait for numba.
_HOMES = {
    "BayesFilter": "places.bayes_filter",
    "ChangeRefused": "runs.experiment",
    "Comparison": "comparison",
    "Result": "runs.result",
    "Run": "runs.run",
    "compare": "comparison",
    "record": "window.recording",
    "run": "runs.experiment",
    "score": "evaluation",
    "train_cid": "cid",
}


def run_eci(data: Any = None, **options: Any) -> "EciResult":
    """Ghazouani's experiment: see `mazeworld.lab.eci.run_eci`. It needs the `eci` extra."""
    from . import eci

    return eci.run_eci(data, **options)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
