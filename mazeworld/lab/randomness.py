"""Makes one seed fix a whole run, even an agent that draws from global generators."""

import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

# The generators belong to the whole process, so runs in several threads must take turns.
_TURN = threading.RLock()


class _Library(NamedTuple):
    seed: Callable[[int], Any]
    get_state: Callable[[], Any]
    set_state: Callable[[Any], Any]


def _libraries() -> dict[str, _Library]:
    found = {
        "random": _Library(random.seed, random.getstate, random.setstate),
        "numpy": _Library(np.random.seed, np.random.get_state, np.random.set_state),
    }
    if torch := sys.modules.get("torch"):
        generators = [torch.default_generator, *torch.cuda.default_generators]
        for number, each in enumerate(generators):
            found[f"torch {number}"] = _Library(each.manual_seed, each.get_state, each.set_state)
    return found


class GlobalGenerators:
    """A run's own states of the global generators."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._states: dict[str, Any] = {}

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Use these states inside the block, and restore the process's own afterwards."""
        with _TURN:
            libraries = _libraries()
            found = {name: library.get_state() for name, library in libraries.items()}
            for name, library in libraries.items():
                if name in self._states:
                    library.set_state(self._states[name])
                else:
                    library.seed(self._seed)
            try:
                yield
            finally:
                for name, library in libraries.items():
                    self._states[name] = library.get_state()
                    library.set_state(found[name])

    def build(self, make: Callable[[], Any]) -> Any:
        """Call `make` with these states. If it imports torch, it is called again, now seeded."""
        loaded = _libraries().keys()
        with self.in_use():
            made = make()
        if _libraries().keys() == loaded:
            return made
        self._states.clear()
        return self.build(make)
