"""Answers from a model: a filter over its clones, and what each clone expects of each plan."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from measures.checks import Floats, Ints
from measures.jit import kernel, lean_kernel

from ..interface import Plan
from .experience import ENDED, GOING, ORIGIN, UNKNOWN
from .graph import Graph
from .model import Model
from .passes import Beliefs, advance, room_for
from .present import present_model

_BEAM = 1e-5
_BACKOFF = 0.3
"""The weight of what all clones expect, where each tried clone of a symbol has about 1."""


class Walks(NamedTuple):
    """A belief for each walk, from its bound to the next."""

    bounds: Ints
    clones: Ints
    weights: Floats


class Forecaster:
    """All that is needed to answer questions, worked out once for a graph."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.model = graph, present_model(graph)
        meanings = graph.record.meanings
        self._plans: list[Plan] = []
        self._table = np.zeros((len(self.model.homes), 0))
        self._room = room_for(0, self.model, _BEAM)
        # A hash of 64 bits finds an observation's symbol, however many sensors there are.
        self._mixers = np.random.default_rng(0).integers(2**63, size=meanings.shape[1] - 1)
        going = np.flatnonzero(meanings[:, -1] == GOING)
        hashes = meanings[going, :-1] @ self._mixers
        self._hashes = np.sort(hashes)
        self._symbols = np.append(going[hashes.argsort()], UNKNOWN)

    def observe(
        self, walks: Walks | None, actions: ArrayLike | None, observations: ArrayLike
    ) -> Walks:
        symbols = self._symbols_of(observations)
        count = len(symbols)
        if walks is None:
            walks = Walks(np.arange(count + 1), np.full(count, ORIGIN), np.ones(count))
            actions = np.zeros(count, dtype=np.int64)
        moves = np.asarray(actions)
        if moves.dtype.kind not in "iu" or not moves.shape == walks.bounds[1:].shape == (count,):
            raise ValueError("observe needs one action and one observation for each walk")
        moves = moves.astype(np.int64)
        if moves.view(np.uint64).max(initial=0) >= self.model.actions:  # Negative ones are huge.
            raise ValueError(f"actions must be from 0 to {self.model.actions - 1}")
        bounds, old = np.zeros(count + 1, dtype=np.int64), len(walks.clones)
        while not _observe(self.model, self._room, walks, (moves, symbols), bounds):
            self._room = room_for(2 * len(self._room.clones), self.model, _BEAM)
        new = slice(old, old + bounds[-1])
        return Walks(bounds, self._room.clones[new].copy(), self._room.weights[new].copy())

    def _symbols_of(self, observations: ArrayLike) -> Ints:
        readings = np.asarray(observations)
        if readings.dtype.kind not in "iub" or readings.shape[1:] != self._mixers.shape:
            raise ValueError(f"observations must be whole numbers, {len(self._mixers)} to a walk")
        hashes = readings.astype(np.int64, copy=False) @ self._mixers
        places = self._hashes.searchsorted(hashes)
        known = self._hashes.searchsorted(hashes, "right") > places
        return self._symbols[np.where(known, places, -1)]

    def forecast(self, walks: Walks, plans: Sequence[Plan]) -> Floats:
        spec = self.graph.record.spec
        wanted = list(map(tuple, plans))
        if wanted != self._plans:
            checked = [tuple(map(spec.action_code, plan)) for plan in wanted]
            self._table, self._plans = self._expectations(checked), wanted
        mixed = np.zeros((len(walks.bounds) - 1, self._table.shape[1]))
        _mix(walks, self._table, mixed)
        return mixed.reshape(len(mixed), len(plans), sum(spec.sensors))

    def _expectations(self, plans: Sequence[Plan]) -> Floats:
        """[clone, plan and sensor's value]"""
        spec, _, _, meanings = self.graph.record
        sizes, noise, homes = np.array(spec.sensors), self.graph.noise, self.model.homes
        shows = np.tile((noise / np.maximum(sizes - 1, 1)).repeat(sizes), (len(meanings), 1))
        np.put_along_axis(shows, meanings[:, :-1] + sizes.cumsum() - sizes, 1 - noise, axis=1)
        shows[[ORIGIN, UNKNOWN]] = 1 / sizes.repeat(sizes)
        known: dict[Plan, Floats] = {(): shows[homes]}
        ended = meanings[homes, -1] == ENDED
        for plan in plans:
            for first in reversed(range(len(plan))):
                if plan[first:] not in known:
                    rows = self._before(plan[first], known[plan[first + 1 :]], sizes.repeat(sizes))
                    rows[ended] = known[()][ended]
                    known[plan[first:]] = rows
        return np.concatenate([known[plan] for plan in plans], axis=1)

    def _before(self, action: int, later: Floats, sizes: Ints) -> Floats:
        """What each clone expects of `action`, if each that it leads to expects `later`."""
        model, rows = self.model, slice(action, None, self.model.actions)
        shape = len(model.escapes), len(model.homes)
        own = (
            sparse.csr_array((model.chances, model.targets, model.first_edge), shape)[rows] @ later
        )
        escapes = model.escapes[rows, None]
        # An escape is expected to go as the other clones of its symbol do, or as all clones do.
        sums = np.add.reduceat(own, model.first_clone[:-1])
        totals = np.add.reduceat(1 - escapes, model.first_clone[:-1])
        overall = (sums.sum(axis=0) + 1) / (totals.sum() + sizes)
        by_symbol = (sums + _BACKOFF * overall) / (totals + _BACKOFF)
        return own + escapes * by_symbol[model.homes]


@lean_kernel
def _observe(
    model: Model, room: Beliefs, walks: Walks, steps: tuple[Ints, Ints], bounds: Ints
) -> bool:
    """Put the old beliefs into `room` and the new ones after them. False if they do not fit."""
    actions, symbols = steps
    old = end = len(walks.clones)
    for entry in range(min(old, len(room.clones))):
        room.clones[entry], room.weights[entry] = walks.clones[entry], walks.weights[entry]
    for walk in range(len(symbols)):
        if end + len(model.homes) > len(room.clones):
            return False
        span = walks.bounds[walk], walks.bounds[walk + 1], end
        end, _ = advance(model, room, span, actions[walk], symbols[walk])
        bounds[walk + 1] = end - old
    return True


@kernel
def _mix(walks: Walks, table: Floats, mixed: Floats) -> None:
    for walk in range(len(mixed)):
        for entry in range(walks.bounds[walk], walks.bounds[walk + 1]):
            clone, weight = walks.clones[entry], walks.weights[entry]
            for column in range(table.shape[1]):
                mixed[walk, column] += weight * table[clone, column]
