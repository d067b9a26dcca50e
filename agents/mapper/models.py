"""The two hidden Markov models by which the mapper answers.

One has a state for each pose on its maps and each clock of the doors. The other holds in any maze:
its state is only the five cells around the agent, and what a jump reveals is drawn as often as it
occurs on the maps.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse

from measures.checks import Floats, Ints

from .charts import Chart
from .geometry import (
    ACTIONS,
    DOOR,
    FRONT,
    HEADINGS,
    JUMP,
    OPEN,
    READINGS,
    SENSORS,
    SHUT,
    UNDERNEATH,
    UNKNOWN,
    Geometry,
    is_floor,
    misreadings,
)

Indices = NDArray[np.uint32]

SIGHTS = READINGS**SENSORS
OFF_THE_MAP = -1

_SIGHT_READINGS = np.indices((READINGS,) * SENSORS).reshape(SENSORS, -1).T
# A neighbourhood is what the sensors read, and then the cell behind.
_NEIGHBOURHOODS = np.indices((READINGS,) * (SENSORS + 1)).reshape(SENSORS + 1, -1).T
_DIGITS = READINGS ** np.arange(SENSORS, -1, -1)
_CUT_OFF = 0.02  # The weight of ground that the agent could not reach from where it last stood.
_IMAGINED_JUMPS = 0.5
_SWING = 1 / 64  # Quick doors soon give their period away, so those that have not are slow.


class Model(NamedTuple):
    """Action `a` in state `s` has the outcomes from `ends[s * ACTIONS + a]` up to the next end."""

    prior: Floats
    sights: NDArray[np.uint8]
    """[state]: what sensors that never erred would read, as one number."""
    ends: Indices
    targets: Indices
    chances: Floats
    forecasts: NDArray[np.float32]
    """[state, action and sensor and reading]. A row lacks the chance of leaving the map."""
    by_sight: Indices
    """The states, sorted by their sights."""
    sight_ends: Ints


class Ground(NamedTuple):
    """The poses whose neighbourhoods are known, at each clock."""

    weights: Floats
    neighbourhoods: Ints
    moves: Ints
    """[state, action]: the next state, or OFF_THE_MAP."""
    waits: Ints
    """[state]: the next state after a slip."""
    swing: float
    """With no known period the two clocks stand still, and swap with this chance at each step."""


def models_of(
    charts: list[Chart], geometry: Geometry, slip: float, noise: float, period: int
) -> tuple[Model, Model]:
    """The model of the maps, and the model of anywhere. A period of 0 is not known."""
    ground = _ground(charts, geometry, period)
    sensing = misreadings(noise)[_SIGHT_READINGS].reshape(SIGHTS, -1)
    return _on_the_maps(ground, slip, sensing), _anywhere(ground, geometry, slip, sensing)


def sight_likelihoods(noise: float) -> Floats:
    """[observation, sight]: the chance of the one, given the other."""
    return misreadings(noise)[_SIGHT_READINGS, _SIGHT_READINGS[:, None]].prod(axis=2)


def _offsets(geometry: Geometry) -> Ints:
    """[heading, cell of a neighbourhood]."""
    return np.concatenate([geometry.looks, -geometry.looks[:, [FRONT]]], axis=1)


def _ground(charts: list[Chart], geometry: Geometry, period: int) -> Ground:
    # All the charts lie one below another on a sheet, with unknown cells between them.
    width = max((chart.cells.shape[1] for chart in charts), default=0) + 2
    tops = np.cumsum([1] + [len(chart.cells) + 1 for chart in charts])
    sheet, weights = np.full((tops[-1], width), UNKNOWN, np.int8), np.zeros((tops[-1], width))
    for (cells, (row, column, _)), top in zip(charts, tops, strict=False):
        area = np.s_[top : top + len(cells), 1 : 1 + cells.shape[1]]
        regions, _ = ndimage.label(is_floor(cells, geometry))
        sheet[area], weights[area] = cells, np.where(regions == regions[row, column], 1, _CUT_OFF)
    has_doors = (sheet == DOOR).any()
    shut = np.repeat([OPEN, SHUT], period or 1) if has_doors else np.array([OPEN])

    floor = np.flatnonzero(is_floor(sheet, geometry))
    around = sheet.ravel()[floor[:, None, None] + _offsets(geometry) @ (width, 1)]
    known = (around[:, 0] != UNKNOWN).all(axis=1)
    floor, around = floor[known], around[known]
    readings = geometry.shown[:, around]  # [doors are shut, cell, heading, neighbour]
    readings[SHUT, ..., UNDERNEATH] = readings[OPEN, ..., UNDERNEATH]

    numbers = np.full(sheet.size, OFF_THE_MAP)
    numbers[floor] = np.arange(len(floor))
    free = ~geometry.blocks[readings[..., [FRONT]]]
    reached = numbers[floor[:, None, None] + free * (geometry.steps @ (width, 1))][shut]
    poses = len(floor) * HEADINGS
    later = np.roll(np.arange(len(shut)), -1 if period else 0) * poses
    moves = later[:, None, None, None] + reached * HEADINGS + geometry.turns
    return Ground(
        weights=np.tile(weights.ravel()[floor].repeat(HEADINGS), len(shut)) / len(shut),
        neighbourhoods=(readings @ _DIGITS)[shut].ravel(),
        moves=np.where(reached == OFF_THE_MAP, OFF_THE_MAP, moves).reshape(-1, ACTIONS),
        waits=(later[:, None] + np.arange(poses)).ravel(),
        swing=_SWING if has_doors and not period else 0.0,
    )


def _on_the_maps(ground: Ground, slip: float, sensing: Floats) -> Model:
    targets = np.stack(np.broadcast_arrays(ground.moves, ground.waits[:, None]), axis=2)
    chances = np.where(targets == OFF_THE_MAP, 0, [1 - slip, slip])
    if ground.swing:
        states = len(ground.waits)
        targets = np.concatenate([targets, (targets + states // 2) % states], axis=2)
        chances = np.concatenate([chances * (1 - ground.swing), chances * ground.swing], axis=2)
    return _model(ground.weights, ground.neighbourhoods, targets, chances, sensing)


def _anywhere(ground: Ground, geometry: Geometry, slip: float, sensing: Floats) -> Model:
    states = len(_NEIGHBOURHOODS)
    commonness = _commonness(ground, geometry)
    on_map = ground.moves[:, JUMP] != OFF_THE_MAP
    before, after = ground.neighbourhoods[on_map], ground.neighbourhoods[ground.moves[on_map, JUMP]]
    jumps = np.bincount(before * states + after, ground.weights[on_map], states**2)

    lines, target = np.divmod(np.flatnonzero(_possible_moves(geometry)), states)
    source, action = np.divmod(lines, ACTIONS)

    def shares(weights: Floats) -> Floats:
        return weights / np.bincount(lines, weights)[lines]

    # Where few jumps were made from a neighbourhood, what is common anywhere fills the gap.
    odds = shares(jumps[source * states + target] + _IMAGINED_JUMPS * shares(commonness[target]))
    outcome = np.arange(len(lines)) - np.searchsorted(lines, lines)
    targets = np.zeros((states, ACTIONS, outcome.max() + 2), dtype=np.int64)
    chances = np.zeros(targets.shape)
    targets[source, action, outcome], chances[source, action, outcome] = target, odds * (1 - slip)
    targets[..., -1], chances[..., -1] = np.arange(states)[:, None], slip
    return _model(commonness, np.arange(states), targets, chances, sensing)


def _commonness(ground: Ground, geometry: Geometry) -> Floats:
    """How often each neighbourhood is on the maps, plus one imagined pose of independent cells."""
    seen = np.bincount(ground.neighbourhoods, ground.weights, len(_NEIGHBOURHOODS))
    beside = np.bincount(_NEIGHBOURHOODS[:, FRONT], seen) + 1
    imagined = (beside / beside.sum())[_NEIGHBOURHOODS].prod(axis=1)
    imagined[geometry.blocks[_NEIGHBOURHOODS[:, UNDERNEATH]]] = 1e-9  # Only a misreading says so.
    return seen + imagined


def _possible_moves(geometry: Geometry) -> NDArray[np.bool_]:
    """[neighbourhood, action, next one]: whether the two agree on the cells that both hold."""
    offsets, states = _offsets(geometry), len(_NEIGHBOURHOODS)
    possible = np.empty((states, ACTIONS, states), dtype=np.bool_)
    for action in range(ACTIONS):
        moved = geometry.steps[0, action] + offsets[geometry.turns[0, action]]
        shared = (offsets[0][:, None] == moved).all(axis=2).nonzero()
        old, new = (_NEIGHBOURHOODS[:, cells] @ _DIGITS[: len(cells)] for cells in shared)
        possible[:, action] = old[:, None] == new
    blocked = geometry.blocks[_NEIGHBOURHOODS[:, FRONT]]
    possible[blocked, JUMP] = np.eye(states, dtype=np.bool_)[blocked]
    return possible


def _model(
    weights: Floats, neighbourhoods: Ints, targets: Ints, chances: Floats, sensing: Floats
) -> Model:
    """From `targets` and `chances` of shape (states, actions, outcomes)."""
    sights, kept = (neighbourhoods // READINGS).astype(np.uint8), chances > 0
    ends = np.concatenate([[0], kept.sum(axis=2).cumsum()])
    targets, chances, shape = targets[kept], chances[kept], (len(ends) - 1, SIGHTS)
    forecasts = sparse.csr_array((chances, sights[targets], ends), shape) @ sensing
    return Model(
        prior=weights / weights.sum(),
        sights=sights,
        ends=ends.astype(np.uint32),
        targets=targets.astype(np.uint32),
        chances=chances,
        forecasts=forecasts.astype(np.float32).reshape(-1, ACTIONS * SENSORS * READINGS),
        by_sight=np.argsort(sights, kind="stable").astype(np.uint32),
        sight_ends=np.concatenate([[0], np.bincount(sights, minlength=SIGHTS).cumsum()]),
    )
