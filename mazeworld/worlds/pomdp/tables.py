"""Turns what a POMDP file says into the tables of a world."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._base.text import quoted
from ..world import World
from .entries import ANY, Ints, check_size
from .grammar import SUM_TOLERANCE, Model

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Pomdp:
    """A POMDP as a world with one sensor, and the file's names for its parts.

    Each distinct row of O is one of the world's sights. A state of the world is a state of the
    file together with a sight, so the two are the same unless O depends on the action.

    An observation follows an action, so an episode opens with a uniformly random action that the
    agent is not told: the world starts where that leads. No state is terminal, and there is no
    step limit. A move's reward is the mean over the observations, and a cost is a negative reward.
    """

    world: World
    states: tuple[str, ...]
    actions: tuple[str, ...]
    observations: tuple[str, ...]
    """The names of the sensor's values."""
    state_of: NDArray[np.int32]
    """For each state of the world, its place in `states`."""
    discount: float | None


class _Rows(NamedTuple):
    """The probabilities above 0 in T or O, in order of action, state and outcome."""

    cells: Ints
    chances: Floats
    first: Ints
    """Shape (actions, states): where each row begins."""
    lengths: Ints

    def padded(self) -> tuple[Ints, Floats]:
        """Places and chances (actions, states, outcomes). Short rows repeat their last place."""
        outcomes, lengths = np.arange(self.lengths.max()), self.lengths[..., None]
        places = self.first[..., None] + np.minimum(outcomes, lengths - 1)
        return places, np.where(outcomes < lengths, self.chances[places], 0)


def to_pomdp(model: Model, name: str) -> Pomdp:
    moves = _distributions(model, "t")
    emissions, sights = _sights(_distributions(model, "o"), len(model.labels["observations"]))
    actions, states = sights.shape
    pairs, arrival = np.unique(np.arange(states) * len(emissions) + sights, return_inverse=True)
    state_of, sight_of = np.divmod(pairs, len(emissions))
    check_size(len(pairs) * actions * int(moves.lengths.max()), "the world's moves")

    action, origin, target = moves.cells.T
    targets = arrival.reshape(sights.shape)[action, target]
    rewards = _mean_rewards(model, moves.cells, emissions, sights[action, target])
    opening = np.bincount(targets, model.start[origin] * moves.chances / actions, len(pairs))
    places, chances = moves.padded()
    places, chances = places.swapaxes(0, 1)[state_of], chances.swapaxes(0, 1)[state_of]
    starts, successors = np.flatnonzero(opening), targets[places]
    world = World(
        name=name,
        sensors=(emissions.shape[1],),
        observations=sight_of.astype(np.int32),
        moves=np.ascontiguousarray(successors, np.int32),
        chances=np.ascontiguousarray(chances),
        rewards=np.ascontiguousarray(rewards[places], np.float32),
        terminal=np.zeros(len(pairs), np.bool_),
        starts=starts.astype(np.int32),
        start_chances=opening[starts].astype(np.float64),
        reachable=_reachable(successors, starts),
        emissions=emissions,
    )
    labels = {kind: tuple(names) for kind, names in model.labels.items()}
    return Pomdp(world, **labels, state_of=state_of.astype(np.int32), discount=model.discount)


def _distributions(model: Model, key: str) -> _Rows:
    """T or O, with each row checked and rescaled to sum to 1."""
    table = model.tables[key]
    cells, shape = table.filled_cells(), table.shape[:2]
    chances, rows = table.values_at(cells), cells[:, 0] * shape[1] + cells[:, 1]
    sums = np.bincount(rows, chances, shape[0] * shape[1])
    if (wrong := np.abs(sums - 1) > SUM_TOLERANCE + 1e-12).any():
        action, state = divmod(int(wrong.argmax()), shape[1])
        row = (
            f"{table.name} for the action {quoted(list(model.labels['actions'])[action])} and "
            f"the state {quoted(list(model.labels['states'])[state])}"
        )
        if line := table.last_line([action, state]):
            raise ValueError(f"line {line}: {row} sums to {sums[wrong][0]:.6g}, not 1")
        raise ValueError(f"no line gives {row}")
    lengths = np.bincount(rows)
    first = lengths.cumsum() - lengths
    return _Rows(cells, chances / sums[rows], first.reshape(shape), lengths.reshape(shape))


def _sights(rows: _Rows, observations: int) -> tuple[Floats, Ints]:
    """The distinct rows of O, and which of them each action and state has."""
    check_size(rows.lengths.size * int(rows.lengths.max()), "O")
    places, chances = rows.padded()
    seen = rows.cells[places.reshape(rows.lengths.size, -1), 2]
    chances = chances.reshape(seen.shape)
    whole = np.hstack([seen, chances])
    as_bytes = whole.view(f"V{whole[0].nbytes}").ravel()
    _, examples, sights = np.unique(as_bytes, return_index=True, return_inverse=True)
    check_size(len(examples) * observations, "the distinct rows of O")
    emissions = np.zeros((len(examples), observations))
    np.add.at(emissions, (np.arange(len(examples))[:, None], seen[examples]), chances[examples])
    return emissions, sights.reshape(rows.lengths.shape)


def _mean_rewards(model: Model, moves: Ints, emissions: Floats, sights: Ints) -> Floats:
    """For each move, given as (action, state, next state), and the sight that it leads to."""
    table = model.tables["r"]
    if (table.indices[:, -1] == ANY).all():
        rewards = table.values_at(np.pad(moves, ((0, 0), (0, 1))))
    else:
        check_size(len(moves) * emissions.shape[1], "rewards that depend on the observation")
        move, seen = np.nonzero(emissions[sights])
        paid = table.values_at(np.column_stack([moves[move], seen]))
        rewards = np.bincount(move, paid * emissions[sights[move], seen]).astype(np.float64)
    return 0 - rewards if model.costs else rewards


def _reachable(successors: Ints, starts: Ints) -> NDArray[np.int32]:
    reached, newest = np.zeros(len(successors), np.bool_), starts
    while len(newest):
        reached[newest] = True
        following = successors[newest].ravel()
        newest = np.unique(following[~reached[following]])
    return np.flatnonzero(reached).astype(np.int32)
