"""The agent's stored steps, with each distinct observation numbered as a *symbol*."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from measures.checks import Ints

from ..interface import Observation, Spec, Step, checked_array

START, UNKNOWN = 0, 1
"""Reserved symbols: the one before each episode, and any observation that was never seen."""
RESET = -1
"""Stands for the action where a step does not follow from the one before.

Each episode opens with a reset to START. If the world ended the last episode, action 0 then leads
to the first symbol, so that the start distribution is learnt. Otherwise a second reset does.
"""
ONGOING, TERMINAL, RESERVED = 0, 1, 2
"""A symbol's kind. An observation that terminates an episode is a symbol of its own."""
MAX_SYMBOLS = 5000


class StepData(NamedTuple):
    """All stored steps as one sequence, in which `actions[t]` led to `symbols[t]`."""

    spec: Spec
    actions: Ints
    symbols: Ints
    alphabet: Ints
    """Shape (symbols, sensors + 1): each symbol's readings, and then its kind."""


class StepBuffer:
    """Collects steps one at a time, and returns them as `StepData`."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        reserved = np.zeros((2, len(spec.sensors) + 1), dtype=np.int64)
        reserved[:, -1] = RESERVED
        self._set_data(StepData(spec, np.zeros(0, np.int64), np.zeros(0, np.int64), reserved))
        self.latest, self._start_action = START, RESET

    def _set_data(self, data: StepData) -> None:
        self._data = data
        alphabet = enumerate(map(tuple, data.alphabet.tolist()))
        self._numbers = {key: symbol for symbol, key in alphabet if symbol > UNKNOWN}
        self._new_symbols: list[tuple[int, ...]] = []
        self._new_steps: list[int] = []

    def add(self, step: Step) -> None:
        """Check `step` and append it, after a reset if it does not follow from the last step."""
        action = self.spec.action_code(step.action)
        before = self._symbol(step.observation, ONGOING)
        after = self._symbol(step.next_observation, TERMINAL if step.terminated else ONGOING)
        if before != self.latest:
            self._new_steps += RESET, START, self._start_action, before
        self._new_steps += action, after
        ended = step.terminated or step.truncated
        self.latest, self._start_action = (START, 0) if ended else (after, RESET)

    @property
    def has_too_many_symbols(self) -> bool:
        return len(self._numbers) > 1.25 * MAX_SYMBOLS

    def look_up(self, observation: Observation) -> int:
        """Return the symbol of `observation`, or UNKNOWN."""
        return self._numbers.get((*observation, ONGOING), UNKNOWN)

    def _symbol(self, observation: Observation, kind: int) -> int:
        symbol = self._numbers.get((*observation, kind))
        if symbol is None:
            key = (*self.spec.readings(observation), kind)
            symbol = self._numbers[key] = len(self._numbers) + 2
            self._new_symbols.append(key)
        return symbol

    def data(self) -> StepData:
        """Return all steps so far. Later steps do not change the result."""
        spec, actions, symbols, alphabet = self._data
        steps = np.array(self._new_steps, dtype=np.int64)
        added = np.array(self._new_symbols, dtype=np.int64).reshape(-1, alphabet.shape[1])
        self._new_steps, self._new_symbols = [], []
        self._data = StepData(
            spec,
            np.concatenate([actions, steps[::2]]),
            np.concatenate([symbols, steps[1::2]]),
            np.concatenate([alphabet, added]),
        )
        return self._data

    def forget(self, path: Ints, emits: Ints, window: int) -> tuple[StepData, Ints, Ints]:
        """Drop the oldest steps if there are too many steps or too many symbols.

        Args:
            path: A graph's clone at each step, shape (steps,).
            emits: That graph's symbol for each clone, shape (clones,).
            window: The number of steps to keep.

        Returns:
            The remaining data, with `path` and `emits` cut and renumbered to match.
        """
        spec, actions, symbols, alphabet = self.data()
        cut = len(symbols) - window - 2
        if len(alphabet) > MAX_SYMBOLS:
            last_met = np.zeros(len(alphabet), dtype=np.int64)
            np.maximum.at(last_met, symbols, np.arange(len(symbols)))
            cut = max(cut, int(np.sort(last_met)[-MAX_SYMBOLS]))
        if cut <= 0:
            return self._data, path, emits
        actions, symbols, path = actions[cut:].copy(), symbols[cut:].copy(), path[cut:].copy()
        actions[:2], symbols[0], path[0] = RESET, START, START
        kept = np.unique(np.concatenate([[START, UNKNOWN], symbols, emits[path]]))
        self.latest = int(np.searchsorted(kept, self.latest))
        self._set_data(StepData(spec, actions, np.searchsorted(kept, symbols), alphabet[kept]))
        return self._data, path, np.searchsorted(kept, emits)

    @classmethod
    def from_saved(cls, spec: Spec, knowledge: Mapping[str, np.ndarray]) -> Self:
        """Check the saved arrays in `knowledge` against `spec`, and build a buffer from them."""
        buffer = cls(spec)
        steps, like = knowledge["actions"].size, buffer.data()
        actions = checked_array(knowledge["actions"], like.actions, steps)
        symbols = checked_array(knowledge["symbols"], like.symbols, steps)
        alphabet = checked_array(knowledge["meanings"], like.alphabet, len(knowledge["meanings"]))
        added = alphabet[2:]
        if not (
            np.array_equal(alphabet[:2], like.alphabet[:2])
            and ((added >= 0) & (added < (*spec.sensors, RESERVED))).all()
            and len(np.unique(added, axis=0)) == len(added)
            and ((actions >= RESET) & (actions < spec.actions)).all()
            and ((symbols >= 0) & (symbols < len(alphabet))).all()
            and UNKNOWN not in symbols
            and (symbols[:1] == START).all()
            and (actions[symbols == START] == RESET).all()
        ):
            raise ValueError("its steps do not fit its sensors and actions")
        buffer._set_data(StepData(spec, actions, symbols, alphabet))
        return buffer
