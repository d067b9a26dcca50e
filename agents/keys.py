"""Gives each context a key: one integer, by which tables find it.

Where all contexts fit into 62 bits, a key is a 1 followed by the context's digits. Where they do
not, the digits get large odd weights instead, which makes the key a hash: among a million
contexts, the chance that any two share one is about one in ten million.
"""

import math
from functools import lru_cache
from hashlib import blake2b
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from measures.jit import kernel

from .interface import Ints

Readings = NDArray[np.int32]

NOTHING = -1
_EXACT_BELOW, _NOT_NEGATIVE = 2**62, 2**63 - 1


class Weights(NamedTuple):
    """What each part of a context adds to its key. A *depth* is a number of past steps."""

    sensors: Ints
    earlier: Ints
    """For each depth, the weight of the key one step earlier and one step shorter."""
    action: Ints
    """For each depth, the weight of the latest action. At depth 0 it is the leading 1's."""


@lru_cache(maxsize=64)
def weights_for(sensors: tuple[int, ...], actions: int, memory: int) -> Weights:
    sights = math.prod(sensors)
    scrambled = (
        int.from_bytes(blake2b(b"%d" % n, digest_size=8).digest()) >> 1 | 1 for n in count()
    )

    def weight(exact: int, depth: int) -> int:
        return exact if sights * (actions * sights) ** depth < _EXACT_BELOW else next(scrambled)

    of_sensors = [weight(math.prod(sensors[i + 1 :]), 0) for i in range(len(sensors))]
    by_depth = [(weight(actions * sights, d), weight(sights, d)) for d in range(memory + 1)]
    by_depth[0] = 0, by_depth[0][1]
    return Weights(np.array(of_sensors, np.int64), *np.array(by_depth, np.int64).T.copy())


@lru_cache(maxsize=64)
def possible_keys(sensors: tuple[int, ...], actions: int, memory: int) -> int:
    """How many contexts there can be, over all depths."""
    sights = math.prod(sensors)
    return sum(sights * (actions * sights) ** depth for depth in range(memory + 1))


@kernel(inline="always")
def sight_of(readings: Readings, line: int, weights: Ints) -> int:
    """One line of readings as one number."""
    sight = 0
    for sensor in range(np.uint64(len(weights))):
        sight += readings[np.uint64(line), sensor] * weights[sensor]
    return sight


@kernel(inline="always")
def first_key(sight: int, action_weights: Ints) -> int:
    """The key of an observation with no past."""
    return (action_weights[0] + sight) & _NOT_NEGATIVE


@kernel(inline="always")
def longer_key(key: int, action: int, sight: int, earlier_weight: int, action_weight: int) -> int:
    """The key of a context followed by one more step. NOTHING stays NOTHING."""
    longer = (key * earlier_weight + action * action_weight + sight) & _NOT_NEGATIVE
    return NOTHING if key == NOTHING else longer


@kernel
def keys_along(observations: Readings, actions: Ints, endings: Ints, weights: Weights) -> Ints:
    """[step, depth]: the key of the context in which each step began, or NOTHING.

    No context reaches back past a step whose ending is not 0.
    """
    of_sensors, of_earlier, of_action = weights
    keys = np.empty((len(observations), len(of_action)), dtype=np.int64)
    for t in range(len(observations)):
        sight = sight_of(observations, t, of_sensors)
        keys[t, 0] = first_key(sight, of_action)
        for depth in range(1, len(of_action)):
            before = keys[t - 1, depth - 1] if t and not endings[t - 1] else NOTHING
            keys[t, depth] = longer_key(
                before, actions[t - 1], sight, of_earlier[depth], of_action[depth]
            )
    return keys
