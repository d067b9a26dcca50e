"""The steps that the agent remembers, with each distinct observation numbered as a *symbol*."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from measures.checks import Ints

from ..interface import Observation, Spec, Step, checked_array

ORIGIN, UNKNOWN = 0, 1
"""The symbols of no observation: what precedes an episode, and whatever was never met."""
RESET = -1
"""In place of an action, where a step does not follow from the one before.

Each episode opens with a reset to the origin. From there action 0 leads to its first symbol if the
world ended the last episode, so that starts are learnt too. Otherwise it is a second reset.
"""
GOING, ENDED, RESERVED = 0, 1, 2
"""A symbol's kind. An observation that terminates an episode is a symbol of its own."""
MOST_SYMBOLS = 5000


class Record(NamedTuple):
    """A life as one sequence: `actions[t]` led to `symbols[t]`."""

    spec: Spec
    actions: Ints
    symbols: Ints
    meanings: Ints
    """For each symbol, its readings and then its kind."""


class Experience:
    """Takes steps one at a time, and keeps them as a `Record`."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        reserved = np.zeros((2, len(spec.sensors) + 1), dtype=np.int64)
        reserved[:, -1] = RESERVED
        self._adopt(Record(spec, np.zeros(0, np.int64), np.zeros(0, np.int64), reserved))
        self.latest, self._opening = ORIGIN, RESET

    def _adopt(self, record: Record) -> None:
        self._record = record
        meanings = enumerate(map(tuple, record.meanings.tolist()))
        self._numbers = {meaning: symbol for symbol, meaning in meanings if symbol > UNKNOWN}
        self._new_meanings: list[tuple[int, ...]] = []
        self._new_steps: list[int] = []

    def add(self, step: Step) -> None:
        action = self.spec.action_code(step.action)
        before = self._symbol(step.observation, GOING)
        after = self._symbol(step.next_observation, ENDED if step.terminated else GOING)
        if before != self.latest:
            self._new_steps += RESET, ORIGIN, self._opening, before
        self._new_steps += action, after
        ended = step.terminated or step.truncated
        self.latest, self._opening = (ORIGIN, 0) if ended else (after, RESET)

    @property
    def is_crowded(self) -> bool:
        return len(self._numbers) > 1.25 * MOST_SYMBOLS

    def look_up(self, observation: Observation) -> int:
        return self._numbers.get((*observation, GOING), UNKNOWN)

    def _symbol(self, observation: Observation, kind: int) -> int:
        symbol = self._numbers.get((*observation, kind))
        if symbol is None:
            meaning = (*self.spec.readings(observation), kind)
            symbol = self._numbers[meaning] = len(self._numbers) + 2
            self._new_meanings.append(meaning)
        return symbol

    def record(self) -> Record:
        """All the steps so far. Later steps do not change it."""
        spec, actions, symbols, meanings = self._record
        steps = np.array(self._new_steps, dtype=np.int64)
        met = np.array(self._new_meanings, dtype=np.int64).reshape(-1, meanings.shape[1])
        self._new_steps, self._new_meanings = [], []
        self._record = Record(
            spec,
            np.concatenate([actions, steps[::2]]),
            np.concatenate([symbols, steps[1::2]]),
            np.concatenate([meanings, met]),
        )
        return self._record

    def forget(self, path: Ints, homes: Ints, window: int) -> tuple[Record, Ints, Ints]:
        """Drop the oldest steps if there are too many, or too many symbols in them.

        Returns the record, with a graph's `path` and `homes` cut and renumbered to go with it.
        """
        spec, actions, symbols, meanings = self.record()
        cut = len(symbols) - window - 2
        if len(meanings) > MOST_SYMBOLS:
            last_met = np.zeros(len(meanings), dtype=np.int64)
            np.maximum.at(last_met, symbols, np.arange(len(symbols)))
            cut = max(cut, int(np.sort(last_met)[-MOST_SYMBOLS]))
        if cut <= 0:
            return self._record, path, homes
        actions, symbols, path = actions[cut:].copy(), symbols[cut:].copy(), path[cut:].copy()
        actions[:2], symbols[0], path[0] = RESET, ORIGIN, ORIGIN
        kept = np.unique(np.concatenate([[ORIGIN, UNKNOWN], symbols, homes[path]]))
        self.latest = int(np.searchsorted(kept, self.latest))
        self._adopt(Record(spec, actions, np.searchsorted(kept, symbols), meanings[kept]))
        return self._record, path, np.searchsorted(kept, homes)

    @classmethod
    def from_saved(cls, spec: Spec, knowledge: Mapping[str, np.ndarray]) -> Self:
        experience = cls(spec)
        steps, like = knowledge["actions"].size, experience.record()
        actions = checked_array(knowledge["actions"], like.actions, steps)
        symbols = checked_array(knowledge["symbols"], like.symbols, steps)
        meanings = checked_array(knowledge["meanings"], like.meanings, len(knowledge["meanings"]))
        met = meanings[2:]
        if not (
            np.array_equal(meanings[:2], like.meanings[:2])
            and ((met >= 0) & (met < (*spec.sensors, RESERVED))).all()
            and len(np.unique(met, axis=0)) == len(met)
            and ((actions >= RESET) & (actions < spec.actions)).all()
            and ((symbols >= 0) & (symbols < len(meanings))).all()
            and UNKNOWN not in symbols
            and (symbols[:1] == ORIGIN).all()
            and (actions[symbols == ORIGIN] == RESET).all()
        ):
            raise ValueError("its steps do not fit its sensors and actions")
        experience._adopt(Record(spec, actions, symbols, meanings))
        return experience
